/** Delete and Release. */
import { isRemoval } from '../../apis/cellplane/delivery.js'
import type { KubeObject } from '../../apis/meta.js'
import { getOwn } from '../../src/runtime/json.js'
import { namespaceAddress, type Address, type Cluster } from '../cluster/cluster.js'
import { summarize, type Copy } from '../cluster/copy.js'
import { asMetadata, unmarking } from '../cluster/marks.js'
import { withoutOwnership } from '../cluster/ownership.js'
import { resourceKey } from '../negotiation/negotiator.js'
import { isForNamespace, sameOrigin, type HeldOrder } from './book.js'
import { isRefusal, type OrderContext } from './context.js'
import type { OrderMemory } from './memory.js'
import { heldByPause, LONGEST_MESSAGE, refusal, type Outcome, type Result } from './outcome.js'
import { isDefaultAccount, isOurs, whatHolds } from './standing.js'

/** What a namespace's removal comes to while other orders lead into the namespace. Undefined if none does. */
export function planNamespaceRemoval(order: HeldOrder, inNamespace: readonly HeldOrder[]): Result | undefined {
  const related = inNamespace.filter((other) => sameOrigin(other, order))
  const successor = related.some((other) => isForNamespace(other) && !isRemoval(other.spec))
  const objects = related.filter((other) => !isForNamespace(other))
  if (order.spec.action === 'Delete' && objects.some((other) => !successor || isRemoval(other.spec))) {
    const message = 'the copies in the namespace have yet to go'
    return { outcome: { phase: 'Deleting', reason: 'ContentRemaining', message, copy: order.status.copy } }
  }
  return successor ? { done: true } : undefined
}

function lingering(copy: Copy): Outcome {
  const reason = copy.finalizers?.length ? 'Finalizers' : 'Terminating'
  return { phase: 'Deleting', reason, message: `the copy ${whatHolds(copy)}`, copy: copy.state }
}

/** Leaves the object running, with none of our marks and none of its fields ours. */
export async function release(cluster: Cluster, address: Address, { metadata }: KubeObject): Promise<void> {
  const { uid, resourceVersion } = metadata
  const managedFields = withoutOwnership(metadata)
  await cluster.patchMetadata(address, { uid, resourceVersion, ...unmarking(metadata), managedFields })
}

/** The account `default` is only emptied: with another UID, the tokens of all the Pods that use it would be void. */
export async function discard(cluster: Cluster, address: Address, live: KubeObject, orphan?: boolean): Promise<void> {
  const { apiVersion, kind, metadata } = live
  const { name, namespace, uid = '' } = metadata
  if (!isDefaultAccount(address)) return cluster.delete(address, uid, { orphan })
  await release(
    cluster,
    address,
    await cluster.apply(address, { apiVersion, kind, metadata: { name, namespace, uid } }),
  )
}

/** So that a released copy does not die with a namespace that the syncer made. */
async function protectNamespace({ cluster, self }: OrderContext, name: string): Promise<void> {
  const namespace = await cluster.read(namespaceAddress(name))
  if (namespace?.marks.targetUID !== self.targetUID || namespace.marks.holdsReleased) return
  const { resourceVersion } = namespace
  await cluster.patchMetadata(namespaceAddress(name), { resourceVersion, ...asMetadata({ holdsReleased: 'true' }) })
}

/** By resource: whether a claim in its namespace would go with this object. */
const TAKES_CLAIM: Record<string, (claim: KubeObject, uid: string) => boolean | undefined> = {
  namespaces: () => true,
  persistentvolumeclaims: ({ metadata }, uid) => metadata.uid === uid,
  'statefulsets.apps': ({ metadata }, uid) => metadata.ownerReferences?.some((owner) => owner.uid === uid),
}

async function claimBarrier(cluster: Cluster, order: HeldOrder, { state }: Copy): Promise<Outcome | undefined> {
  const takes = getOwn(TAKES_CLAIM, resourceKey(order.resource))
  if (!order.spec.keepClaims || !takes) return undefined
  const claims = (await cluster.claimsIn(order.spec.namespace)).filter((claim) => takes(claim, state.uid))
  if (claims.length === 0) return undefined
  const names = claims.map(({ metadata }) => metadata.name).join(', ')
  const message = `without allowDataLoss on the Placement, a move does not delete the claims ${names}`
  return { phase: 'Blocked', reason: 'HoldsClaims', message: message.slice(0, LONGEST_MESSAGE), copy: state }
}

/** Undefined once a fresh read shows no copy of this order. */
async function remove(context: OrderContext, order: HeldOrder, address: Address, memory: OrderMemory) {
  const { cluster, custody, self } = context
  const { action, orphan } = order.spec
  const own = (found: Copy | undefined) =>
    found && isOurs(found, order, self, memory.lastCopy?.uid) ? found : undefined
  const live = await cluster.readWhole(address)
  const copy = own(live && summarize(live, address.endpoint))
  if (!live || !copy) return undefined
  if (action === 'Delete' && copy.finalizers) return lingering(copy)
  const isPermitted = await custody.permitRemoval(memory.arrivedAt, copy)
  // Letting go harms nothing, and so is done in a pause too.
  if (action === 'Delete' && !isPermitted) return { ...heldByPause(order), copy: copy.state }
  if (action === 'Release' || copy.marks.holdsReleased) {
    if (address.endpoint.namespaced) await protectNamespace(context, address.namespace)
    return release(cluster, address, live).then(() => undefined)
  }
  const barrier = await claimBarrier(cluster, order, copy)
  if (barrier) return barrier
  await discard(cluster, address, live, orphan)
  const remaining = isDefaultAccount(address) ? undefined : own(await cluster.read(address))
  return remaining && lingering(remaining)
}

export async function carryOutRemoval(
  context: OrderContext,
  order: HeldOrder,
  address: Address,
  memory: OrderMemory,
): Promise<Result> {
  const { book, custody, timings, watches } = context
  if (order.spec.action === 'Delete') {
    if (custody.isUndecided) return {}
    if (custody.isPaused) return { outcome: heldByPause(order) }
  }
  const planned = isForNamespace(order) && planNamespaceRemoval(order, book.inNamespace(order.spec.namespace))
  if (planned) return planned
  const delay = memory.delay(order)
  if (delay > 0) return { againInMs: delay }

  try {
    const outcome = await remove(context, order, address, memory)
    if (!outcome) return { done: true }
    watches.copies(order.resource, address.endpoint)
    // No watch shows the claims, or a copy that has lost its label.
    return { outcome, againInMs: timings.maxAttemptMs }
  } catch (error) {
    if (!isRefusal(error)) throw error
    memory.noteAttempt(order)
    return { outcome: { ...refusal(error), copy: order.status.copy }, againInMs: memory.delay(order) }
  }
}
