/** Which rights a request needs, and in which workspace. */
import type { Disguise } from '../auth/impersonate.js'
import { isByCellProvider, isOnTarget, permitCellsOnly } from '../auth/rbac/cell-providers.js'
import type { Session } from '../auth/session.js'
import { ADMINS_NAMESPACES, isOnSecrets, type ResourceRight } from '../registry/authority.js'
import type { Registry } from '../registry/registry.js'
import { LONGEST_MANAGER } from '../registry/validation/metadata.js'
import { resolveWorkspace } from '../registry/workspaces.js'
import { noteForAudit } from './audit/index.js'
import type { Exchange } from './exchange.js'
import { selectorsOf } from './options.js'
import type { ResourceCall } from './resource-routes.js'
import { splitWorkspace, type ResourcePath } from './url.js'

/** Lets the session take on whom the headers name. A service's workspace is the segment after its name. */
export async function impersonate(
  { store }: Registry,
  { request, session, segments }: Pick<Exchange, 'request' | 'session' | 'segments'>,
  disguise: Disguise,
): Promise<void> {
  const workspace = segments[0] === 'services' ? (segments[2] ?? '') : splitWorkspace(segments).workspace
  await session.impersonate(disguise, await resolveWorkspace(store, workspace))
  noteForAudit(request, { impersonated: session.user })
}

/** The one name that a list or watch is narrowed to. A selector with escapes counts as naming none. */
function selectedName(query: URLSearchParams): string | undefined {
  const { fieldSelector = '' } = selectorsOf(query)
  return fieldSelector.includes('\\') ? undefined : /(?:^|,)metadata\.name==?([^,=/%]+)(?:,|$)/.exec(fieldSelector)?.[1]
}

function rightFor(path: ResourcePath, verb: string, query: URLSearchParams): ResourceRight {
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

/** A list or watch across namespaces leaves out the Secrets that its user could not read in their own namespace. */
async function readableSecrets(session: Session, cluster: string, right: ResourceRight): Promise<ResourceCall['only']> {
  const closed: string[] = []
  for (const namespace of ADMINS_NAMESPACES) {
    const there = { ...right, namespace }
    // Required, so that a watch ends with the right.
    if (await session.authorizer.allows(session.user, cluster, there)) await session.require(cluster, there)
    else closed.push(namespace)
  }
  return closed.length > 0 ? ({ address }) => !closed.includes(address.namespace) : undefined
}

/** Throws Forbidden, or gives what remains to be checked on each object that is read or written. */
export async function authorizeResource(
  exchange: Exchange,
  cluster: string | undefined,
  path: ResourcePath,
  verb: string,
): Promise<Pick<ResourceCall, 'permit' | 'only'>> {
  const { session } = exchange
  const right = rightFor(path, verb, exchange.query)
  if (cluster && isOnTarget(right) && (await isByCellProvider(session, cluster, right))) {
    separateManager(exchange)
    return { permit: permitCellsOnly(session, cluster) }
  }
  await session.require(cluster, right)
  if (cluster && isOnSecrets(right) && !right.namespace) return { only: await readableSecrets(session, cluster, right) }
  if (verb !== 'update' && verb !== 'patch') return {}
  return {
    async permit(_object, old) {
      if (!old) await session.require(cluster, { ...right, verb: 'create' })
    },
  }
}
