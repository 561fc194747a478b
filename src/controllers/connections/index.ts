import {
  askedName,
  CONNECTIONS_NAMESPACE,
  COPY_NAME_ANNOTATION,
  idInName,
  ownerText,
  REFERENCE_FIELD,
} from '../../../apis/cellplane/connections.js'
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import type { KubeObject } from '../../../apis/meta.js'
import { secretKind } from '../../registry/kinds/core/secret.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { pulledSecretKind } from '../../registry/kinds/own/pulled-secret.js'
import type { Change } from '../../registry/watching.js'
import { jsonEqual } from '../../runtime/json.js'
import type { Controller, ControllerContext, Queue } from '../controller.js'
import { subjectOfDelivery } from '../deliveries/names.js'
import { observeBoundKinds } from '../exports/syncable.js'
import { marks } from './canonical.js'
import { OwnerIndex, parseOwner, type OwnerKey } from './owners.js'
import { COPY_LABEL, OPERATOR_PATIENCE_MS } from './plan.js'
import { reconcileConnection } from './reconcile.js'

/** Parses only an object that mentions connection details. The stored text after the header lacks only its type. */
function referringIn(entry: Change['current']): KubeObject | undefined {
  if (!entry?.value.includes(REFERENCE_FIELD) && !entry?.value.includes(COPY_NAME_ANNOTATION)) return undefined
  return JSON.parse(entry.value.toString('utf8', entry.value.indexOf('\n'))) as KubeObject
}

const ofOwner = (object: KubeObject | undefined) =>
  object && [askedName(object), object.metadata.uid, object.metadata.annotations]

const ofDelivery = (delivery: Delivery | undefined) =>
  delivery && [delivery.spec.action, delivery.status.phase, delivery.status.copy?.uid, delivery.status.copy?.status]

async function observeTriggers(context: ControllerContext, index: OwnerIndex, queue: Queue<OwnerKey>): Promise<void> {
  const { client } = context
  const requeue = (cluster: string, owners: Iterable<string>) => {
    for (const owner of owners) queue.add([cluster, owner])
  }
  const common = new Set(client.registry.catalog.common.map(({ group, plural }) => `${group}/${plural}`))
  await context.observeStore((change, { cluster, ...owner }) => {
    if (common.has(`${owner.group}/${owner.resource}`)) return
    const [now, then] = [change.current, change.previous].map(referringIn)
    if (jsonEqual(ofOwner(now), ofOwner(then))) return
    index.note(cluster, owner, now && askedName(now))
    requeue(cluster, [ownerText(owner)])
  })

  await context.observe(secretKind, ({ cluster, namespace, name, current }) => {
    const isCanonical = namespace === CONNECTIONS_NAMESPACE
    if (isCanonical) requeue(cluster, index.withId(cluster, idInName(name) ?? ''))
    requeue(cluster, index.in(cluster, namespace, name))
    // This alone finds what is left of an owner that went while the hub was down.
    const marked = (isCanonical || current?.labels?.[COPY_LABEL]) && current?.object.metadata.annotations?.[marks.owner]
    if (marked) requeue(cluster, [marked])
  })
  await context.observe(assignmentKind, ({ cluster, namespace, current, previous }) => {
    const hasMoved = !jsonEqual(current?.object.status.targetRefs, previous?.object.status.targetRefs)
    if (hasMoved) requeue(cluster, index.in(cluster, namespace))
  })
  await context.observe(deliveryKind, ({ cluster, namespace, current, previous }) => {
    const [anyOwner] = index.in(cluster, namespace)
    const delivery = anyOwner ? (current ?? previous)?.object : undefined
    if (!delivery || jsonEqual(ofDelivery(current?.object), ofDelivery(previous?.object))) return
    const owner = subjectOfDelivery(cluster, delivery)
    if (index.has(cluster, owner)) requeue(cluster, [ownerText(owner)])
  })
  await context.observe(pulledSecretKind, ({ cluster, current, previous }) => {
    const owner = (current ?? previous)?.object.metadata.annotations?.[marks.owner]
    if (owner) requeue(cluster, [owner])
  })
  await observeBoundKinds(context, (cluster) => requeue(cluster, index.all(cluster)))
}

/** Keeps a canonical Secret, and a copy in its namespace, for each object that has connection details. */
export const connectionController: Controller = {
  name: 'connections',
  async start(context) {
    const { client } = context
    const index = new OwnerIndex()
    const queue: Queue<OwnerKey> = context.queue(async (key) => {
      const [cluster, text] = key
      const owner = parseOwner(text)
      const kind = await client.registry.catalog.findKind(cluster, owner.group, owner.resource)
      // Its API has been withdrawn, and may come back.
      if (!kind && index.has(cluster, owner)) return
      const object = kind?.custom ? await client.get(kind, { cluster, ...owner }) : undefined
      const found = kind && object && { kind, object }
      if (await reconcileConnection(client, { cluster, owner, found })) queue.addAfter(key, OPERATOR_PATIENCE_MS / 5)
    })
    await observeTriggers(context, index, queue)
  },
}
