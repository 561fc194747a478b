/** The TLS listener and its connections, in HTTP/2 and HTTP/1.1. */
import { setMaxListeners } from 'node:events'
import type { Http2Session } from 'node:http2'
import type { AddressInfo, Socket } from 'node:net'
import type { Server, TLSSocket } from 'node:tls'
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify'
import type { Identity } from '../auth/identity.js'
import { errors } from '../runtime/errors.js'
import { limits } from '../runtime/limits.js'
import { routeUpgrades } from '../runtime/upgrades.js'
import type { Routes } from './exchange.js'
import { requestHandler, type RequestOptions } from './requests.js'

interface HttpOptions extends RequestOptions {
  listen: { host: string; port: number }
  identity: Identity
  /** Signs clients' certificates besides the server's own authority. PEM. */
  clientCa?: string
}

interface HttpServer {
  port: number
  /** Until this is called, `/readyz` fails and other requests wait. */
  serve(routes: Routes): void
  /** New connections get this identity's certificate. */
  present(identity: Identity): void
  /** Ends watches, lets other requests finish, and drops the connections. */
  close(): Promise<void>
}

const SHUTDOWN_GRACE_MS = 2000

/** Answers what is not even HTTP/1.1 enough to become a request. */
function refuseConnection(error: NodeJS.ErrnoException, socket: Socket): void {
  if (!socket.writable || !error.code?.startsWith('HPE_')) return void socket.destroy()
  const failure =
    error.code === 'HPE_HEADER_OVERFLOW'
      ? errors.tooLarge(`the limit for the URL and headers is ${limits.requestHeadBytes} bytes`)
      : errors.badRequest('the request is not valid HTTP')
  const head = `HTTP/1.1 ${failure.code} ${failure.reason}\r\ncontent-type: application/json\r\nconnection: close`
  socket.end(`${head}\r\n\r\n${JSON.stringify(failure.toStatus())}`, () => socket.destroy())
}

const secureContextOf = ({ serving, authority }: Identity, clientCa = '') => ({
  cert: serving.certificate,
  key: serving.key,
  ca: authority.certificate + clientCa,
})

const NO_QUERY = Object.freeze({})

function unused(): never {
  throw new Error('no route has a schema')
}

function createApp(
  { identity, clientCa }: HttpOptions,
  onError: (error: Error, request: FastifyRequest, reply: FastifyReply) => void,
) {
  const https = {
    allowHTTP1: true,
    // An HTTP/2 server does not set this for HTTP/1.1, where the end of a streamed answer would then wait 40 ms.
    noDelay: true,
    ...secureContextOf(identity, clientCa),
    requestCert: true,
    // A client may bring a token instead of a certificate.
    rejectUnauthorized: false,
    // With the default of 10 MB, one stalled watch makes the other requests of its connection fail.
    maxSessionMemory: 256,
  }
  const options = { bodyLimit: limits.requestBodyBytes, http2SessionTimeout: 0, return503OnClosing: false }
  // Handlers use only what requests of both protocols have in common, so they are typed as for HTTP/1.1.
  const app = Fastify({
    ...options,
    http2: true,
    https,
    frameworkErrors: onError as never,
    clientErrorHandler: refuseConnection,
    // Its own would load ajv at every start, and parse each query a second time.
    schemaController: { compilersFactory: { buildValidator: unused, buildSerializer: unused } },
    routerOptions: { querystringParser: () => NO_QUERY },
  }) as unknown as FastifyInstance
  // Node takes this option for HTTP/1.1 servers only, but reads the property here too.
  Object.assign(app.server, { maxHeaderSize: limits.requestHeadBytes })
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body))
  app.setErrorHandler(onError)
  return app
}

export async function startHttpServer(options: HttpOptions): Promise<HttpServer> {
  const closing = new AbortController()
  const { signal } = closing
  setMaxListeners(0, signal)
  const requests = requestHandler(options, signal)
  const app = createApp(options, requests.fail)
  requests.mount(app)

  routeUpgrades(app.server)
  const sockets = new Set<TLSSocket>()
  app.server.on('connection', (socket: TLSSocket) => {
    sockets.add(socket)
    socket.once('close', () => sockets.delete(socket))
  })
  const sessions = new Set<Http2Session>()
  app.server.on('session', (session: Http2Session) => {
    sessions.add(session.once('close', () => sessions.delete(session)))
  })
  await app.listen(options.listen)

  return {
    port: (app.server.address() as AddressInfo).port,
    serve: requests.serve,
    present: (identity) =>
      (app.server as unknown as Server).setSecureContext(secureContextOf(identity, options.clientCa)),
    async close() {
      requests.withdraw()
      closing.abort()
      for (const session of sessions) session.close()
      const deadline = setTimeout(() => sockets.forEach((socket) => socket.destroy()), SHUTDOWN_GRACE_MS)
      await app.close()
      clearTimeout(deadline)
    },
  }
}
