/**
 * gRPC to one etcd member, over one HTTP/2 connection. No library stands between, because the client has to know for
 * certain whether a write was sent, and to choose by itself when to leave a member.
 */
import { setMaxListeners } from 'node:events'
import { connect, constants, type ClientHttp2Session, type IncomingHttpHeaders } from 'node:http2'
import type { SecureContextOptions } from 'node:tls'
import type { Method } from './messages.js'

const CONNECT_MS = 2000
const WINDOW_BYTES = 16 << 20
const FRAME_HEAD = 5

export const UNAVAILABLE = 14

/** OpenSSL's errors have a short `reason` beside a cryptic message. */
type Failure = NodeJS.ErrnoException & { reason?: string }

export class EtcdError extends Error {
  /** @param code The gRPC status. Unset: etcd gave no answer. */
  constructor(
    message: string,
    readonly code?: number,
  ) {
    super(message)
  }
}

const SILENCE_STEPS = 8

/** A timer that counts in steps, so that a stall of this process itself uses up only one. Gives what cancels it. */
function afterSilence(ms: number, action: () => void): () => void {
  let steps = 0
  const timer = setInterval(() => {
    if (++steps < SILENCE_STEPS) return
    clearInterval(timer)
    action()
  }, ms / SILENCE_STEPS)
  return () => clearInterval(timer)
}

function framed(message: Uint8Array): Buffer {
  const head = Buffer.alloc(FRAME_HEAD)
  head.writeUInt32BE(message.length, 1)
  return Buffer.concat([head, message])
}

async function* unframed(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer[] = []
  let [bytes, wanted] = [0, FRAME_HEAD]
  for await (const chunk of chunks) {
    held.push(chunk)
    bytes += chunk.length
    while (bytes >= wanted) {
      const all = held.length === 1 ? held[0]! : Buffer.concat(held)
      held = [all]
      wanted = FRAME_HEAD + all.readUInt32BE(1)
      if (bytes < wanted) break
      yield all.subarray(FRAME_HEAD, wanted)
      bytes -= wanted
      held = bytes > 0 ? [all.subarray(wanted)] : []
      wanted = FRAME_HEAD
    }
  }
}

export class Connection {
  /** Rejects if the member cannot be reached, and then nothing has been sent to it. */
  readonly ready: Promise<unknown>
  readonly #session: ClientHttp2Session
  readonly #left = new AbortController()

  constructor(
    readonly url: string,
    tls: SecureContextOptions,
  ) {
    setMaxListeners(0, this.#left.signal)
    const session = connect(url, { ...tls, maxSessionMemory: 1024, settings: { initialWindowSize: WINDOW_BYTES } })
    this.#session = session
    session.once('close', () => this.#left.abort())
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES))
    // Settled by hand, since a session whose socket is stuck may be destroyed and never say so.
    this.ready = new Promise<void>((resolve, reject) => {
      // A client certificate is refused only after the handshake, and Node may report that as mere silence.
      let hint = ''
      if (url.startsWith('https:')) session.once('connect', () => (hint = ' (does it accept the client certificate?)'))
      const fail = (why: string) => reject(new EtcdError(why + hint))
      const cancelTimeout = afterSilence(CONNECT_MS, () => fail('no answer'))
      // Later, each call hears of an error from its own stream.
      session.on('error', (error: Failure) => fail(error.reason ?? (error.message || String(error.code))))
      session.once('remoteSettings', () => (cancelTimeout(), resolve()))
      this.#left.signal.addEventListener('abort', () => (cancelTimeout(), fail('the connection is closed')))
    })
  }

  get isUsable(): boolean {
    return !this.#left.signal.aborted && !this.#session.closed && !this.#session.destroyed
  }

  /** Sends one request and gives the answers. Only a write outlasts `leave`. */
  async *exchange<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    { timeoutMs, isWrite }: { timeoutMs?: number; isWrite?: boolean } = {},
  ): AsyncGenerator<Response> {
    if (!this.isUsable) throw new EtcdError('the connection is closed')
    const stream = this.#session.request({
      ':method': 'POST',
      ':path': method.path,
      'content-type': 'application/grpc',
      te: 'trailers',
      // A member that is cut off from the others then refuses, where it would otherwise keep silent.
      hasleader: 'true',
    })
    let status: IncomingHttpHeaders = {}
    const note = (headers: IncomingHttpHeaders) => (status = headers)
    stream.once('response', note).once('trailers', note)
    // A turn later: a reset from within Node's handling of another stream's last frame makes it write to freed memory.
    const giveUp = () => void setImmediate(() => stream.destroy(new Error('no answer')))
    const cancelTimeout = timeoutMs ? afterSilence(timeoutMs, giveUp) : undefined
    if (!isWrite) this.#left.signal.addEventListener('abort', giveUp)
    try {
      stream.end(framed(method.encode(request)))
      for await (const message of unframed(stream)) yield method.decode(message)
    } catch (error) {
      throw new EtcdError((error as Error).message)
    } finally {
      cancelTimeout?.()
      this.#left.signal.removeEventListener('abort', giveUp)
      if (!stream.closed) stream.close(constants.NGHTTP2_CANCEL)
    }
    const { 'grpc-status': code, 'grpc-message': message = 'the answer broke off' } = status
    if (code !== '0') throw new EtcdError(String(message), code === undefined ? undefined : Number(code))
  }

  /** Ends reads and watches now, and gives writes `graceMs` to be answered. */
  leave(graceMs: number): void {
    this.#left.abort()
    const timer = setTimeout(() => this.#session.destroy(), graceMs).unref()
    this.#session.once('close', () => clearTimeout(timer)).unref()
  }
}
