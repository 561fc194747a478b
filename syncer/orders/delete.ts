import type { Address } from '../cluster/cluster.js'
import type { Copy } from '../cluster/copy.js'
import { isForNamespace, sameOrigin, type HeldOrder } from './book.js'
import { isRefusal, type OrderContext } from './context.js'
import type { OrderMemory } from './memory.js'
import { refusal, type Outcome, type Result } from './outcome.js'
import { isMarkedFor, whatHolds } from './standing.js'

/** What a namespace's Delete comes to while other orders lead into the namespace. Undefined if none does. */
export function planNamespaceDelete(order: HeldOrder, inNamespace: readonly HeldOrder[]): Result | undefined {
  const related = inNamespace.filter((other) => sameOrigin(other, order))
  const successor = related.some((other) => isForNamespace(other) && other.spec.action !== 'Delete')
  const objects = related.filter((other) => !isForNamespace(other))
  if (objects.some((other) => !successor || other.spec.action === 'Delete')) {
    const message = 'the copies in the namespace have yet to go'
    return { outcome: { phase: 'Deleting', reason: 'ContentRemaining', message, copy: order.status.copy } }
  }
  return successor ? { done: true } : undefined
}

function lingering(copy: Copy): Outcome {
  const reason = copy.finalizers?.length ? 'Finalizers' : 'Terminating'
  return { phase: 'Deleting', reason, message: `the copy ${whatHolds(copy)}`, copy: copy.state }
}

/** Removes the copy that is marked for this order. It is done only when a fresh read shows no such copy. */
export async function carryOutDelete(
  context: OrderContext,
  order: HeldOrder,
  address: Address,
  memory: OrderMemory,
): Promise<Result> {
  const { book, cluster, self, timings, watches } = context
  const planned = isForNamespace(order) && planNamespaceDelete(order, book.inNamespace(order.spec.namespace))
  if (planned) return planned
  const delay = memory.delay(order)
  if (delay > 0) return { againInMs: delay }

  const readOwn = async () => {
    const found = await cluster.read(address)
    return found && isMarkedFor(found, order, self) ? found : undefined
  }
  try {
    let copy = await readOwn()
    if (copy && !copy.finalizers) {
      await cluster.delete(address, copy.state.uid)
      copy = await readOwn()
    }
    if (!copy) return { done: true }
    const watch = watches.copies(order.resource, address.endpoint)
    const watched = copy.finalizers && !watch.failure
    return { outcome: lingering(copy), againInMs: watched ? undefined : timings.maxAttemptMs }
  } catch (error) {
    if (!isRefusal(error)) throw error
    memory.noteAttempt(order)
    return { outcome: { ...refusal(error), copy: order.status.copy }, againInMs: memory.delay(order) }
  }
}
