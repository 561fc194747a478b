/** Which objects a provider reaches: those of its export in bound workspaces, and what their accepted claims cover. */
import type { ApiBinding } from '../../../apis/apis/api-binding.js'
import type { ApiExport } from '../../../apis/apis/api-export.js'
import { APIS_GROUP } from '../../../apis/apis/api-resource-schema.js'
import { qualified, type GroupResource, type Labels } from '../../../apis/meta.js'
import { ADMINS_NAMESPACES, READ_VERBS } from '../../registry/authority.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { apiBindingKind } from '../../registry/kinds/exports/api-binding.js'
import type { Access, Consumers, Topic } from '../../registry/kinds/exports/consumers.js'
import type { Stored } from '../../registry/stored.js'
import { matchesSelector } from '../../runtime/selectors.js'

export interface Provider {
  /** The id of the export's workspace. */
  cluster: string
  export: ApiExport
  consumers: Consumers
}

export const topicOf = ({ cluster, export: { metadata } }: Provider, { group, resource }: GroupResource): Topic => ({
  cluster,
  name: metadata.name,
  resource: qualified(resource, group),
})

/** What the export of a provider lets it do with one kind, by one verb. */
export class Reach {
  readonly topic: Topic

  constructor(
    private readonly provider: Provider,
    private readonly kind: Kind,
    private readonly verb: string,
  ) {
    this.topic = topicOf(provider, { group: kind.group, resource: kind.plural })
  }

  /** A provider may read the bindings of its export without a claim. */
  get #readsBindings(): boolean {
    return this.kind === apiBindingKind && READ_VERBS.includes(this.verb)
  }

  extendsTo(cluster: string): boolean {
    return this.#accessIn(cluster).length > 0
  }

  covers({ cluster, namespace, name }: Address, labels: () => Labels | undefined): boolean {
    const isClosed = ADMINS_NAMESPACES.includes(this.kind === namespaceKind ? name : namespace)
    const isNamed = (wanted: { name?: string; namespace?: string }) =>
      (!wanted.name || wanted.name === name) && (!wanted.namespace || wanted.namespace === namespace)
    return this.#accessIn(cluster).some(
      ({ selector, resourceSelector }) =>
        !selector || (!isClosed && (resourceSelector?.some(isNamed) ?? true) && matchesSelector(selector, labels())),
    )
  }

  sees(stored: Stored): boolean {
    if (this.covers(stored.address, () => stored.labels)) return true
    if (!this.#readsBindings) return false
    const { spec, status } = stored.object as ApiBinding
    return status?.apiExportClusterName === this.topic.cluster && spec.reference.export.name === this.topic.name
  }

  #accessIn(cluster: string): Access[] {
    const { kind, verb, provider } = this
    // A provider that could write bindings would accept its own claims.
    if (kind.group === APIS_GROUP && !READ_VERBS.includes(verb)) return []
    return (provider.consumers.of(this.topic).get(cluster) ?? []).filter(
      ({ identityHash, verbs, binding }) =>
        identityHash === (kind.identity ?? '') &&
        (binding !== undefined || identityHash === provider.export.status?.identityHash) &&
        (verbs.includes('*') || verbs.includes(verb)),
    )
  }
}
