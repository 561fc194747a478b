import { hasCode } from '../../src/runtime/client.js'
import { ApiError } from '../../src/runtime/errors.js'
import { NAMESPACES, type Address } from '../cluster/cluster.js'
import type { ClusterWatches } from '../cluster/watches.js'
import type { Custody } from '../custody/custody.js'
import type { FieldProber } from '../fields/prober.js'
import type { Negotiator } from '../negotiation/negotiator.js'
import type { Surroundings } from '../surroundings.js'
import { copyName, isForNamespace, type HeldOrder, type OrderBook } from './book.js'
import type { Self } from './standing.js'

/** What carrying out an order takes. */
export interface OrderContext extends Surroundings {
  self: Self
  book: OrderBook
  negotiator: Negotiator
  watches: ClusterWatches
  prober: FieldProber
  custody: Custody
}

/** 'absent' if the cluster does not have the resource, and undefined while that is unknown. */
export function addressOf(
  order: HeldOrder,
  { negotiator }: Pick<OrderContext, 'negotiator'>,
): Address | 'absent' | undefined {
  const endpoint = isForNamespace(order) ? NAMESPACES : negotiator.endpointOf(order.resource)
  return typeof endpoint === 'object' ? { endpoint, namespace: order.spec.namespace, name: copyName(order) } : endpoint
}

/** Whether the cluster objects to this very request, as opposed to being away, busy, or changed since it was read. */
export function isRefusal(error: unknown): error is ApiError {
  const passing: boolean = hasCode(error, 401, 404, 409, 429, 502, 503)
  return error instanceof ApiError && !passing
}
