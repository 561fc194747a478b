/** A target's Deliveries, as its syncer reads and answers them. */
import { deliveries, isRemoval, type Delivery, type DeliveryStatus } from '../../../apis/cellplane/delivery.js'
import { labels } from '../../../apis/cellplane/names.js'
import type { Order, OrderReport } from '../../../apis/cellplane/syncer-protocol.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import type { Address } from '../../registry/keys.js'
import { deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import { refusalOf } from '../../registry/orders/refusal.js'
import { waitOf, withoutWait, withWait } from '../../registry/orders/waiting.js'
import type { Stored } from '../../registry/stored.js'
import { errors } from '../../runtime/errors.js'
import { withWorkspace } from '../views.js'

const LARGEST_REPORT_KIB = 512

const subjectOf = ({ name }: Address) => ({ group: deliveries.group, resource: deliveries.plural, name })
export const replaced = (address: Address) => errors.conflict(subjectOf(address), 'the order has been replaced')

export async function orderOf(client: LocalClient, stored: Stored<Delivery>): Promise<Order> {
  const { metadata, ...delivery } = withWorkspace(stored)
  const { hash } = delivery.spec
  const body = hash
    ? await client.get(deliveryBodyKind, { cluster: stored.address.cluster, namespace: '', name: hash })
    : undefined
  return {
    ...delivery,
    metadata: { ...metadata, managedFields: undefined },
    status: withoutWait(delivery.status),
    body: body?.spec,
  }
}

/** Another target's Delivery is as good as absent. */
export async function readOwn(client: LocalClient, target: TargetRef, address: Address): Promise<Delivery> {
  const delivery = await client.get(deliveryKind, address)
  if (delivery?.metadata.labels?.[labels.targetUID] !== target.uid) throw errors.notFound(subjectOf(address))
  return delivery
}

function outcomeAfter(spec: Delivery['spec'], status: DeliveryStatus, report: OrderReport): DeliveryStatus {
  const { phase, reason, message, copy, fingerprint } = report
  if (spec.action === 'Hold') {
    // A copy that has finished keeps its result, even when it is cleaned up on the cluster.
    return status.phase === 'Synced' ? status : { ...status, copy, fingerprint }
  }
  const lost = [...new Set([...(spec.droppedFields ?? []), ...(report.lostFields ?? [])])]
  const outcome = { ...status, phase, reason, message, copy, fingerprint, lostFields: undefined }
  if (lost.length === 0) return outcome
  const dropped = { reason: 'FieldLoss', message: `applied without ${lost.join(', ')}` }
  return { ...outcome, ...(phase === 'Synced' && dropped), lostFields: lost }
}

export const statusAfter = ({ spec, status }: Delivery, report: OrderReport): DeliveryStatus =>
  withWait(outcomeAfter(spec, withoutWait(status), report), waitOf(status))

/** A report that cannot be stored leaves the copy unknown, so it must not go on looking Synced. */
export async function recordOrderReport(client: LocalClient, target: TargetRef, address: Address, report: OrderReport) {
  const { status } = await readOwn(client, target, address)
  const { uid, generation } = report
  const record = (outcome: OrderReport) =>
    client.change(deliveryKind, address, (delivery) => {
      if (uid !== delivery.metadata.uid || generation !== delivery.metadata.generation) throw replaced(address)
      delivery.status = statusAfter(delivery, outcome)
    })
  const refusal =
    Buffer.byteLength(JSON.stringify(report)) > LARGEST_REPORT_KIB * 1024
      ? `it is larger than ${LARGEST_REPORT_KIB} KiB`
      : await refusalOf(record(report))
  if (!refusal) return
  const copy = status.copy && { ...status.copy, status: undefined }
  const message = `the hub cannot store the syncer's report: ${refusal}`
  await record({ uid, generation, phase: 'Failed', reason: 'InvalidReport', message, copy })
}

export async function confirmRemoval(client: LocalClient, target: TargetRef, address: Address, uid: string | null) {
  const { metadata, spec } = await readOwn(client, target, address)
  if (!isRemoval(spec) || metadata.uid !== uid) throw replaced(address)
  await client.delete(deliveryKind, address, { preconditions: { uid, resourceVersion: metadata.resourceVersion } })
}
