/** Pure: what the hub offers a target, from its exports and preferences. */
import { createHash } from 'node:crypto'
import { qualified, type Condition } from '../../../apis/meta.js'
import { KUBERNETES_EXPORT, type SyncedResource, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { apisOf } from '../../registry/api.js'
import type { Kind } from '../../registry/kind.js'
import { exportedKinds } from '../../registry/kinds/index.js'
import { syncedResourceOf } from '../../render/destination.js'
import { condition } from '../../runtime/conditions.js'
import { jsonEqual } from '../../runtime/json.js'

/** Every workspace's `kubernetes` export is the same one. */
const KUBERNETES_IDENTITY = createHash('sha256').update(KUBERNETES_EXPORT).digest('hex')

type Preference = NonNullable<SyncTarget['spec']['versionPreferences']>[number]

const versionsOf = (kind: Kind) =>
  apisOf(kind).map((api) => (api.group === kind.group ? api.version.name : api.apiVersion))
const isFor = (kind: Kind, { group, resource }: Preference) => kind.group === group && kind.plural === resource

function offerOf(target: SyncTarget, kind: Kind): SyncedResource {
  const versions =
    target.spec.versionPreferences?.find((preference) => isFor(kind, preference))?.versions ?? versionsOf(kind)
  const old = syncedResourceOf(target, kind)
  if (old && jsonEqual(old.versions, versions)) return old
  // Until the syncer answers, objects go on in the version agreed before, if that is still allowed.
  const { negotiatedVersion, schemaHash } =
    versions.includes(old?.negotiatedVersion ?? '') && old ? old : ({} as Partial<SyncedResource>)
  const offer = { group: kind.group, resource: kind.plural, versions, identityHash: KUBERNETES_IDENTITY }
  return { ...offer, state: 'Pending', negotiatedVersion, schemaHash }
}

function problemsWith(preference: Preference, kinds: readonly Kind[]): string[] {
  const name = qualified(preference.resource, preference.group)
  const kind = kinds.find((candidate) => isFor(candidate, preference))
  if (!kind) return [`${name} is in none of the supported exports`]
  const unknown = preference.versions.filter((version) => !versionsOf(kind).includes(version))
  return unknown.length > 0
    ? [`the hub has no ${unknown.join(', ')} of ${name}, only ${versionsOf(kind).join(', ')}`]
    : []
}

function validity(type: string, reason: string, problems: string[]): Condition {
  return problems.length > 0 ? condition(type, false, reason, problems.join('; ')) : condition(type, true, 'Valid')
}

export function planOffers(target: SyncTarget): { syncedResources: SyncedResource[]; conditions: Condition[] } {
  const { supportedAPIExports, versionPreferences = [] } = target.spec
  const unknown = supportedAPIExports.filter((reference) => reference.export !== KUBERNETES_EXPORT)
  const kinds = unknown.length < supportedAPIExports.length ? exportedKinds : []
  const missing = unknown.map(({ path, export: name }) => `there is no export ${path ? `${path}:` : ''}${name}`)
  return {
    syncedResources: kinds.map((kind) => offerOf(target, kind)),
    conditions: [
      validity('ExportsValid', 'APIExportNotFound', missing),
      validity(
        'VersionPreferencesValid',
        'UnknownVersion',
        versionPreferences.flatMap((it) => problemsWith(it, kinds)),
      ),
    ],
  }
}
