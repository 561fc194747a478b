/** Pure: lets a changed workload reach a few cells at a time. The Deliveries are all the state that it has. */
import type { Condition } from '../../../apis/meta.js'
import type { Rollout } from '../../../apis/scheduling/placement.js'
import { isPaused, isReady } from '../../../apis/workload/sync-target.js'
import { withoutWait, type Wait } from '../../registry/orders/waiting.js'
import { findCondition } from '../../runtime/conditions.js'
import { getOwn, isObject } from '../../runtime/json.js'
import { isWorking } from './copies.js'
import { wasOrdered } from './orders.js'
import type { Planned, Source } from './planned.js'

/** A Deployment's default progress deadline, for the kinds that have none. */
export const ROLLOUT_PATIENCE_MS = 600_000

export const ROLLOUT_HALTED = 'RolloutHalted'
export const ROLLOUT_WAITING = 'RolloutWaiting'

/** A target that has no copy to keep gets the new version at once, and so does one that is only scaled. */
function isChange({ delivery, old }: Planned): boolean {
  const hasCopy = old && wasOrdered(old) && (old.spec.action === 'Apply' || old.spec.action === 'Hold')
  return Boolean(hasCopy && delivery.spec.action === 'Apply' && old.spec.unscaledHash !== delivery.spec.unscaledHash)
}

function hasStalled({ delivery: { status } }: Planned): boolean {
  const reported = status.copy?.status
  if (!isObject(reported) || !Array.isArray(reported.conditions)) return false
  const progress = findCondition(reported.conditions.filter(isObject) as unknown as Condition[], 'Progressing')
  return (
    status.phase === 'Synced' && reported.observedGeneration === status.copy?.generation && progress?.status === 'False'
  )
}

/** Why the target is not going to become ready without help, if that is plain. */
function obstacleOf(order: Planned, now: number): string | undefined {
  const { spec, status } = order.delivery
  if (status.phase === 'Blocked' || status.phase === 'Failed') return `is ${status.phase}: ${status.message}`
  if (isPaused(order.target)) return 'is paused'
  if (!isReady(order.target)) return 'is not Ready'
  if (hasStalled(order)) return 'has passed its progress deadline'
  const isLate = now - Date.parse(spec.orderedAt ?? '') >= ROLLOUT_PATIENCE_MS
  return isLate ? `is not ready after ${ROLLOUT_PATIENCE_MS / 60_000} minutes` : undefined
}

function waitFor(unready: readonly Planned[], describe: (order: Planned) => string, now: number): Wait {
  const keeps = 'later cells keep the version that they have'
  for (const order of unready) {
    const obstacle = obstacleOf(order, now)
    if (!obstacle) continue
    const message = `the rollout has halted, because ${describe(order)} ${obstacle}; ${keeps}`
    return { phase: 'Pending', reason: ROLLOUT_HALTED, message }
  }
  const message = `the rollout waits for ${unready.map(describe).join(', ')} to become ready; ${keeps}`
  return { phase: 'Pending', reason: ROLLOUT_WAITING, message }
}

/** Cells take their turns in the order of their IDs. Targets in no cell of the type count as one, which goes first. */
export function gateRollout(source: Source, orders: readonly Planned[], rollout: Rollout, now: number): Planned[] {
  const { byCell, maxConcurrent } = rollout
  const cellOf = ({ target }: Planned) => getOwn(target.spec.cells, byCell) ?? ''
  const cellsOf = (members: readonly Planned[]) => [...new Set(members.map(cellOf))].sort()
  const changes = orders.filter(isChange)
  const unready = orders.filter(
    (order) =>
      !isChange(order) && !order.leaving && order.delivery.status.phase !== 'Skipped' && !isWorking(source, order),
  )
  const busy = cellsOf(unready)
  const open = busy.length > maxConcurrent ? [] : [...new Set([...busy, ...cellsOf(changes)])].slice(0, maxConcurrent)
  const admitted = changes.filter((order) => open.includes(cellOf(order)))

  const describe = (order: Planned) => `${order.target.metadata.name} (${byCell} ${cellOf(order) || 'unset'})`
  const wait = waitFor([...unready, ...admitted], describe, now)
  return orders.map((order) => {
    const { old } = order
    if (!old || !isChange(order) || admitted.includes(order)) return order
    return { ...order, delivery: { ...old, status: withoutWait(old.status) }, body: undefined, wait, isBehind: true }
  })
}
