import type { FastifyReply, FastifyRequest } from 'fastify'
import type { Session } from '../auth/session.js'
import type { User } from '../registry/authority.js'
import type { ObjectRequest, Registry } from '../registry/registry.js'
import type { Turn } from './fairness/index.js'
import type { RequestMeter } from './request-meter.js'
import type { GroupVersionKind } from './served-resources.js'

/** One authenticated request, and the means to answer it. */
export interface Exchange {
  request: FastifyRequest
  reply: FastifyReply
  /** After impersonation. */
  user: User
  session: Session
  /** To be taken once the request is authorized. */
  turn: Turn
  /** Of the URL's path, decoded. */
  segments: string[]
  query: URLSearchParams
  /** Adds a Warning header. */
  warn(this: void, text: string): void
  /** How often a watch sends a bookmark, if not as usual. */
  bookmarkMs?: number
  /** Aborted when the server shuts down. */
  closing: AbortSignal
}

/** An endpoint under `/services/<name>/`. It does its own authorization. */
export type Service = (exchange: Exchange, segments: string[]) => Promise<void>

/** Serves all below one first segment of the path, to anyone, before a body is read. */
export type Page = (request: FastifyRequest, reply: FastifyReply, rest: string[]) => unknown

interface Subresource {
  group: string
  resource: string
  subresource: string
  /** The kind that it takes and gives, if not that of its resource. */
  otherKind?: GroupVersionKind
}

/** Takes a POST and stores nothing. Discovery lists it only if it has `otherKind`. */
interface PostAction extends Subresource {
  run(request: ObjectRequest, body: unknown, exchange: Exchange): Promise<object>
}

/** Answers for itself. */
interface FreeAction extends Subresource {
  verbs: readonly string[]
  serve(request: ObjectRequest, exchange: Exchange): Promise<void>
}

/** A subresource that the registry's verbs do not serve. */
export type Action = PostAction | FreeAction

export interface Monitor {
  requests: RequestMeter
  /** Answers `/metrics`, once that is authorized. */
  serve(exchange: Exchange): Promise<void>
}

export interface Routes {
  monitor?: Monitor
  registry: Registry
  services: Record<string, Service>
  pages: Record<string, Page>
  actions: readonly Action[]
}
