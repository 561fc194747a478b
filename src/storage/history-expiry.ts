/** History outlives its term by at most this share of it, and is compacted about that often. */
const slack = 0.2

/**
 * Compacts history once it is `historyMs` old. Age is counted by timers alone, so neither a clock that jumps nor time
 * spent shut down uses any of it up, and a store at rest has no timer.
 */
export class HistoryExpiry {
  readonly #timers = new Set<NodeJS.Timeout>()
  #newest = 0
  #gathering = false

  constructor(
    private readonly historyMs: number,
    private readonly compact: (revision: number) => void,
  ) {}

  /** Starts the term of all history up to `revision` that has none yet. */
  written(revision: number): void {
    this.#newest = revision
    if (this.#gathering) return
    this.#gathering = true
    this.#after(this.historyMs * slack, () => {
      this.#gathering = false
      const gathered = this.#newest
      this.#after(this.historyMs, () => this.compact(gathered))
    })
  }

  stop(): void {
    this.#timers.forEach(clearTimeout)
  }

  #after(delayMs: number, action: () => void): void {
    const timer = setTimeout(() => {
      this.#timers.delete(timer)
      action()
    }, delayMs)
    this.#timers.add(timer.unref())
  }
}
