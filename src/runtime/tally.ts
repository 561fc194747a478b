/** How many things each key has. A key with none takes no memory. */
export class Tally {
  readonly #counts = new Map<string, number>()

  /** Counts a thing that came (`current` alone) or went (`previous` alone). */
  note(key: string, { current, previous }: { current?: unknown; previous?: unknown }): void {
    const count = this.of(key) + (current ? 1 : 0) - (previous ? 1 : 0)
    if (count > 0) this.#counts.set(key, count)
    else this.#counts.delete(key)
  }

  of(key: string): number {
    return this.#counts.get(key) ?? 0
  }

  has(key: string): boolean {
    return this.#counts.has(key)
  }
}
