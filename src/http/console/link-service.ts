import type { ConsoleLink } from '../../../apis/cellplane/console.js'
import { timestamp } from '../../../apis/meta.js'
import { LOGICAL_CLUSTER_NAME, logicalClusters, ROOT, workspaces } from '../../../apis/tenancy/workspace.js'
import type { ConsoleTokens } from '../../auth/tokens/console.js'
import { seenFrom } from '../../registry/authority.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import { readStored, type Registry } from '../../registry/registry.js'
import { logicalClusterAddress, pathOf, resolveWorkspace } from '../../registry/workspaces.js'
import { errors } from '../../runtime/errors.js'
import type { Exchange } from '../exchange.js'
import { sendJson } from '../responses.js'
import { keepLink } from './links.js'

const LINK_MS = 10 * 60_000
const SESSION_MS = 8 * 3_600_000

/** Every member of a workspace has this right, and no console's token does. */
const ENTER = {
  verb: 'get',
  group: logicalClusters.group,
  resource: logicalClusters.plural,
  name: LOGICAL_CLUSTER_NAME,
}
const LIST_CHILDREN = { verb: 'list', group: workspaces.group, resource: workspaces.plural }

async function topOf(registry: Registry, exchange: Exchange, path: string): Promise<string> {
  if (path === ROOT) return path
  const parent = path.slice(0, path.lastIndexOf(':'))
  const cluster = await resolveWorkspace(registry.store, parent)
  const isOpen = await exchange.session.authorizer.allows(exchange.user, cluster, LIST_CHILDREN)
  return isOpen ? topOf(registry, exchange, parent) : path
}

/** Answers a member of the workspace with a link that signs a browser in as that member. */
export async function serveLink(
  { registry, tokens }: { registry: Registry; tokens: ConsoleTokens },
  exchange: Exchange,
  [name = '', ...more]: string[],
): Promise<void> {
  const { request, reply, session, user, turn } = exchange
  const { store } = registry
  const cluster = await resolveWorkspace(store, name)
  await session.require(cluster, ENTER)
  if (more.length > 0) throw errors.noSuchRoute()
  if (request.method !== 'POST') throw errors.methodNotAllowed()
  if (user.impersonatedBy) throw errors.badRequest('a console link cannot be made while impersonating')
  const self = cluster && (await readStored(store, logicalClusterKind, logicalClusterAddress(cluster)))
  if (!self) throw errors.notFound({ group: workspaces.group, resource: workspaces.plural, name })
  await turn.take(cluster, 'create')

  const endOf = (lifeMs: number) => Math.min(Date.now() + lifeMs, session.credential.expiresAt ?? Infinity)
  const [linkEnd, sessionEnd, workspace] = [endOf(LINK_MS), endOf(SESSION_MS), pathOf(self.object)]
  const code = await keepLink(store, seenFrom(user, undefined).name, linkEnd, {
    token: await tokens.issue(session.credential, sessionEnd),
    user: user.name,
    expiresAt: timestamp(sessionEnd),
    workspace,
    top: await topOf(registry, exchange, workspace),
  })
  reply.header('cache-control', 'no-store')
  sendJson(exchange, 201, { code, expiresAt: timestamp(linkEnd) } satisfies ConsoleLink)
}
