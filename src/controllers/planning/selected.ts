import type { Override, OverrideResource } from '../../../apis/cellplane/override.js'
import type { KubeObject } from '../../../apis/meta.js'
import { findApi } from '../../registry/api.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { selectsObject } from '../../render/overrides/select.js'

export function kindNamedBy(
  kinds: readonly Kind[],
  { apiVersion, kind }: Pick<OverrideResource, 'apiVersion' | 'kind'>,
) {
  return kinds.find((known) => known.kind === kind && known.access !== 'hidden' && findApi(known, apiVersion))
}

/** The objects that an Override selects, each once. */
export async function* selectedBy(
  client: LocalClient,
  cluster: string,
  { metadata: { namespace }, spec: { resources } }: Override,
): AsyncGenerator<{ kind: Kind; object: KubeObject }> {
  const kinds = await client.registry.catalog.kindsIn(cluster)
  for (const kind of new Set(resources.flatMap((resource) => kindNamedBy(kinds, resource) ?? []))) {
    const isNamespace = kind === namespaceKind
    const range = isNamespace ? { cluster, namePrefix: namespace } : { cluster, namespace }
    for await (const { object } of client.scan(kind, range)) {
      const isInside = !isNamespace || object.metadata.name === namespace
      if (isInside && resources.some((resource) => selectsObject(resource, kind, object))) yield { kind, object }
    }
  }
}
