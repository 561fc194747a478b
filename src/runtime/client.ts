import { STATUS_CODES } from 'node:http'
import type { KubeList, KubeObject, Status } from '../../apis/meta.js'
import { ApiError, hasReason, messageOf } from './errors.js'
import { isObject } from './json.js'
import type { ProxyChoice } from './proxy/choose.js'
import { isTooLong, Link } from './transport/link.js'
import type { Answer } from './transport/messages.js'

export interface Credentials {
  headers?: Record<string, string>
  ca?: string | Buffer
  cert?: string | Buffer
  key?: string | Buffer
  servername?: string
  insecure?: boolean
}

export interface Connection {
  /** May have a path, which comes before the path of every request. Its origin may change after `failed`. */
  readonly server: string
  /** For a server that is not trusted: an answer, or one connection of a watch, fails once it is longer. */
  readonly maxAnswerBytes?: number
  /** Uses one connection for everything, if the server speaks HTTP/2. `maxAnswerBytes` does not hold then. */
  readonly multiplexes?: boolean
  /** The server takes `bookmarkSeconds`, so a watch can show that it is alive without being renewed. */
  readonly pacesBookmarks?: boolean
  /** Asked before every request, so it should be cheap. */
  credentials(): Promise<Credentials>
  /** The server has refused the credentials: forget any that are cached. */
  refused?(): void
  /** This server gave no answer, or cannot serve for now. */
  failed?(server: string): void
  proxyTo?: ProxyChoice
  /** Told of each request once the head of its answer is in. Without a code, none came. */
  requested?(server: string, method: string, path: string, code: number | undefined, ms: number): void
}

export interface RequestOptions {
  /** Sent as JSON, unless it is text or bytes. */
  body?: unknown
  contentType?: string
  query?: Record<string, string | number | boolean | undefined>
  headers?: Record<string, string>
  signal?: AbortSignal
  /** How long the server may be silent, before its answer or in the middle of it. */
  timeoutMs?: number
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'
  object: T
}

/** No whole answer came. The request may or may not have been carried out. */
export class TransportError extends Error {}

export const hasCode = (error: unknown, ...codes: number[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.code)

const TIMEOUT_MS = 30_000
const PAGE_SIZE = 250

function errorOfStatus({ code = 500, reason = '', message, details }: Partial<Status>): ApiError {
  return new ApiError(code, reason, message ?? `the server answered ${code}`, details)
}

/** Proxies, and some paths of kube-apiserver, answer with plain text. */
export function errorOfAnswer(code: number, text: string): ApiError {
  const status = parseOrUndefined(text)
  if (isObject(status) && status.kind === 'Status') return errorOfStatus({ ...status, code })
  const phrase = STATUS_CODES[code] ?? ''
  const summary = `the server answered ${code} ${phrase}`.trim()
  const excerpt = text.trim().split('\n', 1)[0]?.slice(0, 200)
  return new ApiError(code, phrase.replaceAll(' ', ''), excerpt ? `${summary}: ${excerpt}` : summary)
}

function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

function queryString(query: RequestOptions['query'] = {}): string {
  const pairs = new URLSearchParams()
  for (const [name, value] of Object.entries(query)) if (value !== undefined) pairs.set(name, String(value))
  return pairs.size > 0 ? `?${pairs.toString()}` : ''
}

function encode(body: unknown): string | Uint8Array | undefined {
  return body === undefined || typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body)
}

/** A client of one Kubernetes API server. Refusals are ApiErrors, and whatever else goes wrong is a TransportError. */
export class ApiClient {
  readonly #prefix: string
  readonly #links = new Set<Link>()
  #current?: { link: Link; identity: string; server: string }
  #closed = false

  constructor(readonly connection: Connection) {
    this.#prefix = new URL(connection.server).pathname.replace(/\/+$/, '')
  }

  /** The decoded answer, or undefined if it is empty. */
  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    return this.#decode<T>(await this.text(method, path, options))
  }

  /** The answer as it came. */
  async text(method: string, path: string, options: RequestOptions = {}): Promise<string> {
    const { server } = this.connection
    try {
      return await (await this.#open(method, path, options)).body.text()
    } catch (error) {
      throw this.#explain(error, server, options.signal)
    }
  }

  /** A document with its ETag, or undefined if it still has the one given. */
  async getIfChanged<T>(path: string, etag?: string): Promise<{ document: T; etag?: string } | undefined> {
    const { server } = this.connection
    try {
      const answer = await this.#open('GET', path, { headers: etag ? { 'if-none-match': etag } : {} })
      return { document: this.#decode<T>(await answer.body.text()), etag: answer.headers.etag }
    } catch (error) {
      if (hasCode(error, 304)) return undefined
      throw this.#explain(error, server)
    }
  }

  /** The object, or undefined if the server says NotFound. */
  async find<T = KubeObject>(path: string, options?: RequestOptions): Promise<T | undefined> {
    try {
      return await this.request<T>('GET', path, options)
    } catch (error) {
      if (hasReason(error, 'NotFound')) return undefined
      throw error
    }
  }

  /** The pages of one snapshot. Set `query.limit` for another page size. */
  async *pages<T = KubeObject>(path: string, options: RequestOptions = {}): AsyncGenerator<KubeList<T>> {
    let next: string | undefined
    do {
      const query = { limit: PAGE_SIZE, ...options.query, continue: next }
      const page = await this.request<KubeList<T> | undefined>('GET', path, { ...options, query })
      if (!page?.metadata || page.items === undefined) throw this.#failure('its answer is not a list')
      yield { ...page, items: page.items ?? [] }
      next = page.metadata.continue
    } while (next)
  }

  /** All pages as one list. Throws if any page fails. */
  async list<T = KubeObject>(path: string, options?: RequestOptions): Promise<KubeList<T>> {
    const pages: KubeList<T>[] = []
    for await (const page of this.pages<T>(path, options)) pages.push(page)
    return { ...(pages.at(-1) as KubeList<T>), items: pages.flatMap((page) => page.items) }
  }

  /**
   * The events of one connection, until the server ends it. An ERROR event, such as 410, is thrown.
   * `onOpen` is called once the server has accepted the watch.
   */
  async *watch<T = KubeObject>(
    path: string,
    options: RequestOptions & { onOpen?: () => void } = {},
  ): AsyncGenerator<WatchEvent<T>> {
    const { server } = this.connection
    try {
      const query = { ...options.query, watch: true }
      const { body } = await this.#open('GET', path, { timeoutMs: 0, ...options, query })
      options.onOpen?.()
      for await (const line of linesOf(body)) {
        const event = parseOrUndefined(line)
        if (!isObject(event) || !isObject(event.object)) throw this.#failure('it sent a broken watch event')
        if (event.type === 'ERROR') throw errorOfStatus(event.object)
        yield event as unknown as WatchEvent<T>
      }
    } catch (error) {
      throw this.#explain(error, server, options.signal)
    }
  }

  /** Ends all requests and watches. */
  async close(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#links].map((link) => link.destroy()))
  }

  async #open(method: string, path: string, options: RequestOptions, again = false): Promise<Answer> {
    const credentials = await this.connection.credentials()
    const { body, contentType = 'application/json', signal, timeoutMs = TIMEOUT_MS } = options
    const [{ server }, began] = [this.connection, performance.now()]
    const tell = (code?: number) => this.connection.requested?.(server, method, path, code, performance.now() - began)
    const answering = this.#linkFor(credentials).send({
      method,
      path: this.#prefix + path + queryString(options.query),
      headers: {
        accept: 'application/json',
        'user-agent': 'cellplane',
        ...(body !== undefined && { 'content-type': contentType }),
        ...credentials.headers,
        ...options.headers,
      },
      body: encode(body),
      signal,
      headersTimeout: timeoutMs || TIMEOUT_MS,
      bodyTimeout: timeoutMs,
    })
    const answer = await answering.catch((error: unknown) => {
      if (!signal?.aborted) tell()
      throw error
    })
    tell(answer.statusCode)
    if (answer.statusCode < 300) return answer
    const refusal = errorOfAnswer(answer.statusCode, await answer.body.text())
    if (refusal.code !== 401 || again || !this.connection.refused) throw refusal
    this.connection.refused()
    return this.#open(method, path, options, true)
  }

  /** A connection keeps the certificates that it was opened with, so new ones need a new link. */
  #linkFor({ ca, cert, key, servername, insecure }: Credentials): Link {
    if (this.#closed) throw new Error('the client is closed')
    const { server, maxAnswerBytes, multiplexes } = this.connection
    const identity = [server, ca, cert, servername, insecure].join('\n')
    if (this.#current?.identity === identity) return this.#current.link
    const retired = this.#current?.link
    const forget = () => retired && this.#links.delete(retired)
    // Watches of a server that has failed may hang, and should move with the rest.
    const retiring = this.#current?.server === server ? retired?.close() : retired?.destroy()
    retiring?.then(forget, forget)
    const tls = { ca, cert, key, servername, rejectUnauthorized: !insecure }
    const link = new Link(server, { tls, proxy: this.connection.proxyTo?.(server), maxAnswerBytes, multiplexes })
    this.#links.add(link)
    this.#current = { link, identity, server }
    return link
  }

  #decode<T>(text: string): T {
    const answer = parseOrUndefined(text)
    if (answer === undefined && text !== '') throw this.#failure('its answer is not JSON')
    return answer as T
  }

  #failure(why: string, cause?: unknown, server = this.connection.server): TransportError {
    return new TransportError(`cannot talk to ${new URL(server).origin}: ${why}`, { cause })
  }

  #explain(error: unknown, server: string, signal?: AbortSignal): Error {
    const isServersFault = error instanceof ApiError ? [502, 503, 504].includes(error.code) : !signal?.aborted
    if (isServersFault) this.connection.failed?.(server)
    if (error instanceof ApiError || error instanceof TransportError) return error
    if (isTooLong(error)) {
      return this.#failure(`its answer is longer than ${this.connection.maxAnswerBytes} bytes`, error, server)
    }
    // A host with several addresses fails with one error for each, and no message of its own.
    const first: unknown = error instanceof AggregateError ? error.errors[0] : error
    return this.#failure(messageOf(first), error, server)
  }
}

const NEWLINE = 0x0a

/** What follows the last newline comes out too, so that a cut event is noticed. */
async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let parts: Buffer[] = []
  for await (const chunk of chunks) {
    let start = 0
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const line = Buffer.concat([...parts, chunk.subarray(start, end)]).toString()
      parts = []
      if (line !== '') yield line
    }
    if (start < chunk.length) parts.push(chunk.subarray(start))
  }
  if (parts.length > 0) yield Buffer.concat(parts).toString()
}
