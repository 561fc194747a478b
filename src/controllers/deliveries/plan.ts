/** Pure: which Deliveries an object should have, and what its status adds up to. */
import { isRemoval, type Delivery } from '../../../apis/cellplane/delivery.js'
import { resourceOfOrder } from '../../../apis/cellplane/syncer-protocol.js'
import { qualified } from '../../../apis/meta.js'
import { isPaused, isReady } from '../../../apis/workload/sync-target.js'
import type { Wait } from '../../registry/orders/waiting.js'
import { takesRunOn } from '../scheduling/shares.js'
import { pausedCondition } from '../targets/standstill.js'
import { isWorking, newStatusOf, unreadableStatus } from './copies.js'
import { isNamespace, targetRefOf } from './names.js'
import { hasFinished, planOrders, wasOrdered } from './orders.js'
import type { Facts, Hasher, Planned, Source } from './planned.js'
import { planRemoval } from './removal.js'
import { gateRollout } from './rollout.js'
import { keepFromRunningTwice } from './run-once.js'

export interface Plan {
  orders: Planned[]
  /** No syncer has anything to do about these: their target is gone, or was never given the object. */
  dropped: Delivery[]
  /** A target is deleting its copy of the object, and can be waited for. */
  awaitsCopies: boolean
  /** What the object's status should become. Unset: it stays. */
  status?: unknown
}

/** What keeps the target from carrying the order out, if anything. */
function targetWait({ delivery, target }: Planned): Wait | undefined {
  const { spec, status } = delivery
  const { phase } = status
  if (spec.action === 'Hold') return undefined
  if (target.status?.takeover || (isPaused(target) && spec.action !== 'Release')) {
    return { phase, reason: 'TargetPaused', message: `${spec.target} is paused: ${pausedCondition(target)?.message}` }
  }
  if (!isRemoval(spec)) return undefined
  const fate = `the copy will be ${spec.action === 'Delete' ? 'removed' : 'released'} when ${spec.target}`
  if (!isReady(target)) return { phase, reason: 'TargetNotReady', message: `${fate} is back` }
  const { group, resource } = resourceOfOrder(delivery)
  const isSynced = target.status?.syncedResources?.some((it) => it.group === group && it.resource === resource)
  if (isSynced || isNamespace({ group, resource })) return undefined
  return { phase, reason: 'NotExported', message: `${fate} syncs ${qualified(resource, group)} again` }
}

function planWanted(facts: Facts, source: Source, hashOf: Hasher): Planned[] {
  const { sync } = source.kind
  const isOver = hasFinished(source)
  const orders = planOrders(facts, source, hashOf).filter(
    ({ old }) => !isOver || (old && wasOrdered(old) && !isRemoval(old.spec)),
  )
  const once = keepFromRunningTwice(facts, source, orders)
  const rollsOut = sync?.isReady && sync.references && !sync.isFinished
  const gated = facts.rollout && rollsOut ? gateRollout(source, once, facts.rollout, facts.now) : once
  return gated.map((order) => ({ ...order, wait: order.wait ?? unreadableStatus(source, order) }))
}

/**
 * The order that must work before an old copy goes: one on the same target or, while the object works nowhere else,
 * any. The scheduler sees to that for a namespace, but not for an object whose `targets` annotation is edited.
 */
function successorOf(source: Source, wanted: readonly Planned[], unready: readonly Planned[], old: Delivery) {
  const isLastToWork = unready.length === wanted.length && old.status.copy && !takesRunOn(source.kind)
  return (
    unready.find(({ target }) => target.metadata.uid === targetRefOf(old).uid) ??
    (isLastToWork ? unready[0] : undefined)
  )
}

export function planDeliveries(facts: Facts, hashOf: Hasher): Plan {
  const { kind, object } = facts
  const source = kind && object && { kind, object }
  const wanted = source ? planWanted(facts, source, hashOf) : []
  const isOwn = ({ spec }: Pick<Delivery, 'spec'>) => spec.object.uid === object?.metadata.uid

  const unwanted: Planned[] = []
  const dropped: Delivery[] = []
  const kept = new Set(wanted.map(({ old }) => old))
  const rest = facts.deliveries.filter((delivery) => !kept.has(delivery))
  const unready = source && rest.length > 0 ? wanted.filter((order) => !isWorking(source, order)) : []
  for (const old of rest) {
    const target = facts.targets.get(targetRefOf(old).uid)
    const successor = source && successorOf(source, wanted, unready, old)
    if (!target || !wasOrdered(old)) dropped.push(old)
    else unwanted.push({ delivery: planRemoval(facts, old, target, successor?.delivery), target, old })
  }

  const orders = [...wanted, ...unwanted].map((order) => ({ ...order, wait: targetWait(order) ?? order.wait }))
  const awaitsCopies = orders.some(
    ({ delivery, wait }) => isOwn(delivery) && delivery.spec.action === 'Delete' && !wait,
  )
  // An object that is not placed keeps the status that its own controller, if any, gives it.
  const isPlaced = wanted.length > 0 || facts.deliveries.some(isOwn)
  const addsUp = source && isPlaced && !hasFinished(source) && !source.object.metadata.deletionTimestamp
  return { orders, dropped, awaitsCopies, status: addsUp ? newStatusOf(source, wanted) : undefined }
}
