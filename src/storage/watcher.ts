import type { Subscriber } from './channel.js'
import { type Fanout, isOnRoute, type Subscription } from './fanout.js'
import { changeBytes } from './sizes.js'
import { type Change, Overflow, type Watch, type WatchOptions } from './store.js'

export interface HistoryPage {
  changes: Change[]
  /** The page holds all of the scope's changes up to this revision. */
  reached: number
}

/** All that a back end supplies to be watched. */
export interface WatchSource {
  fanout: Fanout
  /**
   * The first of the scope's changes in (`from`, `until`], bounded in size. Throws Compacted if the history does not
   * lead on from `after`, which is no later than `from`.
   */
  readHistory(scope: string, after: number, from: number, until: number): Promise<HistoryPage>
  backlogBytes: number
}

/** Reads history at the reader's pace, then follows the fan-out. Holds nothing until it is iterated. */
export class Watcher implements Watch, Subscriber {
  #handedOut: number
  #backlog: Change[] = []
  #backlogBytes = 0
  #following = false
  #ending?: { error?: Error }
  #subscription?: Subscription
  #wake?: () => void

  constructor(
    private readonly source: WatchSource,
    private readonly scope: string,
    after: number,
    private readonly options: WatchOptions,
  ) {
    this.#handedOut = after
  }

  progress(): number {
    const isCurrent = this.#following && this.#backlog.length === 0
    return isCurrent ? Math.max(this.#handedOut, this.source.fanout.revision) : this.#handedOut
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Change[]> {
    const { signal } = this.options
    const stop = () => this.end()
    signal.addEventListener('abort', stop)
    try {
      yield* this.#catchUp()
      yield* this.#follow()
      if (this.#ending?.error && !signal.aborted) throw this.#ending.error
    } finally {
      signal.removeEventListener('abort', stop)
      stop()
    }
  }

  receive(change: Change): void {
    if (change.revision <= this.#handedOut) return
    this.#backlog.push(change)
    this.#backlogBytes += changeBytes(change)
    // A reader that is waiting is not behind, however much one commit brings.
    if (this.#wake) this.#wake()
    else if (this.#backlogBytes > this.source.backlogBytes) {
      this.end(new Overflow(`more than ${this.source.backlogBytes} bytes of changes are unread`))
      this.options.onOverflow?.()
    }
  }

  end(error?: Error): void {
    this.#handedOut = this.progress()
    this.#ending ??= { error }
    this.#leave()
    this.#wake?.()
  }

  get #isOver(): boolean {
    return this.#ending !== undefined || this.options.signal.aborted || this.source.fanout.closed
  }

  async *#catchUp(): AsyncGenerator<Change[]> {
    const { source, scope, options } = this
    while (!this.#isOver && !this.#following) {
      // Subscribing before the read means that a busy store cannot keep the watcher chasing its tail.
      const until = source.fanout.revision
      this.#subscription = source.fanout.subscribe(scope, this, options.route)
      if (this.#handedOut >= until) {
        this.#following = true
        return
      }
      const known = this.#subscription.revisionsAfter(this.#handedOut)
      const from = known ? (known[0] ?? until + 1) - 1 : this.#handedOut
      const last = known?.at(-1) ?? until
      const page = await source.readHistory(scope, this.#handedOut, from, last)
      if (this.#isOver) return
      const changes = page.changes.filter((change) => isOnRoute(change, options.route))
      this.#handedOut = page.reached === last ? until : page.reached
      if (this.#handedOut === until) this.#following = true
      else this.#leave()
      if (changes.length > 0) yield changes
    }
  }

  async *#follow(): AsyncGenerator<Change[]> {
    while (!this.#isOver) {
      if (this.#backlog.length === 0) {
        await new Promise<void>((resolve) => (this.#wake = resolve))
        this.#wake = undefined
      } else {
        this.#handedOut = this.source.fanout.revision
        yield this.#takeBacklog()
      }
    }
  }

  #leave(): void {
    this.#subscription?.leave()
    this.#following = false
    this.#takeBacklog()
  }

  #takeBacklog(): Change[] {
    const changes = this.#backlog
    this.#backlog = []
    this.#backlogBytes = 0
    return changes
  }
}
