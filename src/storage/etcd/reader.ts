import { EntryCache } from '../entry-cache.js'
import type { Fanout } from '../fanout.js'
import { entryBytes } from '../sizes.js'
import { type Change, Compacted, type Entry, FutureRevision, type ListOptions, type Page } from '../store.js'
import { type EtcdClient, says } from './client.js'
import type { Feed } from './feed.js'
import type { History } from './history.js'
import type { Layout } from './layout.js'
import { methods, type Range, type Ranged } from './messages.js'

const CACHE_BYTES = 32 << 20
const PAGE_BYTES = 4 << 20
/** etcd limits an answer by count alone, so a list asks for a few entries first, to learn how large they are. */
const FIRST_ROWS = 32
const MOST_ROWS = 500

/** Stands in the cache for a key that is known to have no entry. */
const absent = (key: string): Entry => ({ key, value: Buffer.alloc(0), revision: 0 })

/** A replica's view of etcd. */
export interface Link {
  client: EtcdClient
  layout: Layout
  fanout: Fanout
  feed: Feed
  history: History
}

/** Reads at the newest revision that this replica has published, unless another is asked for. */
export class Reader {
  readonly #cache = new EntryCache(CACHE_BYTES)
  /** Reads under way, each until its key changes. */
  readonly #loading = new Map<string, Promise<Entry | undefined>>()

  constructor(private readonly link: Link) {}

  note({ key, current }: Change): void {
    this.#cache.set(current ?? absent(key))
    this.#loading.delete(key)
  }

  /** Prefers the cache's object, whose decoding callers may have memoised. */
  shared(entry: Entry): Entry {
    return this.#cache.peek(entry.key, entry.revision) ?? entry
  }

  async get(key: string, revision?: number): Promise<Entry | undefined> {
    if (revision !== undefined) await this.check(revision)
    const cached = this.#cache.get(key)
    if (revision === undefined || revision === this.link.fanout.revision) {
      if (cached) return cached.revision > 0 ? cached : undefined
      if (revision === undefined) return this.#loading.get(key) ?? this.#load(key)
    }
    return cached && cached.revision > 0 && cached.revision <= revision ? cached : this.#fetch(key, revision)
  }

  list(prefix: string, { after, limit, revision }: ListOptions): Promise<Page> {
    return this.#at(revision, (at) => this.#page(prefix, after, limit || Infinity, at))
  }

  count(prefix: string, { after, revision }: ListOptions): Promise<number> {
    const range = { ...this.link.layout.keys.under(prefix, after), countOnly: true }
    return this.#at(revision, async (at) => (await this.#range(range, at)).count)
  }

  /** Throws unless the revision can be read, as far as this replica knows. */
  async check(revision: number): Promise<void> {
    const { fanout, feed, history } = this.link
    if (revision > fanout.revision) await feed.sync()
    if (revision > fanout.revision) throw new FutureRevision(fanout.revision)
    if (revision < history.oldest) throw new Compacted(history.oldest)
  }

  async #load(key: string): Promise<Entry | undefined> {
    const loading = this.#at(undefined, (at) => this.#fetch(key, at))
    this.#loading.set(key, loading)
    try {
      const entry = await loading
      if (this.#loading.get(key) === loading) this.#cache.set(entry ?? absent(key))
      return entry
    } finally {
      if (this.#loading.get(key) === loading) this.#loading.delete(key)
    }
  }

  async #fetch(key: string, revision: number): Promise<Entry | undefined> {
    const { layout } = this.link
    const [pair] = (await this.#range({ key: layout.keys.of(key) }, revision)).pairs
    return pair && this.shared(layout.entry(pair))
  }

  async #page(prefix: string, after: string | undefined, limit: number, revision: number): Promise<Page> {
    const { layout } = this.link
    const entries: Entry[] = []
    for (let bytes = 0, rows = FIRST_ROWS; ;) {
      const range = layout.keys.under(prefix, entries.at(-1)?.key ?? after)
      const { pairs, more } = await this.#range({ ...range, limit: Math.min(rows, limit - entries.length) }, revision)
      for (const pair of pairs) {
        if (bytes >= PAGE_BYTES) return { entries, revision, more: true }
        entries.push(this.shared(layout.entry(pair)))
        bytes += entryBytes(entries.at(-1))
      }
      if (!more || entries.length >= limit || bytes >= PAGE_BYTES) return { entries, revision, more }
      rows = Math.min(Math.ceil(((PAGE_BYTES - bytes) * entries.length) / bytes), MOST_ROWS)
    }
  }

  async #at<T>(revision: number | undefined, read: (revision: number) => Promise<T>): Promise<T> {
    const { fanout, feed } = this.link
    if (revision !== undefined) return this.check(revision).then(() => read(revision))
    return read(fanout.revision).catch(async (error) => {
      if (!(error instanceof Compacted)) throw error
      await feed.sync()
      return read(fanout.revision)
    })
  }

  /** A revision reads the same on every member that has it, so the others are asked only by one that lags. */
  async #range(range: Range, revision: number): Promise<Ranged> {
    const { client, layout, history } = this.link
    const request = { ...range, revision: revision - layout.offset }
    try {
      return await client
        .read(methods.range, { ...request, serializable: true })
        .catch((error: Error) => (says(error, 'future') ? client.read(methods.range, request) : Promise.reject(error)))
    } catch (error) {
      throw says(error, 'compacted') ? await history.compacted(revision) : error
    }
  }
}
