import type { Hub } from '../hub.js'

/** The hub's counter, which shows whether the hub has gone back in time. */
export class Stamps {
  /** The greatest that is on a copy or in the ledger, or that a write has been made under. */
  newest = 0
  /** Whether the hub's last answer was that its counter is behind. */
  isHubOlder = false
  #held?: { stamp: number; askedAt: number }
  #asking?: { askedAt: number; answered: Promise<void> }

  constructor(private readonly hub: Pick<Hub, 'stamp'>) {}

  note(stamp: number): void {
    this.newest = Math.max(this.newest, stamp)
  }

  /** One that was asked for at or after `since`, a `performance.now()`. Undefined if the hub refuses. */
  async obtain(since: number): Promise<number | undefined> {
    const usable = () => {
      const held = this.#held
      return held && held.askedAt >= since && held.stamp >= this.newest ? held.stamp : undefined
    }
    if (usable() !== undefined) return usable()
    if (this.#asking) await this.#asking.answered
    // All who have waited share the next request.
    if (usable() === undefined) await (this.#asking?.answered ?? this.ask())
    return usable()
  }

  /** With `takeOver`, a hub whose admin has agreed to it catches up. */
  ask(takeOver?: string): Promise<void> {
    const askedAt = performance.now()
    const answered = this.hub
      .stamp({ newest: this.newest, takeOver })
      .then((reply) => {
        this.#held = 'stamp' in reply ? { stamp: reply.stamp, askedAt } : undefined
        this.isHubOlder = 'refused' in reply && reply.refused === 'OlderHub'
      })
      .finally(() => {
        if (this.#asking?.askedAt === askedAt) this.#asking = undefined
      })
    this.#asking = { askedAt, answered }
    return answered
  }
}
