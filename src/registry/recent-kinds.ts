import type { Kind } from './kind.js'

/** How much of the stored definitions is kept decoded, over all workspaces. */
const CACHED_BYTES = 16 * 2 ** 20
/** A kind that has not been asked for in this time, such as a deleted one, is let go within as much again. */
const IDLE_MS = 5 * 60_000

/** The kinds that were last used, by a key that changes with their definition. */
export class RecentKinds {
  /** Least recently used first. */
  readonly #entries = new Map<string, { bytes: number; kind: Kind; isUsed: boolean }>()
  #bytes = 0
  #isSweepDue = false

  get(key: string): Kind | undefined {
    const entry = this.#entries.get(key)
    if (!entry) return undefined
    entry.isUsed = true
    this.#entries.delete(key)
    this.#entries.set(key, entry)
    return entry.kind
  }

  /** Gives the kind that is kept, which is an earlier one if two were made at once. */
  add(key: string, kind: Kind, bytes: number): Kind {
    const known = this.get(key)
    if (known) return known
    this.#entries.set(key, { bytes, kind, isUsed: true })
    this.#bytes += bytes
    this.#dropOldestWhile(() => this.#bytes > CACHED_BYTES)
    this.#sweepLater()
    return kind
  }

  #sweepLater(): void {
    if (this.#isSweepDue) return
    this.#isSweepDue = true
    setTimeout(() => {
      this.#isSweepDue = false
      this.#dropOldestWhile(({ isUsed }) => !isUsed)
      for (const entry of this.#entries.values()) entry.isUsed = false
      if (this.#entries.size > 0) this.#sweepLater()
    }, IDLE_MS).unref()
  }

  #dropOldestWhile(test: (entry: { isUsed: boolean }) => boolean): void {
    for (const [key, entry] of this.#entries) {
      if (!test(entry)) return
      this.#entries.delete(key)
      this.#bytes -= entry.bytes
    }
  }
}
