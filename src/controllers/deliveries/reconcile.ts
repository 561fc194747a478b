import { annotations, COPIES_FINALIZER } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { lossMessage } from '../../render/render.js'
import { jsonEqual } from '../../runtime/json.js'
import { warnAbout } from '../events.js'
import { gatherFacts } from './facts.js'
import { planDeliveries, type DeliveryDraft, type Hasher, type Planned } from './plan.js'

async function writeOrder(client: LocalClient, cluster: string, { delivery, old, body }: Planned): Promise<void> {
  const { hash } = delivery.spec
  // The body comes first, so that no syncer sees an order without one.
  if (body && hash && hash !== old?.spec.hash) {
    await client.ensure(deliveryBodyKind, cluster, { metadata: { name: hash }, spec: body })
  }
  if (!old) return void (await client.create(deliveryKind, cluster, delivery))
  const next = { ...old, ...delivery, metadata: { ...old.metadata, ...delivery.metadata } }
  if (!jsonEqual(next, old)) await client.update(deliveryKind, cluster, next)
}

/** Raises an Event for whatever the user must know or act on. */
async function announce(
  client: LocalClient,
  cluster: string,
  object: KubeObject,
  { metadata, spec, status }: DeliveryDraft,
) {
  const { phase, lostFields } = status
  const isStuck = phase === 'Blocked' || phase === 'Failed'
  if (spec.object.uid !== object.metadata.uid || (!isStuck && !lostFields)) return
  const why = isStuck ? status.message : lossMessage('Drop', lostFields ?? [])
  await warnAbout(client, cluster, object, {
    reason: isStuck ? (status.reason ?? phase) : 'FieldLoss',
    message: `${isStuck ? phase : 'Fields dropped'} on target ${spec.target}: ${why}`,
    occasion: metadata.annotations?.[annotations.objectGeneration] ?? '',
  })
}

export async function reconcileObject(
  client: LocalClient,
  kind: Kind,
  address: Address,
  hashOf: Hasher,
): Promise<void> {
  const { cluster } = address
  const facts = await gatherFacts(client, kind, address)
  const { orders, abandoned, hasCopies, status } = planDeliveries(facts, hashOf)
  const stillUsed = new Set(orders.map(({ delivery }) => delivery.spec.hash))
  const dropBody = async (hash: string | undefined) => {
    if (hash && !stillUsed.has(hash)) await client.delete(deliveryBodyKind, { cluster, namespace: '', name: hash })
  }

  const writes = await Promise.allSettled([
    ...orders.map((order) => writeOrder(client, cluster, order).then(() => dropBody(order.old?.spec.hash))),
    ...abandoned.map((old) => client.delete(deliveryKind, addressOf(cluster, old)).then(() => dropBody(old.spec.hash))),
  ])
  for (const write of writes) if (write.status === 'rejected') throw write.reason

  const { object } = facts
  if (!object) return
  for (const { delivery } of orders) await announce(client, cluster, object, delivery)
  // With the resourceVersion that was read, so that a status is never put on a newer spec.
  if (status !== undefined && !jsonEqual(status, object.status))
    await client.update(kind, cluster, { ...object, status }, 'status')
  if (!hasCopies && object.metadata.deletionTimestamp && object.metadata.finalizers?.includes(COPIES_FINALIZER)) {
    await client.removeFinalizer(kind, address, COPIES_FINALIZER)
  }
}
