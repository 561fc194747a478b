import { setMaxListeners } from 'node:events'
import type { Http2ServerRequest, Http2Session } from 'node:http2'
import type { AddressInfo, Socket } from 'node:net'
import type { Server, TLSSocket } from 'node:tls'
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify'
import type { Identity } from '../auth/identity.js'
import { readDisguise } from '../auth/impersonate.js'
import { Session, type Gate } from '../auth/session.js'
import { ApiError, errors, messageOf } from '../runtime/errors.js'
import { getOwn } from '../runtime/json.js'
import { limits } from '../runtime/limits.js'
import type { Logger } from '../runtime/log.js'
import { routeUpgrades } from '../runtime/upgrades.js'
import { noteForAudit, type AuditLog } from './audit/index.js'
import { impersonate } from './authorization.js'
import type { Exchange, Routes } from './exchange.js'
import { Fairness, type RequestLimits } from './fairness/index.js'
import { sendJson } from './responses.js'
import { splitUrl, splitWorkspace } from './url.js'
import { warnerFor } from './warnings.js'
import { serveWorkspace } from './workspace-routes.js'

export interface HttpOptions {
  listen: { host: string; port: number }
  identity: Identity
  /** Signs clients' certificates besides the server's own authority. PEM. */
  clientCa?: string
  gate: Gate
  audit?: AuditLog
  requestLimits?: Partial<RequestLimits>
  /** The answer to `/version`. */
  version: object
  log: Logger
}

export interface HttpServer {
  port: number
  /** Until this is called, `/readyz` fails and other requests wait. */
  serve(routes: Routes): void
  /** New connections get this identity's certificate. */
  present(identity: Identity): void
  /** Ends watches, lets other requests finish, and drops the connections. */
  close(): Promise<void>
}

/** What is known of a request before its body. */
interface Arrival extends Pick<Exchange, 'session' | 'segments' | 'query'> {
  routes: Routes
}

type Received = FastifyRequest & { arrival: Arrival }

const HEALTH_PATHS = ['healthz', 'livez', 'readyz']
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

/** The socket that all requests of a connection share. An HTTP/2 request's own is a stand-in for its stream. */
function socketOf({ raw }: FastifyRequest): TLSSocket {
  return ((raw as unknown as Partial<Http2ServerRequest>).stream?.session?.socket ?? raw.socket) as TLSSocket
}

function asApiError(error: Error & { statusCode?: number }): ApiError {
  if (error instanceof ApiError) return error
  if (error.statusCode === 413) return errors.tooLarge(`limit is ${limits.requestBodyBytes}`)
  return error.statusCode && error.statusCode < 500
    ? errors.badRequest(error.message)
    : errors.internal(messageOf(error))
}

export async function startHttpServer(options: HttpOptions): Promise<HttpServer> {
  const { gate, log } = options
  const fairness = new Fairness(options.requestLimits)
  const closing = new AbortController()
  const { signal } = closing
  setMaxListeners(0, signal)
  let serving: Routes | undefined
  let setRoutes: (routes: Routes) => void = () => {}
  const whenReady = new Promise<Routes>((resolve) => (setRoutes = resolve))

  const logFailure = ({ url }: FastifyRequest, error: Error) =>
    log.error('request failed', { path: url.split('?')[0], error: error.stack })

  const app = createApp(options, (error, request, reply) => {
    // A store that takes no writes is no fault of the server's, and worth no stack in the log for each request.
    const isTrouble = !(error instanceof ApiError) && error.message === serving?.registry.store.trouble?.()
    const failure = isTrouble ? errors.unavailable(error.message) : asApiError(error)
    noteForAudit(request, { failure })
    if (failure.code === 500) logFailure(request, error)
    if (failure.details?.retryAfterSeconds) reply.header('retry-after', failure.details.retryAfterSeconds)
    sendJson({ request, reply }, failure.code, failure.toStatus())
  })

  /** Answers what anyone may ask, and says whether it did. */
  function serveAnonymously(request: FastifyRequest, reply: FastifyReply, segments: string[]): boolean {
    const { rest } = splitWorkspace(segments)
    const page = rest.length === 1 ? (rest[0] as string) : ''
    if (page === 'version') sendJson({ request, reply }, 200, options.version)
    else if (!HEALTH_PATHS.includes(page)) return false
    else {
      if (page !== 'livez' && !serving) throw errors.unavailable('the server is starting or stopping')
      const trouble = page === 'readyz' && serving?.registry.store.trouble?.()
      if (trouble) throw errors.unavailable(trouble)
      reply.type('text/plain').send('ok')
    }
    return true
  }

  /** Runs before the body is read, so that a stranger cannot make the server buffer one. Undefined if it has answered. */
  async function receive(request: FastifyRequest, reply: FastifyReply): Promise<Arrival | undefined> {
    const { segments, query } = splitUrl(request.url)
    if (serveAnonymously(request, reply, segments)) return undefined
    const routes = serving ?? (await whenReady)
    routes.monitor?.requests.observe(request.raw, reply.raw, segments, query)
    const page = getOwn(routes.pages, segments[0] ?? '')
    if (page) return void (await page(request, reply, segments.slice(1)))
    options.audit?.begin(request, reply)
    const { authorization } = request.headers
    const session = await Session.open(gate, { socket: socketOf(request), authorization })
    noteForAudit(request, { user: session.user })
    return { routes, session, segments, query }
  }

  async function answer(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { routes, session, segments, query } = (request as Received).arrival
    const disguise = readDisguise(request.raw)
    if (disguise) await impersonate(routes.registry, { request, session, segments }, disguise)
    const { user } = session
    const turn = fairness.turnOf(routes.registry, { request, user })
    const exchange = { request, reply, user, session, segments, query, turn, warn: warnerFor(reply), closing: signal }
    const service = segments[0] === 'services' ? getOwn(routes.services, segments[1] ?? '') : undefined
    try {
      await (service ? service(exchange, segments.slice(2)) : serveWorkspace(routes, exchange))
    } catch (error) {
      // Fastify drops the failure of an answer that has begun, such as a watch.
      if (!reply.sent) throw error
      logFailure(request, error as Error)
    } finally {
      turn.end()
    }
  }

  // Neither gives fastify a promise, which would have it follow each answer to its end.
  app.decorateRequest('arrival', null)
  app.addHook('onRequest', (request, reply, proceed) => {
    receive(request, reply).then((arrival) => {
      if (!arrival) return
      ;(request as Received).arrival = arrival
      proceed()
    }, proceed)
  })
  app.all('/*', (request, reply) => void answer(request, reply).catch((error: Error) => void reply.send(error)))
  app.setNotFoundHandler(() => {
    throw errors.methodNotAllowed()
  })

  routeUpgrades(app.server)
  const sockets = new Set<TLSSocket>()
  app.server.on('connection', (socket: TLSSocket) => {
    sockets.add(socket)
    socket.once('close', () => sockets.delete(socket))
  })
  app.server.on('session', (session: Http2Session) => {
    const sendAway = () => session.close()
    signal.addEventListener('abort', sendAway)
    session.once('close', () => signal.removeEventListener('abort', sendAway))
  })
  await app.listen(options.listen)

  return {
    port: (app.server.address() as AddressInfo).port,
    serve(routes) {
      serving = routes
      setRoutes(routes)
    },
    present: (identity) =>
      (app.server as unknown as Server).setSecureContext(secureContextOf(identity, options.clientCa)),
    async close() {
      serving = undefined
      closing.abort()
      const deadline = setTimeout(() => sockets.forEach((socket) => socket.destroy()), SHUTDOWN_GRACE_MS)
      await app.close()
      clearTimeout(deadline)
    },
  }
}
