import type { TargetReport } from '../apis/cellplane/syncer-protocol.js'
import { Backoff, pause } from '../src/runtime/backoff.js'
import { jsonEqual } from '../src/runtime/json.js'
import { WorkQueue } from '../src/runtime/work-queue.js'
import type { Surroundings } from './surroundings.js'

export interface ReportSource {
  /** Undefined while there is nothing to say. `heardSince` is when the current run of heartbeats began. */
  report(heardSince: number): TargetReport | undefined
  /** Whether the hub waits for an answer to an offer. */
  isAsked(): boolean
}

const REPORT = 'report'
/** Sent only when they change. */
const LARGE_PARTS = ['resources', 'imports', 'findings', 'strays', 'takeover'] as const

/** Sends heartbeats, and the target's report whenever it changes. */
export class Reporter {
  #sent?: TargetReport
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
    const asked = this.source.isAsked() && report.resources !== undefined
    if (!asked && jsonEqual(report, this.#sent)) return
    const known = asked ? [] : LARGE_PARTS.filter((part) => jsonEqual(report[part], this.#sent?.[part]))
    this.#sent = report
    try {
      await this.around.hub.reportTarget({ ...report, ...Object.fromEntries(known.map((part) => [part, undefined])) })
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
        this.#heardSince = Math.min(this.#heardSince, performance.now())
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
