import { parseKey, type ParsedKey } from '../registry/keys.js'
import type { Registry } from '../registry/registry.js'
import { Overflow, type Change } from '../registry/watching.js'
import { pause } from '../runtime/backoff.js'
import { hasReason } from '../runtime/errors.js'
import { SetMap } from '../runtime/set-map.js'

type Store = Registry['store']

/** Must neither throw nor alter what it is given. */
export type Listener = (change: Change, key: ParsedKey) => void

const RETRY_MS = 200

/** The key's `group/resource/identity/`. */
const kindPrefixOf = (key: string) => key.slice(0, key.indexOf('/', key.indexOf('/', key.indexOf('/') + 1) + 1) + 1)

const feeds = new WeakMap<Store, Feed>()

/** One watch of a store for all controllers, so that a write wakes one reader, and its key is parsed once. */
export class Feed {
  readonly #listeners = new SetMap<Listener>()
  #count = 0
  #told = 0
  #watch?: { stop: AbortController; started: Promise<void> }

  private constructor(private readonly store: Store) {}

  static of(store: Store): Feed {
    const feed = feeds.get(store) ?? new Feed(store)
    feeds.set(store, feed)
    return feed
  }

  /**
   * Tells of changes under a kind's prefix, or with an empty one of all, until the signal aborts. None is missed that is
   * later than a revision read after this has resolved. Some may be earlier.
   */
  async listen(prefix: string, listener: Listener, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return
    this.#count++
    signal.addEventListener('abort', () => {
      this.#listeners.set(prefix, listener, false)
      if (--this.#count === 0) this.#end()
    })
    await (this.#watch ??= this.#begin()).started
    this.#listeners.set(prefix, listener, !signal.aborted)
  }

  /** Whether the listeners have heard of every write that has returned. */
  async isUpToDate(): Promise<boolean> {
    const newest = await this.store.revision()
    return this.#told >= newest
  }

  #begin() {
    const stop = new AbortController()
    const started = this.store.revision().then(
      (revision) => void this.#follow(revision, stop.signal),
      (error: unknown) => {
        if (!stop.signal.aborted) this.#end()
        throw error
      },
    )
    return { stop, started }
  }

  #end(): void {
    this.#watch?.stop.abort()
    this.#watch = undefined
  }

  async #follow(from: number, signal: AbortSignal): Promise<void> {
    for (let after = from; ;) {
      const watch = this.store.watch('', after, { signal })
      try {
        for await (const batch of watch) if (!signal.aborted) for (const change of batch) this.#tell(change)
        return
      } catch (error) {
        // A burst of large writes can outrun any reader; the history still has them.
        if (hasReason(error, 'ServiceUnavailable')) await pause(RETRY_MS, signal)
        else if (!(error instanceof Overflow)) throw error
        after = watch.progress()
      }
    }
  }

  #tell(change: Change): void {
    this.#told = change.revision
    const key = parseKey(change.key)
    if (!key) return
    for (const listener of this.#listeners.get(kindPrefixOf(change.key))) listener(change, key)
    for (const listener of this.#listeners.get('')) listener(change, key)
  }
}
