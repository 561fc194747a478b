import { createInterface } from 'node:readline'
import { gunzipSync } from 'node:zlib'
import type { Requester } from '../support/requester.js'
import { Paths } from './paths.js'

export interface Step {
  /** Names the step in a report, and is not compared. */
  label: string
  answer: unknown
}

export interface Transcript {
  steps: Step[]
  /** Every request body, which tells a value that the case chose from one that the server did. */
  sent: string
  causesInAnyOrder: boolean
  /** Why the case did not reach its end. */
  failure?: string
}

export interface Server {
  http1: Requester
  http2: Requester
}

/** Any other key is a query parameter. */
export interface RequestOptions {
  /** A subresource. */
  sub?: string
  /** Short for `fieldManager`. */
  manager?: string
  headers?: Record<string, string>
  http2?: boolean
  [parameter: string]: unknown
}

const eventTimeoutMs = 20_000

/** One case's run against one server. */
export class Session {
  readonly transcript: Transcript = { steps: [], sent: '', causesInAnyOrder: false }
  readonly paths: Paths
  readonly #cleanUps: (() => unknown)[] = []

  constructor(
    private readonly server: Server,
    readonly namespace: string,
  ) {
    this.paths = new Paths(namespace)
  }

  /** Copies the answer, which the case is free to alter and send back. */
  record(label: string, answer: unknown): void {
    this.transcript.steps.push({ label: label.replaceAll(this.namespace, 'NS'), answer: structuredClone(answer) })
  }

  async send(method: string, path: string, body: unknown, options: RequestOptions) {
    const { label, response } = await this.#open(method, path, body, options)
    const answer = await readAnswer(response)
    // kube-apiserver says this, having written nothing, while it rebuilds the storage of a new custom kind.
    if (answer.code === 503 && /apiserver is shutting down/.test(answer.body.message))
      return this.send(method, path, body, options)
    if (answer.code === 201 && !options.dryRun) this.#removeLater(method, path, answer.body)
    return { label, ...answer }
  }

  /** `take` and `rest` record the events that they return. A refusal is recorded at once. */
  async watch(path: string, options: RequestOptions) {
    const { label, response } = await this.#open('GET', path, undefined, options)
    if (response.statusCode !== 200) {
      this.record(label, comparable(await readAnswer(response)))
      return { take: async () => [], rest: async () => [] }
    }
    this.record(label, comparable({ code: 200, headers: response.headers }))
    const reader = createInterface({ input: response.body }).on('error', () => {})
    const lines = reader[Symbol.asyncIterator]()
    this.#cleanUps.push(() => response.body.destroy())

    const read = async (count: number) => {
      const timer = setTimeout(() => response.body.destroy(new Error('no watch event came')), eventTimeoutMs)
      const events = []
      try {
        for (let line; events.length < count && !(line = await lines.next()).done;) {
          events.push(JSON.parse(line.value))
          this.record(`event of ${label}`, events.at(-1))
        }
        return events
      } finally {
        clearTimeout(timer)
      }
    }
    return { take: (count = 1) => read(count), rest: () => read(Infinity) }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#cleanUps.map((cleanUp) => cleanUp()))
  }

  async #open(method: string, path: string, body: unknown, options: RequestOptions) {
    const { sub, manager, headers, http2, ...parameters } = options
    const query = Object.entries({ fieldManager: manager, ...parameters }).flatMap(([name, values]) =>
      [values ?? []].flat().map((value) => [name, String(value)]),
    )
    const url = `${path}${sub ? `/${sub}` : ''}${query.length > 0 ? `?${new URLSearchParams(query)}` : ''}`
    this.transcript.sent += JSON.stringify(body)
    const requester = http2 ? this.server.http2 : this.server.http1
    const response = await requester.open(method, url, body, { 'user-agent': 'parity', ...headers })
    return { label: `${method} ${url}`, response }
  }

  /** Removes what could get in another case's way. Deleting the namespace would cost more than the case did. */
  #removeLater(method: string, path: string, created): void {
    const name = created?.metadata?.name
    const isShared = !path.includes('/namespaces') || created?.kind === 'Service'
    if (!name || !isShared) return
    const url = method === 'POST' ? `${path}/${encodeURIComponent(name)}` : path
    this.#cleanUps.push(async () => {
      if (created.kind === 'CustomResourceDefinition') await this.#removeDefinition(url, created.spec)
      else await this.server.http1.request('DELETE', url)
    })
  }

  /**
   * kube-apiserver finalizes about one definition a second, and spends a minute on one whose objects are held. The
   * cases on deletion would wait behind the rest.
   */
  async #removeDefinition(url: string, { group, names, versions }): Promise<void> {
    const { request } = this.server.http1
    const release = (path: string) => request('PATCH', path, { metadata: { finalizers: null } })
    const type = { apiVersion: `${group}/${versions.find(({ served }) => served)?.name}`, kind: names.kind }
    const { items = [] } = (await request('GET', this.paths.collection(type))).body
    for (const held of items.filter(({ metadata }) => metadata.finalizers)) await release(this.paths.object(held))
    await request('DELETE', url)
    await release(url)
  }
}

async function readAnswer({ statusCode: code, headers, body: stream }: Awaited<ReturnType<Requester['open']>>) {
  const bytes = Buffer.from(await stream.arrayBuffer())
  const text = (headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString()
  const isJson = text !== '' && String(headers['content-type']).startsWith('application/json')
  return { code, headers, body: isJson ? JSON.parse(text) : text }
}

/** The parts of an answer on which the two servers must agree. */
export function comparable({ code, headers, body }: { code: number; headers: object; body?: unknown }) {
  return {
    code,
    mediaType: headers['content-type']?.split(';')[0],
    encoding: headers['content-encoding'],
    warnings: [headers['warning'] ?? []].flat(),
    body,
  }
}
