import { connect, type ClientHttp2Session, type ClientHttp2Stream, type IncomingHttpHeaders } from 'node:http2'
import { text } from 'node:stream/consumers'
import type { TLSSocket } from 'node:tls'
import { unlessAborted } from '../signals.js'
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
  /** The newest, or the wait for it. */
  #session?: ClientHttp2Session | Promise<ClientHttp2Session | undefined>
  /** Those that the server has sent away may still have watches. */
  readonly #sockets = new Map<ClientHttp2Session, TLSSocket>()
  readonly #stop = new AbortController()

  constructor(
    private readonly origin: string,
    private readonly dial: (protocols: string[], signal: AbortSignal) => Promise<TLSSocket>,
  ) {}

  /** Undefined if the server does not speak HTTP/2. */
  async send(request: Request): Promise<Answer | undefined> {
    const { method, path, headers, body, signal, headersTimeout, bodyTimeout } = request
    const known = this.#session
    const isUsable = known instanceof Promise || (known && !known.closed && !known.destroyed)
    const next = isUsable ? known : (this.#session = this.#open())
    const session = next instanceof Promise ? await unlessAborted(next, signal) : next
    if (!session) return undefined
    const stream = session.request({ ':method': method, ':path': path, ...headers }, { signal, endStream: !body })
    if (body) stream.end(body)
    // The others on this connection would go on waiting for a server that is gone.
    stream.setTimeout(headersTimeout, () => this.#drop(session, 'it has been silent for too long'))
    const head = await headOf(stream)
    stream.setTimeout(bodyTimeout)
    const chunks = chunksOf(stream)
    const read = Object.assign(chunks, { text: () => text(chunks) })
    return { statusCode: Number(head[':status']), headers: head, body: read }
  }

  /** Lets what is under way finish. */
  async close(): Promise<void> {
    await Promise.allSettled([this.#session])
    const closing = (session: ClientHttp2Session) => new Promise((resolve) => session.once('close', resolve).close())
    await Promise.all([...this.#sockets.keys()].map(closing))
  }

  destroy(): void {
    this.#stop.abort()
    for (const session of this.#sockets.keys()) this.#drop(session, 'the connection was given up')
  }

  /** Left to itself, a session would wait until the server has taken its last bytes. */
  #drop(session: ClientHttp2Session, why: string): void {
    session.destroy(new Error(why))
    this.#sockets.get(session)?.destroy()
  }

  async #open(): Promise<ClientHttp2Session | undefined> {
    const { signal } = this.#stop
    const socket = await this.dial(['h2', 'http/1.1'], signal).catch((error: unknown) => {
      this.#session = undefined
      throw error
    })
    if (signal.aborted || socket.alpnProtocol !== 'h2') return void socket.destroy()
    const settings = { initialWindowSize: WINDOW_BYTES }
    const session = connect(this.origin, { createConnection: () => socket, maxSessionMemory, settings })
    this.#sockets.set(session, socket)
    session.on('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES))
    session.on('close', () => (socket.destroy(), this.#sockets.delete(session)))
    // Its streams are told of a failure too.
    return (this.#session = session.on('error', () => {}))
  }
}
