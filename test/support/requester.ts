import { Pool } from 'undici'

export interface Endpoint {
  /** May end in a path, which is put before that of each request. */
  url: string
  ca: string
  token?: string
  clientCertificate?: { certificate: string; key: string }
}

export type Requester = ReturnType<typeof requesterFor>

/** Plain requests to a Kubernetes API. A body other than text or bytes is sent as JSON, and JSON answers are parsed. */
export function requesterFor({ url, ca, token, clientCertificate }: Endpoint, { http2 = false } = {}) {
  const { origin, pathname } = new URL(url)
  // Left to choose, some builds of Node take a curve that doubles the cost of a handshake.
  const connect = { ca, cert: clientCertificate?.certificate, key: clientCertificate?.key, ecdhCurve: 'X25519' }
  const pool = new Pool(origin, { connect, allowH2: http2, bodyTimeout: 0 })

  /** Leaves the answer's body unread. */
  async function open(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const isEncoded = body === undefined || typeof body === 'string' || body instanceof Uint8Array
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'
    const answer = await pool.request({
      method,
      path: pathname.replace(/\/$/, '') + path,
      body: isEncoded ? body : JSON.stringify(body),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { 'content-type': type }),
        ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
      },
    })
    // A body that nobody reads any longer fails when the pool closes, which is no news.
    answer.body.on('error', () => {})
    return answer
  }

  async function request(...args: Parameters<typeof open>) {
    const { statusCode, headers, body } = await open(...args)
    const text = await body.text()
    const isJson = text !== '' && String(headers['content-type']).startsWith('application/json')
    return { code: statusCode, headers, body: isJson ? JSON.parse(text) : text }
  }

  return { open, request, close: () => pool.destroy() }
}
