import type { Random } from './random.js'
import type { Stage } from './stage/stage.js'
import type { Wire, WireFaults } from './stage/wire.js'

type Mend = () => unknown

export interface Fault {
  name: string
  /** How often it is drawn, against the others. */
  weight: number
  /** The hub must go on serving and syncing while it lasts. */
  isMasked?: boolean
  strike(random: Random): Mend | Promise<Mend>
}

const WAYS: Record<string, keyof WireFaults> = { cut: 'cut', stall: 'stall', 'half-open': 'halfOpen' }

const killOneOf = (programs: { kill(): Promise<unknown>; start: Mend }[]) => async (random: Random) => {
  const program = random.pick(programs)
  await program.kill()
  return program.start
}

/** Breaks all the wires of one of the bundles. */
const breakOneOf = (bundles: Wire[][], way: keyof WireFaults) => (random: Random) => {
  const mends = random.pick(bundles).map((wire) => wire[way]())
  return () => mends.forEach((mend) => mend())
}

/** A black hole is rare, because it takes a request's whole timeout to get over. */
const wireFaults = (link: string, weight: number, bundles: Wire[][]): Fault[] => [
  ...Object.entries(WAYS).map(([name, way]) => ({ name: `${name} ${link}`, weight, strike: breakOneOf(bundles, way) })),
  { name: `black-hole ${link}`, weight: 1, strike: breakOneOf(bundles, 'blackHole') },
]

export function faultsOf({ hubs, members, sites }: Stage): Fault[] {
  const each = <T>(parts: T[], wiresOf: (part: T) => Wire | Wire[]) => parts.map((part) => [wiresOf(part)].flat())
  const common: Fault[] = [
    { name: 'kill syncer', weight: 6, strike: killOneOf(sites.map(({ syncer }) => syncer)) },
    {
      name: 'kill kube-apiserver',
      weight: 3,
      strike(random) {
        const restarted = random.pick(sites).cluster.restart()
        return () => restarted
      },
    },
    ...wireFaults(
      'client-hub',
      5,
      each(hubs, (hub) => hub.fromClients),
    ),
    ...wireFaults(
      'syncer-hub',
      6,
      each(sites, (site) => site.toHub),
    ),
    ...wireFaults(
      'syncer-cluster',
      5,
      each(sites, (site) => site.toCluster),
    ),
  ]
  if (members.length === 0) return [{ name: 'kill hub', weight: 35, strike: killOneOf(hubs) }, ...common]
  const toEtcd = each(hubs, (hub) => hub.toEtcd)
  return [
    { name: 'kill replica', weight: 22, isMasked: true, strike: killOneOf(hubs) },
    { name: 'kill etcd member', weight: 22, isMasked: true, strike: killOneOf(members) },
    { name: 'isolate replica', weight: 3, isMasked: true, strike: breakOneOf(toEtcd, 'stall') },
    ...wireFaults('replica-etcd', 7, toEtcd),
    ...common,
  ]
}

/** Each fault once, and from then on by weight. */
export function schedule(faults: Fault[], count: number, random: Random): Fault[] {
  const deck = faults.flatMap((fault) => Array<Fault>(fault.weight).fill(fault))
  const drawn = Array.from({ length: count }, () => random.pick(deck))
  return [...random.shuffle(faults), ...drawn].slice(0, count)
}
