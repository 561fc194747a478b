/** Makes one component's objects, and says whether it runs. */
import { replicasOf, type Component, type Part } from '../../../../apis/cluster/control-plane.js'
import type { KubeObject } from '../../../../apis/meta.js'
import type { Kind } from '../../../registry/kind.js'
import { claimKind } from '../../../registry/kinds/core/claim.js'
import { serviceKind } from '../../../registry/kinds/core/service.js'
import { statefulSetKind } from '../../../registry/kinds/workloads/stateful-set.js'
import { addressOf } from '../../../registry/local-client.js'
import { deliveriesOf } from '../../deliveries/facts.js'
import { subjectAt } from '../../deliveries/names.js'
import { Obstacle } from '../obstacle.js'
import { put, read, type Site } from '../site.js'
import { ETCD_PORT, type Layout } from './layout.js'
import type { Manifests } from './manifests.js'

export const etcdAddresses = ({ members }: Layout) => members.map(({ host }) => ({ hostname: host, port: ETCD_PORT }))

export function planComponentStatus(part: Part, layout: Layout, obstacle?: Obstacle): Component['status'] {
  const { namespace } = layout.components[part].metadata
  const service = { apiVersion: 'v1', kind: serviceKind.kind, namespace, name: `${layout.name}-apiserver` }
  return {
    phase: obstacle ? 'Unready' : 'Ready',
    healthy: !obstacle,
    ...(obstacle && { errors: [obstacle.message] }),
    ...(part === 'etcd' && { addresses: etcdAddresses(layout) }),
    ...(part === 'apiserver' && { apiserverService: service }),
  }
}

/** Why the target does not hold the object as it is now, if so. */
async function undelivered({ client, cluster }: Site, kind: Kind, object: KubeObject): Promise<Obstacle | undefined> {
  const label = `${kind.kind} ${object.metadata.name}`
  const deliveries = (await deliveriesOf(client, subjectAt(kind, addressOf(cluster, object)))).filter(
    ({ spec }) => spec.object.uid === object.metadata.uid,
  )
  if (deliveries.some(({ status }) => status.phase === 'Synced')) return undefined
  const stuck = deliveries.find(({ status }) => ['Blocked', 'Failed', 'Skipped'].includes(status.phase))
  if (!stuck) return new Obstacle('WaitingForComponent', `${label} is on its way to the target`)
  return new Obstacle(
    'NotDelivered',
    `${label} is ${stuck.status.phase} on ${stuck.spec.target}: ${stuck.status.message}`,
  )
}

/** Throws an Obstacle unless it is ready. It is not started while it `awaits` another, but once started it is kept up. */
export async function runComponent(
  site: Site,
  owner: Component,
  manifests: Manifests,
  awaits?: Obstacle,
): Promise<void> {
  const isStarted = (await read(site, statefulSetKind, manifests.statefulSet.metadata.name)) !== undefined
  if (awaits && !isStarted) throw awaits

  const claims: KubeObject[] = []
  for (const claim of manifests.claims) claims.push(await put(site, claimKind, claim))
  const service = manifests.service && (await put(site, serviceKind, manifests.service, { owner }))
  // Otherwise the cluster could make the claims first, and they would outlive the control plane.
  for (const claim of isStarted ? [] : claims) {
    const obstacle = await undelivered(site, claimKind, claim)
    if (obstacle) throw obstacle
  }
  const set = await put(site, statefulSetKind, manifests.statefulSet, { owner })

  const obstacle =
    (service && (await undelivered(site, serviceKind, service))) ?? (await undelivered(site, statefulSetKind, set))
  if (obstacle) throw obstacle
  const [ready, wanted] = [set.status?.readyReplicas ?? 0, set.spec.replicas || replicasOf(owner)]
  if (ready >= wanted) return
  throw new Obstacle('WaitingForComponent', `StatefulSet ${set.metadata.name} has ${ready} of ${wanted} Pods ready`)
}
