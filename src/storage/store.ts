export interface Entry {
  key: string
  value: Buffer
  /** The revision of the write that stored this value. */
  revision: number
}

export interface Change {
  key: string
  revision: number
  /** Absent after a delete. */
  current?: Entry
  /** Absent on a create. */
  previous?: Entry
}

/** A second key that must stand at `revision` (0 means absent) for a write to happen. */
export interface Guard {
  key: string
  revision: number
}

export interface ListOptions {
  /** Only keys greater than this one. */
  after?: string
  /** The most entries to return. A page may hold fewer, to bound its size, even though `more` is true. */
  limit?: number
  /** The snapshot to read. Unset: the newest. */
  revision?: number
  /** The caller keeps nothing by entry, so it need not get the very objects that other readers have. */
  inPassing?: boolean
}

export interface Page {
  entries: Entry[]
  revision: number
  more: boolean
}

export interface WatchOptions {
  signal: AbortSignal
  /**
   * Only changes for which `by` gives `value`, alone or among distinct others. Watchers that share a `by` share one
   * call of it, so a write costs nothing for the routes that it does not take.
   */
  route?: { by: (change: Change) => string | string[] | undefined; value: string }
  /** Called at the moment of an Overflow, which a reader that is stuck would never come to find. */
  onOverflow?: () => void
}

export interface CompactOptions {
  /** Also rewrites the store's files, so that they no longer hold what is forgotten. Takes as long as a copy would. */
  erase?: boolean
}

export interface Watch extends AsyncIterable<Change[]> {
  /** A revision up to which everything that this watch concerns has been handed out. Resuming there misses nothing. */
  progress(): number
}

/** Knows keys and revisions, never kinds. Every write takes the next store-wide revision, though a restart may skip some. */
export interface Store {
  /** The newest revision: at least that of every write that has returned, and never below 1. */
  revision(): Promise<number>
  /** The entry now, or as it stood at `revision`. Throws Compacted or FutureRevision if that cannot be read. */
  get(key: string, revision?: number): Promise<Entry | undefined>
  /** A page of one snapshot, in key order. Watching from its revision misses nothing. Throws as `get` does. */
  list(prefix: string, options?: ListOptions): Promise<Page>
  /** How many entries `list` would give over all its pages. */
  count(prefix: string, options?: Omit<ListOptions, 'limit'>): Promise<number>
  /** Durable on return. Throws StaleRevision unless the key is at `expected` (0 means absent), or GuardFailed. */
  put(key: string, value: Buffer, expected: number, guard?: Guard): Promise<Entry>
  /** Same checks as `put`. Gives the revision of the delete. */
  delete(key: string, expected: number, guard?: Guard): Promise<number>
  /**
   * Each change later than `after`, once, in order, in batches, until aborted. `scope` is a prefix that ends in `/`,
   * one whole key, or empty for everything. Iterating throws Compacted on a gap, and Overflow if the reader falls too
   * far behind. Watchers of one change are handed the same objects, which nobody may alter.
   */
  watch(scope: string, after: number, options: WatchOptions): Watch
  /** Forgets history, so that `revision` is the oldest that can be read or watched from. */
  compact(revision: number, options?: CompactOptions): Promise<void>
  /**
   * Makes every later revision greater than `revision`, and everything older read as Compacted. For a store that holds
   * no entry and has no other user: throws NotEmpty if it holds one. Never lowers the newest revision.
   */
  advance?(revision: number): Promise<void>
  /** Why writes fail now, if they do: one line that anyone may read. */
  trouble?(): string | undefined
  /** Finishes accepted writes and ends every watch. */
  close(): Promise<void>
}

export class StaleRevision extends Error {}

export class GuardFailed extends Error {}

export class Overflow extends Error {}

export class NotEmpty extends Error {
  constructor() {
    super('the store holds data')
  }
}

export class Compacted extends Error {
  constructor(readonly oldest: number) {
    super(`history before revision ${oldest} is gone`)
  }
}

export class FutureRevision extends Error {
  constructor(readonly newest: number) {
    super(`the newest revision is ${newest}`)
  }
}
