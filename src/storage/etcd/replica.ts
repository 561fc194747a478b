import { limits } from '../../runtime/limits.js'
import type { Logger } from '../../runtime/log.js'
import { Fanout } from '../fanout.js'
import { HistoryExpiry } from '../history-expiry.js'
import { type CompactOptions, FutureRevision } from '../store.js'
import { type EtcdClient, says, Unreachable } from './client.js'
import { Feed } from './feed.js'
import { History } from './history.js'
import type { Layout } from './layout.js'
import { holding } from './lock.js'
import { methods } from './messages.js'
import { type Link, Reader } from './reader.js'
import type { Reliance, Sharing } from './shared.js'
import { FULL, full, Writer } from './writer.js'

const CHECK_MS = 2000
const COMPACTION_MS = 600_000

export interface ReplicaOptions {
  historyMs?: number
  backlogBytes?: number
  keepsHistory?: boolean
  log: Logger
}

/** All that one process holds of a store in etcd. */
export class Replica implements Link, Sharing {
  readonly fanout: Fanout
  readonly history: History
  readonly feed: Feed
  readonly reader = new Reader(this)
  readonly writer = new Writer(this)
  readonly reliances = new Map<string, Reliance>()
  /** Resolves, with the reason, if this process can serve the store no longer. */
  readonly lost: Promise<string>
  onLeaderChange?: () => void
  readonly #expiry: HistoryExpiry
  readonly #checks: NodeJS.Timeout
  readonly #onCutOff = new Set<() => void>()
  #isChecking = false
  #reported?: string
  #loss?: string
  #announceLoss!: (why: string) => void

  constructor(
    readonly client: EtcdClient,
    readonly layout: Layout,
    revision: number,
    readonly options: ReplicaOptions,
  ) {
    this.lost = new Promise((resolve) => (this.#announceLoss = resolve))
    this.fanout = new Fanout(revision)
    this.history = new History(client, layout, revision)
    this.#expiry = new HistoryExpiry(options.historyMs ?? limits.watchHistoryMs, (due) => this.#expire(due))
    if (revision > layout.origin) this.#expiry.written(revision)
    this.feed = new Feed(client, layout, this.fanout, {
      changed: (change, id) => {
        this.reader.note(change)
        this.history.add(change)
        this.writer.note(id, change.revision)
        this.#expiry.written(change.revision)
      },
      leaderChanged: () => this.onLeaderChange?.(),
      lost: (why) => this.lose(why),
    })
    this.#checks = setInterval(() => void this.#check(), CHECK_MS).unref()
  }

  /** Why writes fail now, if they do. */
  trouble(): string | undefined {
    return this.#loss ?? this.feed.failure?.message ?? (this.writer.isFull ? FULL : undefined)
  }

  relying<T>(key: string, on: Reliance, task: () => Promise<T>): Promise<T> {
    this.reliances.set(key, on)
    return task().finally(() => this.reliances.delete(key))
  }

  exclusively<T>(name: string, task: () => Promise<T>): Promise<T> {
    return holding(this, name, task).catch((error) =>
      Promise.reject(says(error, 'space exceeded') ? full() : (error as Error)),
    )
  }

  onCutOff(signal: AbortSignal, listener: () => void): void {
    if (signal.aborted) return
    this.#onCutOff.add(listener)
    signal.addEventListener('abort', () => this.#onCutOff.delete(listener))
  }

  async compact(revision: number, { erase }: CompactOptions = {}): Promise<void> {
    await this.feed.sync()
    if (revision > this.fanout.revision) throw new FutureRevision(this.fanout.revision)
    if (revision <= this.history.oldest) return
    const request = { revision: revision - this.layout.offset, physical: erase }
    await this.client.read(methods.compact, request, COMPACTION_MS).catch((error) => {
      if (!says(error, 'compacted')) throw error
    })
    this.history.forget(revision)
  }

  lose(why: string): void {
    this.#loss ??= why
    this.#announceLoss(why)
    this.stop()
  }

  stop(): void {
    clearInterval(this.#checks)
    this.#expiry.stop()
    this.fanout.close()
    this.feed.stop()
  }

  /** Finds a connection that has gone silent, and an alarm, even when nobody is asking for anything. */
  async #check(): Promise<void> {
    if (this.#isChecking) return
    this.#isChecking = true
    try {
      await this.feed.sync()
      const { errors } = await this.client.read(methods.status, {})
      this.writer.isFull = errors.some((error) => error.includes('NOSPACE'))
    } catch (error) {
      // A user who may not ask for alarms learns of them by writing.
      if (says(error, 'permission denied')) this.writer.isFull = false
    }
    this.#isChecking = false
    if (this.feed.failure) this.#onCutOff.forEach((listener) => listener())
    this.#report()
  }

  #report(): void {
    const [trouble, { failure }, { log }] = [this.trouble(), this.feed, this.options]
    if (trouble === this.#reported || this.fanout.closed) return
    this.#reported = trouble
    if (trouble) log.error(trouble, { why: failure instanceof Unreachable ? failure.why : undefined })
    else log.info('etcd takes writes again')
  }

  #expire(revision: number): void {
    const { keepsHistory, log } = this.options
    if (keepsHistory) return
    this.compact(revision).catch((error: Error) => log.error('history could not be compacted', { error }))
  }
}
