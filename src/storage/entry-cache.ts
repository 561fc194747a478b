import { entryBytes } from './sizes.js'
import type { Entry } from './store.js'

/** Even a tiny entry takes about this much once it is decoded, so many small ones weigh more than a few large ones. */
const leastDecodedBytes = 1000

const weightOf = (entry: Entry | undefined) => (entry ? leastDecodedBytes + entryBytes(entry) : 0)

/**
 * The newest entries of recently used keys, within a byte bound. Two generations stand in for a recency list: when
 * the young one is full the old one is dropped whole, so a hit costs one lookup.
 */
export class EntryCache {
  #young = new Map<string, Entry>()
  #old = new Map<string, Entry>()
  #youngBytes = 0

  constructor(private readonly maxBytes: number) {}

  get(key: string): Entry | undefined {
    const young = this.#young.get(key)
    if (young) return young
    const old = this.#old.get(key)
    if (old) this.set(old)
    return old
  }

  /** Does not count as use, so that a scan cannot push out what is in demand. */
  peek(key: string, revision: number): Entry | undefined {
    const entry = this.#young.get(key) ?? this.#old.get(key)
    return entry?.revision === revision ? entry : undefined
  }

  /** Prefers the cache's object, whose decoding callers may have memoised. */
  shared(entry: Entry): Entry {
    return this.peek(entry.key, entry.revision) ?? entry
  }

  set(entry: Entry): void {
    this.delete(entry.key)
    const bytes = weightOf(entry)
    if (bytes > this.maxBytes / 2) return
    if (this.#youngBytes + bytes > this.maxBytes / 2) {
      this.#old = this.#young
      this.#young = new Map()
      this.#youngBytes = 0
    }
    this.#young.set(entry.key, entry)
    this.#youngBytes += bytes
  }

  delete(key: string): void {
    this.#youngBytes -= weightOf(this.#young.get(key))
    this.#young.delete(key)
    this.#old.delete(key)
  }
}
