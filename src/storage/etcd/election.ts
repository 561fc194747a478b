import { errors } from '../../runtime/errors.js'
import { isAt, methods } from './messages.js'
import type { Replica } from './replica.js'
import type { Condition } from './writer.js'

const LEASE_SECONDS = 6
const ROUND_MS = 1500
const ANSWER_MS = 2500
/** By then another leads for sure. A shorter time would unseat a leader that is merely busy. */
const CUT_OFF_MS = 2 * LEASE_SECONDS * 1000
const RESIGN_MS = 1000

interface Candidate {
  /** Stored in the leader's key, for people to read. */
  name: string
  /** Called with the fence for a leader's writes when a term begins, and without when it ends. */
  onTerm(fence?: Condition): void
}

/**
 * The leader is whoever has put the leader's key, which lasts as long as its lease. Safety rests on no clock: etcd
 * itself refuses the writes of a term whose key is gone.
 */
export class Election {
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
  ) {}

  /** Resolves after the first attempt to lead. */
  start(): Promise<void> {
    const campaign = () => {
      // A leader that cannot write cannot take heartbeats either, and must not go on timing their absence.
      const isCutOff = performance.now() - this.#renewedAt > CUT_OFF_MS
      if (isCutOff || this.replica.trouble()) this.#enter(undefined)
      return (this.#round ??= this.#campaign()
        .catch(() => undefined)
        .finally(() => (this.#round = undefined)))
    }
    this.replica.onLeaderChange = () => void campaign()
    this.#timer = setInterval(() => void campaign(), ROUND_MS)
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
    const read = async () => (await client.read(methods.range, { key }, ANSWER_MS)).pairs[0]
    await this.#renew()
    let holder = await read()
    if (!holder && !this.#isOver) {
      this.#enter(undefined)
      const askedAt = performance.now()
      this.#lease ??= (await client.read(methods.grant, { seconds: LEASE_SECONDS })).id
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
    const { seconds } = await this.replica.client.read(methods.renew, { id: this.#lease }, ANSWER_MS)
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
