/** What becomes of a request: health, pages, who is asking, its turn, its route, and a Status if it fails. */
import type { Http2ServerRequest } from 'node:http2'
import type { TLSSocket } from 'node:tls'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { readDisguise } from '../auth/impersonate.js'
import { Session, type Gate } from '../auth/session.js'
import { ApiError, errors, messageOf } from '../runtime/errors.js'
import { getOwn } from '../runtime/json.js'
import { limits } from '../runtime/limits.js'
import type { Logger } from '../runtime/log.js'
import { noteForAudit, type AuditLog } from './audit/index.js'
import { impersonate } from './authorization.js'
import type { Exchange, Routes } from './exchange.js'
import { Fairness, type RequestLimits } from './fairness/index.js'
import { sendJson } from './responses.js'
import { splitUrl, splitWorkspace } from './url.js'
import { warnerFor } from './warnings.js'
import { serveWorkspace } from './workspace-routes.js'

export interface RequestOptions {
  gate: Gate
  audit?: AuditLog
  requestLimits?: Partial<RequestLimits>
  /** The answer to `/version`. */
  version: object
  log: Logger
}

interface RequestHandler {
  /** Takes every request of the app. */
  mount: (app: FastifyInstance) => void
  fail: (error: Error, request: FastifyRequest, reply: FastifyReply) => void
  serve: (routes: Routes) => void
  /** From now on `/readyz` fails. */
  withdraw: () => void
}

/** What is known of a request before its body. */
interface Arrival extends Pick<Exchange, 'session' | 'segments' | 'query'> {
  routes: Routes
}

type Received = FastifyRequest & { arrival: Arrival }

const HEALTH_PATHS = ['healthz', 'livez', 'readyz']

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

export function requestHandler(options: RequestOptions, closing: AbortSignal): RequestHandler {
  const { gate, log } = options
  const fairness = new Fairness(options.requestLimits)
  let serving: Routes | undefined
  let setRoutes: (routes: Routes) => void = () => {}
  const whenReady = new Promise<Routes>((resolve) => (setRoutes = resolve))

  const logFailure = ({ url }: FastifyRequest, error: Error) =>
    log.error('request failed', { path: url.split('?')[0], error: error.stack })

  function fail(error: Error, request: FastifyRequest, reply: FastifyReply): void {
    // A store that takes no writes is no fault of the server's, and worth no stack in the log for each request.
    const isTrouble = !(error instanceof ApiError) && error.message === serving?.registry.store.trouble?.()
    const failure = isTrouble ? errors.unavailable(error.message) : asApiError(error)
    noteForAudit(request, { failure })
    if (failure.code === 500) logFailure(request, error)
    if (failure.details?.retryAfterSeconds) reply.header('retry-after', failure.details.retryAfterSeconds)
    sendJson({ request, reply }, failure.code, failure.toStatus())
  }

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

  /** Runs before the body is read, so that a stranger cannot make the server buffer one. Undefined if that is all. */
  async function receive(request: FastifyRequest, reply: FastifyReply): Promise<Arrival | undefined> {
    const { segments, query } = splitUrl(request.url)
    if (serveAnonymously(request, reply, segments)) return undefined
    const routes = serving ?? (await whenReady.then((ready) => (request.raw.socket.destroyed ? undefined : ready)))
    // Its client left during the start, so neither the meter nor the audit log would see it end.
    if (!routes) return undefined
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
    const exchange = { request, reply, user, session, segments, query, turn, warn: warnerFor(reply), closing }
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

  function mount(app: FastifyInstance): void {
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
  }

  return {
    mount,
    fail,
    serve(routes) {
      serving = routes
      setRoutes(routes)
    },
    withdraw: () => (serving = undefined),
  }
}
