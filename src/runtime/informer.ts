import type { KubeObject } from '../../apis/meta.js'
import { Backoff, pause } from './backoff.js'
import type { ApiClient, RequestOptions } from './client.js'
import { ApiError } from './errors.js'

export interface InformerTimings {
  /** The server is asked for a sign of life after this long, up to half as long again: a bookmark, or the watch's end. */
  watchMs: number
  /** A watch that says nothing for this long after that was due is taken for dead. */
  graceMs: number
  /** A watch works once it has lasted this long or brought an event. One that ends sooner is renewed after a pause. */
  soundMs: number
  firstRetryMs: number
  maxRetryMs: number
}

export const informerTimings: InformerTimings = {
  watchMs: 20_000,
  graceMs: 5000,
  soundMs: 1000,
  firstRetryMs: 100,
  maxRetryMs: 3000,
}

export interface InformerOptions<T, Kept> {
  path: string
  query?: RequestOptions['query']
  /** Asks for nothing but the objects' metadata. */
  metadataOnly?: boolean
  timings?: InformerTimings
  /** A list or a watch fails where the cache would come to hold more. */
  maxItems?: number
  keyOf(object: T): string
  /** The part of an object that is worth holding. */
  keep(object: T): Kept
  /** Called after the cache has changed. After a list it is called for everything, changed or not. */
  onChange(next: Kept | undefined, previous: Kept | undefined): void
  /** Called before `onChange` with the last state of what was seen to go, as opposed to missing from a list. */
  onDeleted?(last: Kept): void
  /** Called after each whole list, once its changes have been told. */
  onListed?(): void
  /** Called for each failure, and with nothing when a watch works again. */
  onHealth?(failure?: unknown): void
}

/** Times are those of `performance.now()`. */
export interface Failure {
  /** The latest. */
  error: unknown
  since: number
  /** Since when the answers have had this status code. A server that is starting forbids everything for a moment. */
  alikeSince: number
}

/** How many bookmarks a watch lasts for, where they can be asked for. */
const BOOKMARKS_PER_WATCH = 60

const codeOf = (error: unknown) => (error instanceof ApiError ? error.code : undefined)

/** 410: the server has forgotten that revision. 504 with this cause: it has not reached it, as after a restore. */
function needsNewList(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false
  return error.code === 410 || (error.details?.causes ?? []).some(({ reason }) => reason === 'ResourceVersionTooLarge')
}

/** Mirrors a collection by list and watch until it is stopped. The cache changes only on an event or a whole list. */
export class Informer<T extends KubeObject, Kept> {
  #items = new Map<string, Kept>()
  #revision?: string
  #listed = false
  #failure?: Failure
  readonly #stop = new AbortController()
  readonly #timings: InformerTimings
  readonly #running: Promise<void>

  constructor(
    private readonly client: ApiClient,
    private readonly options: InformerOptions<T, Kept>,
  ) {
    this.#timings = options.timings ?? informerTimings
    this.#running = this.#run()
  }

  get items(): ReadonlyMap<string, Kept> {
    return this.#items
  }

  /** Whether a whole list has ever arrived. */
  get listed(): boolean {
    return this.#listed
  }

  /** While the cache is not being kept current. */
  get failure(): Failure | undefined {
    return this.#failure
  }

  async stop(): Promise<void> {
    this.#stop.abort()
    await this.#running
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop
    const backoff = new Backoff(this.#timings.firstRetryMs, this.#timings.maxRetryMs)
    while (!signal.aborted) {
      let watchedFrom = Infinity
      try {
        if (this.#revision === undefined) await this.#list()
        await this.#watch(() => (watchedFrom = performance.now()))
      } catch (error) {
        if (signal.aborted) return
        if (needsNewList(error)) this.#revision = undefined
        else this.#fail(error)
      }
      if (performance.now() - watchedFrom >= this.#timings.soundMs) backoff.reset()
      else await pause(backoff.next(), signal)
    }
  }

  #fail(error: unknown): void {
    const [last, now] = [this.#failure, performance.now()]
    const alikeSince = last && codeOf(last.error) === codeOf(error) ? last.alikeSince : now
    this.#failure = { error, since: last?.since ?? now, alikeSince }
    this.options.onHealth?.(error)
  }

  #recover(): void {
    if (!this.#failure) return
    this.#failure = undefined
    this.options.onHealth?.()
  }

  async #list(): Promise<void> {
    const { options } = this
    const { watchMs, graceMs } = this.#timings
    const headers = this.#accepting('PartialObjectMetadataList')
    const request = { query: options.query, headers, signal: this.#stop.signal, timeoutMs: 2 * watchMs + graceMs }
    const items = new Map<string, Kept>()
    let revision: string | undefined
    for await (const page of this.client.pages<T>(options.path, request)) {
      for (const object of page.items) this.#hold(items, options.keyOf(object), options.keep(object))
      revision = page.metadata.resourceVersion
    }

    const previous = this.#items
    this.#items = items
    this.#revision = revision
    this.#listed = true
    for (const [key, kept] of previous) if (!items.has(key)) options.onChange(undefined, kept)
    for (const [key, kept] of items) options.onChange(kept, previous.get(key))
    options.onListed?.()
  }

  async #watch(onOpen: () => void): Promise<void> {
    const { options } = this
    const seconds = Math.ceil((this.#timings.watchMs * (1 + Math.random() / 2)) / 1000)
    const pace = this.client.connection.pacesBookmarks
      ? { bookmarkSeconds: seconds, timeoutSeconds: seconds * BOOKMARKS_PER_WATCH }
      : { timeoutSeconds: seconds }
    let proof: NodeJS.Timeout | undefined
    const events = this.client.watch<T>(options.path, {
      query: { ...options.query, resourceVersion: this.#revision, allowWatchBookmarks: true, ...pace },
      headers: this.#accepting('PartialObjectMetadata'),
      signal: this.#stop.signal,
      timeoutMs: seconds * 1000 + this.#timings.graceMs,
      onOpen: () => {
        onOpen()
        proof = setTimeout(() => this.#recover(), this.#timings.soundMs)
      },
    })
    try {
      for await (const { type, object } of events) {
        this.#recover()
        if (type !== 'BOOKMARK') this.#record(object, type === 'DELETED')
        this.#revision = object.metadata.resourceVersion
      }
    } finally {
      clearTimeout(proof)
    }
  }

  #accepting(kind: string): Record<string, string> | undefined {
    return this.options.metadataOnly ? { accept: `application/json;as=${kind};g=meta.k8s.io;v=v1` } : undefined
  }

  #hold(items: Map<string, Kept>, key: string, kept: Kept): void {
    const { maxItems = Infinity, path } = this.options
    if (items.size >= maxItems && !items.has(key)) throw new Error(`${path} has more than ${maxItems} objects`)
    items.set(key, kept)
  }

  #record(object: T, deleted: boolean): void {
    const key = this.options.keyOf(object)
    if (deleted) this.options.onDeleted?.(this.options.keep(object))
    const next = deleted ? undefined : this.options.keep(object)
    const previous = this.#items.get(key)
    if (next === undefined) this.#items.delete(key)
    else this.#hold(this.#items, key, next)
    if (next !== undefined || previous !== undefined) this.options.onChange(next, previous)
  }
}
