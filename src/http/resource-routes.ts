/** From a path under `/api` or `/apis` to the verb or action that serves it. */
import { subjectOf, type Api } from '../registry/api.js'
import { READ_VERBS } from '../registry/authority.js'
import type { ObjectRequest } from '../registry/registry.js'
import { errors } from '../runtime/errors.js'
import { getOwn } from '../runtime/json.js'
import { pathSegmentProblems } from '../runtime/names.js'
import { bytesOf, readObject } from './body.js'
import type { Exchange, Routes } from './exchange.js'
import { sendJson } from './responses.js'
import type { ResourcePath } from './url.js'
import { ALL_WORKSPACES, verbs, type Call } from './verbs.js'
import { negotiateView } from './views.js'

export interface ResourceCall extends Pick<ObjectRequest, 'cluster' | 'permit'>, Pick<Call, 'only'> {
  path: ResourcePath
  verb: string
}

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

/** The caller must have authorized the request. */
export async function serveResource(
  { registry, actions }: Pick<Routes, 'registry' | 'actions'>,
  exchange: Exchange,
  { cluster, path, verb, permit, only }: ResourceCall,
): Promise<void> {
  const { group, version, resource, namespace, name, subresource } = path
  const acrossWorkspaces = cluster === ALL_WORKSPACES
  const api = await registry.catalog.findServed(acrossWorkspaces ? undefined : cluster, group, version, resource)
  if (!api) throw errors.noSuchRoute()
  const request = { api, cluster, namespace, name, subresource, caller: exchange.user, permit }

  const action = actions.find((a) => a.subresource === subresource && a.resource === resource && a.group === group)
  if (api.kind.namespaced ? name && !namespace && !action : namespace) throw errors.noSuchRoute()
  if (action) {
    const isServed = 'serve' in action ? action.verbs.includes(verb) : verb === 'create'
    if (!isServed || acrossWorkspaces) throw errors.methodNotAllowed()
    if ('serve' in action) return action.serve(request, exchange)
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
  await handle({ exchange, registry, request, view, only })
}
