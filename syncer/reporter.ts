import type { Negotiated, TargetReport } from '../apis/cellplane/syncer-protocol.js'
import type { SyncedResource } from '../apis/workload/sync-target.js'
import { Backoff, pause } from '../src/runtime/backoff.js'
import { jsonEqual } from '../src/runtime/json.js'
import { WorkQueue } from '../src/runtime/work-queue.js'
import { resourceKey } from './negotiation/negotiator.js'
import type { Surroundings } from './surroundings.js'

interface ReportSource {
  /** Undefined while there is nothing to say. `heardSince` is when the current run of heartbeats began. */
  report(heardSince: number): TargetReport | undefined
  /** The same array until the hub changes the target. */
  offers(): readonly SyncedResource[] | undefined
}

const REPORT = 'report'
/** Sent only when they change. */
const LARGE_PARTS = ['imports', 'findings', 'strays', 'takeover'] as const

/** Sends heartbeats, and the target's report whenever it changes. */
export class Reporter {
  /** The `performance.now()` of the last heartbeat that the hub took. */
  heardAt = 0
  #sent?: TargetReport
  #answered?: readonly SyncedResource[]
  #heardSince = Infinity
  readonly #stop = new AbortController()
  readonly #queue: WorkQueue
  readonly #beating: Promise<void>

  constructor(
    private readonly around: Surroundings,
    private readonly source: ReportSource,
  ) {
    const { firstRetryMs, maxRetryMs } = around.timings
    const onError = (error: unknown) => around.troubles.note('reporting to the hub', error)
    this.#queue = new WorkQueue(() => this.#send(), { concurrency: 1, firstRetryMs, maxRetryMs, onError })
    this.#beating = this.#beat()
  }

  get isHeard(): boolean {
    return this.#heardSince < Infinity
  }

  /** Something that the report is made of may have changed. */
  refresh(): void {
    this.#queue.add(REPORT)
  }

  /** The hub may have lost what it was told. */
  repeat(): void {
    this.#sent = undefined
    this.refresh()
  }

  async stop(): Promise<void> {
    this.#stop.abort()
    await Promise.all([this.#queue.stop(), this.#beating])
  }

  async #send(): Promise<void> {
    const report = this.source.report(this.#heardSince)
    if (!report) return
    const [sent, offers] = [this.#sent, this.source.offers()]
    // The hub waits for an answer to a Pending offer, even if it is the same as before.
    const asked =
      offers === this.#answered ? [] : (offers ?? []).filter(({ state }) => state === 'Pending').map(resourceKey)
    const isNews = (answer: Negotiated) =>
      asked.includes(resourceKey(answer)) || !sent?.resources?.some((old) => jsonEqual(old, answer))
    const resources = report.resources?.filter(isNews)
    if (!resources?.length && jsonEqual(report, sent)) return
    const known = LARGE_PARTS.filter((part) => jsonEqual(report[part], sent?.[part])).map(
      (part) => [part, undefined] as const,
    )
    this.#sent = report
    this.#answered = offers
    try {
      await this.around.hub.reportTarget({ ...report, ...Object.fromEntries(known), resources })
    } catch (error) {
      this.#sent = undefined
      throw error
    }
    this.around.troubles.note('reporting to the hub')
  }

  async #beat(): Promise<void> {
    const { hub, timings, troubles } = this.around
    const { signal } = this.#stop
    const backoff = new Backoff(timings.firstRetryMs, timings.maxRetryMs)
    while (!signal.aborted) {
      try {
        const { intervalMs } = await hub.heartbeat()
        this.heardAt = performance.now()
        this.#heardSince = Math.min(this.#heardSince, this.heardAt)
        troubles.note('sending heartbeats')
        backoff.reset()
        this.refresh()
        await pause(intervalMs > 0 ? intervalMs : timings.maxRetryMs, signal)
      } catch (error) {
        troubles.note('sending heartbeats', error)
        this.#heardSince = Infinity
        this.#sent = undefined
        await pause(backoff.next(), signal)
      }
    }
  }
}
