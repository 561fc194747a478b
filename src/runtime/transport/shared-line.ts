import { connect, type ClientHttp2Session, type ClientHttp2Stream, type IncomingHttpHeaders } from 'node:http2'
import { text } from 'node:stream/consumers'
import type { TLSSocket } from 'node:tls'
import type { Answer, Request } from './messages.js'

/** HTTP/2's own, of 64 KiB, would let a distant server send only that much for each round trip. */
const WINDOW_BYTES = 4 << 20
/** In MB. With more than this waiting to be sent, further requests fail. */
const maxSessionMemory = 256
const CUT = 'other side closed'

const headOf = (stream: ClientHttp2Stream) =>
  new Promise<IncomingHttpHeaders>((resolve, reject) => {
    stream.on('response', resolve).on('error', reject)
    stream.on('close', () => reject(new Error(CUT)))
  })

/** Node ends the stream of a lost connection as if it were whole. */
async function* chunksOf(stream: ClientHttp2Stream): AsyncGenerator<Buffer> {
  yield* stream as AsyncIterable<Buffer>
  if (stream.rstCode) throw new Error(CUT)
}

/**
 * One HTTP/2 connection for all requests, since each TLS connection costs the server about 100 KB. Over HTTP/2, undici
 * sends one request with a body at a time.
 */
export class SharedLine {
  #session?: Promise<ClientHttp2Session | undefined>
  /** Sessions that the server has sent away may still have watches. */
  readonly #sockets = new Set<TLSSocket>()
  #isClosed = false

  constructor(
    private readonly origin: string,
    private readonly dial: (protocols: string[]) => Promise<TLSSocket>,
  ) {}

  /** Undefined if the server does not speak HTTP/2. */
  async send({
    method,
    path,
    headers,
    body,
    signal,
    headersTimeout,
    bodyTimeout,
  }: Request): Promise<Answer | undefined> {
    const session = await (this.#session ??= this.#open())
    if (!session) return undefined
    const stream = session.request({ ':method': method, ':path': path, ...headers }, { signal, endStream: !body })
    if (body) stream.end(body)
    // The others on this connection would go on waiting for a server that is gone.
    stream.setTimeout(headersTimeout, () => session.destroy(new Error('it has been silent for too long')))
    const head = await headOf(stream)
    stream.setTimeout(bodyTimeout)
    const chunks = chunksOf(stream)
    return {
      statusCode: Number(head[':status']),
      headers: head,
      body: Object.assign(chunks, { text: () => text(chunks) }),
    }
  }

  /** Lets what is under way finish. */
  async close(): Promise<void> {
    this.#isClosed = true
    const session = await this.#session?.catch(() => undefined)
    if (session && !session.destroyed) await new Promise((resolve) => session.once('close', resolve).close())
  }

  destroy(): void {
    this.#isClosed = true
    for (const socket of this.#sockets) socket.destroy(new Error('the connection was given up'))
  }

  async #open(): Promise<ClientHttp2Session | undefined> {
    const socket = await this.dial(['h2', 'http/1.1']).catch((error: unknown) => {
      this.#session = undefined
      throw error
    })
    if (this.#isClosed || socket.alpnProtocol !== 'h2') return void socket.destroy()
    const session = connect(this.origin, {
      createConnection: () => socket,
      maxSessionMemory,
      settings: { initialWindowSize: WINDOW_BYTES },
    })
    const opening = this.#session
    const forget = () => {
      if (this.#session === opening) this.#session = undefined
    }
    this.#sockets.add(socket)
    session.on('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES))
    session.on('goaway', forget).on('error', forget)
    session.on('close', () => {
      forget()
      this.#sockets.delete(socket.destroy())
    })
    return session
  }
}
