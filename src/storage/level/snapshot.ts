import type { EntryCache } from '../entry-cache.js'
import { compareKeys, endOfPrefix, isInScope } from '../keys.js'
import { changeBytes, entryBytes } from '../sizes.js'
import type { Change, Entry, Page } from '../store.js'
import type { HistoryPage } from '../watcher.js'
import type { LaterWrites } from './later-writes.js'
import type { Database, LogRecord } from './layout.js'
import { decodeEntry, decodeLogRecord, decodeNumber, entryKey, logKey, markers } from './layout.js'
import { replacedKey, withoutSection } from './layout.js'

export interface KeyRange {
  prefix: string
  after?: string
}

/** A key and the revision at which it stood, 0 if it was absent. */
type Version = Pick<Entry, 'key' | 'revision'>

const pageBytes = 4 << 20
const rowsPerRead = 1000
/** Most lists end within so many rows. */
const fewRows = 16
/** Reading so many of the log's records one by one costs less than an iterator. */
const fewRecords = 64
const highWaterMarkBytes = 1 << 20

/** One frozen view of the database. An older revision is read from it by undoing what the log says came later. */
export class Snapshot {
  readonly #options: { snapshot: ReturnType<Database['snapshot']> }
  #revision?: number

  constructor(
    private readonly db: Database,
    private readonly cache: EntryCache,
  ) {
    this.#options = { snapshot: db.snapshot() }
  }

  close(): Promise<void> {
    return this.#options.snapshot.close()
  }

  async get(key: string, revision: number): Promise<Entry | undefined> {
    const newest = this.#newest(key)
    if (newest && newest.revision <= revision) return newest
    const stoodAt = (await this.#changedSince(revision, (changed) => changed === key)).get(key)
    return stoodAt ? this.#load({ key, revision: stoodAt }) : undefined
  }

  /** Brings `later` up to date, and leaves it fit for the next page. */
  async list(range: KeyRange, revision: number, limit: number, later: LaterWrites): Promise<Page> {
    const changed = await this.#changedSince(later.reached, (key) => isInRange(key, range), later.changed)
    later.reached = Math.max(revision, this.#newestRevision())
    const { unchanged, cutAt } = await this.#readUnchanged(range, changed, limit)
    const restored = versionsPresent(changed, cutAt)
    const versions: (Entry | Version)[] = [...unchanged, ...restored]
    if (restored.length > 0) versions.sort((a, b) => compareKeys(a.key, b.key))

    const entries: Entry[] = []
    let bytes = 0
    for (const version of versions) {
      if (entries.length >= limit || bytes >= pageBytes) break
      const entry = 'value' in version ? version : this.#load(version)
      entries.push(entry)
      bytes += entryBytes(entry)
    }
    for (const { key } of entries) changed.delete(key)
    return { entries, revision, more: entries.length < versions.length }
  }

  async count(range: KeyRange, revision: number): Promise<number> {
    const changed = await this.#changedSince(revision, (key) => isInRange(key, range))
    let count = versionsPresent(changed).length
    for await (const keys of chunks(this.db.keys(this.#scan(bounds(range))))) {
      count += keys.filter((key) => !changed.has(withoutSection(key))).length
    }
    return count
  }

  async history(scope: string, after: number, until: number): Promise<HistoryPage> {
    const changes: Change[] = []
    let bytes = 0
    for await (const records of this.log(after, until)) {
      for (const record of records.filter(({ key }) => isInScope(key, scope))) {
        const change = this.#change(record)
        changes.push(change)
        bytes += changeBytes(change)
        if (bytes >= pageBytes || changes.length >= rowsPerRead) return { changes, reached: record.revision }
      }
    }
    return { changes, reached: until }
  }

  /** The log in (`after`, `until`], a chunk at a time. */
  async *log(after: number, until: number): AsyncGenerator<LogRecord[]> {
    if (after >= until) return
    if (until - after <= fewRecords) {
      const records = this.#logByKey(after, until)
      if (records.length > 0) yield records
      return
    }
    const iterator = this.db.iterator(this.#scan({ gt: logKey(after), lte: logKey(until) }))
    const wanted = () => Math.min(until - after, rowsPerRead)
    for await (const rows of chunks(iterator, wanted)) yield rows.map(decodeLogRecord)
  }

  #logByKey(after: number, until: number): LogRecord[] {
    const keys = Array.from({ length: until - after }, (_, index) => logKey(after + 1 + index))
    return keys.flatMap((key) => {
      const stored = this.#read(key)
      return stored ? decodeLogRecord([key, stored]) : []
    })
  }

  /** For each key of concern that was written after `revision`, the revision at which it stood then. */
  async #changedSince(revision: number, concerns: (key: string) => boolean, changed = new Map<string, number>()) {
    for await (const records of this.log(revision, this.#newestRevision())) {
      for (const { key, replaced } of records) if (concerns(key) && !changed.has(key)) changed.set(key, replaced)
    }
    return changed
  }

  /** Reads one entry beyond a full page, which tells that there is more, and gives its key as `cutAt`. */
  async #readUnchanged(range: KeyRange, changed: Map<string, number>, limit: number) {
    const unchanged: Entry[] = []
    let bytes = 0
    let skipped = 0
    const wanted = () =>
      unchanged.length + skipped < fewRows && range.after === undefined
        ? Math.min(limit + 1, fewRows)
        : Math.min(limit + 1 - unchanged.length + skipped, rowsPerRead)
    for await (const rows of chunks(this.db.iterator(this.#scan(bounds(range))), wanted)) {
      for (const row of rows) {
        const entry = decodeEntry(withoutSection(row[0]), row[1])
        if (changed.size > 0 && changed.has(entry.key)) {
          skipped++
          continue
        }
        unchanged.push(entry)
        if (unchanged.length > limit || bytes >= pageBytes) return { unchanged, cutAt: entry.key }
        bytes += entryBytes(entry)
      }
    }
    return { unchanged }
  }

  #newestRevision(): number {
    return (this.#revision ??= decodeNumber(this.#read(markers.newest)))
  }

  #change({ key, revision, deleted, replaced }: LogRecord): Change {
    const current = deleted ? undefined : this.#load({ key, revision })
    const previous = replaced > 0 ? this.#load({ key, revision: replaced }) : undefined
    return { key, revision, current, previous }
  }

  #load({ key, revision }: Version): Entry {
    const cached = this.cache.peek(key, revision)
    if (cached) return cached
    const value = this.#read(replacedKey(revision))
    const entry = value ? { key, value, revision } : this.#newest(key)
    if (entry?.revision !== revision) throw new Error(`the store is damaged: revision ${revision} has no value`)
    return entry
  }

  #newest(key: string): Entry | undefined {
    const stored = this.#read(entryKey(key))
    return stored && this.cache.shared(decodeEntry(key, stored))
  }

  #read(storedKey: string): Buffer | undefined {
    return this.db.getSync(storedKey, this.#options)
  }

  #scan<Bounds>(range: Bounds) {
    return { ...range, ...this.#options, highWaterMarkBytes }
  }
}

function versionsPresent(changed: Map<string, number>, before?: string): Version[] {
  const versions: Version[] = []
  changed.forEach((revision, key) => {
    if (revision > 0 && (before === undefined || compareKeys(key, before) < 0)) versions.push({ key, revision })
  })
  return versions
}

function isInRange(key: string, { prefix, after }: KeyRange): boolean {
  return key.startsWith(prefix) && (after === undefined || compareKeys(key, after) > 0)
}

function bounds({ prefix, after }: KeyRange) {
  const lt = endOfPrefix(entryKey(prefix))
  const startsAtPrefix = after === undefined || compareKeys(after, prefix) < 0
  return startsAtPrefix ? { gte: entryKey(prefix), lt } : { gt: entryKey(after), lt }
}

let longReads: Promise<unknown> = Promise.resolve()

/** One at a time, or many lists would take all the threads that writes need, and then end in one turn of the loop. */
function inTurn<T>(read: () => Promise<T>): Promise<T> {
  const result = longReads.then(read)
  longReads = Promise.allSettled([result]).then(() => undefined)
  return result
}

async function* chunks<Row>(
  iterator: { nextv(size: number): Promise<Row[]>; close(): Promise<void> },
  wanted = () => rowsPerRead,
): AsyncGenerator<Row[]> {
  try {
    for (;;) {
      const size = wanted()
      const rows = await (size > fewRows ? inTurn(() => iterator.nextv(size)) : iterator.nextv(size))
      if (rows.length === 0) return
      yield rows
    }
  } finally {
    await iterator.close()
  }
}
