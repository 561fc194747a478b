/** Plain HTTP servers on loopback: mocks, and proxies that record requests and misbehave on demand. */
import { once } from 'node:events'
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http'
import { constants } from 'node:http2'
import type { AddressInfo, Socket } from 'node:net'
import type { Readable } from 'node:stream'
import type { Connection } from '../../src/runtime/client.js'
import { ask, handshakeOf, passBack } from '../../src/runtime/relay.js'
import { routeUpgrades, sendFailure } from '../../src/runtime/upgrades.js'
import type { Endpoint } from './requester.js'
import { endToEnd, upstreamOf } from './upstream.js'

export async function startLoopback(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1')
  routeUpgrades(server)
  const sockets = new Set<Socket>()
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))))
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const connection: Connection = { server: url, credentials: async () => ({}) }
  const cutConnections = () => sockets.forEach((socket) => socket.destroy())
  async function stop() {
    server.close()
    cutConnections()
  }
  return { url, connection, cutConnections, stop }
}

export function answer(response: ServerResponse, code: number, body: unknown): void {
  response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body))
}

export const failure = (code: number, reason = '', message = reason) => ({ kind: 'Status', code, reason, message })

/** Sends the request on to the real server. `relay` may tamper with the body of its answer. */
type Forward = (relay?: (reply: Readable) => void) => void

/** Sees to the request itself and returns true, or leaves it to the real server. */
export type Fault = (request: IncomingMessage, response: ServerResponse, forward: Forward) => boolean

export const refuseWith =
  (code: number, applies = (request: IncomingMessage): unknown => request): Fault =>
  (request, response) => {
    if (applies(request)) answer(response, code, failure(code))
    return response.headersSent
  }

export interface ProxyOptions {
  /** Added to every request. */
  headers?: Record<string, string>
  /** Asked before each request is sent on. */
  ready?(request: IncomingMessage): Promise<unknown> | undefined
}

/** Its `connection` leads to the endpoint, with the endpoint's token. */
export async function startProxy({ url, ca, token }: Endpoint, options: ProxyOptions = {}) {
  const { origin, pathname } = new URL(url)
  const requests: { method: string; url: string; faulted: boolean }[] = []
  const own = { authorization: `Bearer ${token}`, ...options.headers }
  const upstream = upstreamOf(origin, ca)
  let fault: Fault | undefined

  /** HTTP/2 has no upgrades. */
  async function forwardUpgrade(request, response) {
    const { method, url: path } = request
    const { signal } = new AbortController()
    const headers = { ...request.headers, ...handshakeOf(request) }
    const server = { server: origin, credentials: async () => ({ ca, headers: own }) }
    await ask(server, { method, path, headers, signal }).then(
      (answer) => passBack(answer, response, signal),
      (error) => (error.toStatus ? sendFailure(response, error) : response.destroy()),
    )
  }

  const loopback = await startLoopback((request, response) => {
    const { method = '', url: path = '' } = request
    const forward: Forward = async (relay = (reply) => void reply.pipe(response)) => {
      await options.ready?.(request)?.catch(() => response.destroy())
      if (response.destroyed) return
      if (request.headers.upgrade) return forwardUpgrade(request, response)
      const onward = upstream.send(method, path, { ...request.headers, ...own })
      onward.on('response', (headers) => {
        response.writeHead(headers[':status'], endToEnd(headers)).flushHeaders()
        relay(onward)
      })
      onward.on('error', () => response.destroy())
      onward.on('close', () => (response.headersSent && !onward.rstCode) || response.destroy())
      response.on('close', () => response.writableFinished || onward.close(constants.NGHTTP2_CANCEL))
      if (onward.writable) request.pipe(onward)
    }
    const faulted = fault?.(request, response, forward) ?? false
    requests.push({ method, url: path, faulted })
    if (!faulted) forward()
  })
  return {
    ...loopback,
    connection: { ...loopback.connection, server: loopback.url + pathname },
    requests,
    stop: () => loopback.stop().then(upstream.close),
    setFault: (next?: Fault) => void (fault = next),
  }
}
