/** A target's Deliveries, as its syncer reads and answers them. */
import { deliveries, type Delivery, type DeliveryStatus } from '../../../apis/cellplane/delivery.js'
import { labels } from '../../../apis/cellplane/names.js'
import type { Order, OrderReport } from '../../../apis/cellplane/syncer-protocol.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import type { Address } from '../../registry/keys.js'
import { deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Stored } from '../../registry/stored.js'
import { errors } from '../../runtime/errors.js'
import { withWorkspace } from '../views.js'

const subjectOf = ({ name }: Address) => ({ group: deliveries.group, resource: deliveries.plural, name })
const replaced = (address: Address) => errors.conflict(subjectOf(address), 'the order has been replaced')

export async function orderOf(client: LocalClient, stored: Stored<Delivery>): Promise<Order> {
  const { metadata, ...delivery } = withWorkspace(stored)
  const { hash } = delivery.spec
  const body = hash
    ? await client.get(deliveryBodyKind, { cluster: stored.address.cluster, namespace: '', name: hash })
    : undefined
  return { ...delivery, metadata: { ...metadata, managedFields: undefined }, body: body?.spec }
}

/** Another target's Delivery is as good as absent. */
async function readOwn(client: LocalClient, target: TargetRef, address: Address): Promise<Delivery> {
  const delivery = await client.get(deliveryKind, address)
  if (delivery?.metadata.labels?.[labels.targetUID] !== target.uid) throw errors.notFound(subjectOf(address))
  return delivery
}

export function statusAfter({ spec, status }: Delivery, report: OrderReport): DeliveryStatus {
  const { phase, reason, message, copy, fingerprint } = report
  if (spec.action === 'Hold') {
    // A copy that has finished keeps its result, even when it is cleaned up on the cluster.
    return status.phase === 'Synced' ? status : { ...status, copy, fingerprint }
  }
  const lost = [...new Set([...(spec.droppedFields ?? []), ...(report.lostFields ?? [])])]
  const { version, namespace } = status
  const outcome = { phase, version, namespace, reason, message, copy, fingerprint }
  if (lost.length === 0) return outcome
  const dropped = { reason: 'FieldLoss', message: `applied without ${lost.join(', ')}` }
  return { ...outcome, ...(phase === 'Synced' && dropped), lostFields: lost }
}

export async function recordOrderReport(client: LocalClient, target: TargetRef, address: Address, report: OrderReport) {
  await readOwn(client, target, address)
  await client.change(deliveryKind, address, (delivery) => {
    const { uid, generation } = delivery.metadata
    if (uid !== report.uid || generation !== report.generation) throw replaced(address)
    delivery.status = statusAfter(delivery, report)
  })
}

export async function confirmDeletion(client: LocalClient, target: TargetRef, address: Address, uid: string | null) {
  const { metadata, spec } = await readOwn(client, target, address)
  if (spec.action !== 'Delete' || metadata.uid !== uid) throw replaced(address)
  await client.delete(deliveryKind, address, { preconditions: { uid, resourceVersion: metadata.resourceVersion } })
}
