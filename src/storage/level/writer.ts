import type { EntryCache } from '../entry-cache.js'
import type { Fanout } from '../fanout.js'
import { changeBytes } from '../sizes.js'
import { type Change, type Entry, type Guard, GuardFailed, StaleRevision } from '../store.js'
import { addChange, type Batch, type Database, decodeEntry, encodeNumber, entryKey, markers } from './layout.js'

export interface Write {
  key: string
  /** Absent for a delete. */
  value?: Buffer
  expected: number
  guard?: Guard
}

interface Request {
  write: Write
  resolve: (change: Change) => void
  reject: (error: unknown) => void
}

const batchBytes = 4 << 20

/** Group commit: the writes that arrive while one batch is being synced all go into the next. */
export class Writer {
  readonly #queue: Request[] = []
  /** LevelDB shows a batch a moment before we hear of it. Until then its keys are read from here, as they were. */
  readonly #beforeBatch = new Map<string, Entry | undefined>()
  #isDraining = false
  #failure?: Error

  constructor(
    private readonly db: Database,
    private readonly cache: EntryCache,
    private readonly fanout: Fanout,
    /** The least revision that a write may take. */
    private readonly floor: number,
  ) {}

  get failure(): Error | undefined {
    return this.#failure
  }

  /** The key's entry at the newest published revision. */
  committed(key: string): Entry | undefined {
    const cached = this.cache.get(key)
    if (cached) return cached
    if (this.#beforeBatch.has(key)) return this.#beforeBatch.get(key)
    const stored = this.db.getSync(entryKey(key))
    const entry = stored && decodeEntry(key, stored)
    if (entry) this.cache.set(entry)
    return entry
  }

  submit(write: Write): Promise<Change> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ write, resolve, reject })
      if (!this.#isDraining) queueMicrotask(() => void this.#drain())
      this.#isDraining = true
    })
  }

  /**
   * Writes one batch durably. A failure can leave half a record in LevelDB's journal, and recovery would drop what
   * was appended behind it, so no write is tried after one has failed.
   */
  async sync(fill: (batch: Batch) => void): Promise<void> {
    if (this.#failure) throw this.#failure
    try {
      const batch = this.db.batch()
      fill(batch)
      await batch.write({ sync: true })
    } catch (cause) {
      // Strangers get to read this, so the file's path is left out.
      const reason = (cause as Error).message.split(': ').at(-1)
      const message = `the store's disk takes no more writes (${reason}); make room on it, and restart the hub`
      this.#failure = new Error(message, { cause })
      throw this.#failure
    }
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) await this.#commitBatch()
    this.#isDraining = false
  }

  async #commitBatch(): Promise<void> {
    const { requests, changes, answers } = this.#planBatch()
    try {
      if (changes.length > 0) await this.sync((batch) => this.#fill(batch, changes))
      for (const change of changes) this.#publish(change)
      // Refusals wait too: one may rest on a write of this batch, which the refused caller must be able to read.
      for (const answer of answers) answer()
    } catch (error) {
      for (const { reject } of requests) reject(error)
    }
    this.#beforeBatch.clear()
  }

  #planBatch(): { requests: Request[]; changes: Change[]; answers: (() => void)[] } {
    const changes: Change[] = []
    const answers: (() => void)[] = []
    const planned = new Map<string, Entry | undefined>()
    const read = (key: string) => (planned.has(key) ? planned.get(key) : this.committed(key))
    let bytes = 0
    for (const { write, resolve, reject } of this.#queue) {
      if (bytes >= batchBytes) break
      try {
        const revision = Math.max(this.fanout.revision + 1, this.floor) + changes.length
        const change = planChange(write, revision, read)
        if (!planned.has(change.key)) this.#beforeBatch.set(change.key, change.previous)
        planned.set(change.key, change.current)
        changes.push(change)
        bytes += changeBytes(change)
        answers.push(() => resolve(change))
      } catch (error) {
        answers.push(() => reject(error))
      }
    }
    return { requests: this.#queue.splice(0, answers.length), changes, answers }
  }

  #fill(batch: Batch, changes: Change[]): void {
    for (const change of changes) addChange(batch, change)
    batch.put(markers.newest, encodeNumber(changes.at(-1)!.revision))
  }

  #publish(change: Change): void {
    if (change.current) this.cache.set(change.current)
    else this.cache.delete(change.key)
    this.fanout.publish(change)
  }
}

function planChange(write: Write, revision: number, read: (key: string) => Entry | undefined): Change {
  const { key, value, expected, guard } = write
  const previous = read(key)
  if ((previous?.revision ?? 0) !== expected) throw new StaleRevision(`${key} is not at revision ${expected}`)
  if (!value && !previous) throw new StaleRevision(`${key} is absent`)
  if (guard && (read(guard.key)?.revision ?? 0) !== guard.revision) {
    throw new GuardFailed(`${guard.key} is not at revision ${guard.revision}`)
  }
  return { key, revision, current: value && { key, value, revision }, previous }
}
