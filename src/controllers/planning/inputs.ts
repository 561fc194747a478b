/** Reads all that render needs to know besides the object. */
import { annotations, CLUSTER_SCOPED_HOME } from '../../../apis/cellplane/names.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { resourceQuotaKind } from '../../registry/kinds/core/resource-quota.js'
import { clusterShapeKind } from '../../registry/kinds/own/delivery.js'
import { overrideKind } from '../../registry/kinds/own/override.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { limitsOf } from '../../registry/quota/counters.js'
import { logicalClusterAddress, pathOf } from '../../registry/workspaces.js'
import { syncedResourceOf, type Destination } from '../../render/destination.js'
import type { Share } from '../scheduling/shares.js'
import { readTarget } from '../targets/read.js'

export type Placed = Destination & Pick<Share, 'problem'>

/** The namespace that an object is in, or is. Empty for other cluster-scoped objects. */
export const namespaceAround = (kind: Kind, { namespace, name }: Address): string =>
  kind === namespaceKind ? name : namespace

async function grantedTo(client: LocalClient, cluster: string, { spec }: SyncTarget): Promise<string[] | undefined> {
  if (!spec.namespaceGrants) return undefined
  const own = await client.get(logicalClusterKind, logicalClusterAddress(cluster))
  const names = own ? [cluster, pathOf(own)] : [cluster]
  return spec.namespaceGrants.flatMap(({ workspace, namespaces }) => (names.includes(workspace) ? namespaces : []))
}

async function namespaceInputs(client: LocalClient, kind: Kind, cluster: string, namespace: string) {
  if (!namespace) return { namespace: CLUSTER_SCOPED_HOME }
  const [object, overrides] = await Promise.all([
    client.get(namespaceKind, { cluster, namespace: '', name: namespace }),
    client.recall(overrideKind, { cluster, namespace }),
  ])
  const limits =
    overrides.length > 0 ? (await client.list(resourceQuotaKind, { cluster, namespace })).flatMap(limitsOf) : []
  const quotas = limits.filter(({ group, resource }) => group === kind.group && resource === kind.plural)
  return { namespace, overrides, quotas, adopt: object?.metadata.annotations?.[annotations.adopt] }
}

/** Leaves out the targets that are gone. */
export async function destinationsOf(
  client: LocalClient,
  kind: Kind,
  address: Address,
  shares: readonly Share[],
): Promise<Placed[]> {
  if (shares.length === 0) return []
  const workspace = address.cluster
  const common = await namespaceInputs(client, kind, workspace, namespaceAround(kind, address))
  const destinations: Placed[] = []
  for (const { ref, replicas, problem } of shares) {
    const target = await readTarget(client, ref)
    if (!target) continue
    const name = syncedResourceOf(target, kind)?.schemaHash
    const shape = name ? await client.get(clusterShapeKind, { cluster: ref.cluster, namespace: '', name }) : undefined
    const granted = await grantedTo(client, workspace, target)
    destinations.push({ ...common, ref, target, workspace, granted, shape: shape?.spec, replicas, problem })
  }
  return destinations
}
