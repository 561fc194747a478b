/** Pure: what becomes of a copy on a target that should no longer hold it. */
import { isRemoval, type Delivery } from '../../../apis/cellplane/delivery.js'
import { ORPHAN_COPIES_FINALIZER } from '../../../apis/cellplane/names.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { POLICY_FINALIZERS } from '../../registry/deleting.js'
import { withoutWait, type Wait } from '../../registry/orders/waiting.js'
import { reordered } from './orders.js'
import type { DeliveryDraft, Facts } from './planned.js'

const ORPHANING = [POLICY_FINALIZERS.Orphan, ORPHAN_COPIES_FINALIZER]

const hold = (old: DeliveryDraft, phase: Wait['phase'], reason: string, message: string) =>
  reordered(old, 'Hold', { phase, reason, message })

function remove(old: Delivery, action: 'Delete' | 'Release', terms: { keepClaims?: boolean; orphan?: boolean } = {}) {
  const next = reordered(
    old,
    action,
    action === 'Delete' ? { phase: 'Deleting' } : { phase: 'Pending', reason: 'Releasing' },
  )
  const spec = { ...next.spec, keepClaims: terms.keepClaims, orphan: terms.orphan || undefined }
  const stands = old.spec.action === action && old.spec.keepClaims === spec.keepClaims
  return { ...next, spec, status: stands ? withoutWait(old.status) : next.status }
}

/** The object is still on the hub, and goes elsewhere. `successor` is an order that must work before this copy goes. */
function planMove(facts: Facts, old: Delivery, successor?: DeliveryDraft): DeliveryDraft {
  const { kind, object } = facts
  const keepClaims = facts.keepClaims ?? old.spec.keepClaims ?? true
  if (keepClaims && old.status.copy && object && kind?.sync?.holdsData?.(object)) {
    const ways = 'delete it on the hub, or set allowDataLoss in the Placement'
    return hold(
      old,
      'Blocked',
      'HoldsData',
      `removing the copy in "${old.spec.namespace}" could lose a volume: ${ways}`,
    )
  }
  if (successor && old.spec.action !== 'Delete') {
    const { target, namespace } = successor.spec
    const where = target === old.spec.target ? `in the namespace "${namespace}"` : `on ${target}`
    return hold(old, 'Deleting', 'AwaitsSuccessor', `the copy stays until its successor ${where} is ready`)
  }
  return remove(old, 'Delete', { keepClaims })
}

export function planRemoval(facts: Facts, old: Delivery, target: SyncTarget, successor?: DeliveryDraft): DeliveryDraft {
  const { kind, object } = facts
  const { action, identityHash } = old.spec
  const { uid } = old.spec.object
  const isOwn = object?.metadata.uid === uid
  const lives = isOwn && !object.metadata.deletionTimestamp && !facts.isHomeless
  const isDeleted = action === 'Delete' && !lives

  if (action === 'Release' || (facts.isReleased && isOwn && !isDeleted)) return remove(old, 'Release')
  const orphan =
    old.spec.orphan ?? (isOwn && !lives && object.metadata.finalizers?.some((it) => ORPHANING.includes(it)))
  if (target.spec.removal === 'KeepWorkloads' && !isDeleted) return remove(old, 'Release')
  if (target.spec.removal) return remove(old, 'Delete', { orphan })
  const isWithdrawn = !kind || kind.identity !== identityHash
  if (isWithdrawn && !facts.isHomeless) {
    if (isRemoval(old.spec)) return { ...old, status: withoutWait(old.status) }
    return hold(old, 'Blocked', 'APIWithdrawn', 'this workspace no longer has the API, so the copy stays as it is')
  }

  const next = lives ? planMove(facts, old, successor) : remove(old, 'Delete', { orphan })
  const user = facts.neededBy?.get(old.metadata.name)
  // An object that takes this one's name takes its place on the target too.
  const isReplaced = object && !isOwn
  if (!user || isReplaced || action === 'Delete' || next.spec.action !== 'Delete') return next
  return hold(
    { ...old, spec: { ...old.spec, orphan: next.spec.orphan } },
    'Deleting',
    'InUse',
    `the copy stays while that of ${user} refers to it`,
  )
}
