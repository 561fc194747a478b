/** Plain HTTP servers on loopback: mocks, and proxies that record requests and misbehave on demand. */
import { once } from 'node:events'
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http'
import { request as httpsRequest } from 'node:https'
import type { AddressInfo } from 'node:net'
import type { Connection } from '../../src/runtime/client.js'
import type { Endpoint } from './requester.js'

export async function startLoopback(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const connection: Connection = { server: url, credentials: async () => ({}) }
  const cutConnections = () => server.closeAllConnections()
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
type Forward = (relay?: (reply: IncomingMessage) => void) => void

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
  const own = { host: new URL(origin).host, authorization: `Bearer ${token}`, ...options.headers }
  let fault: Fault | undefined
  const loopback = await startLoopback((request, response) => {
    const { method = '', url: path = '' } = request
    const forward: Forward = async (relay = (reply) => void reply.pipe(response)) => {
      await options.ready?.(request)?.catch(() => response.destroy())
      if (response.destroyed) return
      const onward = httpsRequest(origin + path, { method, headers: { ...request.headers, ...own }, ca }, (reply) => {
        response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders()
        relay(reply.on('error', () => response.destroy()))
      })
      response.on('close', () => response.writableFinished || onward.destroy())
      request.pipe(onward.on('error', () => response.destroy()))
    }
    const faulted = fault?.(request, response, forward) ?? false
    requests.push({ method, url: path, faulted })
    if (!faulted) forward()
  })
  return {
    ...loopback,
    connection: { ...loopback.connection, server: loopback.url + pathname },
    requests,
    setFault: (next?: Fault) => void (fault = next),
  }
}
