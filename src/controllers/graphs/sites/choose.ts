/** Which SyncTarget a resource's `target` stands for. */
import type { Target } from '../../../../apis/kro/definition.js'
import type { Location } from '../../../../apis/scheduling/placement.js'
import type { SyncTarget } from '../../../../apis/workload/sync-target.js'
import type { Kind } from '../../../registry/kind.js'
import { namespaceKind } from '../../../registry/kinds/core/namespace.js'
import { locationKind, placementKind } from '../../../registry/kinds/own/placement.js'
import { syncTargetKind } from '../../../registry/kinds/own/sync-target.js'
import { syncedResourceOf } from '../../../render/destination.js'
import { getOwn } from '../../../runtime/json.js'
import { rankedBy, tieBreak } from '../../scheduling/order.js'
import { isIn, misfit, outsideAffinity, unavailability } from '../../scheduling/plan/rules.js'
import { policyOf, Pools, selects } from '../../scheduling/policies.js'
import { Pending } from '../faults.js'
import type { Workplace } from './site.js'

interface Choosable {
  target: SyncTarget
  /** All those of its workspace. */
  locations: readonly Location[]
}

/** The targets that the namespace's Placements could choose. */
export async function choosableIn({ client, cluster, attention }: Workplace, name: string): Promise<Choosable[]> {
  function consulting(host: string | undefined): void {
    if (!host) return
    attention.watchRules(host)
    for (const kind of [syncTargetKind, locationKind]) attention.watch(kind, { cluster: host })
  }
  attention.watch(placementKind, { cluster })
  attention.watch(namespaceKind, { cluster, name })
  const namespace = await client.get(namespaceKind, { cluster, namespace: '', name })
  const placements = (await client.list(placementKind, { cluster })).filter((it) => namespace && selects(it, namespace))
  if (placements.length === 0) throw new Pending(`no Placement selects the namespace ${name}`)
  const pools = new Pools({ client, consulting })
  const choosable: Choosable[] = []
  for (const placement of placements) {
    const policy = await policyOf(pools, cluster, placement, new Set())
    for (const candidate of policy.candidates.filter((it) => !misfit(policy, it) && !outsideAffinity(policy, it))) {
      choosable.push({ target: candidate.target, locations: (await pools.of(candidate.ref.cluster)).locations })
    }
  }
  return choosable
}

function isMeant({ syncTarget, location, cells = {} }: Target, { target, locations }: Choosable): boolean {
  if (syncTarget !== undefined) return target.metadata.name === syncTarget
  if (location !== undefined) return locations.some((it) => it.metadata.name === location && isIn(it, target))
  return Object.entries(cells).every(([type, id]) => getOwn(target.spec.cells, type) === id)
}

interface Preferences {
  /** It stays for as long as it is meant, because it may hold data. */
  previous?: string
  /** The kinds of the graph. */
  kinds: readonly Kind[]
  /** Spreads instances over equal targets. */
  seed: string
}

/** Pure. Throws Pending if there is none. */
export function chooseTarget(wanted: Target, among: readonly Choosable[], { previous, kinds, seed }: Preferences) {
  const meant = among.filter((it) => isMeant(wanted, it)).map(({ target }) => target)
  const open = meant.filter((it) => wanted.syncTarget || it.metadata.name === previous || !unavailability(it))
  const [best] = rankedBy(open, (target) => [
    Number(target.metadata.name !== previous),
    kinds.filter((kind) => syncedResourceOf(target, kind)?.state !== 'Accepted').length,
    tieBreak(`${seed}/${target.metadata.name}`),
  ])
  if (best) return best.metadata.name
  const lack = meant.length > 0 ? 'is Ready and takes new work' : "can be chosen by the namespace's Placements"
  throw new Pending(`no target that matches ${JSON.stringify(wanted)} ${lack}`)
}
