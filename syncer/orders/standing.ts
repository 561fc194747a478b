/** Whose an object on the cluster is. */
import { annotations, isSystemNamespace } from '../../apis/cellplane/names.js'
import type { Address } from '../cluster/cluster.js'
import type { Copy } from '../cluster/copy.js'
import { UNCLAIMED } from '../cluster/marks.js'
import { isForNamespace, type HeldOrder } from './book.js'
import type { Outcome } from './outcome.js'

export interface Self {
  targetUID: string
  /** The same for a target of this name and workspace path on any hub. */
  targetKey: string
  /** The namespace that the syncer runs in. */
  namespace?: string
}

/** A namespace goes by what it stands for, so that it can pass to a successor of the same name on the hub. */
function marksFor(order: HeldOrder, { targetUID }: Self): Copy['marks'] {
  const { workspace, hubNamespace } = order
  return isForNamespace(order)
    ? { targetUID, workspace, hubNamespace }
    : { targetUID, sourceUID: order.spec.object.uid }
}

function compareMarks(copy: Copy, order: HeldOrder, self: Self): 'all' | 'stripped' | 'other' {
  const found = new Map(Object.entries(copy.marks))
  const wanted = Object.entries(marksFor(order, self))
  if (wanted.every(([name, value]) => found.get(name) === value)) return 'all'
  return wanted.every(([name, value]) => (found.get(name) ?? value) === value) ? 'stripped' : 'other'
}

export const isMarkedFor = (copy: Copy, order: HeldOrder, self: Self): boolean =>
  compareMarks(copy, order, self) === 'all'

/** Also true of a copy whose marks were stripped, if it is the one that was last known. */
export function isOurs(copy: Copy, order: HeldOrder, self: Self, knownUID = order.status.copy?.uid): boolean {
  const marks = compareMarks(copy, order, self)
  return marks === 'all' || (marks === 'stripped' && copy.state.uid === knownUID)
}

/** A copy that was taken over from another hub goes to the order for its place, whatever it was made from. */
export function isClaimable({ marks }: Copy, order: HeldOrder, self: Self): boolean {
  if (marks.targetUID !== self.targetUID || marks.sourceUID !== UNCLAIMED) return false
  if (!isForNamespace(order)) return true
  const isEntitled = marks.workspace === order.workspace || order.body?.mayEnter === true
  return isEntitled && marks.hubNamespace === order.hubNamespace
}

/** Whether the order may take over an object that it did not make. `rivals` are all the orders for its place. */
export function isAdoptable(copy: Copy, order: HeldOrder, self: Self, rivals: readonly HeldOrder[]): boolean {
  if (!order.body?.adopt || isForNamespace(order)) return false
  const isAnotherTargets = (copy.marks.targetUID ?? self.targetUID) !== self.targetUID
  return !isAnotherTargets && !rivals.some((rival) => isOurs(copy, rival, self))
}

export const isDefaultAccount = ({ endpoint: { apiVersion, kind }, name }: Address): boolean =>
  apiVersion === 'v1' && kind === 'ServiceAccount' && name === 'default'

/** Every namespace gets a ServiceAccount `default` from its cluster, so in one that we made it is ours to fill in. */
export const comesWithNamespace = (address: Address, copy: Copy, order: HeldOrder, self: Self): boolean =>
  isDefaultAccount(address) && compareMarks(copy, order, self) === 'stripped'

const conflict = (message: string): Outcome => ({ phase: 'Blocked', reason: 'Conflict', message })

/** Why a namespace that is not ours cannot be used, if it cannot. */
export function entryBarrier(namespace: Copy, order: HeldOrder, self: Self): Outcome | undefined {
  const { name, marks } = namespace
  const subject = `the namespace "${name}" on the cluster`
  if (marks.targetUID && marks.targetUID !== self.targetUID) return conflict(`${subject} was made for another target`)
  if (marks.targetUID || marks.workspace) return conflict(`${subject} was made for another workspace or namespace`)
  if (name === self.namespace) return conflict(`${subject} is the syncer's own`)
  if (order.body?.mayEnter && !isSystemNamespace(name)) return undefined
  return conflict(`${subject} was not made by the syncer, and this workspace may not enter it`)
}

/** What an object that is not ours means for an order. `rivals` are the other orders for its place. */
export function clash(copy: Copy, order: HeldOrder, self: Self, rivals: readonly HeldOrder[]): Outcome {
  const { kind, name } = order.spec.object
  if (rivals.some((rival) => rival.spec.action === 'Delete' && isMarkedFor(copy, rival, self))) {
    return { phase: 'Pending', reason: 'Replacing', message: `the copy of an earlier ${kind} "${name}" has yet to go` }
  }
  const place = copy.namespace ? `in the namespace "${copy.namespace}" on the cluster` : 'on the cluster'
  const origin = copy.marks.targetUID
    ? 'is a copy of another object'
    : `was not made by the syncer; the annotation ${annotations.adopt} takes it over`
  return conflict(`${kind} "${name}" already exists ${place}, and ${origin}`)
}

/** What a copy that is being deleted still waits for. */
export function whatHolds({ finalizers = [] }: Copy): string {
  return finalizers.length > 0 ? `is held by the finalizers ${finalizers.join(', ')}` : 'has yet to go'
}

export function terminating(copy: Copy, subject: string): Outcome {
  const message = `${subject} was deleted on the cluster and ${whatHolds(copy)}; it will then be made again`
  return { phase: 'Pending', reason: 'Terminating', message }
}

/** Why an object cannot be written into its namespace yet, if it cannot. */
export function namespaceBarrier(
  order: HeldOrder | undefined,
  namespace: Copy | undefined,
  self: Self,
): Outcome | undefined {
  if (!order) return { phase: 'Pending' }
  const { phase, message } = order.status
  if (!namespace) {
    if (phase !== 'Blocked' && phase !== 'Failed') return { phase: 'Pending' }
    return { phase: 'Blocked', reason: 'NamespaceUnavailable', message: `its namespace cannot be made: ${message}` }
  }
  if (!isOurs(namespace, order, self) && isClaimable(namespace, order, self)) return { phase: 'Pending' }
  const barrier = isOurs(namespace, order, self) ? undefined : entryBarrier(namespace, order, self)
  return barrier ?? (namespace.finalizers && terminating(namespace, 'its namespace'))
}
