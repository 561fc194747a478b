/** Connections that leave HTTP/1.1 for another protocol. */
import type { EventEmitter } from 'node:events'
import { ServerResponse, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http'
import type { Socket } from 'node:net'
import { addAbortSignal } from 'node:stream'
import { errors, type ApiError } from './errors.js'

const KEEP_ALIVE_MS = 30_000
/** How long a peer that has been sent everything may take to hang up. */
const LINGER_MS = 30_000

const releases = new WeakMap<object, () => Socket>()

/** `early` is what the HTTP parser has read past the head. A failure shows as the socket's close. */
export function takeSocket(socket: Socket, early: Buffer): Socket {
  if (early.length > 0) socket.unshift(early)
  return socket.setKeepAlive(true, KEEP_ALIVE_MS).on('error', () => {})
}

export function sendFailure(response: ServerResponse, failure: ApiError): void {
  response.writeHead(failure.code, { 'content-type': 'application/json' }).end(JSON.stringify(failure.toStatus()))
}

/** Makes requests for an upgrade take the same way as all others. Whoever answers one may call `switchProtocols`. */
export function routeUpgrades(server: EventEmitter): void {
  server.on('upgrade', (request: IncomingMessage, socket: Socket, early: Buffer) => {
    const response = Object.assign(new ServerResponse(request), { shouldKeepAlive: false })
    const [drain, leave] = [() => response.emit('drain'), () => socket.destroy()]
    response.assignSocket(takeSocket(socket, early).on('drain', drain).on('end', leave))
    response.once('finish', () => socket.destroySoon())
    releases.set(response, () => {
      response.detachSocket(socket.off('drain', drain).off('end', leave))
      return socket.once('close', () => response.emit('close'))
    })
    // Node leaves such a body unparsed, and a request must not be carried out without it.
    const hasBody = Number(request.headers['content-length']) > 0 || 'transfer-encoding' in request.headers
    if (hasBody) sendFailure(response, errors.badRequest('a request for an upgrade cannot have a body'))
    else server.emit('request', request, response)
  })
}

export const canSwitch = (response: ServerResponse): boolean => releases.has(response)

/** Answers 101, and gives the connection. The response closes when that does. */
export function switchProtocols(response: ServerResponse, headers: OutgoingHttpHeaders): Socket {
  const release = releases.get(response)
  if (!release) throw new Error('no upgrade was asked for')
  response.writeHead(101, { ...headers, connection: 'Upgrade' }).flushHeaders()
  return release()
}

export const untilClosed = (socket: Socket): Promise<unknown> =>
  socket.destroyed ? Promise.resolve() : new Promise((resolve) => socket.once('close', resolve))

async function flow(from: Socket, to: Socket): Promise<void> {
  // Closing at once would cut off what is still on its way in the other direction.
  from.allowHalfOpen = true
  from.pipe(to)
  to.once('finish', () => {
    const timer = setTimeout(() => to.destroy(), LINGER_MS).unref()
    to.once('close', () => clearTimeout(timer))
  })
  await untilClosed(from)
  if (from.readableEnded) to.resume()
  else to.destroy()
}

/** Passes bytes both ways, each at the pace of its reader, until both connections are closed. */
export async function splice(a: Socket, b: Socket, signal: AbortSignal): Promise<void> {
  await Promise.all([flow(addAbortSignal(signal, a), b), flow(addAbortSignal(signal, b), a)])
}
