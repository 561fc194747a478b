import { isRemoval } from '../../apis/cellplane/delivery.js'
import { syncerPaths, type Order } from '../../apis/cellplane/syncer-protocol.js'
import type { GroupResource } from '../../apis/meta.js'
import { hasCode, TransportError } from '../../src/runtime/client.js'
import { Informer } from '../../src/runtime/informer.js'
import { jsonEqual } from '../../src/runtime/json.js'
import { WorkQueue } from '../../src/runtime/work-queue.js'
import { isUnservedPath } from '../cluster/cluster.js'
import type { Copy } from '../cluster/copy.js'
import { resourceKey } from '../negotiation/negotiator.js'
import { Application } from './apply.js'
import { hold, isForNamespace, namespaceSlot, slotOfCopy, slotOfOrder, type HeldOrder } from './book.js'
import { addressOf, type OrderContext } from './context.js'
import { observeHeld } from './hold.js'
import { OrderMemory } from './memory.js'
import { vanishedWork } from './once.js'
import { isNews, type Outcome, type Result } from './outcome.js'
import { carryOutRemoval } from './remove.js'
import { isMarkedFor } from './standing.js'

const CONCURRENCY = 16
/** Bodies come with their orders, and each may be over a megabyte. */
const ORDERS_PER_PAGE = 100

export interface OrderListener {
  orderChanged(next: HeldOrder | undefined, previous: HeldOrder | undefined): void
  /** The watch has listed or recovered, and so may have met another hub. */
  contactMade(): void
  watchFailed(): void
}

const termsOf = (order: HeldOrder | undefined) => [order?.generation, order?.spec.action, order?.spec.hash]

/** Watches the target's orders and carries them out: several at once, but one at a time for each place on the cluster. */
export class OrderWorker {
  readonly orders: Informer<Order, HeldOrder>
  readonly #memories = new Map<string, OrderMemory>()
  readonly #queue: WorkQueue

  constructor(
    private readonly context: OrderContext,
    private readonly listener: OrderListener,
  ) {
    const { hub, timings, troubles } = context
    this.#queue = new WorkQueue((slot) => this.#reconcile(slot), {
      name: 'orders',
      concurrency: CONCURRENCY,
      firstRetryMs: timings.firstRetryMs,
      maxRetryMs: timings.maxRetryMs,
      onError: (error) => this.#onError(error),
    })
    this.orders = new Informer(hub.client, {
      path: syncerPaths.orders,
      query: { limit: ORDERS_PER_PAGE },
      timings,
      keyOf: ({ metadata }) => metadata.uid ?? '',
      keep: hold,
      onChange: (next, previous) => this.#onOrder(next, previous),
      onListed: () => listener.contactMade(),
      onHealth: (failure) => {
        troubles.note("watching the hub's orders", failure)
        if (failure !== undefined) return listener.watchFailed()
        this.revisit()
        listener.contactMade()
      },
    })
  }

  /** Looks again at the orders of one resource, or at all. */
  revisit(resource?: GroupResource): void {
    for (const order of this.orders.items.values()) {
      if (!resource || resourceKey(resource) === resourceKey(order.resource)) this.#queue.add(slotOfOrder(order))
    }
  }

  revisitNamespace(name: string): void {
    for (const order of this.context.book.inNamespace(name)) this.#queue.add(slotOfOrder(order))
  }

  /** What it shows is noted at once, because the copy may be gone before its order's turn comes. */
  revisitCopy(resource: GroupResource, copy: Copy, { hasLeft = false } = {}): void {
    const slot = slotOfCopy(resource, copy)
    for (const order of this.context.book.inSlot(slot)) {
      const memory = this.#memories.get(order.uid)
      if (!memory || !isMarkedFor(copy, order, this.context.self)) continue
      memory.lastCopy = copy.state
      if (hasLeft) memory.seenToGo = copy.state.uid
    }
    this.#queue.add(slot)
  }

  async stop(): Promise<void> {
    await Promise.all([this.orders.stop(), this.#queue.stop()])
  }

  #onOrder(next: HeldOrder | undefined, previous: HeldOrder | undefined): void {
    this.context.book.replace(previous, next)
    const order = (next ?? previous) as HeldOrder
    const memory = this.#memories.get(order.uid) ?? new OrderMemory(this.context.timings)
    if (!jsonEqual(termsOf(next), termsOf(previous))) memory.arrivedAt = performance.now()
    if (next) this.#memories.set(order.uid, memory)
    else this.#memories.delete(order.uid)
    this.listener.orderChanged(next, previous)
    this.#queue.add(slotOfOrder(order))
    // Objects wait for their namespace on the way in, and it waits for them on the way out.
    if (isForNamespace(order)) this.revisitNamespace(order.spec.namespace)
    else if (!next) this.#queue.add(namespaceSlot(order.spec.namespace))
  }

  #onError(error: unknown): void {
    if (isUnservedPath(error)) this.context.negotiator.lookAgain()
    // The watches tell of a side that is away, and a lost race is simply run again.
    if (error instanceof TransportError || hasCode(error, 409)) return
    this.context.troubles.note('carrying out an order', error)
  }

  async #reconcile(slot: string): Promise<void> {
    const { book, negotiator, watches } = this.context
    // A hub that disowns this syncer no longer speaks through the orders that it once gave.
    if (hasCode(this.orders.failure?.error, 401, 403)) return
    if (!watches.namespaces.listed || negotiator.version === undefined) return

    const rank = ({ spec }: HeldOrder) => Number(!isRemoval(spec))
    const delays: number[] = []
    for (const { uid } of book.inSlot(slot).sort((a, b) => rank(a) - rank(b))) {
      const [order, memory] = [this.orders.items.get(uid), this.#memories.get(uid)]
      if (!order || !memory) continue
      const { outcome, done, againInMs } = await this.#carryOut(order, memory)
      // The Delivery is the only lasting proof that such work has run.
      if (outcome) outcome.copy ??= vanishedWork(order, memory)
      const heard = done ? await this.context.hub.confirmRemoval(order) : await this.#report(order, memory, outcome)
      // A replaced order normally arrives by itself, but a proxy may have given that answer too.
      if (!heard) delays.push(this.context.timings.maxRetryMs)
      if (againInMs !== undefined) delays.push(againInMs)
    }
    if (delays.length > 0) this.#queue.addAfter(slot, Math.min(...delays))
  }

  async #carryOut(order: HeldOrder, memory: OrderMemory): Promise<Result> {
    const { context } = this
    const { action } = order.spec
    const address = addressOf(order, context)
    if (typeof address !== 'object') return { done: address === 'absent' && isRemoval(order.spec) }
    if (!isForNamespace(order) && address.endpoint.namespaced !== (address.namespace !== '')) {
      const message = `the kind is ${address.endpoint.namespaced ? 'namespaced' : 'cluster-scoped'} on the cluster, unlike on the hub`
      return isRemoval(order.spec) ? { done: true } : { outcome: { phase: 'Blocked', reason: 'OtherScope', message } }
    }
    if (isRemoval(order.spec)) return carryOutRemoval(context, order, address, memory)
    if (action === 'Hold') return observeHeld(context, order, address, memory)

    // A body in another version was rendered before the last negotiation, and the hub is about to replace it.
    const agreed = isForNamespace(order) ? address.endpoint : context.negotiator.agreementOn(order.resource)?.endpoint
    if (!order.body || order.body.object.apiVersion !== agreed?.apiVersion) return {}
    return new Application(context, order, order.body, address, memory).run()
  }

  /** False if the hub did not take the report. */
  async #report(order: HeldOrder, memory: OrderMemory, outcome: Outcome | undefined): Promise<boolean> {
    const { uid, generation, resourceVersion } = order
    const reported = { outcome, resourceVersion }
    if (!outcome || !isNews(outcome, order) || jsonEqual(reported, memory.reported)) return true
    if (!(await this.context.hub.reportOrder(order, { ...outcome, uid, generation }))) return false
    memory.reported = { outcome, resourceVersion }
    const { phase, reason, message } = outcome
    if (reason && reason !== order.status.reason) {
      this.context.log.info('an order is held up', { copy: slotOfOrder(order), phase, reason, message })
    }
    return true
  }
}
