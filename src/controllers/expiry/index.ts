import { hasMirrorLabel, isMirror } from '../../../apis/cellplane/mirror.js'
import type { Kind, Lifetimes } from '../../registry/kind.js'
import type { Stored } from '../../registry/stored.js'
import type { Controller, ControllerContext, Queue } from '../controller.js'

async function expire(context: ControllerContext, kind: Kind, lifetimes: Lifetimes): Promise<void> {
  const { client } = context
  const queue: Queue<[string, string, string]> = context.queue(async (key) => {
    const [cluster, namespace, name] = key
    const address = { cluster, namespace, name }
    const object = await client.get(kind, address)
    const due = object && kind.expiresAt?.(object, lifetimes)
    if (!object || due === undefined || object.metadata.deletionTimestamp || isMirror(object)) return
    if (due > Date.now()) return queue.addAfter(key, due - Date.now())
    const { uid, resourceVersion } = object.metadata
    await client.delete(kind, address, { preconditions: { uid, resourceVersion }, propagationPolicy: 'Background' })
  })
  // A mirror lasts as long as its source.
  const dueOf = (stored?: Stored) =>
    stored && !hasMirrorLabel(stored.labels) ? kind.expiresAt?.(stored.object, lifetimes) : undefined
  await context.observe(kind, ({ cluster, namespace, name, current, previous }) => {
    const due = dueOf(current)
    if (due === undefined && dueOf(previous) === undefined) return
    // This replaces the object's timer, so one that is gone leaves none behind.
    queue.addAfter([cluster, namespace, name], Math.max(0, (due ?? 0) - Date.now()))
  })
}

/** Deletes objects whose time is up: old Events, and finished Jobs with a TTL. */
export const expiryControllerFor = (lifetimes: Lifetimes): Controller => ({
  name: 'expiry',
  async start(context) {
    const mortal = context.client.registry.catalog.common.filter((kind) => kind.expiresAt !== undefined)
    await Promise.all(mortal.map((kind) => expire(context, kind, lifetimes)))
  },
})
