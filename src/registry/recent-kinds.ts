import type { Kind } from './kind.js'

/** How much of the stored definitions is kept decoded, over all workspaces. */
const CACHED_BYTES = 16 * 2 ** 20

/** The kinds that were last used, by a key that changes with their definition. */
export class RecentKinds {
  /** Least recently used first. */
  readonly #entries = new Map<string, { bytes: number; kind: Kind }>()
  #bytes = 0

  get(key: string): Kind | undefined {
    const entry = this.#entries.get(key)
    if (entry && this.#entries.delete(key)) this.#entries.set(key, entry)
    return entry?.kind
  }

  /** Gives the kind that is kept, which is an earlier one if two were made at once. */
  add(key: string, kind: Kind, bytes: number): Kind {
    const known = this.get(key)
    if (known) return known
    this.#entries.set(key, { bytes, kind })
    this.#bytes += bytes
    for (const [oldest, entry] of this.#entries) {
      if (this.#bytes <= CACHED_BYTES) break
      this.#entries.delete(oldest)
      this.#bytes -= entry.bytes
    }
    return kind
  }
}
