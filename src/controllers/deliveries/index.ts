import { createHmac } from 'node:crypto'
import { deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { TargetIndex } from '../../registry/orders/target-index.js'
import { canonicalJson } from '../../runtime/json.js'
import type { Controller, Queue } from '../controller.js'
import { gatherFacts } from './facts.js'
import { isDeliverable } from './kinds.js'
import type { Subject } from './names.js'
import type { Hasher } from './planned.js'
import { reconcileObject } from './reconcile.js'
import { ROLLOUT_PATIENCE_MS, ROLLOUT_WAITING } from './rollout.js'
import { observeTriggers } from './triggers.js'

type ObjectKey = [cluster: string, group: string, resource: string, namespace: string, name: string]

const keyOf = (it: Omit<Subject, 'kind'>): ObjectKey => [it.cluster, it.group, it.resource, it.namespace, it.name]

/** A crash between the writes of a body and of its Delivery leaves a body that nothing refers to. */
async function dropOrphanedBodies(client: LocalClient): Promise<void> {
  const used = new Set<string | undefined>()
  for await (const { object } of client.scan(deliveryKind, {})) used.add(object.spec.hash)
  for await (const { address } of client.scan(deliveryBodyKind, {})) {
    if (!used.has(address.name)) await client.delete(deliveryBodyKind, address)
  }
}

/** Keeps a Delivery for each object and assigned target, and adds the targets' reports up into the object's status. */
export const deliveryController = (hashKey: string, index: TargetIndex): Controller => ({
  name: 'deliveries',
  async start(context) {
    const { client } = context
    const hashOf: Hasher = (uid, body) =>
      createHmac('sha256', hashKey).update(uid).update(canonicalJson(body)).digest('hex').slice(0, 32)
    /** By object, what its triggers knew that the store may no longer say. */
    const notes = new Map<string, { kind?: string; orphaned?: string }>()
    const note = (key: ObjectKey, news: { kind?: string; orphaned?: string }) =>
      notes.set(key.join('/'), { ...notes.get(key.join('/')), ...news })

    const objects: Queue<ObjectKey> = context.queue(async (key) => {
      const [cluster, group, resource, namespace, name] = key
      const noted = notes.get(key.join('/'))
      const found = await client.registry.catalog.findKind(cluster, group, resource)
      const kind = found && isDeliverable(found) ? found : undefined
      const kindName = kind?.kind ?? noted?.kind
      if (kindName) {
        const subject = { cluster, group, resource, kind: kindName, namespace, name }
        const facts = await gatherFacts(client, subject, kind)
        const orphaned = notes.get(key.join('/'))?.orphaned
        const { orders } = await reconcileObject(client, subject, { ...facts, orphaned }, hashOf)
        if (orders.some(({ wait }) => wait?.reason === ROLLOUT_WAITING)) objects.addAfter(key, ROLLOUT_PATIENCE_MS / 10)
      }
      if (notes.get(key.join('/')) === noted) notes.delete(key.join('/'))
    }, 32)

    await dropOrphanedBodies(client)
    await observeTriggers(context, index, {
      object(subject) {
        if (subject.kind) note(keyOf(subject), { kind: subject.kind })
        objects.add(keyOf(subject))
      },
      orphaned: (subject, uid) => note(keyOf(subject), { orphaned: uid }),
    })
  },
})
