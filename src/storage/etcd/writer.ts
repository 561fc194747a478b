import { randomUUID } from 'node:crypto'
import { ApiError, errors } from '../../runtime/errors.js'
import { type Guard, GuardFailed, StaleRevision } from '../store.js'
import { says, UnknownOutcome } from './client.js'
import { type Compare, isAt, methods, type Txn } from './messages.js'
import type { Link } from './reader.js'

/** Enough for etcd to batch well, and few enough that a burst does not wait there until it times out. */
const WRITES_AT_ONCE = 64

export const FULL = 'etcd is full: compact and defragment it or raise --quota-backend-bytes, then disarm its alarm'

export const full = (): ApiError => new ApiError(507, 'InsufficientStorage', FULL)

/** Something beyond the caller's own expectations that must hold for a write to happen. */
export interface Condition {
  compare: Compare
  refusal(): Error
}

export interface Write {
  key: string
  /** Absent for a delete. */
  value?: Buffer
  expected: number
  guard?: Guard
  conditions: Condition[]
}

const holds = ({ mod, end }: Compare, found: number) => end !== undefined || found === mod

export class Writer {
  isFull = false
  /** By the id of each write under way, the revision at which the feed has brought it, or 0. */
  readonly #underWay = new Map<string, number>()
  readonly #queue: (() => void)[] = []
  #free = WRITES_AT_ONCE

  constructor(private readonly link: Link) {}

  note(id: string, revision: number): void {
    if (this.#underWay.has(id)) this.#underWay.set(id, revision)
  }

  /** Gives the write's revision, once this replica shows it. */
  async submit(write: Write): Promise<number> {
    if (this.#free > 0) this.#free--
    else await new Promise<void>((resolve) => this.#queue.push(resolve))
    const id = randomUUID()
    this.#underWay.set(id, 0)
    try {
      return await this.#commit(write, id).catch((error: Error) => this.#settle(error, id))
    } finally {
      this.#underWay.delete(id)
      const next = this.#queue.shift()
      if (next) next()
      else this.#free++
    }
  }

  async #commit(write: Write, id: string): Promise<number> {
    const { client, layout, feed } = this.link
    const { key, value, expected } = write
    if (!value && expected === 0) throw new StaleRevision(`${key} is absent`)
    const conditions = this.#conditionsOf(write)
    const stored = layout.keys.of(key)
    const txn: Txn = {
      compare: conditions.map(({ compare }) => compare),
      success: [
        value ? { put: { key: stored, value } } : { delete: { key: stored } },
        { put: { key: layout.keys.head, value: Buffer.from(id) } },
      ],
      failure: conditions.map(({ compare }) => ({ range: { key: compare.key, keysOnly: true } })),
    }
    const { succeeded, header, outcomes } = await client.write(methods.txn, txn)
    const revision = header.revision + layout.offset
    if (succeeded) return feed.reach(revision).then(() => revision)

    // The refused caller must be able to read what got in its way.
    await feed.sync()
    const failed = conditions.find(({ compare }, index) => !holds(compare, outcomes[index]?.range?.pairs[0]?.mod ?? 0))
    // Nothing short of reading a range again shows that it has changed, so that is what remains.
    throw (failed ?? conditions.find(({ compare }) => compare.end))!.refusal()
  }

  #conditionsOf({ key, expected, guard, conditions }: Write): Condition[] {
    const { keys, offset, record } = this.link.layout
    const standing = ({ key, revision }: Guard, Refusal: new (message: string) => Error): Condition => ({
      // A revision from before a restore must match nothing, not even an absent key.
      compare: isAt(keys.of(key), revision === 0 ? 0 : revision > offset ? revision - offset : -1),
      refusal: () => new Refusal(`${key} is not at revision ${revision}`),
    })
    return [
      { compare: isAt(keys.record, record.mod), refusal: () => errors.unavailable('the store has been replaced') },
      ...conditions,
      standing({ key, revision: expected }, StaleRevision),
      ...(guard ? [standing(guard, GuardFailed)] : []),
    ]
  }

  /** The write may have happened in spite of the error. That is so even for the write that fills etcd. */
  async #settle(error: Error, id: string): Promise<number> {
    if (says(error, 'too large') || says(error, 'larger than max')) {
      throw errors.tooLarge("the object exceeds etcd's --max-request-bytes")
    }
    const isFull = says(error, 'space exceeded')
    if (!isFull && !(error instanceof UnknownOutcome)) throw error
    this.isFull ||= isFull
    const isCurrent = await this.link.feed.sync().then(
      () => true,
      () => false,
    )
    const revision = this.#underWay.get(id)
    if (revision) return revision
    // A write that got no answer may still be on its way.
    if (!isFull) throw error
    throw isCurrent ? full() : new UnknownOutcome(FULL)
  }
}
