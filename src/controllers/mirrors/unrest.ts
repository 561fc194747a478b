/** Far longer than a write takes from its first read to the store. */
const SETTLING_MS = 60_000

/** The namespaces in which a mirror that is stored now may have been made from something that has changed since. */
export class Unrest {
  /** By `cluster/namespace`, and the oldest first. */
  readonly #changedAt = new Map<string, number>()
  /** What changed before this controller started is unknown. */
  readonly #startedAt = performance.now()

  note(scope: string): void {
    const now = performance.now()
    this.#changedAt.delete(scope)
    for (const [oldest, at] of this.#changedAt) {
      if (now - at < SETTLING_MS) break
      this.#changedAt.delete(oldest)
    }
    this.#changedAt.set(scope, now)
  }

  has(scope: string): boolean {
    return performance.now() - (this.#changedAt.get(scope) ?? this.#startedAt) < SETTLING_MS
  }
}
