import type { CopyState } from '../../apis/cellplane/delivery.js'
import { Pace } from '../pace.js'
import type { Timings } from '../timings.js'
import type { HeldOrder } from './book.js'
import type { Outcome } from './outcome.js'
import type { Verdict } from './receipt.js'

/** What the syncer knows about an order that the hub may not have heard yet. A restart costs none of it a write. */
export class OrderMemory {
  verdict?: Verdict
  /** The copy as it was last seen. */
  lastCopy?: CopyState
  /** The UID of a copy that was seen to go, so that `lastCopy` is its final state. */
  seenToGo?: string
  /** The `performance.now()` at which the order first said what it says now. */
  arrivedAt = performance.now()
  /** What the last dry run of an adoption showed, and for which state of both sides. */
  adoption?: { state: string; barrier?: Outcome }
  /** The last report, and the state of the order that it answered. */
  reported?: { outcome: Outcome; resourceVersion?: string }
  readonly #pace: Pace
  #attemptedGeneration = 0

  constructor(timings: Timings) {
    this.#pace = new Pace(timings.firstRetryMs, timings.maxAttemptMs)
  }

  /** How long the next attempt has to wait. A changed order never does. */
  delay({ generation }: HeldOrder): number {
    return generation === this.#attemptedGeneration ? this.#pace.delay : 0
  }

  /** Attempts that follow each other closely are spaced out, whether they fail or someone keeps undoing them. */
  noteAttempt({ generation }: HeldOrder): void {
    this.#pace.noteAttempt({ isFirst: generation !== this.#attemptedGeneration })
    this.#attemptedGeneration = generation
  }
}
