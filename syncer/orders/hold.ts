import type { Address } from '../cluster/cluster.js'
import { cachedCopy } from '../cluster/watches.js'
import type { HeldOrder } from './book.js'
import type { OrderContext } from './context.js'
import type { OrderMemory } from './memory.js'
import type { Result } from './outcome.js'
import { isOurs } from './standing.js'

/** Writes nothing to the cluster, and goes on telling the hub how the copy is. */
export async function observeHeld(
  { cluster, self, watches }: OrderContext,
  order: HeldOrder,
  address: Address,
  memory: OrderMemory,
): Promise<Result> {
  const watch = watches.copies(order.resource, address.endpoint)
  if (!watch.listed) return {}
  const { phase, fingerprint, copy: reported } = order.status
  // The watch misses a copy that has only just been made, and one that has lost its label.
  const found = cachedCopy(watch, address) ?? (reported && (await cluster.read(address)))
  const copy = found && isOurs(found, order, self, memory.lastCopy?.uid) ? found.state : undefined
  return { outcome: { phase, fingerprint, copy } }
}
