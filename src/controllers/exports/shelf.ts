/** The objects that are kept, unserved, after their binding has gone. They go with their namespace or workspace. */
import type { BoundApi } from '../../../apis/apis/records.js'
import { prefixOf } from '../../registry/keys.js'
import { resourceNamed } from '../../registry/kinds/apiextensions/definition.js'
import { boundApiKind } from '../../registry/kinds/exports/records.js'
import type { LocalClient } from '../../registry/local-client.js'
import { discardAll, hasAny } from '../../registry/unserved.js'

/** Of the objects that a workspace has under a BoundAPI's name and this identity, whatever their scope. */
export function prefixUnder(cluster: string, name: string, identity: string, namespace?: string): string {
  return prefixOf({ ...resourceNamed(name), identity, namespaced: true }, { cluster, namespace })
}

/** Those of the record's shelved identities that still have objects. */
export async function stillShelved(client: LocalClient, cluster: string, { metadata, spec }: BoundApi) {
  const kept: string[] = []
  for (const identity of spec.shelved ?? [])
    if (await hasAny(client.registry.store, prefixUnder(cluster, metadata.name, identity))) kept.push(identity)
  return kept
}

/** For a namespace or workspace that is otherwise empty. Served identities count too: one may have just been bound. */
export async function discardShelved(client: LocalClient, cluster: string, namespace?: string): Promise<void> {
  for (const { metadata, spec } of await client.list(boundApiKind, { cluster })) {
    for (const identity of [spec.source?.identityHash ?? [], spec.shelved ?? []].flat())
      await discardAll(client.registry.store, prefixUnder(cluster, metadata.name, identity, namespace))
  }
}
