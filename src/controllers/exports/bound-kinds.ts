import { ROOT } from '../../../apis/tenancy/workspace.js'
import type { KindSource } from '../../registry/catalog.js'
import { keyOf, type Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { customKind } from '../../registry/kinds/apiextensions/custom-kind.js'
import { addressFor } from '../../registry/kinds/apiextensions/definition.js'
import { withConversions } from '../../registry/kinds/exports/api-conversion.js'
import { apiDefinitionKind, boundApiKind, type ApiDefinition } from '../../registry/kinds/exports/records.js'
import type { LocalClient } from '../../registry/local-client.js'
import { RecentKinds } from '../../registry/recent-kinds.js'
import { Stored } from '../../registry/stored.js'
import { untilChanged } from '../../registry/until-changed.js'
import { customSyncRules } from '../../render/custom.js'
import { pathSegmentProblems } from '../../runtime/names.js'

/** A definition's id stands for its content, so every workspace shares the kind. */
const recent = new RecentKinds()
const origins = new WeakMap<Kind, { id: string } & Pick<ApiDefinition, 'schemaName' | 'schemaUID'>>()

/** Undefined for a kind that is neither exported nor imported. */
export const originOf = (kind: Kind) => origins.get(kind)

export async function kindOfDefinition(id: string, read: () => ApiDefinition): Promise<Kind> {
  const known = recent.get(id)
  if (known) return known
  const definition = read()
  const { crd, identityHash, conversions, nameValidation, schemaName, schemaUID } = definition
  const plain = await withConversions(customKind(crd, identityHash), conversions)
  const [storage] = plain.versions
  const kind = {
    ...plain,
    nameProblems: nameValidation === 'PathSegmentName' ? pathSegmentProblems : undefined,
    sync: customSyncRules(() => storage.schema(), storage.hasStatus ?? false),
  }
  origins.set(kind, { id, schemaName, schemaUID })
  return recent.add(id, kind, JSON.stringify(definition).length)
}

const definitionAddress = (id: string): Address => ({ cluster: ROOT, namespace: '', name: id })

/** The kinds that a workspace has through bindings and imports. */
export class BoundKinds implements KindSource {
  constructor(private readonly client: LocalClient) {}

  async find(cluster: string, group: string, plural: string): Promise<Kind | undefined> {
    const record = await this.client.get(boundApiKind, addressFor(cluster, { group, plural }))
    const kind = await this.#kindOf(record?.spec.source?.definition)
    return kind?.group === group ? kind : undefined
  }

  async list(cluster: string): Promise<Kind[]> {
    const records = await this.client.list(boundApiKind, { cluster })
    const kinds = await Promise.all(records.map(({ spec }) => this.#kindOf(spec.source?.definition)))
    return kinds.filter((kind) => kind !== undefined)
  }

  untilRedefined(cluster: string, kind: Kind, signal: AbortSignal): Promise<void> | undefined {
    const origin = origins.get(kind)
    if (!origin) return undefined
    return untilChanged(
      this.client.registry.store,
      keyOf(boundApiKind, addressFor(cluster, kind)),
      (entry) => !entry || Stored.shared(boundApiKind, entry).object.spec.source?.definition !== origin.id,
      signal,
    )
  }

  async #kindOf(id: string | undefined): Promise<Kind | undefined> {
    const known = id === undefined ? undefined : recent.get(id)
    if (known || id === undefined) return known
    const definition = await this.client.get(apiDefinitionKind, definitionAddress(id))
    return definition && kindOfDefinition(id, () => definition.spec)
  }
}
