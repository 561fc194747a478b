/** Brings up the NestedControlPlanes that a Cluster owns, and takes down those that are deleted. */
import { CONTROL_PLANE_FINALIZER, PARTS, type NestedControlPlane } from '../../../apis/cluster/control-plane.js'
import { controllerOf, timestamp, type KubeObject } from '../../../apis/meta.js'
import { POLICY_FINALIZERS } from '../../registry/deleting.js'
import type { Address } from '../../registry/keys.js'
import { abridged } from '../../registry/kinds/cells.js'
import { claimKind } from '../../registry/kinds/core/claim.js'
import { configMapKind } from '../../registry/kinds/core/config-map.js'
import { secretKind } from '../../registry/kinds/core/secret.js'
import { serviceKind } from '../../registry/kinds/core/service.js'
import { clusterKind } from '../../registry/kinds/nested/cluster.js'
import { componentKinds, controlPlaneKind } from '../../registry/kinds/nested/control-plane.js'
import { statefulSetKind } from '../../registry/kinds/workloads/stateful-set.js'
import type { LocalClient } from '../../registry/local-client.js'
import { hasPauseMark, isPaused } from './cluster.js'
import { runDedicated } from './dedicated/index.js'
import type { Issuer } from './issuer.js'
import { Obstacle, obstacleOf } from './obstacle.js'
import { authorsOf, hold, isControlledBy, removeDependents } from './ownership.js'
import type { Site } from './site.js'
import { planPlaneStatus } from './status.js'
import { removeWorkspace, workspaceNameOf } from './workspace/child.js'
import { runWorkspace } from './workspace/index.js'
import { followNamespace } from './workspace/placements.js'

/** No change announces that a quota has room again. */
const RETRY_REFUSED_MS = 30_000

const NOTHING_FOUND = { status: {}, conditions: [] }

async function record(
  client: LocalClient,
  address: Address,
  plane: NestedControlPlane,
  found: Pick<Site, 'status' | 'conditions'>,
  obstacle?: Obstacle,
): Promise<void> {
  await client.setStatus(controlPlaneKind, address, ({ metadata, status }) =>
    metadata.uid === plane.metadata.uid ? planPlaneStatus(status, found, obstacle, timestamp()) : status,
  )
}

/** Takes the next step, in the reverse order of coming up. Names what it waits for. */
async function dismantle(client: LocalClient, address: Address, plane: NestedControlPlane): Promise<string[]> {
  const { cluster } = address
  const owners: KubeObject[] = [plane]
  for (const part of PARTS.toReversed()) {
    const name = plane.spec[part]?.name
    const component = name ? await client.get(componentKinds[part], { ...address, name }) : undefined
    if (!component || !isControlledBy(component, plane)) continue
    const running = await removeDependents(client, cluster, [statefulSetKind], [component])
    if (running.length > 0) return running
    owners.push(component)
  }
  const made = [serviceKind, claimKind, secretKind, configMapKind]
  const remaining = await removeDependents(client, cluster, made, owners)
  return remaining.length > 0 ? remaining : removeDependents(client, cluster, Object.values(componentKinds), [plane])
}

async function tearDown(client: LocalClient, issuer: Issuer, address: Address, plane: NestedControlPlane) {
  const child = await removeWorkspace(client, address.cluster, workspaceNameOf(issuer, plane.metadata))
  // The garbage collector is about to disown what is to stay.
  if (plane.metadata.finalizers?.includes(POLICY_FINALIZERS.Orphan)) return
  const remaining = child.length > 0 ? child : await dismantle(client, address, plane)
  if (remaining.length === 0) return client.removeFinalizer(controlPlaneKind, address, CONTROL_PLANE_FINALIZER)
  const obstacle = new Obstacle('Deleting', `waiting for ${abridged(remaining, 5, ', ')}`)
  await record(client, address, plane, NOTHING_FOUND, obstacle)
}

async function ownerOf(client: LocalClient, address: Address, plane: NestedControlPlane) {
  const name = controllerOf(plane)?.name
  const owner = name ? await client.get(clusterKind, { ...address, name }) : undefined
  return owner && isControlledBy(plane, owner) && owner.spec.controlPlaneRef?.name === address.name ? owner : undefined
}

/** Gives the time at which to look again although nothing has changed, if any. */
export async function reconcileControlPlane(
  client: LocalClient,
  issuer: Issuer,
  address: Address,
  consulting: (cluster: string) => void,
) {
  const { cluster, namespace } = address
  const plane = await client.get(controlPlaneKind, address)
  if (!plane) return undefined
  if (plane.metadata.deletionTimestamp) return void (await tearDown(client, issuer, address, plane))
  const owner = await ownerOf(client, address, plane)
  const author = authorsOf(client, cluster, owner ? [owner, plane] : [plane])
  // Neither a pause nor the loss of its Cluster may keep a workspace on targets that its namespace has left.
  const parent = { client, author, cluster, namespace, consulting }
  const placed = await followNamespace(parent, workspaceNameOf(issuer, plane.metadata))
  const found = { status: {}, conditions: placed ? [placed] : [] }
  if (!owner) {
    const obstacle = new Obstacle('WaitingForCluster', 'no Cluster has taken it as its spec.controlPlaneRef')
    return void (await record(client, address, plane, found, obstacle))
  }
  if (owner.metadata.deletionTimestamp || isPaused(owner) || hasPauseMark(plane)) return undefined
  await hold(client, controlPlaneKind, cluster, plane, CONTROL_PLANE_FINALIZER)

  let due: number | undefined
  const renewAt = (time: number) => (due = Math.min(due ?? time, time))
  const site: Site = { client, issuer, author, cluster, namespace, owner, plane, ...found, renewAt }
  const obstacle = await (plane.spec.etcd ? runDedicated : runWorkspace)(site).then(() => undefined, obstacleOf)
  if (obstacle?.reason === 'Forbidden') renewAt(Date.now() + RETRY_REFUSED_MS)
  await record(client, address, plane, site, obstacle)
  return due
}
