/** Takes a workspace's objects from one definition of their API to the next. */
import { findApi, storageApi } from '../../registry/api.js'
import type { Kind } from '../../registry/kind.js'
import type { LocalClient } from '../../registry/local-client.js'
import { encode, headerOf } from '../../registry/stored.js'
import { pruneUnknown } from '../../registry/structural/index.js'
import { clone } from '../../runtime/json.js'

function mismatchOf(old: Kind, next: Kind): string | undefined {
  if (old.identity !== next.identity) return 'the export has another identity than the one that its objects are under'
  if (old.namespaced !== next.namespaced) return 'the new schema has another scope than its objects'
  return old.kind === next.kind ? undefined : `the new schema is of the kind ${next.kind}, and its objects are not`
}

/**
 * Rewrites the objects that are stored in a version which the next definition lacks, while there still are rules to
 * convert them. Says why they cannot move on, if so.
 */
export async function prepareUpgrade(client: LocalClient, cluster: string, old: Kind, next: Kind) {
  const mismatch = mismatchOf(old, next)
  if (mismatch || old.versions.every(({ name }) => next.versions.some((version) => version.name === name)))
    return mismatch
  const storage = storageApi(old)
  for await (const stored of client.scan(old, { cluster })) {
    const { key, value, revision } = stored.entry
    const { apiVersion } = headerOf(value)
    if (findApi(next, apiVersion)) continue
    const [lost] = findApi(next, storage.apiVersion)
      ? []
      : pruneUnknown(clone(stored.object), next.versions[0].schema())
    if (lost) return `the new schema lacks ${storage.version.name}, so ${stored.address.name} would lose ${lost}`
    if (apiVersion !== storage.apiVersion) await client.registry.store.put(key, encode(stored.object), revision)
  }
  return undefined
}
