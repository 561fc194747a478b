import { hasMirrorLabel, isMirror } from '../../../apis/cellplane/mirror.js'
import type { Kind } from '../../registry/kind.js'
import type { Controller, ControllerContext, Queue } from '../controller.js'

async function expire(context: ControllerContext, kind: Kind): Promise<void> {
  const { client } = context
  const queue: Queue<[string, string, string]> = context.queue(async (key) => {
    const [cluster, namespace, name] = key
    const address = { cluster, namespace, name }
    const object = await client.get(kind, address)
    const due = object && kind.expiresAt?.(object)
    if (!object || due === undefined || object.metadata.deletionTimestamp || isMirror(object)) return
    if (due > Date.now()) return queue.addAfter(key, due - Date.now())
    const { uid, resourceVersion } = object.metadata
    await client.delete(kind, address, { preconditions: { uid, resourceVersion }, propagationPolicy: 'Background' })
  })
  await context.observe(kind, ({ cluster, namespace, name, current }) => {
    // A mirror lasts as long as its source.
    if (!current || hasMirrorLabel(current.labels)) return
    if (kind.expiresAt?.(current.object) !== undefined) queue.add([cluster, namespace, name])
  })
}

/** Deletes objects whose time is up: old Events, and finished Jobs with a TTL. */
export const expiryController: Controller = {
  name: 'expiry',
  async start(context) {
    const mortal = context.client.registry.catalog.common.filter((kind) => kind.expiresAt !== undefined)
    await Promise.all(mortal.map((kind) => expire(context, kind)))
  },
}
