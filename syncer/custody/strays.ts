import { MOST_NAMED, type TargetReport } from '../../apis/cellplane/syncer-protocol.js'
import { WorkQueue } from '../../src/runtime/work-queue.js'
import { NAMESPACES } from '../cluster/cluster.js'
import { marksOf } from '../cluster/marks.js'
import type { Located } from '../cluster/watches.js'
import { discard, release } from '../orders/remove.js'
import { isOrdered, placeOf, type CensusContext } from './census.js'
import type { Custody, CustodySource } from './custody.js'

const COUNT = 'count'
const uidOf = ({ copy }: Located) => copy.state.uid

/** Reports the copies that no order accounts for, and deletes those that the target's admin names. */
export class Strays {
  report?: TargetReport['strays']
  /** A watch may show a copy for a moment after its order has ended, so a stray is one that two counts have found. */
  #suspects = new Set<string>()
  #isDue = false
  readonly #queue: WorkQueue

  constructor(
    private readonly context: CensusContext,
    private readonly custody: Custody,
    private readonly source: CustodySource,
  ) {
    const { maxRetryMs } = context.timings
    const onError = (error: unknown) => context.troubles.note('pruning', error)
    this.#queue = new WorkQueue(() => this.#count(), { concurrency: 1, firstRetryMs: maxRetryMs, maxRetryMs, onError })
  }

  noteCopy(located: Omit<Located, 'address'>): void {
    if (this.#suspects.has(located.copy.state.uid) || !isOrdered(this.context, located)) this.noteChange()
  }

  /** However much changes, the copies are counted only so often. */
  noteChange(): void {
    if (!this.#isDue) this.#queue.addAfter(COUNT, this.context.timings.soundMs)
    this.#isDue = true
  }

  stop(): Promise<void> {
    return this.#queue.stop()
  }

  async #count(): Promise<void> {
    const { context, custody, source } = this
    this.#isDue = false
    if (!source.orders() || !context.watches.areListed || custody.isUndecided || custody.takeover) return
    const copies = context.watches.everyCopy()
    const found = copies.filter((located) => this.#isStray(located))
    const strays = found.filter((stray) => this.#suspects.has(uidOf(stray)))
    this.#suspects = new Set(found.map(uidOf))
    if (strays.length < found.length) return this.noteChange()

    const named = strays.slice(0, MOST_NAMED).map((stray) => ({ ...placeOf(stray), uid: uidOf(stray) }))
    this.report = { named, count: strays.length }
    source.onReport()
    const doomed = strays.filter((stray) => source.target().prune.includes(uidOf(stray)))
    if (doomed.length === 0 || custody.isPaused) return
    const since = performance.now()
    const results = await Promise.allSettled(doomed.map((stray) => this.#prune(stray, copies, since)))
    for (const result of results) if (result.status === 'rejected') throw result.reason
    context.troubles.note('pruning')
    if (!this.#isDue) this.#queue.addAfter(COUNT, context.timings.maxAttemptMs)
  }

  #isStray(located: Located): boolean {
    const { marks, finalizers } = located.copy
    return marks.targetUID === this.context.self.targetUID && !finalizers && !isOrdered(this.context, located)
  }

  async #prune(stray: Located, copies: readonly Located[], since: number): Promise<void> {
    const { book, cluster, self } = this.context
    const { address, copy } = stray
    if (address.endpoint === NAMESPACES) {
      const isInUse =
        copies.some((other) => other.copy.namespace === copy.name) || book.inNamespace(copy.name).length > 0
      if (isInUse || (await cluster.claimsIn(copy.name)).length > 0) return
    }
    if (!(await this.custody.permitRemoval(since, copy))) return
    const live = await cluster.readWhole(address)
    const marks = live && marksOf(live.metadata)
    if (live?.metadata.uid !== uidOf(stray) || marks?.targetUID !== self.targetUID || !this.#isStray(stray)) return
    await (marks.holdsReleased ? release(cluster, address, live) : discard(cluster, address, live))
  }
}
