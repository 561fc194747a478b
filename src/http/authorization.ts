/** Which rights a request needs, and in which workspace. */
import { readDisguise } from '../auth/impersonate.js'
import { isByCellProvider, permitCellsOnly } from '../auth/rbac/cell-providers.js'
import type { Session } from '../auth/session.js'
import type { ResourceRight } from '../registry/authority.js'
import type { ObjectRequest, Registry } from '../registry/registry.js'
import { resolveWorkspace } from '../registry/workspaces.js'
import { noteForAudit } from './audit/index.js'
import type { Exchange } from './exchange.js'
import { LONGEST_MANAGER, selectorsOf } from './options.js'
import { splitWorkspace, type ResourcePath } from './url.js'

/** Lets the session take on whom the headers name. A service's workspace is the segment after its name. */
export async function impersonate(
  { store }: Registry,
  session: Session,
  { request, segments }: Pick<Exchange, 'request' | 'segments'>,
): Promise<void> {
  const disguise = readDisguise(request.raw)
  if (!disguise) return
  const workspace = segments[0] === 'services' ? (segments[2] ?? '') : splitWorkspace(segments).workspace
  await session.impersonate(disguise, await resolveWorkspace(store, workspace))
  noteForAudit(request, { impersonated: session.user })
}

/** The one name that a list or watch is narrowed to. A selector with escapes counts as naming none. */
function selectedName(query: URLSearchParams): string | undefined {
  const { fieldSelector = '' } = selectorsOf(query)
  return fieldSelector.includes('\\') ? undefined : /(?:^|,)metadata\.name==?([^,=/%]+)(?:,|$)/.exec(fieldSelector)?.[1]
}

export function rightFor(path: ResourcePath, verb: string, query: URLSearchParams): ResourceRight {
  const { group, resource, subresource } = path
  const name = path.name || (verb === 'list' || verb === 'watch' ? selectedName(query) : undefined)
  // A RoleBinding reaches the Namespace that it is in.
  const namespace = path.namespace || (group === '' && resource === 'namespaces' ? path.name : '')
  return { verb, group, resource, subresource, namespace, name }
}

/** Two providers that apply under one manager's name, as kubectl does, would each remove the other's cells. */
function separateManager({ query, user }: Exchange): void {
  const manager = query.get('fieldManager')
  if (manager) query.set('fieldManager', `${user.name}/${manager}`.replace(/[^ -~]/g, '_').slice(0, LONGEST_MANAGER))
}

/** Throws Forbidden, or gives what remains to be checked once a write's outcome is known. */
export async function authorizeResource(
  exchange: Exchange,
  cluster: string | undefined,
  path: ResourcePath,
  verb: string,
): Promise<ObjectRequest['permit']> {
  const { session } = exchange
  const right = rightFor(path, verb, exchange.query)
  if (cluster && (await isByCellProvider(session, cluster, right))) {
    separateManager(exchange)
    return permitCellsOnly(session, cluster)
  }
  await session.require(cluster, right)
  if (verb !== 'update' && verb !== 'patch') return undefined
  return async (_object, old) => {
    if (!old) await session.require(cluster, { ...right, verb: 'create' })
  }
}
