/** Pure: what the hub offers a target, from its exports and preferences. */
import { qualified, type Condition, type GroupResource } from '../../../apis/meta.js'
import { KUBERNETES_EXPORT, type SyncedResource, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { apisOf } from '../../registry/api.js'
import type { Kind } from '../../registry/kind.js'
import { isReservedGroup } from '../../registry/kinds/apiextensions/validation.js'
import { identityHashOf } from '../../registry/kinds/exports/identity.js'
import { exportedKinds } from '../../registry/kinds/index.js'
import { syncedResourceOf } from '../../render/destination.js'
import { extraKindsOf, isWithheld } from '../../render/extra.js'
import { compareVersions } from '../../runtime/api-versions.js'
import { findCondition } from '../../runtime/conditions.js'
import { jsonEqual } from '../../runtime/json.js'
import { conditionOf } from '../exports/binding-status.js'
import { originOf } from '../exports/bound-kinds.js'
import { nameOfKind, problemsOf, usableApis } from '../exports/published.js'
import type { Followed, Problem } from '../exports/references.js'

export interface OfferFacts {
  /** Of the target whose spec the rest was gathered for. */
  generation?: number
  exports: readonly Followed[]
  importProblems: readonly string[]
}

type Preference = NonNullable<SyncTarget['spec']['versionPreferences']>[number]

const isFor = (kind: Kind, { group, resource }: GroupResource) => kind.group === group && kind.plural === resource
const because = (reason: string, messages: readonly string[]) => messages.map((message) => ({ reason, message }))

function versionsOf(kind: Kind): string[] {
  const served = apisOf(kind).filter(({ version }) => !version.unserved)
  const names = served.map((api) => (api.group === kind.group ? api.version.name : api.apiVersion))
  return kind.custom ? names.sort(compareVersions) : names
}

function offerOf(target: SyncTarget, kind: Kind): SyncedResource {
  const versions =
    target.spec.versionPreferences?.find((preference) => isFor(kind, preference))?.versions ?? versionsOf(kind)
  const [identityHash, definitionHash] = [identityHashOf(kind), originOf(kind)?.id]
  const old = syncedResourceOf(target, kind)
  if (old && jsonEqual(old.versions, versions) && old.definitionHash === definitionHash) return old
  // Until the syncer answers, objects go on in the version agreed before, if that is still allowed.
  const { negotiatedVersion, schemaHash } =
    versions.includes(old?.negotiatedVersion ?? '') && old ? old : ({} as Partial<SyncedResource>)
  const offer = { group: kind.group, resource: kind.plural, versions, identityHash, definitionHash }
  return { ...offer, state: 'Pending', negotiatedVersion, schemaHash }
}

/** A cluster has one resource of each name. The export that is offered already keeps it, or else the first. */
function customKindsOf(target: SyncTarget, exports: readonly Followed[]): { kinds: Kind[]; conflicts: string[] } {
  const isOffered = (kind: Kind) => Number(syncedResourceOf(target, kind)?.identityHash === kind.identity)
  const candidates = exports
    .flatMap(({ name, published }) => (published ? usableApis(published).map(({ kind }) => ({ name, kind })) : []))
    .sort((a, b) => isOffered(b.kind) - isOffered(a.kind))
  const holders = new Map<string, (typeof candidates)[number]>()
  const conflicts: string[] = []
  for (const candidate of candidates) {
    const { name, kind } = candidate
    const holder = holders.get(nameOfKind(kind))
    const refused = `${nameOfKind(kind)} of the export ${name} is not offered`
    if (isReservedGroup(kind.group)) conflicts.push(`${refused}: its group is served by the hub itself`)
    else if (!holder) holders.set(nameOfKind(kind), candidate)
    else if (holder.kind.identity !== kind.identity) conflicts.push(`${refused}: the export ${holder.name} has it too`)
  }
  const kinds = [...holders].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, { kind }]) => kind)
  return { kinds: kinds.filter((kind) => !isWithheld(kind, target)), conflicts: conflicts.sort() }
}

const exportProblems = ({ problem, published }: Followed): Problem[] =>
  published ? because('APIResourceSchemaInvalid', problemsOf(published)) : problem ? [problem] : []

function problemsWith(preference: Preference, kinds: readonly Kind[]): string[] {
  const name = qualified(preference.resource, preference.group)
  const kind = kinds.find((candidate) => isFor(candidate, preference))
  if (!kind) return [`${name} is in none of the supported exports`]
  const unknown = preference.versions.filter((version) => !versionsOf(kind).includes(version))
  return unknown.length > 0
    ? [`the hub has no ${unknown.join(', ')} of ${name}, only ${versionsOf(kind).join(', ')}`]
    : []
}

function unknownExtras({ spec }: SyncTarget, kinds: readonly Kind[]): string[] {
  return (spec.extraResources ?? [])
    .filter((extra) => !kinds.some((kind) => isFor(kind, extra)))
    .map(({ group, resource }) => `${qualified(resource, group)} is neither built in nor in a supported export`)
}

export function planOffers(
  target: SyncTarget,
  { generation, exports, importProblems }: OfferFacts,
): { syncedResources: SyncedResource[]; conditions: Condition[] } {
  const { versionPreferences = [], importedAPIs, extraResources } = target.spec
  const custom = customKindsOf(target, exports)
  const hasBuiltIns = exports.some(({ name, published }) => name === KUBERNETES_EXPORT && published)
  const kinds = [...(hasBuiltIns ? exportedKinds : []), ...extraKindsOf(target), ...custom.kinds]
  const ofPreferences = versionPreferences.flatMap((preference) => problemsWith(preference, kinds))
  const ifRelevant = (field: unknown, planned: Condition) =>
    field || findCondition(target.status?.conditions, planned.type) ? [planned] : []
  const conditions = [
    conditionOf('ExportsValid', [...exports.flatMap(exportProblems), ...because('NamingConflicts', custom.conflicts)]),
    conditionOf('VersionPreferencesValid', because('UnknownVersion', ofPreferences)),
    ...ifRelevant(
      extraResources,
      conditionOf('ExtraResourcesValid', because('UnknownResource', unknownExtras(target, kinds))),
    ),
    ...ifRelevant(importedAPIs, conditionOf('APIImporterReady', because('NotImported', importProblems))),
  ]
  return {
    syncedResources: kinds.map((kind) => offerOf(target, kind)),
    conditions: conditions.map((planned) => ({ ...planned, observedGeneration: generation })),
  }
}
