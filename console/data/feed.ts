/** One collection of the API, kept up to date by a list and a watch. */
import type { KubeList, KubeObject, Status } from '../../apis/meta.js'

type Listed = Pick<KubeObject, 'metadata'>

export interface Snapshot<T> {
  /** Stale: the items, if any, are the last that the hub sent. Refused: the hub answered, and there are none to show. */
  state: 'loading' | 'live' | 'stale' | 'refused'
  items?: T[]
  failure?: Failure
}

export class Failure extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message)
  }
}

export const TOO_MANY = 413
const MOST_ITEMS = 20_000
const PAGE_ITEMS = '500'
/** The hub sends a bookmark every minute, so a longer silence is a dead connection. */
const SILENCE_MS = 75_000
const LONGEST_RETRY_MS = 5000
const REFUSED_RETRY_MS = 30_000
const SHORTEST_WATCH_MS = 250

type WatchEvent =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: Listed } | { type: 'ERROR'; object: Status }

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms))

export class Feed {
  #objects?: Map<string | undefined, Listed>
  #state: Snapshot<Listed>['state'] = 'loading'
  #failure?: Failure
  #snapshot?: Snapshot<Listed>
  readonly #stop = new AbortController()

  constructor(
    private readonly path: string,
    private readonly token: string,
    private readonly onChange: () => void,
  ) {
    void this.#run()
  }

  /** The same object until something changes. */
  get snapshot(): Snapshot<Listed> {
    const items = () => this.#objects && [...this.#objects.values()]
    return (this.#snapshot ??= { state: this.#state, failure: this.#failure, items: items() })
  }

  close(): void {
    this.#stop.abort()
  }

  /** A watch that ends in order is resumed. After a failure the hub may have been restored, so all is listed again. */
  async #run(): Promise<void> {
    for (let failures = 0; !this.#stop.signal.aborted; failures++) {
      try {
        for (let revision = await this.#list(); ; failures = 0) {
          const soonest = pause(SHORTEST_WATCH_MS)
          revision = await this.#watch(revision)
          await soonest
        }
      } catch (error) {
        const failure = error instanceof Failure ? error : new Failure(0, 'The hub cannot be reached.')
        const isRefused = [400, 401, 403, 404, TOO_MANY].includes(failure.code)
        if (isRefused) this.#objects = undefined
        this.#tell(isRefused ? 'refused' : 'stale', failure)
        const retryMs = Math.min(250 * 2 ** failures, LONGEST_RETRY_MS) * (1 - Math.random() / 2)
        await pause(isRefused ? REFUSED_RETRY_MS : retryMs)
      }
    }
  }

  async #list(): Promise<string> {
    const objects = new Map<string | undefined, Listed>()
    for (let next = ''; ;) {
      let text = ''
      for await (const chunk of this.#read({ limit: PAGE_ITEMS, continue: next })) text += chunk
      const { items, metadata } = JSON.parse(text) as KubeList<Listed>
      for (const item of items) keep(objects, item)
      if (objects.size + (metadata.remainingItemCount ?? 0) > MOST_ITEMS)
        throw new Failure(TOO_MANY, `There are more than ${MOST_ITEMS.toLocaleString('en')} of them.`)
      next = metadata.continue ?? ''
      if (next) continue
      this.#objects = objects
      return metadata.resourceVersion ?? ''
    }
  }

  /** Gives the revision from which to go on. */
  async #watch(revision: string): Promise<string> {
    let rest = ''
    const query = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion: revision }
    for await (const chunk of this.#read(query)) {
      const lines = (rest + chunk).split('\n')
      rest = lines.pop() ?? ''
      for (const { type, object } of lines.map((line) => JSON.parse(line) as WatchEvent)) {
        if (type === 'ERROR') throw new Failure(object.code ?? 500, object.message ?? '')
        if (type === 'DELETED') this.#objects?.delete(object.metadata.uid)
        else if (type !== 'BOOKMARK' && this.#objects) keep(this.#objects, object)
        revision = object.metadata.resourceVersion ?? revision
      }
      this.#tell('live')
    }
    return revision
  }

  /** The first chunk is empty, and says that the hub has accepted the request. */
  async *#read(query: Record<string, string>): AsyncGenerator<string> {
    const url = new URL(`..${this.path}`, location.href)
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value)
    const request = new AbortController()
    const giveUpLater = () => setTimeout(() => request.abort(), SILENCE_MS)
    let timer = giveUpLater()
    try {
      const signal = AbortSignal.any([this.#stop.signal, request.signal])
      const answer = await fetch(url, { signal, cache: 'no-store', headers: { authorization: `Bearer ${this.token}` } })
      if (!answer.ok || !answer.body) {
        const status = (await answer.json().catch(() => ({}))) as Partial<Status>
        throw new Failure(answer.status, status.message ?? `The answer was HTTP ${answer.status}.`)
      }
      const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader()
      for (let chunk: string | undefined = ''; chunk !== undefined; chunk = (await reader.read()).value) {
        clearTimeout(timer)
        timer = giveUpLater()
        yield chunk
      }
    } finally {
      clearTimeout(timer)
      request.abort()
    }
  }

  #tell(state: Snapshot<Listed>['state'], failure?: Failure): void {
    if (this.#stop.signal.aborted) return
    this.#state = state
    this.#failure = failure
    this.#snapshot = undefined
    this.onChange()
  }
}

function keep(objects: Map<string | undefined, Listed>, object: Listed): void {
  delete object.metadata.managedFields
  objects.set(object.metadata.uid, object)
}
