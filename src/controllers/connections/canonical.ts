/** How the hub's own controllers publish an object's connection details. */
import {
  canonicalName,
  CONNECTIONS_NAMESPACE,
  OWNER_ANNOTATION,
  ownerText,
  type Details,
  type Owner,
} from '../../../apis/cellplane/connections.js'
import { GROUP } from '../../../apis/cellplane/names.js'
import type { KubeObject, ObjectMeta } from '../../../apis/meta.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { secretKind, type Secret } from '../../registry/kinds/core/secret.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { clone, jsonEqual } from '../../runtime/json.js'

/** On a canonical Secret, and the first on a copy too. */
export const marks = {
  owner: OWNER_ANNOTATION,
  ownerUID: `${GROUP}/connection-owner-uid`,
  /** Where the hub takes the data from. Unset: a controller writes it. */
  source: `${GROUP}/connection-source`,
} as const

export const ownerOf = ({ group, plural }: Pick<Kind, 'group' | 'plural'>, metadata: ObjectMeta): Owner => ({
  group,
  resource: plural,
  namespace: metadata.namespace ?? '',
  name: metadata.name,
})

export const canonicalAddress = (cluster: string, owner: Owner): Address => ({
  cluster,
  namespace: CONNECTIONS_NAMESPACE,
  name: canonicalName(owner),
})

export const removeSecret = (client: LocalClient, cluster: string, secret: Secret) => {
  const { uid, resourceVersion } = secret.metadata
  return client.delete(secretKind, addressOf(cluster, secret), { preconditions: { uid, resourceVersion } })
}

export type SecretDraft = Details & { metadata: ObjectMeta }

/** Writes only a difference, and keeps others' labels and annotations. Throws a Conflict if `old` is out of date. */
export async function putSecret(client: LocalClient, cluster: string, draft: SecretDraft, old: Secret | undefined) {
  const { metadata } = draft
  const type = draft.type || 'Opaque'
  const data = Object.keys(draft.data ?? {}).length > 0 ? draft.data : undefined
  const isFrozen = old && (old.type !== type || (old.immutable && !jsonEqual(old.data, data)))
  if (isFrozen) await removeSecret(client, cluster, old)
  if (!old || isFrozen) return void (await client.create(secretKind, cluster, draft))
  const annotations = { ...old.metadata.annotations, ...metadata.annotations }
  const labels = metadata.labels ? { ...old.metadata.labels, ...metadata.labels } : old.metadata.labels
  const next = clone({ ...old, data, metadata: { ...old.metadata, ...metadata, annotations, labels } })
  if (!jsonEqual(next, old)) await client.update(secretKind, cluster, next)
}

export function canonicalDraft(owner: Owner, uid: string, { type, data }: Details, source?: string): SecretDraft {
  const annotations = { [marks.owner]: ownerText(owner), [marks.ownerUID]: uid, [marks.source]: source as string }
  return { metadata: { name: canonicalName(owner), namespace: CONNECTIONS_NAMESPACE, annotations }, type, data }
}

export const ensureConnectionsNamespace = (client: LocalClient, cluster: string) =>
  client.ensure(namespaceKind, cluster, { metadata: { name: CONNECTIONS_NAMESPACE } })

/**
 * Sets the details of a stored custom object that asks for a Secret (`askedName`), in place of any from a target. The
 * copy follows, and both go with the object. The caller answers for the object's namespace being allowed to know them.
 */
export async function writeCanonical(
  client: LocalClient,
  cluster: string,
  { kind, object: { metadata } }: { kind: Kind; object: KubeObject },
  details: Details,
): Promise<void> {
  const owner = ownerOf(kind, metadata)
  await ensureConnectionsNamespace(client, cluster)
  const old = await client.get(secretKind, canonicalAddress(cluster, owner))
  await putSecret(client, cluster, canonicalDraft(owner, metadata.uid ?? '', details), old)
}
