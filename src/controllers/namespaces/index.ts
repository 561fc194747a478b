import { timestamp } from '../../../apis/meta.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { withConditions } from '../../runtime/conditions.js'
import type { Controller } from '../controller.js'
import { discardShelved } from '../exports/shelf.js'
import { sweep } from '../sweep.js'
import { terminationConditions } from './conditions.js'

const CONTENT_FINALIZER = 'kubernetes'

async function terminate(client: LocalClient, cluster: string, name: string): Promise<void> {
  const address = { cluster, namespace: '', name }
  const namespace = await client.get(namespaceKind, address)
  if (!namespace?.metadata.deletionTimestamp || !namespace.spec?.finalizers?.includes(CONTENT_FINALIZER)) return

  const kinds = (await client.registry.catalog.kindsIn(cluster)).filter((kind) => kind.namespaced)
  const held = await sweep(client, kinds, { cluster, namespace: name })
  const remnants = held.map(({ address, object }) => ({ ...address, finalizers: object.metadata.finalizers ?? [] }))
  await client.setStatus(namespaceKind, address, ({ status }) => ({
    ...status,
    conditions: withConditions(status?.conditions, terminationConditions(remnants), timestamp()),
  }))
  if (held.length > 0) return
  await discardShelved(client, cluster, name)
  await client.change(
    namespaceKind,
    address,
    (next) => (next.spec = { finalizers: next.spec?.finalizers?.filter((held) => held !== CONTENT_FINALIZER) }),
    'finalize',
  )
}

/** Empties a namespace that is being deleted, and then lets it go. */
export const namespaceController: Controller = {
  name: 'namespaces',
  async start(context) {
    const queue = context.queue<[string, string]>(([cluster, name]) => terminate(context.client, cluster, name))
    const terminating = new Set<string>()
    await context.observeEverything((_change, { cluster, namespace }) => {
      if (terminating.has(`${cluster}/${namespace}`)) queue.add([cluster, namespace])
    })
    await context.observe(namespaceKind, ({ cluster, name, current }) => {
      if (!current?.isDeleting) return void terminating.delete(`${cluster}/${name}`)
      terminating.add(`${cluster}/${name}`)
      queue.add([cluster, name])
    })
  },
}
