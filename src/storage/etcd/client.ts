import { setMaxListeners } from 'node:events'
import type { SecureContextOptions } from 'node:tls'
import { Backoff, pause } from '../../runtime/backoff.js'
import { ApiError } from '../../runtime/errors.js'
import { Connection, EtcdError, UNAVAILABLE } from './connection.js'
import type { Method } from './messages.js'

/** Above the seven seconds after which etcd, as it comes, gives up by itself. */
const ANSWER_MS = 10_000
/** For how long other members are tried. An election takes a second or two. */
const PATIENCE_MS = 5000

/** What etcd says before it has proposed a write to the other members. */
const NOT_PROPOSED = /^etcdserver: (no leader|too many requests|rpc not supported for learner)|raft proposal dropped/
const NOT_APPLIED = /request is too large|message larger than max|permission denied|user name is empty|lease not found/

/** No member could serve the request, and it has changed nothing. Strangers see the message, so it names no member. */
export class Unreachable extends ApiError {
  constructor(readonly why: string) {
    super(503, 'ServiceUnavailable', 'etcd cannot be reached')
  }
}

/** It carries no Retry-After, on which clients would send the request again. */
export class UnknownOutcome extends ApiError {
  constructor(readonly why: string) {
    super(504, 'Timeout', `Timeout: etcd did not confirm the write, which may or may not take effect: ${why}`)
  }
}

export const says = (error: unknown, words: string): boolean =>
  error instanceof EtcdError && error.message.includes(words)

const isMembersFault = ({ code, message }: EtcdError) =>
  code === undefined ||
  code === UNAVAILABLE ||
  NOT_PROPOSED.test(message) ||
  /context (canceled|deadline)/.test(message)

/** Talks to one member at a time, and turns to the next when that one fails. */
export class EtcdClient {
  #next = 0
  #current?: Connection
  readonly #failures = new Map<string, string>()
  readonly #closed = new AbortController()

  constructor(
    private readonly urls: readonly string[],
    private readonly tls: SecureContextOptions,
  ) {
    setMaxListeners(0, this.#closed.signal)
  }

  /** For requests that can be repeated without harm. */
  read<Request, Response>(method: Method<Request, Response>, request: Request, timeoutMs = ANSWER_MS) {
    return this.#onAnyMember((connection) => only(connection.exchange(method, request, { timeoutMs })))
  }

  /** Sends the request again only if it is certain not to have been taken. Throws UnknownOutcome if in doubt. */
  write<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response> {
    return this.#onAnyMember(async (connection) => {
      if (!connection.isUsable) throw new EtcdError('the connection is closed')
      try {
        return await only(connection.exchange(method, request, { timeoutMs: ANSWER_MS, isWrite: true }))
      } catch (error) {
        const { message } = error as EtcdError
        if (NOT_PROPOSED.test(message) || NOT_APPLIED.test(message) || says(error, 'space exceeded')) throw error
        this.#leave(connection)
        throw new UnknownOutcome(message)
      }
    })
  }

  /** Runs `use`, again on another member for as long as it fails through a member's fault and there is time. */
  stream<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    return this.#onAnyMember(use)
  }

  /** Turns to the next member. */
  moveOn(): void {
    if (this.#current) this.#leave(this.#current)
  }

  close(): void {
    this.#closed.abort()
    this.#current?.leave(0)
  }

  async #onAnyMember<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    const deadline = performance.now() + PATIENCE_MS
    const backoff = new Backoff(20, 500)
    for (let attempts = 1; ; attempts++) {
      if (this.#closed.signal.aborted) throw new Unreachable('the store is closed')
      const connection = this.#connection()
      try {
        await connection.ready
        return await use(connection)
      } catch (error) {
        if (!(error instanceof EtcdError && isMembersFault(error))) throw error
        this.#failures.set(connection.url, `${connection.url}: ${error.message}`)
        this.#leave(connection)
      }
      if (attempts > this.urls.length && performance.now() > deadline) {
        throw new Unreachable([...this.#failures.values()].join('; '))
      }
      await pause(backoff.next(), this.#closed.signal)
    }
  }

  #connection(): Connection {
    if (this.#current && !this.#current.isUsable) this.#leave(this.#current)
    return (this.#current ??= new Connection(this.urls[this.#next++ % this.urls.length]!, this.tls))
  }

  #leave(connection: Connection): void {
    if (connection !== this.#current) return
    this.#current = undefined
    connection.leave(ANSWER_MS)
  }
}

async function only<Response>(answers: AsyncIterable<Response>): Promise<Response> {
  let last: Response | undefined
  for await (const answer of answers) last = answer
  if (last === undefined) throw new EtcdError('the answer is empty')
  return last
}
