import { type ClientHttp2Session, connect, type OutgoingHttpHeaders } from 'node:http2'

const HOP_BY_HOP = new Set(['connection', 'keep-alive', 'transfer-encoding', 'host'])

export const endToEnd = (headers: object): OutgoingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.has(name) && !name.startsWith(':')))

/** One HTTP/2 connection for all of a proxy's requests. A handshake for each watch would cost more than most cases do. */
export function upstreamOf(origin: string, ca: string) {
  let session: ClientHttp2Session | undefined
  function send(method: string, path: string, headers: object) {
    if (!session || session.closed || session.destroyed) {
      session = connect(origin, { ca, ecdhCurve: 'X25519', maxSessionMemory: 256 }).on('error', () => {})
    }
    return session.request({ ...endToEnd(headers), ':method': method, ':path': path }, { endStream: method === 'GET' })
  }
  return { send, close: () => session?.destroy() }
}
