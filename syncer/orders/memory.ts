import { Backoff } from '../../src/runtime/backoff.js'
import type { Timings } from '../timings.js'
import type { HeldOrder } from './book.js'
import type { Outcome } from './outcome.js'
import type { Verdict } from './receipt.js'

/** What the syncer knows about an order that the hub may not have heard yet. A restart costs none of it a write. */
export class OrderMemory {
  verdict?: Verdict
  copyUID?: string
  /** The last report, and the state of the order that it answered. */
  reported?: { outcome: Outcome; resourceVersion?: string }
  readonly #backoff: Backoff
  #attempt = { generation: 0, nextAt: 0 }

  constructor(private readonly timings: Timings) {
    this.#backoff = new Backoff(timings.firstRetryMs, timings.maxAttemptMs)
  }

  /** How long the next attempt has to wait. A changed order never does. */
  delay({ generation }: HeldOrder): number {
    return generation === this.#attempt.generation ? Math.max(this.#attempt.nextAt - performance.now(), 0) : 0
  }

  /** Attempts that follow each other closely are spaced out, whether they fail or someone keeps undoing them. */
  noteAttempt({ generation }: HeldOrder): void {
    const now = performance.now()
    const calm = now - this.#attempt.nextAt > this.timings.maxAttemptMs
    if (calm || generation !== this.#attempt.generation) this.#backoff.reset()
    this.#attempt = { generation, nextAt: now + this.#backoff.next() }
  }
}
