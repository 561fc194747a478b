/** A Cluster owns its NestedControlPlane and NestedCluster, and sums them up. */
import { CLUSTER_FINALIZER, type Cluster } from '../../../apis/cluster/cluster.js'
import { PAUSED_ANNOTATION, type Reference } from '../../../apis/cluster/common.js'
import { timestamp, type KubeObject } from '../../../apis/meta.js'
import { POLICY_FINALIZERS } from '../../registry/deleting.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { clusterKind, nestedClusterKind } from '../../registry/kinds/nested/cluster.js'
import { controlPlaneKind } from '../../registry/kinds/nested/control-plane.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { Obstacle, obstacleOf } from './obstacle.js'
import { adopt, hold, removeDependents, type Adopter } from './ownership.js'
import { planClusterStatus, type ClusterFacts } from './status.js'

export const hasPauseMark = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[PAUSED_ANNOTATION] !== undefined

export const isPaused = (cluster: Cluster): boolean => cluster.spec.paused === true || hasPauseMark(cluster)

async function follow<T extends KubeObject>(adopter: Adopter, kind: Kind<T>, reference: Reference | undefined) {
  try {
    return { object: reference?.name ? await adopt(adopter, kind, reference.name) : undefined }
  } catch (error) {
    return { obstacle: obstacleOf(error) }
  }
}

const record = (client: LocalClient, address: Address, facts: ClusterFacts) =>
  client.setStatus(clusterKind, address, (cluster) => planClusterStatus(cluster, facts, timestamp()))

async function tearDown(client: LocalClient, address: Address, owner: Cluster): Promise<void> {
  // The garbage collector is about to disown what is to stay.
  if (owner.metadata.finalizers?.includes(POLICY_FINALIZERS.Orphan)) return
  const remaining = await removeDependents(client, address.cluster, [controlPlaneKind, nestedClusterKind], [owner])
  if (remaining.length === 0) return client.removeFinalizer(clusterKind, address, CLUSTER_FINALIZER)
  await record(client, address, { planeObstacle: new Obstacle('Deleting', `waiting for ${remaining.join(', ')}`) })
}

export async function reconcileCluster(client: LocalClient, address: Address): Promise<void> {
  const { cluster, name } = address
  const owner = await client.get(clusterKind, address)
  if (owner?.metadata.deletionTimestamp) return tearDown(client, address, owner)
  if (!owner || isPaused(owner)) return
  await hold(client, clusterKind, cluster, owner, CLUSTER_FINALIZER)

  const adopter = { client, cluster, owner, clusterName: name }
  const infrastructure = await follow(adopter, nestedClusterKind, owner.spec.infrastructureRef)
  const {
    object: plane,
    obstacle: planeObstacle = plane ? undefined : new Obstacle('NoControlPlane', 'spec.controlPlaneRef is not set'),
  } = await follow(adopter, controlPlaneKind, owner.spec.controlPlaneRef)

  const { ready = false, controlPlaneEndpoint } = plane?.status ?? {}
  if (infrastructure.object) {
    await client.setStatus(nestedClusterKind, addressOf(cluster, infrastructure.object), () => ({ ready }))
  }
  if (ready && controlPlaneEndpoint) {
    await client.change(clusterKind, address, ({ spec }) => {
      if (!spec.controlPlaneEndpoint?.host) spec.controlPlaneEndpoint = controlPlaneEndpoint
    })
  }
  await record(client, address, { plane, planeObstacle, infrastructureObstacle: infrastructure.obstacle })
}
