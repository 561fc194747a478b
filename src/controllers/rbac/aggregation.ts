import { aggregatedRules } from '../../registry/kinds/rbac/aggregation.js'
import { clusterRoleKind } from '../../registry/kinds/rbac/roles.js'
import { standardRoles } from '../../registry/kinds/rbac/standard.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { canonicalJson } from '../../runtime/json.js'
import type { Controller } from '../controller.js'

/** Roles that select each other would go on swapping the order of their rules. */
const inAnyOrder = (rules: object[] = []) => rules.map(canonicalJson).sort().join()

async function aggregate(client: LocalClient, cluster: string): Promise<void> {
  const own = await client.list(clusterRoleKind, { cluster })
  const all = [...standardRoles(own), ...own]
  for (const role of own.filter(({ aggregationRule }) => aggregationRule)) {
    const rules = aggregatedRules(role, all)
    if (inAnyOrder(rules) === inAnyOrder(role.rules)) continue
    await client.change(clusterRoleKind, addressOf(cluster, role), (next) => {
      if (next.aggregationRule) next.rules = rules
    })
  }
}

/** Fills in the rules of each ClusterRole that has an `aggregationRule`. */
export const roleAggregationController: Controller = {
  name: 'role-aggregation',
  async start(context) {
    const queue = context.queue<string>((cluster) => aggregate(context.client, cluster))
    await context.observe(clusterRoleKind, ({ cluster }) => queue.add(cluster))
  },
}
