import { errors } from '../../runtime/errors.js'
import { WaitingRoom } from './waiting-room.js'

export interface QueueLimits {
  /** Requests in flight, split evenly between the shares that have any. A share always gets one. */
  seats: number
  /** How many requests of one share may wait, with how many bytes of body, and for how long. */
  queueLength: number
  queueBytes: number
  waitMs: number
}

interface Waiter {
  bytes: number
  since: number
  start(leave: () => void): void
  refuse(error: Error): void
}

interface Share {
  name: string
  waiting: WaitingRoom<Waiter>
  seated: number
  /** Milliseconds of the event loop that its requests took to start, counted on from `#clock` when it appeared. */
  spent: number
}

/** A turn lets several writes share a sync, and is short enough for a newcomer not to notice. */
const AMONG_OTHERS = { turnMs: 0.25, group: 1 }
/** Requests that start as a group go through each stage together, which keeps its code in the CPU's cache. */
const ALONE = { turnMs: 4, group: 16 }
const ALONE_AFTER_MS = 1000
const GROUP_BYTES = 64 << 10

/** Calls back once all promises that are under way have run as far as they can. */
const afterPromises = (callback: () => void) => void Promise.resolve().then(() => process.nextTick(callback))
const bytesIn = (line: Waiter[]) => line.reduce((sum, { bytes }) => sum + bytes, 0)
const tooMany = (limit: string) => errors.tooManyRequests(`too many requests for this workspace's share: ${limit}`)

/**
 * Decides when requests start. On one event loop a request that has started cannot be made to give way, so they
 * start from the share that has had the least of it, and newcomers are heard between short turns.
 */
export class Dispatcher {
  /** Only those with a request in flight or waiting. */
  readonly #shares = new Map<string, Share>()
  #clock = 0
  #isAwake = false
  /** The share that asked last, and since when no other has. */
  #latest = { name: '', since: 0 }
  /** What a request has lately taken to start. Rises at once and falls slowly. */
  #costMs = ALONE.turnMs

  constructor(
    private readonly limits: QueueLimits,
    private readonly now = () => performance.now(),
  ) {}

  /**
   * Resolves when the request may start, with what frees its seat. Rejects with a 429 that tells of no other share.
   * The share's queue is longer by `roomPerUser` for each user who is waiting, up to `queueLength` users.
   */
  enter(name: string, user: string, bytes: number, roomPerUser = 0): Promise<() => void> {
    const share = this.#shares.get(name) ?? { name, waiting: new WaitingRoom(), seated: 0, spent: this.#clock }
    this.#shares.set(name, share)
    if (name !== this.#latest.name) this.#latest = { name, since: this.now() }
    return new Promise((start, refuse) => {
      share.waiting.add(user, { bytes, since: this.now(), start, refuse })
      this.#shed(share, roomPerUser)
      this.#settle(share)
    })
  }

  #shed({ waiting }: Share, roomPerUser: number): void {
    const { queueBytes } = this.limits
    const queueLength = this.limits.queueLength + roomPerUser * Math.min(waiting.users, this.limits.queueLength)
    if (waiting.size > queueLength) {
      waiting.evict(({ length }) => length)?.refuse(tooMany(`at most ${queueLength} may wait`))
    }
    while (waiting.bytes > queueBytes) {
      waiting.evict(bytesIn)?.refuse(tooMany(`at most ${queueBytes} bytes of them may wait`))
    }
  }

  #wake(): void {
    if (this.#isAwake || !this.#neediest()) return
    this.#isAwake = true
    setImmediate(() => this.#startGroup(this.now()))
  }

  #startGroup(startOfTurn: number): void {
    const share = this.#neediest()
    if (!share) return void (this.#isAwake = false)
    const startedAt = this.now()
    const pace = this.#shares.size === 1 && startedAt - this.#latest.since > ALONE_AFTER_MS ? ALONE : AMONG_OTHERS
    const endOfTurn = startOfTurn + pace.turnMs
    const size = Math.min(pace.group, (endOfTurn - startedAt) / this.#costMs)
    let count = 0
    let bytes = 0
    do {
      const waiter = share.waiting.takeNext()!
      bytes += waiter.bytes
      this.#start(share, waiter, startedAt)
    } while (++count < size && bytes < GROUP_BYTES && this.#neediest() === share)
    afterPromises(() => {
      const now = this.now()
      const costMs = (now - startedAt) / count
      share.spent += now - startedAt
      this.#costMs = Math.max(costMs, 0.7 * this.#costMs + 0.3 * costMs)
      if (now < endOfTurn) return this.#startGroup(startOfTurn)
      this.#isAwake = false
      this.#wake()
    })
  }

  #start(share: Share, waiter: Waiter, now: number): void {
    if (now - waiter.since > this.limits.waitMs) {
      waiter.refuse(tooMany(`none waits longer than ${this.limits.waitMs} ms`))
      return this.#settle(share)
    }
    // Time in which a share asked for nothing is no credit.
    this.#clock = share.spent = Math.max(share.spent, this.#clock)
    share.seated++
    waiter.start(() => {
      share.seated--
      this.#settle(share)
    })
  }

  #neediest(): Share | undefined {
    const seats = Math.max(1, Math.floor(this.limits.seats / this.#shares.size))
    let neediest: Share | undefined
    for (const share of this.#shares.values()) {
      if (share.waiting.size === 0 || share.seated >= seats) continue
      if (!neediest || share.spent < neediest.spent) neediest = share
    }
    return neediest
  }

  #settle(share: Share): void {
    if (share.seated === 0 && share.waiting.size === 0) this.#shares.delete(share.name)
    this.#wake()
  }
}
