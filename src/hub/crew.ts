import { ControllerContext, type Controller } from '../controllers/controller.js'
import type { Registry } from '../registry/registry.js'
import { Backoff, pause } from '../runtime/backoff.js'
import type { Logger } from '../runtime/log.js'
import type { Store } from '../storage/store.js'

/** What a controller notes for work that is never done would otherwise pile up for as long as it stands by. */
const MOST_DROPPED_KEYS = 100_000

type Renewal = Awaited<ReturnType<typeof ControllerContext.startAll>>

/**
 * One replica's controllers. All of them observe on every replica, since admission reads what some keep in memory,
 * but queues run on the leader alone. Whenever the role changes, those that have queues start afresh, and so look at
 * everything and count no time that passed before.
 */
export class Crew {
  readonly #contexts = new Map<Controller, ControllerContext>()
  readonly #stop = new AbortController()
  /** The leader's store, while this replica leads. */
  #store?: Store
  #settled: Promise<void> = Promise.resolve()
  #isStarted = false
  #dropped = 0
  /** The count of dropped keys at which a replica that stands by starts afresh. */
  #renewAt = Infinity

  constructor(
    private readonly controllers: readonly Controller[],
    private readonly registry: Registry,
    private readonly log: Logger,
  ) {}

  /** Does not wait for the pass over the whole store. */
  async start(): Promise<void> {
    this.#isStarted = true
    const starting = this.#renew()
    this.#settled = starting.then(
      () => this.#renewUntilDone(starting),
      () => undefined,
    )
    await starting
  }

  /** Leads, writing to this store. Without one: stands by. */
  assume(store?: Store): void {
    this.#store = store
    for (const context of this.#contexts.values()) void context.stopQueues()
    if (this.#isStarted) this.#settled = this.#settled.then(() => this.#renewUntilDone())
  }

  async stop(): Promise<void> {
    this.#stop.abort()
    await this.#settled
    await Promise.all([...this.#contexts.values()].map((context) => context.stop()))
  }

  async #renewUntilDone(begun?: Promise<Renewal>): Promise<void> {
    const { signal } = this.#stop
    const backoff = new Backoff(200, 2000)
    for (let renewal = begun; renewal || !signal.aborted; renewal = undefined) {
      try {
        await (
          await (renewal ?? this.#renew())
        ).surveyed
        // A start drops keys for all that is stored, so a larger store must wait for more changes.
        this.#renewAt = 2 * this.#dropped + MOST_DROPPED_KEYS
        return
      } catch (error) {
        if (signal.aborted) return
        this.log.warn('starting the controllers failed', { error: error as Error })
        await pause(backoff.next(), signal)
      }
    }
  }

  async #renew(): Promise<Renewal> {
    const store = this.#store
    const registry = !store || store === this.registry.store ? this.registry : { ...this.registry, store }
    this.#dropped = 0
    this.#renewAt = Infinity
    const onDropped = () => ++this.#dropped === this.#renewAt && !this.#store && this.assume()
    const renewed = this.controllers.filter((controller) => this.#contexts.get(controller)?.hasQueues ?? true)
    const old = renewed.flatMap((controller) => this.#contexts.get(controller) ?? [])
    await Promise.all(old.map((context) => context.stopQueues()))
    const fresh = renewed.map((it) => new ControllerContext(it, registry, this.log, store ? undefined : onDropped))
    const renewal = await ControllerContext.startAll(fresh, registry.store, this.#stop.signal)
    for (const context of fresh) this.#contexts.set(context.controller, context)
    // Only now, so that an index that both keep misses no change.
    await Promise.all(old.map((context) => context.stop()))
    return renewal
  }
}
