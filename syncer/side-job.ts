import { TransportError } from '../src/runtime/client.js'
import { WorkQueue } from '../src/runtime/work-queue.js'
import type { HeldOrder } from './orders/book.js'
import type { OrderContext } from './orders/context.js'
import type { Target } from './target.js'

export interface SideJobContext extends Omit<OrderContext, 'prober'> {
  target(this: void): Target
  /** Whether the orders have been listed, so that it can be told what belongs to none. */
  knowsOrders(this: void): boolean
}

/** What a syncer does besides carrying out orders. */
export interface SideJob {
  noteOrder?(next: HeldOrder | undefined, previous: HeldOrder | undefined): void
  noteTarget?(): void
  /** The hub may be another, a pause has begun or ended, or the cluster's APIs have changed. */
  revisit?(): void
  stop(): Promise<void>
}

/** Its failures are logged as troubles of `activity`, but that a side is away, which the watches tell. */
export function sideQueue(
  { timings: { firstRetryMs, maxRetryMs }, troubles }: SideJobContext,
  { name, activity, concurrency }: { name: string; activity: string; concurrency: number },
  work: (key: string) => Promise<void>,
): WorkQueue {
  const onError = (error: unknown) => error instanceof TransportError || troubles.note(activity, error)
  return new WorkQueue(work, { name, concurrency, firstRetryMs, maxRetryMs, onError })
}
