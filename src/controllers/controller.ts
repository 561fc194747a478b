import { setMaxListeners } from 'node:events'
import type { KubeObject } from '../../apis/meta.js'
import { prefixOf, type Address } from '../registry/keys.js'
import type { Kind } from '../registry/kind.js'
import { LocalClient } from '../registry/local-client.js'
import type { Registry } from '../registry/registry.js'
import { Stored } from '../registry/stored.js'
import { hasReason } from '../runtime/errors.js'
import type { Logger } from '../runtime/log.js'
import { WorkQueue } from '../runtime/work-queue.js'
import { Feed, type Listener } from './feed.js'
import { survey, type Surveyor } from './survey.js'

/** One of each serves every workspace. Events only say what to look at: a reconciler reads the present state itself. */
export interface Controller {
  name: string
  /** Sets up observers and queues. No queue runs before this has resolved. */
  start(context: ControllerContext): Promise<void>
}

/** An object came (`current` alone), changed, or went (`previous` alone). */
export interface Observation<T extends KubeObject> extends Address {
  current?: Stored<T>
  previous?: Stored<T>
}

export interface Queue<Key> {
  add(key: Key): void
  addAfter(key: Key, ms: number): void
}

const LONGEST_TIMER_MS = 2 ** 31 - 1

function listenerFor<T extends KubeObject>(kind: Kind<T>, see: (observation: Observation<T>) => void): Listener {
  return ({ current, previous }, address) =>
    see({
      ...address,
      current: current && Stored.shared(kind, current),
      previous: previous && Stored.shared(kind, previous),
    })
}

export class ControllerContext {
  readonly client: LocalClient
  readonly #stop = new AbortController()
  readonly #queues: WorkQueue[] = []
  readonly #surveyors: Surveyor[] = []
  #release!: (mayWork: boolean | Promise<boolean>) => void
  readonly #mayWork = new Promise<boolean>((resolve) => (this.#release = resolve))

  constructor(
    readonly controller: Controller,
    registry: Registry,
    readonly log: Logger,
    /** Given on a replica that does not lead, whose queues call it in place of taking a key. */
    private readonly onDropped?: () => void,
  ) {
    setMaxListeners(0, this.#stop.signal)
    this.client = new LocalClient(registry, `cellplane-${controller.name}`)
  }

  /** For what a controller runs besides its observers and queues. */
  get stopped(): AbortSignal {
    return this.#stop.signal
  }

  /**
   * Resolves when all have started. If one fails, none is left running. Those that observe the whole store then share
   * one pass over it, which takes seconds if it is large, so only their own queues wait for it.
   */
  static async startAll(contexts: readonly ControllerContext[], store: Registry['store'], signal: AbortSignal) {
    const outcomes = await Promise.allSettled(contexts.map(async (context) => context.controller.start(context)))
    const failure = outcomes.find((outcome) => outcome.status === 'rejected')
    if (failure) {
      for (const context of contexts) context.#release(false)
      await Promise.all(contexts.map((context) => context.stop()))
      throw failure.reason
    }
    const surveyors = contexts.flatMap((context) => context.#surveyors)
    const surveyed = survey(store, surveyors, signal)
    const isComplete = surveyed.then(
      () => true,
      () => false,
    )
    for (const context of contexts) context.#release(context.#surveyors.length === 0 || isComplete)
    return { surveyed }
  }

  async stop(): Promise<void> {
    this.#stop.abort()
    await this.stopQueues()
  }

  async stopQueues(): Promise<void> {
    await Promise.all(this.#queues.map((queue) => queue.stop()))
  }

  get hasQueues(): boolean {
    return this.#queues.length > 0
  }

  /** Keys are tuples or text, and are the same key when their JSON is. */
  queue<Key extends string | readonly string[]>(work: (key: Key) => Promise<void>, concurrency = 8): Queue<Key> {
    const run = async (key: string) => {
      if (await this.#mayWork) await work(JSON.parse(key) as Key)
    }
    const onError = (error: unknown, key: string) => {
      // Another writer got in between, and the retry will see what it wrote.
      if (hasReason(error, 'Conflict', 'AlreadyExists', 'NotFound')) return
      this.log.warn('reconciling failed', { controller: this.controller.name, key, error: error as Error })
    }
    const queue = new WorkQueue(run, { name: this.controller.name, concurrency, onError })
    this.#queues.push(queue)
    if (this.onDropped) return { add: this.onDropped, addAfter: this.onDropped }
    return {
      add: (key) => queue.add(JSON.stringify(key)),
      addAfter: (key, ms) => queue.addAfter(JSON.stringify(key), Math.min(ms, LONGEST_TIMER_MS)),
    }
  }

  /** Whether what the observers have gathered can stand in for a read of the store. */
  isUpToDate(): Promise<boolean> {
    return Feed.of(this.client.registry.store).isUpToDate()
  }

  /** Tells of every object of the kind that there is, resolves, and goes on to tell of every change. */
  async observe<T extends KubeObject>(kind: Kind<T>, see: (observation: Observation<T>) => void): Promise<void> {
    const goOnFrom = await this.#hold(prefixOf(kind, {}), listenerFor(kind, see))
    try {
      const before = await this.client.registry.store.revision()
      for await (const current of this.client.scan(kind, {}, before)) see({ ...current.address, current })
      goOnFrom(before)
    } catch (error) {
      // Or every later change would be held for as long as the controller runs.
      goOnFrom(Infinity)
      throw error
    }
  }

  /** Tells of every later change to an object of the kind, and spares the start a look at those that there are. */
  observeChanges<T extends KubeObject>(kind: Kind<T>, see: (observation: Observation<T>) => void): Promise<void> {
    return this.#listen(prefixOf(kind, {}), this.#guarded(listenerFor(kind, see)))
  }

  /** Tells of every later change to an object of any kind. */
  observeEverything(see: Listener): Promise<void> {
    return this.#listen('', this.#guarded(see))
  }

  /**
   * Like `observeEverything`, but first tells of every object that there is, as if it had just been created. That
   * happens once `start` has resolved, and before any of this controller's queues runs.
   */
  async observeStore(see: Listener): Promise<void> {
    this.#surveyors.push({ see: this.#guarded(see), done: await this.#hold('', see) })
  }

  /** Holds changes back until the function that this gives is told which revision is already known. */
  async #hold(prefix: string, see: Listener): Promise<(revision: number) => void> {
    const tell = this.#guarded(see)
    const held: Parameters<Listener>[] = []
    let known: number | undefined
    const listener: Listener = (change, key) => {
      if (known === undefined) held.push([change, key])
      else if (change.revision > known) tell(change, key)
    }
    await this.#listen(prefix, listener)
    return (revision) => {
      known = revision
      for (const [change, key] of held.splice(0)) listener(change, key)
    }
  }

  #listen(prefix: string, listener: Listener): Promise<void> {
    return Feed.of(this.client.registry.store).listen(prefix, listener, this.stopped)
  }

  #guarded(see: Listener): Listener {
    return (change, key) => {
      try {
        see(change, key)
      } catch (error) {
        this.log.error('observing failed', { controller: this.controller.name, key: change.key, error: error as Error })
      }
    }
  }
}
