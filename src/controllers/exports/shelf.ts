/** The objects that are kept, unserved, after their binding has gone. They go with their namespace or workspace. */
import type { BoundApi } from '../../../apis/apis/records.js'
import { parseKey, prefixOf } from '../../registry/keys.js'
import { resourceNamed } from '../../registry/kinds/apiextensions/definition.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { discardAll, hasAny } from '../../registry/unserved.js'

/** Of all the objects that a workspace has under a BoundAPI's name and this identity, whatever their scope. */
export function prefixUnder(cluster: string, name: string, identity: string): string {
  return prefixOf({ ...resourceNamed(name), identity, namespaced: true }, { cluster })
}

async function discardHomeless(client: LocalClient, cluster: string, prefix: string): Promise<void> {
  const { store } = client.registry
  for (let after: string | undefined; ;) {
    const [first] = (await store.list(prefix, { after, limit: 1 })).entries
    const name = first && parseKey(first.key)?.namespace
    if (!name) return
    const namespace = await client.get(namespaceKind, { cluster, namespace: '', name })
    if (!namespace || namespace.metadata.deletionTimestamp) await discardAll(store, `${prefix}${name}/`)
    after = `${prefix}${name}/\uffff`
  }
}

/** Those of the record's shelved identities that still have objects. */
export async function tidyShelf(client: LocalClient, cluster: string, { metadata, spec }: BoundApi): Promise<string[]> {
  const kept: string[] = []
  for (const identity of spec.shelved ?? []) {
    const prefix = prefixUnder(cluster, metadata.name, identity)
    await discardHomeless(client, cluster, prefix)
    if (await hasAny(client.registry.store, prefix)) kept.push(identity)
  }
  return kept
}

export async function discardUnder(client: LocalClient, cluster: string, { metadata, spec }: BoundApi): Promise<void> {
  for (const identity of [spec.source?.identityHash ?? [], spec.shelved ?? []].flat())
    await discardAll(client.registry.store, prefixUnder(cluster, metadata.name, identity))
}
