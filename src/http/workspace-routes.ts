/** Everything that a workspace serves: resources, discovery and OpenAPI. */
import { authorize } from '../auth/authorize.js'
import { subjectOf, type Api } from '../registry/api.js'
import { resolveWorkspace } from '../registry/workspaces.js'
import { errors } from '../runtime/errors.js'
import { getOwn } from '../runtime/json.js'
import { pathSegmentProblems } from '../runtime/names.js'
import { bytesOf, readObject } from './body.js'
import { discoveryDocument } from './discovery.js'
import type { Exchange, Routes } from './exchange.js'
import { sendBytes, sendJson } from './responses.js'
import { findReview, reviews, serveReview } from './reviews.js'
import { parseResourcePath, splitWorkspace, verbOf, type ResourcePath } from './url.js'
import { ALL_WORKSPACES, verbs } from './verbs.js'
import { negotiateView } from './views.js'

const READ_VERBS = ['get', 'list', 'watch']

function hasSubresource({ kind, hasStatus, scale }: Api, subresource: string): boolean {
  return (
    getOwn({ status: hasStatus, scale: scale !== undefined, finalize: kind.hasSpecFinalizers }, subresource) ?? false
  )
}

function allowedVerbs({ kind }: Api, { namespace, name, subresource }: ResourcePath, cluster: string): string[] {
  if (cluster === ALL_WORKSPACES) return name ? [] : ['list', 'watch']
  if (subresource) return subresource === 'finalize' ? ['update'] : ['get', 'update', 'patch']
  if (name) return ['get', 'watch', 'update', 'patch', 'delete']
  if (kind.namespaced && !namespace) return ['list', 'watch']
  return ['list', 'watch', 'create', ...(kind.noDeleteCollection ? [] : ['deletecollection'])]
}

async function serveResource(routes: Routes, exchange: Exchange, cluster: string, path: ResourcePath, verb: string) {
  const { registry, actions } = routes
  const { group, version, resource, namespace, name, subresource } = path
  const acrossWorkspaces = cluster === ALL_WORKSPACES
  const review = !acrossWorkspaces && findReview(path)
  if (review) return serveReview(exchange, review, cluster, verb)

  const api = await registry.catalog.findServed(acrossWorkspaces ? undefined : cluster, group, version, resource)
  if (!api) throw errors.noSuchRoute()
  const request = { api, cluster, namespace, name, subresource, caller: exchange.user }

  const action = actions.find((a) => a.subresource === subresource && a.resource === resource && a.group === group)
  if (api.kind.namespaced ? name && !namespace && !action : namespace) throw errors.noSuchRoute()
  if (action) {
    if (verb !== 'create' || acrossWorkspaces) throw errors.methodNotAllowed()
    const body = bytesOf(exchange).length > 0 ? (await readObject(exchange)).value : {}
    return sendJson(exchange, 201, await action.run(request, body, exchange))
  }

  if (subresource && !hasSubresource(api, subresource)) {
    throw api.kind.custom ? errors.notFound(subjectOf(api, name)) : errors.noSuchRoute()
  }
  const handle = allowedVerbs(api, path, cluster).includes(verb) && verbs[verb]
  if (!handle) throw errors.methodNotAllowed()
  if (api.kind.access && !READ_VERBS.includes(verb)) {
    throw errors.forbidden(subjectOf(api, name), `only the hub writes ${resource}`)
  }
  const [problem] = name && verb !== 'watch' ? pathSegmentProblems(name) : []
  if (problem) throw errors.badRequest(`Name parameter invalid: ${JSON.stringify(name)}: ${problem}`)
  if (api.version.deprecation) exchange.warn(api.version.deprecation)
  const isList = verb === 'list' || verb === 'deletecollection'
  const view = negotiateView(exchange, request, { acrossWorkspaces, isList })
  await handle({ exchange, registry, request, view })
}

async function serveDescription({ registry }: Routes, exchange: Exchange, cluster: string, segments: string[]) {
  const { request, reply } = exchange
  const { accept = '' } = request.headers
  const kinds = cluster === ALL_WORKSPACES ? registry.catalog.common : await registry.catalog.kindsIn(cluster)
  const isOpenApi = segments[0] === 'openapi'
  const document: { contentType: string; body: unknown; etag?: string } | undefined = isOpenApi
    ? await (await import('./openapi/index.js')).openApiDocument(kinds, segments.slice(1), accept)
    : discoveryDocument(cluster === ALL_WORKSPACES ? kinds : [...kinds, ...reviews], segments, accept, request.host)
  if (!document) throw errors.noSuchRoute()
  if (request.method !== 'GET' && request.method !== 'HEAD') throw errors.methodNotAllowed()

  const { contentType, body, etag } = document
  reply.header('vary', 'Accept')
  if (etag) reply.header('etag', etag)
  if (etag && etag === request.headers['if-none-match']) return void reply.code(304).send()
  sendBytes(exchange, contentType, Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body)))
}

export async function serveWorkspace(routes: Routes, exchange: Exchange): Promise<void> {
  const { request, query, user } = exchange
  const { workspace, rest } = splitWorkspace(exchange.segments)
  const resource = parseResourcePath(rest)
  const verb = resource ? verbOf(request.method, resource, query) : request.method.toLowerCase()
  // Before the workspace is looked up, so that a refusal does not tell whether it exists.
  authorize(user, { verb, resource, path: `/${rest.join('/')}` })

  const cluster = workspace === ALL_WORKSPACES ? workspace : await resolveWorkspace(routes.registry.store, workspace)
  if (!cluster) throw errors.notFound({ group: 'tenancy.kcp.io', resource: 'workspaces', name: workspace })
  await (resource
    ? serveResource(routes, exchange, cluster, resource, verb)
    : serveDescription(routes, exchange, cluster, rest))
}
