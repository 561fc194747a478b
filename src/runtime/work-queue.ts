import { queueMeter, type QueueMeter } from './metrics/queues.js'

export interface WorkQueueOptions {
  /** Its label in metrics. */
  name?: string
  /** How many keys are worked on at once. */
  concurrency: number
  /** The pause after a first failure. It doubles with each further one, up to `maxRetryMs`. */
  firstRetryMs?: number
  maxRetryMs?: number
  onError(error: unknown, key: string): void
}

/**
 * Runs `work` for each key that is added: never twice at once for one key, once more if the key is added meanwhile,
 * and again after a pause if it throws. An empty queue holds no timer.
 */
export class WorkQueue {
  readonly #waiting = new Set<string>()
  readonly #running = new Map<string, Promise<void>>()
  readonly #addedWhileRunning = new Set<string>()
  readonly #failures = new Map<string, number>()
  readonly #timers = new Map<string, NodeJS.Timeout>()
  readonly #meter: QueueMeter
  #stopped = false
  #dispatching = false

  constructor(
    private readonly work: (key: string) => Promise<void>,
    private readonly options: WorkQueueOptions,
  ) {
    this.#meter = queueMeter(options.name ?? 'other')
    this.#meter.waiting.add(this.#waiting)
  }

  add(key: string): void {
    if (this.#stopped) return
    this.#meter.adds++
    if (this.#running.has(key)) this.#addedWhileRunning.add(key)
    else this.#waiting.add(key)
    this.#dispatchSoon()
  }

  /** Replaces any delay that the key already has. */
  addAfter(key: string, ms: number): void {
    if (this.#stopped) return
    clearTimeout(this.#timers.get(key))
    const due = () => {
      this.#timers.delete(key)
      this.add(key)
    }
    this.#timers.set(key, setTimeout(due, ms))
  }

  /** Drops what waits, and resolves when what runs has ended. */
  async stop(): Promise<void> {
    this.#stopped = true
    this.#waiting.clear()
    this.#meter.waiting.delete(this.#waiting)
    for (const timer of this.#timers.values()) clearTimeout(timer)
    await Promise.all(this.#running.values())
  }

  // Waiting a turn merges a burst of adds, and lets I/O in between keys whose work never blocks.
  #dispatchSoon(): void {
    if (this.#dispatching) return
    this.#dispatching = true
    setImmediate(() => {
      this.#dispatching = false
      for (const key of this.#waiting) {
        if (this.#running.size >= this.options.concurrency) return
        this.#waiting.delete(key)
        this.#running.set(key, this.#run(key))
      }
    })
  }

  async #run(key: string): Promise<void> {
    const began = performance.now()
    try {
      // Starts after the caller has recorded the key as running.
      await Promise.resolve(key).then(this.work)
      this.#failures.delete(key)
    } catch (error) {
      const { firstRetryMs = 10, maxRetryMs = 30_000 } = this.options
      const failures = this.#failures.get(key) ?? 0
      this.#failures.set(key, failures + 1)
      this.#meter.retries++
      if (!this.#stopped) this.options.onError(error, key)
      this.addAfter(key, Math.min(firstRetryMs * 2 ** failures, maxRetryMs))
    }
    this.#meter.work.observe((performance.now() - began) / 1000)
    this.#running.delete(key)
    if (this.#addedWhileRunning.delete(key)) this.add(key)
    else if (this.#waiting.size > 0) this.#dispatchSoon()
  }
}
