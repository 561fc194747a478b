import { Client } from 'undici'
import type { Endpoint } from '../../support/requester.js'

export interface Call {
  method: string
  path: string
  body?: string
  type?: string
}

export type Connection = ReturnType<typeof connect>

/** One connection that does as little as it can with answers, since it shares the cores with the server. */
export function connect({ url, ca, token }: Endpoint, { http2 = false } = {}) {
  const { origin, pathname } = new URL(url)
  const prefix = pathname.replace(/\/$/, '')
  const client = new Client(origin, { connect: { ca, ecdhCurve: 'X25519' }, allowH2: http2, bodyTimeout: 0, pipelining: http2 ? 100 : 1 })
  const authorization = `Bearer ${token}`

  /** Rejects unless the answer is a success. */
  const send = (
    { method, path, body, type = 'application/json' }: Call,
    listener: { onStart?(): void; onData?(chunk: Buffer): void } = {},
  ) =>
    new Promise<void>((resolve, reject) => {
      let refusal: string | undefined
      const headers = body ? ['authorization', authorization, 'content-type', type] : ['authorization', authorization]
      client.dispatch(
        { method, path: prefix + path, body, headers, blocking: false, idempotent: true },
        {
          onConnect() {},
          onHeaders(code) {
            if (code >= 300) refusal = `${method} ${path} got ${code}: `
            else listener.onStart?.()
            return true
          },
          onData(chunk) {
            if (refusal) refusal += chunk
            else listener.onData?.(chunk)
            return true
          },
          onComplete: () => (refusal ? reject(new Error(refusal)) : resolve()),
          onError: reject,
        },
      )
    })

  async function read(path: string) {
    const chunks: Buffer[] = []
    await send({ method: 'GET', path }, { onData: (chunk) => chunks.push(chunk) })
    return JSON.parse(Buffer.concat(chunks).toString())
  }

  return { send, read, close: () => client.destroy() }
}
