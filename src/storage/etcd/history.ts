import { isInScope } from '../keys.js'
import { changeBytes } from '../sizes.js'
import { type Change, Compacted } from '../store.js'
import type { HistoryPage } from '../watcher.js'
import type { EtcdClient } from './client.js'
import { EtcdError } from './connection.js'
import { checkNotCanceled, watchStore } from './feed.js'
import type { Layout } from './layout.js'
import { methods } from './messages.js'

const HELD_BYTES = 16 << 20
const PAGE_BYTES = 4 << 20
const PAGE_CHANGES = 1000
const READ_MS = 30_000

/** Collects the scope's changes in (`after`, `until`] until it has a page of them. */
class PageBuilder implements HistoryPage {
  readonly changes: Change[] = []
  #bytes = 0

  constructor(
    private readonly scope: string,
    public reached: number,
    private readonly until: number,
  ) {}

  /** Whether it has room for more. */
  add(change: Change): boolean {
    if (change.revision <= this.reached) return true
    this.reached = Math.min(change.revision, this.until)
    if (change.revision <= this.until && isInScope(change.key, this.scope)) {
      this.changes.push(change)
      this.#bytes += changeBytes(change)
    }
    return this.reached < this.until && this.#bytes < PAGE_BYTES && this.changes.length < PAGE_CHANGES
  }

  complete(): HistoryPage {
    return { changes: this.changes, reached: this.until }
  }
}

/** Past changes: the latest from memory, where nearly every watch resumes, and older ones from etcd. */
export class History {
  #held: Change[] = []
  #bytes = 0
  /** Memory has every change after this revision. */
  #heldAfter: number
  /** Nothing before this revision can be read. Another replica may have compacted further. */
  oldest: number

  constructor(
    private readonly client: EtcdClient,
    private readonly layout: Layout,
    revision: number,
  ) {
    this.#heldAfter = revision
    this.oldest = layout.origin
  }

  add(change: Change): void {
    this.#held.push(change)
    this.#bytes += changeBytes(change)
    if (this.#bytes > HELD_BYTES) this.#dropWhile(() => this.#bytes > HELD_BYTES * 0.75)
  }

  forget(oldest: number): void {
    this.oldest = Math.max(this.oldest, oldest)
    this.#dropWhile(({ revision }) => revision <= oldest)
  }

  async read(scope: string, after: number, from: number, until: number): Promise<HistoryPage> {
    if (after < this.oldest) throw new Compacted(this.oldest)
    if (from >= until) return { changes: [], reached: until }
    if (from < this.#heldAfter) return this.#fetch(scope, from, Math.min(until, this.#heldAfter))
    const page = new PageBuilder(scope, from, until)
    return this.#held.every((change) => page.add(change)) ? page.complete() : page
  }

  /** For a read that etcd has refused as compacted. Only a watch is told how far. */
  async compacted(revision: number): Promise<Compacted> {
    await this.client.stream(async (connection) => {
      for await (const { compacted, events } of watchStore(connection, this.layout, revision - 1, READ_MS)) {
        if (compacted || events.length > 0) return this.forget(Math.max(compacted + this.layout.offset, revision + 1))
      }
    })
    return new Compacted(this.oldest)
  }

  async #fetch(scope: string, after: number, until: number): Promise<HistoryPage> {
    const { keys, offset } = this.layout
    // A watch has no end of its own, so one must know which change to wait for.
    const last = await this.client.read(methods.range, { key: keys.head, revision: until - offset }).then(
      ({ pairs }) => (pairs[0]?.mod ?? 0) + offset,
      async (error: Error) => Promise.reject(error.message.includes('compacted') ? await this.compacted(until) : error),
    )
    const page = new PageBuilder(scope, after, until)
    if (last <= after) return page.complete()
    return this.client.stream(async (connection) => {
      for await (const message of watchStore(connection, this.layout, page.reached, READ_MS)) {
        if (message.compacted) throw this.#gap(message.compacted + offset)
        checkNotCanceled(message)
        for (const { change, revision } of this.layout.commits(message.events)) {
          if (!change) throw this.#gap(revision)
          const hasRoom = page.add(change)
          if (revision >= last) return page.complete()
          if (!hasRoom) return page
        }
      }
      throw new EtcdError('the watch ended')
    })
  }

  #gap(oldest: number): Compacted {
    this.forget(oldest)
    return new Compacted(this.oldest)
  }

  #dropWhile(isDue: (change: Change) => boolean): void {
    let count = 0
    for (const change of this.#held) {
      if (!isDue(change)) break
      this.#bytes -= changeBytes(change)
      this.#heldAfter = change.revision
      count++
    }
    this.#held = this.#held.slice(count)
  }
}
