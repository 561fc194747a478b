import { annotations } from '../../../apis/cellplane/names.js'
import { clusterRoleKind } from '../../registry/kinds/rbac/roles.js'
import { rolesCovering } from '../../registry/kinds/rbac/standard.js'
import type { LocalClient } from '../../registry/local-client.js'
import { hasReason } from '../../runtime/errors.js'
import type { Controller } from '../controller.js'
import { observeBoundKinds, syncableKindsIn } from '../exports/syncable.js'

const NAME_PREFIX = 'system:cellplane:bound-apis:'

async function boundResources(client: LocalClient, cluster: string): Promise<Record<string, string[]>> {
  const byGroup = new Map<string, string[]>()
  for (const { group, plural, custom, namespaced } of await syncableKindsIn(client, cluster)) {
    if (custom && namespaced) byGroup.set(group, [...(byGroup.get(group) ?? []), plural])
  }
  return Object.fromEntries(byGroup)
}

/** Sets a role's labels only when it makes it, so that an admin can opt out by removing them. */
async function cover(client: LocalClient, cluster: string): Promise<void> {
  for (const { role, labels, rules } of rolesCovering(await boundResources(client, cluster))) {
    const name = NAME_PREFIX + role
    const hasRules = rules.length > 0
    const address = { cluster, namespace: '', name }
    const known = await client.change(clusterRoleKind, address, (next) => (next.rules = hasRules ? rules : undefined))
    if (known || !hasRules) continue
    const metadata = { name, labels, annotations: { [annotations.skipSync]: 'true' } }
    await client.create(clusterRoleKind, cluster, { metadata, rules }).catch((error: unknown) => {
      // The workspace is being deleted.
      if (!hasReason(error, 'Forbidden')) throw error
    })
  }
}

/**
 * Extends `view` and `edit` to the namespaced APIs that a workspace has bound or imported. On a cluster, an API's
 * installer would bring such roles; an export's provider cannot.
 */
export const boundApiRolesController: Controller = {
  name: 'bound-api-roles',
  async start(context) {
    const queue = context.queue<string>((cluster) => cover(context.client, cluster))
    await observeBoundKinds(context, (cluster) => queue.add(cluster))
    await context.observe(clusterRoleKind, ({ cluster, name }) => {
      if (name.startsWith(NAME_PREFIX)) queue.add(cluster)
    })
  },
}
