import { createHmac } from 'node:crypto'
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { resourceOfOrder } from '../../../apis/cellplane/syncer-protocol.js'
import { isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { exportedKinds } from '../../registry/kinds/index.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import { canonicalJson, jsonEqual } from '../../runtime/json.js'
import { SetMap } from '../../runtime/set-map.js'
import type { Controller } from '../controller.js'
import { targetRefOf } from './names.js'
import type { Hasher } from './plan.js'
import { reconcileObject } from './reconcile.js'

type ObjectKey = [cluster: string, group: string, resource: string, namespace: string, name: string]

const keyOf = (cluster: string, { group, plural, namespaced }: Kind, namespace: string, name: string): ObjectKey => [
  cluster,
  group,
  plural,
  namespaced ? namespace : '',
  name,
]

function keyOfSubject(cluster: string, delivery: Delivery): ObjectKey {
  const { group, resource } = resourceOfOrder(delivery)
  const isNamespace = group === '' && resource === namespaceKind.plural
  return [cluster, group, resource, isNamespace ? '' : (delivery.metadata.namespace ?? ''), delivery.spec.object.name]
}

/** What of a target bears on its Deliveries. */
const bearing = (target: SyncTarget | undefined) =>
  target && [target.spec, target.status?.syncedResources, isReady(target)]

/** A crash between the writes of a body and of its Delivery leaves a body that nothing refers to. */
async function dropOrphanedBodies(client: LocalClient, used: ReadonlySet<string | undefined>): Promise<void> {
  for await (const { address } of client.scan(deliveryBodyKind, {})) {
    if (!used.has(address.name)) await client.delete(deliveryBodyKind, address)
  }
}

/** Keeps a Delivery for each object and assigned target, and adds the targets' reports up into the object's status. */
export const deliveryController = (hashKey: string): Controller => ({
  name: 'deliveries',
  async start(context) {
    const { client } = context
    const hashOf: Hasher = (uid, body) =>
      createHmac('sha256', hashKey).update(uid).update(canonicalJson(body)).digest('hex').slice(0, 32)

    const objects = context.queue<ObjectKey>(async ([cluster, group, resource, namespace, name]) => {
      const kind = await client.registry.catalog.findKind(cluster, group, resource)
      if (kind) await reconcileObject(client, kind, { cluster, namespace, name }, hashOf)
    }, 32)
    const namespaces = context.queue<[string, string]>(async ([cluster, namespace]) => {
      objects.add(keyOf(cluster, namespaceKind, '', namespace))
      for (const kind of exportedKinds) {
        for await (const { address } of client.scan(kind, { cluster, namespace })) {
          objects.add(keyOf(cluster, kind, namespace, address.name))
        }
      }
    })

    const assignments = new SetMap()
    await context.observe(assignmentKind, ({ cluster, namespace, name, current, previous }) => {
      assignments.set(`${cluster}/${namespace}`, name, current !== undefined)
      if (!jsonEqual(current?.object.status.targetRefs, previous?.object.status.targetRefs))
        namespaces.add([cluster, namespace])
    })

    const objectsOnTarget = new SetMap()
    let usedAtStart: Set<string | undefined> | undefined = new Set()
    await context.observe(deliveryKind, ({ cluster, current, previous }) => {
      const delivery = (current ?? previous)?.object
      if (!delivery) return
      const key = keyOfSubject(cluster, delivery)
      usedAtStart?.add(delivery.spec.hash)
      // An object that is made again has two Deliveries for a while, so the member names its own.
      objectsOnTarget.set(
        targetRefOf(delivery).uid,
        JSON.stringify([key, delivery.metadata.name]),
        current !== undefined,
      )
      objects.add(key)
    })
    await dropOrphanedBodies(client, usedAtStart)
    usedAtStart = undefined

    await context.observe(syncTargetKind, ({ current, previous }) => {
      if (jsonEqual(bearing(current?.object), bearing(previous?.object))) return
      for (const member of objectsOnTarget.get((current ?? previous)?.object.metadata.uid ?? '')) {
        objects.add((JSON.parse(member) as [ObjectKey])[0])
      }
    })

    for (const kind of [namespaceKind, ...exportedKinds]) {
      await context.observe(kind, ({ cluster, namespace, name, current }) => {
        const isAssigned = assignments.has(`${cluster}/${namespace || name}`)
        if (isAssigned || current?.isDeleting) objects.add(keyOf(cluster, kind, namespace, name))
      })
    }
  },
})
