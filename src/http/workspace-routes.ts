/** Everything that a workspace serves: resources, reviews, discovery and OpenAPI. */
import { ROOT } from '../../apis/tenancy/workspace.js'
import { withStandardObjects } from '../auth/rbac/standard-view.js'
import { RBAC_GROUP } from '../registry/kinds/rbac/roles.js'
import { resolveWorkspace } from '../registry/workspaces.js'
import { errors } from '../runtime/errors.js'
import { authorizeResource } from './authorization.js'
import { discoveryDocument } from './discovery.js'
import type { Exchange, Routes } from './exchange.js'
import { serveResource, type ResourceCall } from './resource-routes.js'
import { sendBytes } from './responses.js'
import { findReview, reviews, serveReview } from './reviews.js'
import { parseResourcePath, splitWorkspace, verbOf } from './url.js'
import { ALL_WORKSPACES } from './verbs.js'

export async function serveDescription(
  { registry, actions }: Pick<Routes, 'registry' | 'actions'>,
  exchange: Exchange,
  cluster: string,
  segments: string[],
) {
  const { request, reply } = exchange
  const { accept = '' } = request.headers
  const kinds = cluster === ALL_WORKSPACES ? registry.catalog.common : await registry.catalog.kindsIn(cluster)
  const isOpenApi = segments[0] === 'openapi'
  const document: { contentType: string; body: unknown; etag?: string } | undefined = isOpenApi
    ? await (await import('./openapi/index.js')).openApiDocument(kinds, segments.slice(1), accept)
    : discoveryDocument(
        cluster === ALL_WORKSPACES ? kinds : [...kinds, ...reviews],
        segments,
        accept,
        request.host,
        actions,
      )
  if (!document) throw errors.noSuchRoute()
  if (request.method !== 'GET' && request.method !== 'HEAD') throw errors.methodNotAllowed()

  const { contentType, body, etag } = document
  reply.header('vary', 'Accept')
  if (etag) reply.header('etag', etag)
  if (etag && etag === request.headers['if-none-match']) return void reply.code(304).send()
  sendBytes(exchange, contentType, Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body)))
}

async function serveRbac({ registry, actions }: Routes, exchange: Exchange, call: ResourceCall) {
  const { policies } = exchange.session.authorizer
  const seen = await withStandardObjects(registry, policies, { ...call.path, cluster: call.cluster })
  await serveResource({ registry: seen, actions }, exchange, call)
}

function serveInWorkspace(routes: Routes, exchange: Exchange, call: ResourceCall): Promise<void> {
  const { cluster, path, verb } = call
  if (cluster === ALL_WORKSPACES) return serveResource(routes, exchange, call)
  const review = findReview(path)
  if (review) return serveReview(exchange, review, call)
  return (path.group === RBAC_GROUP && verb !== 'deletecollection' ? serveRbac : serveResource)(routes, exchange, call)
}

export async function serveWorkspace(routes: Routes, exchange: Exchange): Promise<void> {
  const { request, query, session } = exchange
  const { workspace, rest } = splitWorkspace(exchange.segments)
  const path = parseResourcePath(rest)
  const verb = path ? verbOf(request.method, path, query) : request.method.toLowerCase()
  const found = await resolveWorkspace(routes.registry.store, workspace)
  if (!path) await session.require(found, { verb, path: `/${rest.join('/')}` })
  const checks = path && (await authorizeResource(exchange, found, path, verb))

  // Only a hub admin gets this far without a workspace.
  const cluster = workspace === ALL_WORKSPACES ? workspace : found
  if (!cluster) throw errors.notFound({ group: 'tenancy.kcp.io', resource: 'workspaces', name: workspace })
  await exchange.turn.take(cluster, verb)
  // The figures span all workspaces, so no tenant's RBAC may open them.
  if (!path && cluster === ROOT && verb === 'get' && rest.join('/') === 'metrics' && routes.monitor) {
    return routes.monitor.serve(exchange)
  }
  await (path
    ? serveInWorkspace(routes, exchange, { cluster, path, verb, permit: checks?.permit, only: checks?.only })
    : serveDescription(routes, exchange, cluster, rest))
}
