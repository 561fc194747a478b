import { Backoff } from '../src/runtime/backoff.js'

/** Spaces out attempts that follow each other closely. After a calm as long as the longest pause, it starts over. */
export class Pace {
  readonly #backoff: Backoff
  #nextAt = 0

  constructor(
    firstMs: number,
    private readonly maxMs: number,
  ) {
    this.#backoff = new Backoff(firstMs, maxMs)
  }

  /** How long the next attempt has to wait. */
  get delay(): number {
    return Math.max(this.#nextAt - performance.now(), 0)
  }

  noteAttempt({ isFirst = false } = {}): void {
    const now = performance.now()
    if (isFirst || now - this.#nextAt > this.maxMs) this.#backoff.reset()
    this.#nextAt = now + this.#backoff.next()
  }
}
