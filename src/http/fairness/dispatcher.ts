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

/** Long enough for many writes to share a sync, and short enough for a newcomer not to notice. */
const TURN_MS = 1

/** Calls back once all promises that are under way have run as far as they can. */
const afterPromises = (callback: () => void) => void Promise.resolve().then(() => process.nextTick(callback))
const bytesIn = (line: Waiter[]) => line.reduce((sum, { bytes }) => sum + bytes, 0)
const tooMany = (limit: string) => errors.tooManyRequests(`too many requests for this workspace's share: ${limit}`)

/**
 * Decides when requests start. On one event loop a request that has started cannot be made to give way, so they
 * start one by one, from the share that has had the least of it, and newcomers are heard between short turns.
 */
export class Dispatcher {
  /** Only those with a request in flight or waiting. */
  readonly #shares = new Map<string, Share>()
  #clock = 0
  #isAwake = false

  constructor(
    private readonly limits: QueueLimits,
    private readonly now = () => performance.now(),
  ) {}

  /** Resolves when the request may start, with what frees its seat. Rejects with a 429 that tells of no other share. */
  enter(name: string, user: string, bytes: number): Promise<() => void> {
    const share = this.#shares.get(name) ?? { name, waiting: new WaitingRoom(), seated: 0, spent: this.#clock }
    this.#shares.set(name, share)
    return new Promise((start, refuse) => {
      share.waiting.add(user, { bytes, since: this.now(), start, refuse })
      this.#shed(share)
      this.#settle(share)
    })
  }

  #shed({ waiting }: Share): void {
    const { queueLength, queueBytes } = this.limits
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
    setImmediate(() => this.#startNext(this.now() + TURN_MS))
  }

  #startNext(endOfTurn: number): void {
    const share = this.#neediest()
    const waiter = share?.waiting.takeNext()
    if (!share || !waiter) return void (this.#isAwake = false)
    const startedAt = this.now()
    if (startedAt - waiter.since > this.limits.waitMs) {
      waiter.refuse(tooMany(`none waits longer than ${this.limits.waitMs} ms`))
      this.#settle(share)
    } else this.#seat(share, waiter)
    afterPromises(() => {
      const now = this.now()
      share.spent += now - startedAt
      if (now < endOfTurn) return this.#startNext(endOfTurn)
      this.#isAwake = false
      this.#wake()
    })
  }

  #seat(share: Share, waiter: Waiter): void {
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
