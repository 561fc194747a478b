/** Clients that do as little as they can with answers, since they share the cores with the server. */
import { connect as connectHttp2 } from 'node:http2'
import { Client } from 'undici'
import type { Endpoint } from '../../support/requester.js'

export interface Call {
  method: string
  path: string
  body?: string
  type?: string
}

interface Receiver {
  onCode(code: number): void
  onData(chunk: Buffer): void
  onComplete(): void
  onError(error: Error): void
}

interface Transport {
  start(call: Call, headers: Record<string, string>, receiver: Receiver): void
  close(): unknown
}

export type Connection = ReturnType<typeof connect>

function overHttp1(origin: string, ca: string): Transport {
  const client = new Client(origin, { connect: { ca, ecdhCurve: 'X25519' }, bodyTimeout: 0 })
  return {
    start({ method, path, body }, headers, { onCode, onData, onComplete, onError }) {
      const onHeaders = (code: number) => (onCode(code), true)
      client.dispatch({ method, path, body, headers }, { onConnect() {}, onHeaders, onData, onComplete, onError })
    },
    close: () => client.destroy(),
  }
}

/** undici sends one request with a body at a time, even over HTTP/2. */
function overHttp2(origin: string, ca: string): Transport {
  // Its streams are told of a failure too.
  const session = connectHttp2(origin, { ca }).on('error', () => {})
  return {
    start({ method, path, body }, headers, { onCode, onData, onComplete, onError }) {
      const stream = session.request({ ':method': method, ':path': path, ...headers }, { endStream: !body })
      stream.on('response', (answer) => onCode(answer[':status']))
      stream.on('data', onData).on('end', onComplete).on('error', onError)
      if (body) stream.end(body)
    },
    close: () => session.destroy(),
  }
}

export function connect({ url, ca, token }: Endpoint, { http2 = false } = {}) {
  const { origin, pathname } = new URL(url)
  const prefix = pathname.replace(/\/$/, '')
  const { start, close } = (http2 ? overHttp2 : overHttp1)(origin, ca)
  const authorization = `Bearer ${token}`

  /** Rejects unless the answer is a success. */
  const send = (
    { method, path, body, type = 'application/json' }: Call,
    listener: { onStart?(): void; onData?(chunk: Buffer): void } = {},
  ) =>
    new Promise<void>((resolve, reject) => {
      let refusal: string | undefined = `${method} ${path} got no answer`
      start({ method, path: prefix + path, body }, body ? { authorization, 'content-type': type } : { authorization }, {
        onCode(code) {
          refusal = code >= 300 ? `${method} ${path} got ${code}: ` : undefined
          if (!refusal) listener.onStart?.()
        },
        onData(chunk) {
          if (refusal) refusal += chunk
          else listener.onData?.(chunk)
        },
        onComplete: () => (refusal ? reject(new Error(refusal)) : resolve()),
        onError: reject,
      })
    })

  async function read(path: string) {
    const chunks: Buffer[] = []
    await send({ method: 'GET', path }, { onData: (chunk) => chunks.push(chunk) })
    return JSON.parse(Buffer.concat(chunks).toString())
  }

  return { send, read, close }
}
