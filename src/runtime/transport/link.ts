import { once } from 'node:events'
import { isIP } from 'node:net'
import { connect, type ConnectionOptions, type TLSSocket } from 'node:tls'
import type { buildConnector, errors, Pool } from 'undici'
import { onFirstUse } from '../first-use.js'
import { hostOf } from '../proxy/choose.js'
import { connectThrough } from '../proxy/connect.js'
import type { Answer, Request } from './messages.js'
import { SharedLine } from './shared-line.js'

interface LinkOptions {
  tls: Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>
  proxy?: URL
  maxAnswerBytes?: number
  multiplexes?: boolean
}

const undici = onFirstUse<{ Pool: typeof Pool; errors: typeof errors }>('undici')

const CONNECT_TIMEOUT_MS = 10_000
/** Longer than the pause between a syncer's heartbeats, each of which would otherwise cost a TLS handshake. */
const IDLE_CONNECTION_MS = 15_000

export const isTooLong = (error: unknown): boolean => error instanceof undici().errors.ResponseExceededMaxSizeError

async function connectDirectly(server: string, tls: ConnectionOptions, signal?: AbortSignal): Promise<TLSSocket> {
  const url = new URL(server)
  const host = hostOf(url)
  const servername = tls.servername ?? (isIP(host) ? undefined : host)
  const socket = connect({ ...tls, host, port: Number(url.port || 443), servername })
  const timer = setTimeout(() => socket.destroy(new Error('it accepts no connection in time')), CONNECT_TIMEOUT_MS)
  try {
    await once(socket, 'secureConnect', { signal })
    return socket.setNoDelay()
  } catch (error) {
    socket.destroy()
    throw error
  } finally {
    clearTimeout(timer)
  }
}

/** The connections to one server, with one set of certificates. */
export class Link {
  readonly #pool: Pool
  readonly #line?: SharedLine

  constructor(server: string, { tls, proxy, maxAnswerBytes, multiplexes }: LinkOptions) {
    const { origin, protocol } = new URL(server)
    const dial = (ALPNProtocols?: string[], signal?: AbortSignal) =>
      proxy
        ? connectThrough(proxy, server, { ...tls, ALPNProtocols })
        : connectDirectly(server, { ...tls, ALPNProtocols }, signal)
    const proxied: buildConnector.connector = (_, done) =>
      void dial().then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      )
    this.#pool = new (undici().Pool)(origin, {
      connect: proxy ? proxied : { ...tls, timeout: CONNECT_TIMEOUT_MS },
      maxResponseSize: maxAnswerBytes,
      keepAliveTimeout: IDLE_CONNECTION_MS,
    })
    if (multiplexes && protocol === 'https:') this.#line = new SharedLine(origin, dial)
  }

  async send(request: Request): Promise<Answer> {
    return (this.#line && (await this.#line.send(request))) ?? this.#pool.request(request)
  }

  /** Lets what is under way finish. */
  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.#line?.close()])
  }

  destroy(): Promise<void> {
    this.#line?.destroy()
    return this.#pool.destroy()
  }
}
