import { createHash } from 'node:crypto'
import { MOST_NAMED } from '../../apis/cellplane/syncer-protocol.js'
import type { Takeover } from '../../apis/workload/sync-target.js'
import { hasCode } from '../../src/runtime/client.js'
import { WorkQueue } from '../../src/runtime/work-queue.js'
import type { Copy } from '../cluster/copy.js'
import { asMetadata, stampOf, UNCLAIMED } from '../cluster/marks.js'
import type { Located } from '../cluster/watches.js'
import type { HeldOrder } from '../orders/book.js'
import type { Target } from '../target.js'
import { isOrdered, previewTakeover, type CensusContext } from './census.js'
import { Ledger } from './ledger.js'
import { Stamps } from './stamps.js'

export interface CustodySource {
  target(): Target
  /** Undefined unless the list is whole and current. */
  orders(): HeldOrder[] | undefined
  /** Whether the syncer may write has changed. */
  onDecided(): void
  onReport(): void
}

const REVIEW = 'review'
const stateOf = ({ state, resourceVersion }: Copy) => `${state.uid}/${resourceVersion}`

/** Decides whether this hub may change the cluster: not while it is paused, nor if it is unfamiliar with the copies. */
export class Custody {
  /** Undefined until the copies have been seen, and null if the hub is familiar. */
  takeover?: Takeover | null
  /** A review has to come before the next write. */
  #inDoubt = true
  /** How often the hub has been met anew, and at which of those times it was last asked for its counter. */
  #meetings = 0
  #askedAt?: number
  /** Copies that have been taken over, in the state that their watch may still show. */
  readonly #outdated = new Set<string>()
  readonly #stamps: Stamps
  readonly #ledger: Ledger
  readonly #queue: WorkQueue

  constructor(
    private readonly context: CensusContext,
    private readonly source: CustodySource,
  ) {
    const { firstRetryMs, maxRetryMs } = context.timings
    const onError = (error: unknown) => context.troubles.note('comparing the hub with the cluster', error)
    this.#stamps = new Stamps(context.hub)
    this.#ledger = new Ledger(context)
    this.#queue = new WorkQueue(() => this.#review(), { concurrency: 1, firstRetryMs, maxRetryMs, onError })
  }

  /** Nothing may be written yet, and the orders will be looked at again. */
  get isUndecided(): boolean {
    return this.#inDoubt && !this.takeover
  }

  get isPaused(): boolean {
    return this.source.target().paused || Boolean(this.takeover)
  }

  /** The stamp under which to write for an order that arrived at `since`. Undefined if nothing may be written. */
  async stampFor(since: number, copy?: Copy): Promise<number | undefined> {
    if (copy) this.noteCopy(copy)
    const stamp = await this.#stamps.obtain(since)
    if (this.#stamps.isHubOlder) this.#doubt()
    if (stamp === undefined || this.#inDoubt || this.isPaused) return undefined
    this.#stamps.note(stamp)
    return stamp
  }

  /** Whether the copy may be removed. If so, the cluster has a record of it that the copy does not take along. */
  async permitRemoval(since: number, copy: Copy): Promise<boolean> {
    const stamp = await this.stampFor(since, copy)
    if (stamp !== undefined) await this.#ledger.record(stamp)
    return stamp !== undefined
  }

  noteCopy(copy: Copy): void {
    if (copy.derived || copy.marks.targetKey !== this.context.self.targetKey) return
    if (this.#isOtherHubs(copy)) this.#doubt()
    else if (copy.marks.targetUID === this.context.self.targetUID) this.#stamps.note(stampOf(copy.marks))
    this.noteChange()
  }

  /** The hub may have been restored since it was last heard. */
  noteContact(): void {
    this.#meetings++
    this.#queue.add(REVIEW)
  }

  /** Of the target, an order or a watch. It costs nothing while the hub is familiar. */
  noteChange(): void {
    if (this.#inDoubt || this.takeover) this.#queue.add(REVIEW)
  }

  stop(): Promise<void> {
    return this.#queue.stop()
  }

  #doubt(): void {
    this.#inDoubt = true
    this.#queue.add(REVIEW)
  }

  #isOtherHubs(copy: Copy): boolean {
    const { targetUID = this.context.self.targetUID } = copy.marks
    return targetUID !== this.context.self.targetUID && !copy.finalizers && !this.#outdated.has(stateOf(copy))
  }

  async #review(): Promise<void> {
    const { watches, troubles } = this.context
    if (!watches.areListed || !this.source.orders()) return
    const meeting = this.#meetings
    if (this.#askedAt === undefined) this.#stamps.note(await this.#ledger.read())
    if (this.#askedAt !== meeting) await this.#stamps.ask()
    this.#askedAt = meeting

    const foreign = watches.everyCopy().filter(({ copy }) => this.#isOtherHubs(copy))
    const id = foreign.length > 0 || this.#stamps.isHubOlder ? this.#idOf(foreign) : undefined
    const { takeOver, paused } = this.source.target()
    if (id === undefined) this.#decide(null)
    else if (id === takeOver && !paused) await this.#takeOver(id)
    else await this.#pause(id, foreign.length > 0 ? 'OtherHub' : 'OlderHub')
    troubles.note('comparing the hub with the cluster')
  }

  #idOf(foreign: readonly Located[]): string {
    const newestOf = new Map<string | undefined, number>()
    for (const { marks } of foreign.map(({ copy }) => copy)) {
      newestOf.set(marks.targetUID, Math.max(newestOf.get(marks.targetUID) ?? 0, stampOf(marks)))
    }
    const facts = [this.#stamps.newest, [...newestOf].map(String).sort()]
    return createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 16)
  }

  async #pause(id: string, reason: Takeover['reason']): Promise<void> {
    this.#inDoubt = true
    const changes = await previewTakeover(this.context, this.source.orders() ?? [])
    if (!this.takeover)
      this.context.log.warn('pausing before an unfamiliar hub; see `cellplane target resume`', { reason })
    this.#decide({ id, reason, changes: changes.slice(0, MOST_NAMED), changeCount: changes.length })
  }

  /** The counter catches up last, so that a crash on the way leaves the syncer paused. */
  async #takeOver(id: string): Promise<void> {
    const { cluster, log, self, watches } = this.context
    const unclaimed = asMetadata({ targetUID: self.targetUID, sourceUID: UNCLAIMED })
    await cluster.confirmIdentity()
    for (const located of watches.everyCopy().filter((one) => !isOrdered(this.context, one))) {
      const { address, copy } = located
      const isForeign = copy.marks.targetUID !== self.targetUID
      // Another hub's counter means nothing to this one.
      const annotations = { ...unclaimed.annotations, ...(isForeign && asMetadata({ stamp: null }).annotations) }
      await cluster
        .patchMetadata(address, { ...unclaimed, annotations, uid: copy.state.uid })
        .catch((error: unknown) => {
          if (!hasCode(error, 404)) throw error
        })
      this.#outdated.add(stateOf(copy))
    }
    await this.#stamps.ask(id)
    if (this.#stamps.isHubOlder) throw new Error('the hub has not agreed to the takeover')
    log.info('took the copies over')
    this.#queue.add(REVIEW)
  }

  #decide(takeover: Takeover | null): void {
    const hasChanged = this.isUndecided || Boolean(takeover) !== Boolean(this.takeover)
    this.takeover = takeover
    this.#inDoubt = false
    if (hasChanged) this.source.onDecided()
    this.source.onReport()
  }
}
