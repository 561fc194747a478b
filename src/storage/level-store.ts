import { limits } from '../runtime/limits.js'
import { createLogger, type Logger } from '../runtime/log.js'
import { clockRevision } from './clock-revision.js'
import { EntryCache } from './entry-cache.js'
import { Fanout } from './fanout.js'
import { HistoryExpiry } from './history-expiry.js'
import { wellFormed } from './keys.js'
import { type Folder, openFolder, rewriteFiles } from './level/folder.js'
import { UnfinishedLists } from './level/later-writes.js'
import { encodeNumber, forgetChange, logKey, markers } from './level/layout.js'
import { type KeyRange, Snapshot } from './level/snapshot.js'
import { type Write, Writer } from './level/writer.js'
import type { Change, CompactOptions, Entry, Guard, ListOptions, Page, Store, Watch, WatchOptions } from './store.js'
import { Compacted, FutureRevision, NotEmpty } from './store.js'
import { Watcher, type WatchSource } from './watcher.js'

export { UnusableStore } from './level/folder.js'

export interface LevelStoreOptions {
  /** How long history is kept, at the least. */
  historyMs?: number
  /** How much a watcher may leave unread before it gets Overflow. */
  backlogBytes?: number
  /** The bound on entries held in memory. */
  cacheBytes?: number
  log?: Logger
}

/** Their decoded forms take about as much again. */
const defaultCacheBytes = 32 << 20

/** Opens or creates the store in `dir`. Throws UnusableStore if it is locked, damaged or of a newer format. */
export async function openLevelStore(dir: string, options: LevelStoreOptions = {}): Promise<Store> {
  return new LevelStore(await openFolder(dir), options)
}

class LevelStore implements Store {
  readonly #cache: EntryCache
  readonly #fanout: Fanout
  readonly #writer: Writer
  readonly #expiry: HistoryExpiry
  readonly #watchSource: WatchSource
  readonly #lists = new UnfinishedLists()
  readonly #running = new Set<Promise<unknown>>()
  /**
   * A folder that was put back from a snapshot looks like any other, so the first write after each opening skips to
   * this revision. Whoever comes with one of those skipped has it from writes that are lost, and must list again.
   */
  readonly #floor: number
  #oldest: number
  #compacting: Promise<unknown> = Promise.resolve()
  #closing?: Promise<void>

  constructor(
    private readonly folder: Folder,
    options: LevelStoreOptions,
  ) {
    const { historyMs = limits.watchHistoryMs, backlogBytes = limits.watchBacklogBytes } = options
    const { cacheBytes = defaultCacheBytes, log = createLogger() } = options
    this.#oldest = folder.oldest
    this.#floor = folder.isNew ? 0 : clockRevision()
    this.#cache = new EntryCache(cacheBytes)
    this.#fanout = new Fanout(folder.newest)
    this.#writer = new Writer(folder.db, this.#cache, this.#fanout, this.#floor)
    this.#watchSource = {
      fanout: this.#fanout,
      backlogBytes,
      readHistory: (scope, after, from, until) =>
        // The first write takes revision 2, so there is no gap between 0 and 1.
        this.#read(Math.max(after, 1), (snapshot) => snapshot.history(scope, from, until)),
    }
    this.#expiry = new HistoryExpiry(historyMs, (revision) => this.#expire(revision, log))
    if (folder.oldest < folder.newest) this.#expiry.written(folder.newest)
  }

  revision(): Promise<number> {
    return Promise.resolve(this.#fanout.revision)
  }

  async get(key: string, revision = this.#fanout.revision): Promise<Entry | undefined> {
    this.#checkOpen()
    if (revision === this.#fanout.revision) return this.#writer.committed(wellFormed(key))
    return this.#read(revision, (snapshot) => snapshot.get(wellFormed(key), revision))
  }

  list(prefix: string, { after, limit, revision = this.#fanout.revision, inPassing }: ListOptions = {}): Promise<Page> {
    return this.#read(revision, async (snapshot) => {
      const later = this.#lists.take(revision, prefix, after)
      const page = await snapshot.list(keyRange(prefix, after), revision, limit || Infinity, later)
      if (page.more) this.#lists.keep(revision, prefix, page.entries.at(-1)?.key, later)
      return inPassing ? page : { ...page, entries: page.entries.map((entry) => this.#cache.shared(entry)) }
    })
  }

  count(prefix: string, { after, revision = this.#fanout.revision }: ListOptions = {}): Promise<number> {
    return this.#read(revision, (snapshot) => snapshot.count(keyRange(prefix, after), revision))
  }

  async put(key: string, value: Buffer, expected: number, guard?: Guard): Promise<Entry> {
    return (await this.#write({ key, value, expected, guard })).current!
  }

  async delete(key: string, expected: number, guard?: Guard): Promise<number> {
    return (await this.#write({ key, expected, guard })).revision
  }

  watch(scope: string, after: number, options: WatchOptions): Watch {
    if (after > this.#fanout.revision && after < this.#floor) return refusedWatch(after, new Compacted(this.#floor))
    return new Watcher(this.#watchSource, wellFormed(scope), after, options)
  }

  async compact(revision: number, { erase }: CompactOptions = {}): Promise<void> {
    this.#checkOpen()
    if (revision > this.#fanout.revision) throw new FutureRevision(this.#fanout.revision)
    const compaction = this.#compacting.then(() => this.#forgetUpTo(revision))
    this.#compacting = Promise.allSettled([compaction])
    await this.#track(erase ? compaction.then(() => rewriteFiles(this.folder.db)) : compaction)
  }

  async advance(revision: number): Promise<void> {
    if ((await this.list('', { limit: 1 })).entries.length > 0) throw new NotEmpty()
    await this.compact(this.#fanout.revision)
    const newest = Math.max(revision, this.#fanout.revision)
    const stored = encodeNumber(newest)
    await this.#track(this.#writer.sync((batch) => batch.put(markers.newest, stored).put(markers.oldest, stored)))
    this.#oldest = this.#fanout.revision = newest
  }

  trouble(): string | undefined {
    return this.#writer.failure?.message
  }

  close(): Promise<void> {
    this.#fanout.close()
    return (this.#closing ??= this.#finish())
  }

  async #finish(): Promise<void> {
    await Promise.allSettled(this.#running)
    this.#expiry.stop()
    await this.folder.close()
  }

  async #write({ key, value, expected, guard }: Write): Promise<Change> {
    this.#checkOpen()
    guard &&= { key: wellFormed(guard.key), revision: guard.revision }
    const change = await this.#track(this.#writer.submit({ key: wellFormed(key), value, expected, guard }))
    this.#expiry.written(change.revision)
    return change
  }

  /** The check and the snapshot fall in one tick, so no compaction can come between them. */
  async #read<T>(revision: number, read: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    this.#checkOpen()
    if (revision < this.#oldest) throw new Compacted(this.#oldest)
    if (revision > this.#fanout.revision) throw new FutureRevision(this.#fanout.revision)
    if (this.#wasSkipped(revision)) throw new Compacted(this.#fanout.revision)
    return this.#track(this.#withSnapshot(read))
  }

  #wasSkipped(revision: number): boolean {
    if (revision === this.#oldest || revision === this.#fanout.revision) return false
    return this.folder.db.getSync(logKey(revision)) === undefined
  }

  async #withSnapshot<T>(read: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    const snapshot = new Snapshot(this.folder.db, this.#cache)
    return read(snapshot).finally(() => snapshot.close())
  }

  #forgetUpTo(revision: number): Promise<void> {
    this.#lists.clear()
    return this.#withSnapshot(async (snapshot) => {
      for await (const records of snapshot.log(this.#oldest, revision)) {
        this.#oldest = records.at(-1)!.revision
        await this.#writer.sync((batch) => {
          for (const record of records) forgetChange(batch, record)
          batch.put(markers.oldest, encodeNumber(this.#oldest))
        })
      }
    })
  }

  #expire(revision: number, log: Logger): void {
    if (this.#closing) return
    this.compact(revision).catch((error: Error) => log.error('history could not be compacted', { error }))
  }

  /** Makes `close` wait for the work. */
  #track<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.#running.delete(work)
    this.#running.add(work)
    work.then(forget, forget)
    return work
  }

  #checkOpen(): void {
    if (this.#closing) throw new Error('the store is closed')
  }
}

function refusedWatch(after: number, error: Error): Watch {
  return { progress: () => after, [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(error) }) }
}

function keyRange(prefix: string, after: string | undefined): KeyRange {
  return { prefix: wellFormed(prefix), after: after && wellFormed(after) }
}
