import { pause } from '../../runtime/backoff.js'
import type { Fanout } from '../fanout.js'
import type { Change } from '../store.js'
import { type EtcdClient, Unreachable } from './client.js'
import { type Connection, EtcdError, UNAVAILABLE } from './connection.js'
import type { Layout } from './layout.js'
import { type Event, methods, type Watched } from './messages.js'

/** A member that takes longer, to answer or to tell of a change that it has confirmed, is left for the next. */
const PROMPT_MS = 2500
const CATCH_UP_MS = 10_000

interface FeedListener {
  /** Called before watchers hear of it. */
  changed(change: Change, writeId: string): void
  leaderChanged(): void
  /** What this replica holds in memory can no longer be brought up to date. */
  lost(why: string): void
}

const GAP = 'etcd has compacted changes that this replica had not seen yet'
const REPLACED = 'the store in etcd has been removed or replaced'

/** All changes to the store later than `after`, from one member. */
export function watchStore(connection: Connection, layout: Layout, after: number, timeoutMs?: number) {
  const create = { ...layout.keys.all, start: after - layout.offset + 1, previous: true }
  return connection.exchange(methods.watch, { create }, { timeoutMs })
}

export function checkNotCanceled({ canceled, reason }: Watched): void {
  if (canceled) throw new EtcdError(`the watch was canceled: ${reason}`, UNAVAILABLE)
}

/**
 * A replica's one watch on etcd, from which all its watchers and caches are fed. It does without etcd's progress
 * notices: the head key tells which change is the last, however many revisions other users of etcd have taken since.
 */
export class Feed {
  /** Why the last attempt to catch up failed, if it did. */
  failure?: Error
  readonly #waiting = new Set<{ revision: number; settle(reached: boolean): void }>()
  readonly #stop = new AbortController()
  #syncing: Promise<unknown> = Promise.resolve()
  #nextSync?: Promise<void>

  constructor(
    private readonly client: EtcdClient,
    private readonly layout: Layout,
    private readonly fanout: Fanout,
    private readonly listener: FeedListener,
  ) {
    void this.#run()
  }

  /** Catches up with every write that has returned, on any replica. Callers of the same moment share one read. */
  sync(): Promise<void> {
    return (this.#nextSync ??= this.#syncing.then(() => {
      this.#nextSync = undefined
      const sync = this.#catchUp()
      this.#syncing = sync.then(
        () => (this.failure = undefined),
        (error: Error) => (this.failure = error),
      )
      return sync
    }))
  }

  /** Whether the change of this revision has been published, in the time that one waits for that. */
  async reach(revision: number): Promise<boolean> {
    if (this.fanout.revision >= revision) return true
    if (this.#stop.signal.aborted) return false
    return new Promise((resolve) => {
      const deadline = performance.now() + CATCH_UP_MS
      let seen = this.fanout.revision
      const settle = (reached: boolean) => {
        clearInterval(timer)
        this.#waiting.delete(waiter)
        resolve(reached)
      }
      const timer = setInterval(() => {
        const isFirst = this.#waiting.values().next().value === waiter
        if (isFirst && seen === this.fanout.revision) this.client.moveOn()
        seen = this.fanout.revision
        if (performance.now() > deadline) settle(false)
      }, PROMPT_MS)
      const waiter = { revision, settle }
      this.#waiting.add(waiter)
    })
  }

  stop(): void {
    this.#stop.abort()
    for (const waiter of this.#waiting) waiter.settle(false)
  }

  async #catchUp(): Promise<void> {
    const { keys, offset, record } = this.layout
    const known = this.fanout.revision
    const markers = { key: keys.head, end: keys.all.end }
    const { header, pairs } = await this.client.read(methods.range, markers, PROMPT_MS)
    const modOf = (key: Buffer) => pairs.find((pair) => pair.key.equals(key))?.mod ?? 0
    if (modOf(keys.record) !== record.mod) throw this.#lose(REPLACED)
    if (header.revision + offset < known) throw this.#lose('etcd has gone back to an earlier revision')
    if (!(await this.reach(modOf(keys.head) + offset))) throw new Unreachable('its changes do not arrive')
    this.fanout.revision = Math.max(this.fanout.revision, header.revision + offset)
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop
    while (!signal.aborted) {
      try {
        const compacted = await this.client.stream(async (connection) => {
          for await (const message of watchStore(connection, this.layout, this.fanout.revision)) {
            if (signal.aborted || message.compacted) return message.compacted
            checkNotCanceled(message)
            this.#take(message.events)
          }
          throw new EtcdError('the watch ended')
        })
        if (compacted) await this.#passCompaction(compacted)
      } catch {
        // Whoever needs the feed hears why from `sync`.
        await pause(200, signal)
      }
    }
  }

  /** Harmless if all that was compacted belongs to other users of etcd. */
  async #passCompaction(revision: number): Promise<void> {
    const { keys, offset } = this.layout
    const { pairs } = await this.client.read(methods.range, { key: keys.head, revision })
    if ((pairs[0]?.mod ?? 0) + offset > this.fanout.revision) this.#lose(GAP)
    else this.fanout.revision = Math.max(this.fanout.revision, revision + offset)
  }

  #take(events: Event[]): void {
    const touches = (key: Buffer) => events.some(({ pair }) => pair.key.equals(key))
    if (touches(this.layout.keys.record)) return void this.#lose(REPLACED)
    for (const { id, change } of this.layout.commits(events)) {
      if (!change) return void this.#lose(GAP)
      this.listener.changed(change, id)
      this.fanout.publish(change)
    }
    for (const waiter of this.#waiting) if (waiter.revision <= this.fanout.revision) waiter.settle(true)
    if (touches(this.layout.keys.leader)) this.listener.leaderChanged()
  }

  #lose(why: string): Error {
    if (!this.#stop.signal.aborted) this.listener.lost(why)
    this.stop()
    return new Unreachable(why)
  }
}
