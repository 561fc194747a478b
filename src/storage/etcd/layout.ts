/*
 * What lies where in etcd. No prefix holds an `@`, so one store's prefix may be the beginning of another's.
 *
 *   <prefix>/@e/<key>     a value
 *   <prefix>/@m/head      written along with every change; holds the id of that write
 *   <prefix>/@m/store     the format, and the offset from etcd's revisions to the store's
 *   <prefix>/@m/leader    the replica that runs the controllers, on its lease
 *   <prefix>/@l/<name>    a lock, on its holder's lease
 */
import { endOfPrefix } from '../keys.js'
import type { Change, Entry } from '../store.js'
import type { Event, Pair } from './messages.js'

export const formatVersion = 1

export interface StoreRecord {
  format: number
  offset: number
}

/** One transaction of the store. Without a change, etcd has lost part of it to a compaction. */
interface Commit {
  id: string
  revision: number
  change?: Change
}

const rangeOf = (prefix: string) => ({ key: Buffer.from(prefix), end: Buffer.from(endOfPrefix(prefix)) })

export class Keys {
  readonly all
  readonly head
  readonly record
  readonly leader
  readonly #entries

  constructor(readonly prefix: string) {
    this.all = rangeOf(`${prefix}/@`)
    this.head = Buffer.from(`${prefix}/@m/head`)
    this.record = Buffer.from(`${prefix}/@m/store`)
    this.leader = Buffer.from(`${prefix}/@m/leader`)
    this.#entries = `${prefix}/@e/`
  }

  of(key: string): Buffer {
    return Buffer.from(this.#entries + key)
  }

  lock(name: string): Buffer {
    return Buffer.from(`${this.prefix}/@l/${name}`)
  }

  under(prefix: string, after?: string): { key: Buffer; end: Buffer } {
    const range = rangeOf(this.#entries + prefix)
    const next = after === undefined ? range.key : this.of(`${after}\0`)
    return { ...range, key: next.compare(range.key) > 0 ? next : range.key }
  }

  /** Undefined for a key that is not an entry's. */
  nameOf(stored: Buffer): string | undefined {
    const text = stored.toString()
    return text.startsWith(this.#entries) ? text.slice(this.#entries.length) : undefined
  }
}

/** Turns what etcd holds into what the store shows. */
export class Layout {
  readonly offset: number
  /** The revision at which the store was made, or last advanced. */
  readonly origin: number

  constructor(
    readonly keys: Keys,
    readonly record: Pair,
  ) {
    this.offset = (JSON.parse(record.value.toString()) as StoreRecord).offset
    this.origin = record.mod + this.offset
  }

  /** The value is copied, or keeping it would keep the whole message that it came in. */
  entry({ key, value, mod }: Pair): Entry {
    return { key: this.keys.nameOf(key)!, value: Buffer.from(value), revision: mod + this.offset }
  }

  /** etcd never splits one revision's events between messages, and keeps them in the order of the transaction. */
  commits(events: Event[]): Commit[] {
    return events.flatMap(({ pair, deleted }, index) => {
      if (deleted || !pair.key.equals(this.keys.head)) return []
      const event = events[index - 1]
      const change = event?.pair.mod === pair.mod ? this.#change(event) : undefined
      return { id: pair.value.toString(), revision: pair.mod + this.offset, change }
    })
  }

  #change({ pair, previous, deleted }: Event): Change | undefined {
    if (!previous && (deleted || pair.version > 1)) return undefined
    return {
      key: this.keys.nameOf(pair.key)!,
      revision: pair.mod + this.offset,
      current: deleted ? undefined : this.entry(pair),
      previous: previous ? this.entry(previous) : undefined,
    }
  }
}
