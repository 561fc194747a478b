import { once } from 'node:events'
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { isIP, type Socket } from 'node:net'
import { unescape } from 'node:querystring'
import { connect, type ConnectionOptions, type TLSSocket } from 'node:tls'
import { messageOf } from '../errors.js'
import { hostOf } from './choose.js'

const TIMEOUT_MS = 10_000
/** A proxy may drop a quiet watch, or vanish from under it. */
const KEEP_ALIVE_MS = 30_000

async function openTunnel(proxy: URL, authority: string, signal: AbortSignal): Promise<Socket> {
  const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64')
  const headers = { host: authority, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) }
  const host = hostOf(proxy)
  // Node would take the name to verify from the Host header, which here is the server's.
  const to = { host, port: proxy.port, servername: isIP(host) ? '' : host, agent: false }
  const send = proxy.protocol === 'https:' ? httpsRequest : httpRequest
  const request = send({ ...to, method: 'CONNECT', path: authority, headers }).end()
  const [{ statusCode = 0 }, socket] = (await once(request, 'connect', { signal }).catch((error: unknown) => {
    request.on('error', () => {}).destroy()
    const why = signal.aborted
      ? 'it gave no answer'
      : messageOf(error instanceof AggregateError ? error.errors[0] : error)
    throw new Error(`the proxy ${proxy.origin} cannot be used: ${why}`)
  })) as [IncomingMessage, Socket]
  if (statusCode >= 200 && statusCode < 300) return socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS)
  socket.destroy()
  const hint = statusCode === 407 ? '; check the user and password in HTTPS_PROXY' : ''
  throw new Error(`the proxy ${proxy.origin} answered ${statusCode}${hint}`)
}

/** TLS from end to end: the proxy learns the server's name and port, and nothing else. */
export async function connectThrough(proxy: URL, server: string, tls: ConnectionOptions): Promise<TLSSocket> {
  const url = new URL(server)
  const host = hostOf(url)
  const signal = AbortSignal.timeout(TIMEOUT_MS)
  const socket = await openTunnel(proxy, `${url.hostname}:${url.port || 443}`, signal)
  const servername = tls.servername ?? (isIP(host) ? undefined : host)
  const secure = connect({ ...tls, timeout: undefined, socket, host, servername })
  await once(secure, 'secureConnect', { signal }).catch((error: unknown) => {
    secure.destroy()
    throw signal.aborted ? new Error(`no answer came through the proxy ${proxy.origin}`) : error
  })
  return secure
}
