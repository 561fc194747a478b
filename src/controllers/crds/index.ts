import { timestamp } from '../../../apis/meta.js'
import { prefixOf } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { resourceNamed } from '../../registry/kinds/apiextensions/definition.js'
import {
  CLEANUP_FINALIZER,
  crdKind,
  kindOfCrd,
  type Crd,
  type CrdNames,
} from '../../registry/kinds/apiextensions/index.js'
import { boundApiKind } from '../../registry/kinds/exports/records.js'
import type { LocalClient } from '../../registry/local-client.js'
import { discardAll } from '../../registry/unserved.js'
import { jsonEqual } from '../../runtime/json.js'
import type { Controller } from '../controller.js'
import { syncableKindsIn } from '../exports/syncable.js'
import { sweep } from '../sweep.js'
import { planStatus } from './status.js'

const groupOf = (name: string) => resourceNamed(name).group

/** Names are shared within a group, so its definitions are settled together, one after the other, oldest first. */
async function settleNames(client: LocalClient, cluster: string, group: string): Promise<void> {
  const crds: Crd[] = []
  for await (const stored of client.scan(crdKind, { cluster })) {
    if (groupOf(stored.address.name) === group) crds.push(stored.object)
  }
  if (crds.length === 0) return
  const others = [...client.registry.catalog.common, ...(await syncableKindsIn(client, cluster))]
  const taken = others.filter((kind) => kind.group === group)
  crds.sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
  const held = new Map<string, CrdNames>(crds.map(({ metadata, status }) => [metadata.name, status.acceptedNames]))
  for (const crd of crds) {
    const { name } = crd.metadata
    held.delete(name)
    const status = planStatus(crd, [...held.values(), ...taken], timestamp())
    if (!jsonEqual(status, crd.status)) await client.update(crdKind, cluster, { ...crd, status }, 'status')
    held.set(name, status.acceptedNames)
  }
}

async function terminate(client: LocalClient, cluster: string, name: string): Promise<void> {
  const address = { cluster, namespace: '', name }
  const crd = await client.get(crdKind, address)
  if (!crd?.metadata.deletionTimestamp || !crd.metadata.finalizers?.includes(CLEANUP_FINALIZER)) return
  const kind = kindOfCrd(crd)
  const held = kind ? await sweep(client, [kind], { cluster }) : []
  if (held.length === 0) await client.removeFinalizer(crdKind, address, CLEANUP_FINALIZER)
}

/** Grants CustomResourceDefinitions their names, and deletes their objects before they go. */
export const crdController: Controller = {
  name: 'crds',
  async start(context) {
    const { client } = context
    const groups = context.queue<[string, string]>(([cluster, group]) => settleNames(client, cluster, group))
    const deletions = context.queue<[string, string]>(([cluster, name]) => terminate(client, cluster, name))
    const departed = new Map<string, Kind>()
    const leftovers = context.queue<[string, string]>(async ([cluster, identity]) => {
      const kind = departed.get(identity)
      // Nobody can reach the objects of a definition that has gone, as it does at once if its finalizer is taken away.
      if (kind) await discardAll(client.registry.store, prefixOf(kind, { cluster }))
      departed.delete(identity)
    })
    const terminating = new Set<string>()

    await context.observeEverything((_change, { cluster, group, resource }) => {
      if (terminating.has(`${cluster}/${resource}.${group}`)) deletions.add([cluster, `${resource}.${group}`])
    })
    await context.observe(boundApiKind, ({ cluster, name, previous }) => {
      if (previous) groups.add([cluster, groupOf(name)])
    })
    await context.observe(crdKind, ({ cluster, name, current, previous }) => {
      groups.add([cluster, groupOf(name)])
      if (current?.isDeleting) {
        terminating.add(`${cluster}/${name}`)
        deletions.add([cluster, name])
      } else terminating.delete(`${cluster}/${name}`)
      const kind = previous && !current ? kindOfCrd(previous.object) : undefined
      if (!kind?.identity) return
      departed.set(kind.identity, kind)
      leftovers.add([cluster, kind.identity])
    })
  },
}
