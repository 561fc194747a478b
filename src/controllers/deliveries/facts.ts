import type { Delivery } from '../../../apis/cellplane/delivery.js'
import type { SyncTarget, TargetRef } from '../../../apis/workload/sync-target.js'
import { storageApi } from '../../registry/api.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { clusterShapeKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import { syncedResourceOf, type Destination } from '../../render/destination.js'
import { readTarget } from '../targets/read.js'
import { deliveryPrefix, targetRefOf } from './names.js'
import type { Facts } from './plan.js'

/** A Namespace's own Deliveries and Assignments are inside it. */
const homeOf = ({ namespace, name }: Address) => namespace || name

export async function deliveriesOf(client: LocalClient, kind: Kind, address: Address): Promise<Delivery[]> {
  const range = {
    cluster: address.cluster,
    namespace: homeOf(address),
    namePrefix: deliveryPrefix(kind.kind, address.name),
  }
  const { apiVersion } = storageApi(kind)
  const found = await client.list(deliveryKind, range)
  return found.filter(({ spec }) => spec.object.name === address.name && spec.object.apiVersion === apiVersion)
}

async function destinationOf(client: LocalClient, kind: Kind, address: Address, ref: TargetRef, target: SyncTarget) {
  const name = syncedResourceOf(target, kind)?.schemaHash
  const shape = name ? await client.get(clusterShapeKind, { cluster: ref.cluster, namespace: '', name }) : undefined
  return { ref, target, workspace: address.cluster, namespace: homeOf(address), shape: shape?.spec }
}

export async function gatherFacts(client: LocalClient, kind: Kind, address: Address): Promise<Facts> {
  const [object, deliveries, assignments] = await Promise.all([
    client.get(kind, address),
    deliveriesOf(client, kind, address),
    client.list(assignmentKind, { cluster: address.cluster, namespace: homeOf(address) }),
  ])
  const isWanted = object && !object.metadata.deletionTimestamp && !kind.sync?.staysOnHub?.(object)
  const assigned = new Map(
    assignments.flatMap(({ status }) => (isWanted ? status.targetRefs : [])).map((ref) => [ref.uid, ref]),
  )

  const targets = new Map<string, SyncTarget>()
  const destinations: Destination[] = []
  for (const ref of [...assigned.values(), ...deliveries.map(targetRefOf)]) {
    const target = targets.has(ref.uid) ? undefined : await readTarget(client, ref)
    if (!target) continue
    targets.set(ref.uid, target)
    if (assigned.has(ref.uid)) destinations.push(await destinationOf(client, kind, address, ref, target))
  }
  return { kind, object, destinations, deliveries, targets }
}
