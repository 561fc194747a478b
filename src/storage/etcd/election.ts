import { errors } from '../../runtime/errors.js'
import { isAt, methods } from './messages.js'
import type { Replica } from './replica.js'
import type { Condition } from './writer.js'

const LEASE_SECONDS = 6
const RESIGN_MS = 1000

export interface Candidate {
  /** Stored in the leader's key, for people to read. */
  name: string
  leaseSeconds?: number
  /** Called with the fence for a leader's writes when a term begins, and without when it ends. */
  onTerm(fence?: Condition): void
}

/**
 * The leader is whoever has put the leader's key, which lasts as long as its lease. Safety rests on no clock: etcd
 * itself refuses the writes of a term whose key is gone.
 */
export class Election {
  readonly #seconds: number
  #lease?: string
  #renewedAt = 0
  /** The revision of the leader's key, while it is ours. */
  #term?: number
  #round?: Promise<void>
  #timer?: NodeJS.Timeout
  #isOver = false

  constructor(
    private readonly replica: Replica,
    private readonly candidate: Candidate,
  ) {
    this.#seconds = candidate.leaseSeconds ?? LEASE_SECONDS
  }

  /** Resolves after the first attempt to lead. */
  start(): Promise<void> {
    const campaign = () => {
      // A leader that cannot write cannot take heartbeats either, and must not go on timing their absence.
      const isCutOff = performance.now() - this.#renewedAt > this.#seconds * 1000
      if (isCutOff || this.replica.trouble()) this.#enter(undefined)
      return (this.#round ??= this.#campaign()
        .catch(() => undefined)
        .finally(() => (this.#round = undefined)))
    }
    this.replica.onLeaderChange = () => void campaign()
    this.#timer = setInterval(() => void campaign(), (this.#seconds * 1000) / 4)
    return campaign()
  }

  /** Lets another lead at once, rather than when the lease has run out. */
  async resign(): Promise<void> {
    this.#isOver = true
    clearInterval(this.#timer)
    this.replica.onLeaderChange = undefined
    const revoke = async () => {
      await this.#round
      if (this.#lease) await this.replica.client.read(methods.revoke, { id: this.#lease })
    }
    let timer: NodeJS.Timeout | undefined
    await Promise.race([revoke().catch(() => undefined), new Promise((end) => (timer = setTimeout(end, RESIGN_MS)))])
    clearTimeout(timer)
  }

  async #campaign(): Promise<void> {
    const { client, layout, feed } = this.replica
    const key = layout.keys.leader
    const read = async () => (await client.read(methods.range, { key }, this.#seconds * 400)).pairs[0]
    await this.#renew()
    let holder = await read()
    if (!holder && !this.#isOver) {
      this.#enter(undefined)
      const askedAt = performance.now()
      this.#lease ??= (await client.read(methods.grant, { seconds: this.#seconds })).id
      this.#renewedAt = askedAt
      const put = { key, value: Buffer.from(this.#signature), lease: this.#lease }
      await client.write(methods.txn, { compare: [isAt(key, 0)], success: [{ put }] })
      holder = await read()
    }
    const term = holder?.value.toString() === this.#signature ? holder.mod : undefined
    if (!term) this.#lease = undefined
    // All that the last leader wrote must be in view.
    if (term && term !== this.#term) await feed.sync()
    this.#enter(this.replica.trouble() ? undefined : term)
  }

  get #signature(): string {
    return `${this.candidate.name} lease ${this.#lease}`
  }

  async #renew(): Promise<void> {
    if (!this.#lease) return
    const askedAt = performance.now()
    const { seconds } = await this.replica.client.read(methods.renew, { id: this.#lease }, this.#seconds * 400)
    if (Number(seconds) > 0) this.#renewedAt = askedAt
    else this.#lease = undefined
  }

  #enter(term: number | undefined): void {
    if (term === this.#term || this.#isOver) return
    this.#term = term
    const refusal = () => errors.unavailable('this replica no longer leads')
    this.candidate.onTerm(term ? { compare: isAt(this.replica.layout.keys.leader, term), refusal } : undefined)
  }
}
