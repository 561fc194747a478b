/** Pure: what the views say about SyncTargets. */
import type { SyncTarget } from '../../apis/workload/sync-target.js'
import { isTrue } from '../../src/runtime/conditions.js'
import { parseQuantity } from '../../src/runtime/quantity.js'
import type { Tone } from '../parts.js'

export const isReady = ({ status }: SyncTarget) => isTrue(status?.conditions, 'Ready')

export function healthOf(target: SyncTarget): { tone: Tone; label: string } {
  const { spec, status } = target
  const holds = [
    spec.removal && 'Being removed',
    (spec.paused || status?.takeover) && 'Paused',
    spec.evictAfter && (Date.parse(spec.evictAfter) <= Date.now() ? 'Draining' : 'Due to drain'),
    spec.unschedulable && 'Cordoned',
  ]
  const hold = holds.find(Boolean)
  if (isReady(target)) return hold ? { tone: 'warn', label: hold } : { tone: 'good', label: 'Ready' }
  return status?.kubernetesVersion ? { tone: 'bad', label: 'Not ready' } : { tone: 'quiet', label: 'Not joined' }
}

/** Such as `1.34`. Empty until its syncer has said. */
export const releaseOf = ({ status }: SyncTarget) => /\d+\.\d+/.exec(status?.kubernetesVersion ?? '')?.[0] ?? ''

export const cellsOf = ({ spec }: SyncTarget) => Object.entries(spec.cells ?? {}).map(([type, id]) => `${type}=${id}`)

/** All that a filter looks in. */
export const wordsOf = (target: SyncTarget) => [
  target.metadata.name,
  target.status?.kubernetesVersion,
  healthOf(target).label.replace('Not ready', 'NotReady'),
  ...cellsOf(target),
]

const rounded = (amount: number) => amount.toLocaleString('en', { maximumFractionDigits: amount < 100 ? 1 : 0 })

const total = (targets: readonly SyncTarget[], resource: string) =>
  targets.reduce(
    (sum, { status }) => sum + Number(parseQuantity(status?.capacity?.[resource] ?? 0)?.nanos ?? 0) / 1e9,
    0,
  )

/** Undefined if none of them has reported a Node. */
export function capacityOf(targets: readonly SyncTarget[]): string | undefined {
  const [cpu, gibibytes] = [total(targets, 'cpu'), total(targets, 'memory') / 2 ** 30]
  const memory = gibibytes < 1024 ? `${rounded(gibibytes)} GiB` : `${rounded(gibibytes / 1024)} TiB`
  return cpu + gibibytes > 0 ? `${rounded(cpu)} CPU · ${memory}` : undefined
}
