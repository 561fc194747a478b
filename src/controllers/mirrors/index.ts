import { hasMirrorLabel, type MirroredResource } from '../../../apis/cellplane/mirror.js'
import { isReady } from '../../../apis/workload/sync-target.js'
import { mirroredKinds } from '../../registry/kinds/mirrored.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { replicaSetKind } from '../../registry/kinds/workloads/replica-set.js'
import type { TargetIndex } from '../../registry/orders/target-index.js'
import { readStored } from '../../registry/registry.js'
import { Tally } from '../../runtime/tally.js'
import type { Controller } from '../controller.js'
import { Home } from './home.js'
import { reviewMirror } from './keep.js'
import { Unrest } from './unrest.js'

/** Keeps mirrors right when nothing changes at their sources: their names, their owners, and whether they are known. */
export const mirrorController = (index: TargetIndex): Controller => ({
  name: 'mirrors',
  async start(context) {
    const { client } = context
    /** By `cluster/namespace`, how many mirrors it has. */
    const counts = new Tally()
    const namespaces = context.queue<[string, string]>(async ([cluster, namespace]) => {
      const home = await Home.of(client, cluster, namespace)
      for (const kind of Object.values(mirroredKinds)) {
        for await (const stored of client.scan(kind, { cluster, namespace })) {
          if (hasMirrorLabel(stored.labels)) await reviewMirror(home, stored)
        }
      }
    })
    const unrest = new Unrest()
    let isStarting = true
    const review = (cluster: string, namespace: string) => {
      if (isStarting) return
      unrest.note(`${cluster}/${namespace}`)
      if (counts.has(`${cluster}/${namespace}`)) namespaces.add([cluster, namespace])
    }
    // What a mirror was made from may have changed just before it was stored.
    const written = context.queue<[MirroredResource, string, string, string]>(async ([resource, ...place]) => {
      const [cluster, namespace, name] = place
      const stored = await readStored(client.registry.store, mirroredKinds[resource], { cluster, namespace, name })
      if (stored) await reviewMirror(await Home.of(client, cluster, namespace), stored)
    })
    const targets = context.queue<string>(async (uid) => {
      for (const { cluster, namespace } of await index.namespacesOn(uid)) review(cluster, namespace)
    })

    for (const [resource, kind] of Object.entries(mirroredKinds)) {
      await context.observe(kind, ({ cluster, namespace, name, current, previous }) => {
        if (!hasMirrorLabel((current ?? previous)?.labels)) return
        const scope = `${cluster}/${namespace}`
        counts.note(scope, { current, previous })
        if (isStarting) return namespaces.add([cluster, namespace])
        if (current && unrest.has(scope)) written.add([resource as MirroredResource, cluster, namespace, name])
        if (current && !previous && resource === 'jobs') review(cluster, namespace)
      })
    }
    await context.observe(replicaSetKind, ({ cluster, namespace, current, previous }) => {
      if (current && !previous) review(cluster, namespace)
    })
    await context.observe(deliveryKind, ({ cluster, namespace, current, previous }) => {
      if (isStarting) return
      const spec = current?.object.spec
      if (!spec || spec.action === 'Release' || (!previous && spec.resource === 'namespaces'))
        review(cluster, namespace)
    })
    await context.observe(syncTargetKind, ({ current, previous }) => {
      if (!current || !previous || isReady(current.object) === isReady(previous.object)) return
      targets.add(current.object.metadata.uid ?? '')
    })
    isStarting = false
  },
})
