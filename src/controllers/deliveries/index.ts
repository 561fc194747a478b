import { createHmac } from 'node:crypto'
import { deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { TargetIndex } from '../../registry/orders/target-index.js'
import { canonicalJson } from '../../runtime/json.js'
import type { Controller, Queue } from '../controller.js'
import { areMany, Gathering } from '../gathering.js'
import { gatherFacts } from './facts.js'
import { isDeliverable } from './kinds.js'
import type { Subject } from './names.js'
import type { Hasher } from './planned.js'
import { reconcileObject } from './reconcile.js'
import { ROLLOUT_PATIENCE_MS, ROLLOUT_WAITING } from './rollout.js'
import { observeRoster } from './roster.js'
import { observeTriggers } from './triggers.js'

/** An order is looked at again only in case its target or namespace changed as it was written. Its report comes sooner. */
const SECOND_LOOK_MS = 2000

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
    /** By object, the name of its kind, which its workspace may no longer have. */
    const kindNames = new Map<string, { name: string }>()

    /** By object, how many targets it has, if they are many. */
    const widths = new Map<string, number>()

    const readDeliveries = await observeRoster(context)
    const later = new Gathering<ObjectKey>(context, (key) => objects.add(key))
    const objects: Queue<ObjectKey> = context.queue(async (key) => {
      later.forget(key)
      const [cluster, group, resource, namespace, name] = key
      const noted = kindNames.get(key.join('/'))
      const found = await client.registry.catalog.findKind(cluster, group, resource)
      const kind = found && isDeliverable(found) ? found : undefined
      const kindName = kind?.kind ?? noted?.name
      if (kindName) {
        const subject = { cluster, group, resource, kind: kindName, namespace, name }
        const facts = await gatherFacts(client, subject, kind, readDeliveries)
        const { orders } = await reconcileObject(client, subject, facts, hashOf)
        if (areMany(orders.length)) widths.set(key.join('/'), orders.length)
        else widths.delete(key.join('/'))
        if (orders.some(({ wait }) => wait?.reason === ROLLOUT_WAITING)) objects.addAfter(key, ROLLOUT_PATIENCE_MS / 10)
      }
      if (kindNames.get(key.join('/')) === noted) kindNames.delete(key.join('/'))
    }, 32)

    await dropOrphanedBodies(client)
    await observeTriggers(context, index, (subject, cause) => {
      const key = keyOf(subject)
      if (subject.kind) kindNames.set(key.join('/'), { name: subject.kind })
      if (cause === 'order') later.within(key, SECOND_LOOK_MS)
      else if (cause) later.among(widths.get(key.join('/')) ?? 0, key)
      else objects.add(key)
    })
  },
})
