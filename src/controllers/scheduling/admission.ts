/** What whoever writes an object should know about where it will run. */
import { annotations, isSystemNamespace } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Placement } from '../../../apis/scheduling/placement.js'
import type { LogicalCluster } from '../../../apis/tenancy/workspace.js'
import type { User } from '../../registry/authority.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Admission } from '../../registry/registry.js'
import { logicalClusterAddress, pathOf } from '../../registry/workspaces.js'
import { mayBind } from './binding.js'
import { misfit, outsideAffinity, wantedOf } from './plan/rules.js'
import { placementsOver, policyOf, Pools } from './policies.js'
import { pinsOf, takesRunOn } from './shares.js'
import { goesToTargets } from './world.js'

/** The command that binds the nearest targets which the user may use: the workspace's own, or an ancestor's. */
async function bindCommand(client: LocalClient, user: User, home: string): Promise<string | undefined> {
  for (let cluster: string | undefined = home; cluster;) {
    const workspace: LogicalCluster | undefined = await client.get(logicalClusterKind, logicalClusterAddress(cluster))
    const hasTargets = await client.has(syncTargetKind, { cluster })
    if (workspace && hasTargets && (await mayBind(client.registry, user, home, cluster))) {
      return cluster === home ? 'cellplane bind compute' : `cellplane bind compute ${pathOf(workspace)}`
    }
    cluster = workspace?.spec?.owner?.cluster
  }
  return undefined
}

/** For each Placement, the names of the targets that it could choose. */
async function reachOf(client: LocalClient, cluster: string, placements: readonly Placement[]) {
  const pools = new Pools({ client })
  const policies = await Promise.all(placements.map((placement) => policyOf(pools, cluster, placement, new Set())))
  return policies.map((policy) => {
    const fitting = policy.candidates.filter((it) => !misfit(policy, it) && !outsideAffinity(policy, it))
    return { wanted: wantedOf(policy.spec), names: fitting.map(({ ref }) => ref.name) }
  })
}

async function pinWarnings(client: LocalClient, cluster: string, placements: readonly Placement[], object: KubeObject) {
  const pins = pinsOf(object)
  if (!pins) return []
  const known = new Set((await reachOf(client, cluster, placements)).flatMap(({ names }) => names))
  const unknown = pins.filter((name) => !known.has(name))
  if (unknown.length === 0) return []
  return [
    `the annotation ${annotations.targets} names ${unknown.join(', ')}, which the namespace's Placements cannot choose`,
  ]
}

async function runOnWarnings(
  client: LocalClient,
  cluster: string,
  placements: readonly Placement[],
  object: KubeObject,
) {
  const { namespace, annotations: given } = object.metadata
  if (given?.[annotations.runOn] !== undefined) return []
  const members = (await client.recall(assignmentKind, { cluster, namespace })).flatMap(
    ({ status }) => status.targetRefs,
  )
  // The Assignments may be yet to come.
  const count =
    pinsOf(object)?.length ??
    (members.length > 0
      ? new Set(members.filter(({ role }) => role !== 'Pinned').map(({ uid }) => uid)).size
      : new Set((await reachOf(client, cluster, placements)).flatMap(({ names, wanted }) => names.slice(0, wanted)))
          .size)
  if (count < 2) return []
  return [`this will run on each of ${count} targets; set the annotation ${annotations.runOn} to One or All`]
}

export const placementWarnings = (client: LocalClient): Admission => ({
  async warnings({ request: { api, cluster, namespace }, object, caller }) {
    const { kind } = api
    const isWorkload = kind.categories?.includes('all')
    const isOfNote = isWorkload === true || pinsOf(object) !== undefined
    if (!namespace || !isOfNote || !goesToTargets(kind, object) || isSystemNamespace(namespace)) return []
    const placements = await placementsOver(client, cluster, namespace)
    if (placements.length > 0) {
      return [
        ...(await pinWarnings(client, cluster, placements, object)),
        ...(takesRunOn(kind) ? await runOnWarnings(client, cluster, placements, object) : []),
      ]
    }
    const command = caller && (await bindCommand(client, caller, cluster))
    return command
      ? [`no Placement selects the namespace ${namespace}, so nothing in it runs anywhere; see: ${command}`]
      : []
  },
})
