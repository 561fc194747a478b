import { COPIES_FINALIZER, ORPHAN_COPIES_FINALIZER } from '../../../apis/cellplane/names.js'
import { storageApi } from '../../registry/api.js'
import { deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { refusalOf } from '../../registry/orders/refusal.js'
import { withWait } from '../../registry/orders/waiting.js'
import { hasReason } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { announce } from './announce.js'
import type { Subject } from './names.js'
import { planDeliveries, type Plan } from './plan.js'
import type { Facts, Hasher, Planned, Wanted } from './planned.js'

/** Requests get their turn between these, so an object with very many targets stalls nobody. */
const WRITES_AT_ONCE = 100

/** Bodies come first, so that no syncer sees an order without one. An order whose body cannot be stored is Blocked. */
async function planWithBodies(client: LocalClient, cluster: string, facts: Facts, hashOf: Hasher): Promise<Plan> {
  const plan = planDeliveries(facts, hashOf)
  const fresh = plan.orders.filter(({ delivery, old, body }) => body && delivery.spec.hash !== old?.spec.hash)
  const refusals = new Map<unknown, string | undefined>()
  for (const { delivery, body } of fresh) {
    if (refusals.has(body)) continue
    const stored = { metadata: { name: delivery.spec.hash ?? '' }, spec: body }
    refusals.set(body, await refusalOf(client.ensure(deliveryBodyKind, cluster, stored)))
  }
  if (![...refusals.values()].some(Boolean)) return plan
  const wanted = facts.wanted.map((one): Wanted => {
    const { body, version, overrides } = one.rendering
    const refusal = refusals.get(body)
    const message = `the hub cannot store what the target should hold: ${refusal}`
    return refusal ? { ...one, rendering: { phase: 'Blocked', reason: 'TooLarge', message, version, overrides } } : one
  })
  return planWithBodies(client, cluster, { ...facts, wanted }, hashOf)
}

/** Gives the orders, which say so if the hub refuses the status that they add up to. */
async function writeStatus(client: LocalClient, cluster: string, { kind, object }: Facts, plan: Plan) {
  const { orders, dropped, status } = plan
  if (!kind || !object || status === undefined) return orders
  const subresource = storageApi(kind).hasStatus ? 'status' : undefined
  // With the resourceVersion that was read, so that a status is never put on a newer spec.
  const refusal = await refusalOf(client.update(kind, cluster, { ...object, status }, subresource)).catch((error) => {
    // The write that got in between queues the object again, but without a Delivery its status would be left alone.
    if (dropped.length > 0 || !hasReason(error, 'Conflict', 'NotFound')) throw error
  })
  if (!refusal) return orders
  const message = `the hub cannot store the status of the object: ${refusal}`
  return orders.map((order) => {
    const { phase, copy } = order.delivery.status
    const shows = phase === 'Synced' && copy?.status && !order.wait
    return shows ? { ...order, wait: { phase, reason: 'InvalidStatus', message } } : order
  })
}

async function writeOrder(client: LocalClient, cluster: string, { delivery, old, wait }: Planned): Promise<void> {
  const draft = { ...delivery, status: withWait(delivery.status, wait) }
  if (!old) return void (await client.create(deliveryKind, cluster, draft))
  const next = { ...old, ...draft, metadata: { ...old.metadata, ...draft.metadata } }
  if (!jsonEqual(next, old)) await client.update(deliveryKind, cluster, next)
}

/** Targets can share a body, so one goes only when it is known which of the writes have happened. */
async function writeDeliveries(client: LocalClient, cluster: string, { orders, dropped }: Plan): Promise<void> {
  const changes = [
    ...orders.map((order) => ({
      before: order.old?.spec.hash,
      after: order.delivery.spec.hash,
      write: () => writeOrder(client, cluster, order),
    })),
    ...dropped.map((old) => ({
      before: old.spec.hash,
      after: undefined,
      write: () => client.delete(deliveryKind, addressOf(cluster, old)),
    })),
  ]
  const results: PromiseSettledResult<unknown>[] = []
  for (let i = 0; i < changes.length; i += WRITES_AT_ONCE) {
    results.push(...(await Promise.allSettled(changes.slice(i, i + WRITES_AT_ONCE).map(({ write }) => write()))))
  }
  const used = new Set(changes.map(({ before, after }, i) => (results[i]?.status === 'fulfilled' ? after : before)))
  for (const name of new Set(changes.flatMap(({ before, after }) => [before, after]))) {
    if (name && !used.has(name)) await client.delete(deliveryBodyKind, { cluster, namespace: '', name })
  }
  for (const result of results) if (result.status === 'rejected') throw result.reason
}

export async function reconcileObject(
  client: LocalClient,
  subject: Subject,
  facts: Facts,
  hashOf: Hasher,
): Promise<Plan> {
  const { cluster } = subject
  const { kind, object } = facts
  const plan = await planWithBodies(client, cluster, facts, hashOf)
  await writeDeliveries(client, cluster, { ...plan, orders: await writeStatus(client, cluster, facts, plan) })
  const held = object?.metadata.deletionTimestamp ? (object.metadata.finalizers ?? []) : []
  const done = plan.awaitsCopies ? [ORPHAN_COPIES_FINALIZER] : [ORPHAN_COPIES_FINALIZER, COPIES_FINALIZER]
  for (const finalizer of done)
    if (kind && held.includes(finalizer)) await client.removeFinalizer(kind, subject, finalizer)
  await announce(client, cluster, facts, plan)
  return plan
}
