import { setMaxListeners } from 'node:events'
import type { KubeObject } from '../../apis/meta.js'
import { parseKey, prefixOf, type Address, type ParsedKey } from '../registry/keys.js'
import type { Kind } from '../registry/kind.js'
import { LocalClient } from '../registry/local-client.js'
import type { Registry } from '../registry/registry.js'
import { Stored } from '../registry/stored.js'
import { Overflow, type Change } from '../registry/watching.js'
import { pause } from '../runtime/backoff.js'
import { hasReason } from '../runtime/errors.js'
import type { Logger } from '../runtime/log.js'
import { WorkQueue } from '../runtime/work-queue.js'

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

const RETRY_MS = 200
const LONGEST_TIMER_MS = 2 ** 31 - 1

export class ControllerContext {
  readonly client: LocalClient
  readonly #stop = new AbortController()
  readonly #queues: WorkQueue[] = []
  #started?: Promise<void>

  constructor(
    private readonly controller: Controller,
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

  start(): Promise<void> {
    return (this.#started ??= this.controller.start(this))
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
      await this.#started
      await work(JSON.parse(key) as Key)
    }
    const onError = (error: unknown, key: string) => {
      // Another writer got in between, and the retry will see what it wrote.
      if (hasReason(error, 'Conflict', 'AlreadyExists', 'NotFound')) return
      this.log.warn('reconciling failed', { controller: this.controller.name, key, error: error as Error })
    }
    const queue = new WorkQueue(run, { concurrency, onError })
    this.#queues.push(queue)
    if (this.onDropped) return { add: this.onDropped, addAfter: this.onDropped }
    return {
      add: (key) => queue.add(JSON.stringify(key)),
      addAfter: (key, ms) => queue.addAfter(JSON.stringify(key), Math.min(ms, LONGEST_TIMER_MS)),
    }
  }

  /** Tells of every object of the kind that there is, resolves, and goes on to tell of every change. */
  async observe<T extends KubeObject>(kind: Kind<T>, see: (observation: Observation<T>) => void): Promise<void> {
    const before = await this.client.registry.store.revision()
    for await (const current of this.client.scan(kind, {}, before)) see({ ...current.address, current })
    void this.#follow(prefixOf(kind, {}), before, ({ current, previous }, address) => {
      const [now, then] = [current, previous].map((entry) => entry && Stored.shared(kind, entry))
      see({ ...address, current: now, previous: then })
    })
  }

  /** Tells of every later change to an object of any kind. */
  async observeEverything(see: (change: Change, key: ParsedKey) => void): Promise<void> {
    void this.#follow('', await this.client.registry.store.revision(), see)
  }

  /** Like `observeEverything`, but first tells of every object that there is, as if it had just been created. */
  async observeStore(see: (change: Change, key: ParsedKey) => void): Promise<void> {
    const { store } = this.client.registry
    const revision = await store.revision()
    for (let after: string | undefined, more = true; more;) {
      const page = await store.list('', { after, revision })
      for (const current of page.entries) {
        const key = parseKey(current.key)
        if (key) see({ key: current.key, revision: current.revision, current }, key)
      }
      after = page.entries.at(-1)?.key
      more = page.more
    }
    void this.#follow('', revision, see)
  }

  async #follow(scope: string, from: number, see: (change: Change, key: ParsedKey) => void): Promise<void> {
    const { signal } = this.#stop
    const tell = (change: Change) => {
      try {
        const key = parseKey(change.key)
        if (key) see(change, key)
      } catch (error) {
        this.log.error('observing failed', { controller: this.controller.name, key: change.key, error: error as Error })
      }
    }
    for (let after = from; ;) {
      const watch = this.client.registry.store.watch(scope, after, { signal })
      try {
        for await (const batch of watch) batch.forEach(tell)
        return
      } catch (error) {
        // A burst of large writes can outrun any reader; the history still has them.
        if (hasReason(error, 'ServiceUnavailable')) await pause(RETRY_MS, signal)
        else if (!(error instanceof Overflow)) throw error
        after = watch.progress()
      }
    }
  }
}
