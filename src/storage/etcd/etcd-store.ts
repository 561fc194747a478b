import { limits } from '../../runtime/limits.js'
import { wellFormed } from '../keys.js'
import type { CompactOptions, Entry, Guard, ListOptions, Page, Store, Watch, WatchOptions } from '../store.js'
import { Watcher } from '../watcher.js'
import { unwrittenSince } from './messages.js'
import { advanced } from './open.js'
import type { Replica } from './replica.js'
import { RangeChanged, type Sharing } from './shared.js'
import type { Condition, Write } from './writer.js'

interface ViewOptions {
  /** Reads show what this replica has published, without asking etcd whether there is more. */
  isLocal?: boolean
  /** Must hold for each write. */
  fences?: Condition[]
}

interface Holding {
  replica: Replica
  writes: Set<Promise<unknown>>
  closing?: Promise<void>
}

export class EtcdStore implements Store {
  private constructor(
    private readonly holding: Holding,
    private readonly options: ViewOptions,
  ) {}

  static of(replica: Replica): EtcdStore {
    return new EtcdStore({ replica, writes: new Set() }, {})
  }

  get replica(): Replica {
    return this.holding.replica
  }

  /** The same store on other terms. Closing either closes both. */
  view(options: ViewOptions): EtcdStore {
    return new EtcdStore(this.holding, options)
  }

  async revision(): Promise<number> {
    if (!this.options.isLocal) await this.#beforeRead()
    return this.replica.fanout.revision
  }

  async get(key: string, revision?: number): Promise<Entry | undefined> {
    await this.#beforeRead(revision)
    return this.replica.reader.get(wellFormed(key), revision)
  }

  async list(prefix: string, options: ListOptions = {}): Promise<Page> {
    await this.#beforeRead(options.revision)
    return this.replica.reader.list(wellFormed(prefix), options)
  }

  async count(prefix: string, options: ListOptions = {}): Promise<number> {
    await this.#beforeRead(options.revision)
    return this.replica.reader.count(wellFormed(prefix), options)
  }

  async put(key: string, value: Buffer, expected: number, guard?: Guard): Promise<Entry> {
    key = wellFormed(key)
    return this.replica.reader.shared({ key, value, revision: await this.#write({ key, value, expected, guard }) })
  }

  delete(key: string, expected: number, guard?: Guard): Promise<number> {
    return this.#write({ key: wellFormed(key), expected, guard })
  }

  watch(scope: string, after: number, options: WatchOptions): Watch {
    const { fanout, history, options: own } = this.replica
    const backlogBytes = own.backlogBytes ?? limits.watchBacklogBytes
    return new Watcher(
      { fanout, backlogBytes, readHistory: history.read.bind(history) },
      wellFormed(scope),
      after,
      options,
    )
  }

  get sharing(): Sharing {
    return this.replica
  }

  async compact(revision: number, options?: CompactOptions): Promise<void> {
    this.#checkOpen()
    await this.replica.compact(revision, options)
  }

  async advance(revision: number): Promise<void> {
    this.#checkOpen()
    this.holding.replica = await advanced(this.replica, revision)
  }

  trouble(): string | undefined {
    return this.replica.trouble()
  }

  close(): Promise<void> {
    const { replica, writes } = this.holding
    replica.fanout.close()
    return (this.holding.closing ??= Promise.allSettled(writes).then(() => {
      replica.stop()
      replica.client.close()
    }))
  }

  #beforeRead(revision?: number): Promise<void> | undefined {
    this.#checkOpen()
    return revision !== undefined || this.options.isLocal ? undefined : this.replica.feed.sync()
  }

  async #write(write: Omit<Write, 'conditions'>): Promise<number> {
    this.#checkOpen()
    const { replica, writes } = this.holding
    const conditions = [...(this.options.fences ?? [])]
    const on = replica.reliances.get(write.key)
    if (on) {
      const { keys, offset } = replica.layout
      const compare = unwrittenSince(keys.under(on.prefix), on.revision - offset)
      conditions.push({ compare, refusal: () => new RangeChanged(`a key under ${on.prefix} has changed`) })
    }
    const writing = replica.writer.submit({ ...write, conditions })
    writes.add(writing)
    return writing.finally(() => writes.delete(writing))
  }

  #checkOpen(): void {
    if (this.holding.closing) throw new Error('the store is closed')
  }
}
