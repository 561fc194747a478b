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

const bytesIn = (line: Waiter[]) => line.reduce((sum, { bytes }) => sum + bytes, 0)
const tooMany = (limit: string) => errors.tooManyRequests(`too many requests for this workspace's share: ${limit}`)

/**
 * Decides when requests start. On one event loop a request that has started cannot be made to give way, so one is
 * started per turn of the loop, from the share that has had the least of it, and newcomers are heard in between.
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
    if (this.#isAwake) return
    this.#isAwake = true
    let followUp: (() => void) | undefined
    // All that the first sets off, promises included, has run as far as it can before the second is called.
    setImmediate(() => (followUp = this.#startNext()))
    setImmediate(() => {
      this.#isAwake = false
      followUp?.()
    })
  }

  #startNext(): (() => void) | undefined {
    const share = this.#neediest()
    const waiter = share?.waiting.takeNext()
    if (!share || !waiter) return undefined
    const startedAt = this.now()
    if (startedAt - waiter.since > this.limits.waitMs) {
      waiter.refuse(tooMany(`none waits longer than ${this.limits.waitMs} ms`))
      return () => this.#settle(share)
    }
    // Time in which a share asked for nothing is no credit.
    this.#clock = share.spent = Math.max(share.spent, this.#clock)
    share.seated++
    waiter.start(() => {
      share.seated--
      this.#settle(share)
    })
    return () => {
      share.spent += this.now() - startedAt
      this.#wake()
    }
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
    if (this.#shares.size > 0) this.#wake()
  }
}
