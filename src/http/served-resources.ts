/** What a workspace serves, by group and version and in Kubernetes' order. Discovery and OpenAPI both publish this. */
import { READ_VERBS } from '../registry/authority.js'
import type { Kind, KindVersion } from '../registry/kind.js'
import { compareVersions } from '../runtime/api-versions.js'
import type { Action } from './exchange.js'

export interface GroupVersionKind {
  group: string
  version: string
  kind: string
}

export interface Subresource {
  name: string
  verbs: readonly string[]
  /** Set where it deals in another kind than its resource does. */
  otherKind?: GroupVersionKind
}

export interface ServedResource {
  kind: Kind
  version: KindVersion
  verbs: readonly string[]
  subresources: Subresource[]
}

export interface ServedVersion {
  group: string
  version: string
  /** Sorted by plural name. */
  resources: ServedResource[]
}

/** Clients resolve a bare resource name in the first group that has it. Other groups follow, by name. */
const LEADING_GROUPS = [
  '',
  'apps',
  'events.k8s.io',
  'authentication.k8s.io',
  'authorization.k8s.io',
  'autoscaling',
  'batch',
  'networking.k8s.io',
  'extensions',
  'policy',
  'rbac.authorization.k8s.io',
  'storage.k8s.io',
  'admissionregistration.k8s.io',
  'apiextensions.k8s.io',
  'scheduling.k8s.io',
  'coordination.k8s.io',
  'discovery.k8s.io',
]
const ALL_VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch']
const CUSTOM_VERBS = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch']
const SCALE = { group: 'autoscaling', version: 'v1', kind: 'Scale' }

const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b)

function compareGroups(a: string, b: string): number {
  const rank = (group: string) =>
    LEADING_GROUPS.includes(group) ? LEADING_GROUPS.indexOf(group) : LEADING_GROUPS.length
  return rank(a) - rank(b) || compareText(a, b)
}

function serve(kind: Kind, version: KindVersion, actions: readonly Action[]): ServedResource {
  if (kind.createOnly) return { kind, version, verbs: ['create'], subresources: [] }
  const writable = kind.access === undefined
  const verbs = (writable ? (kind.custom ? CUSTOM_VERBS : ALL_VERBS) : READ_VERBS).filter(
    (verb) => verb !== 'deletecollection' || !kind.noDeleteCollection,
  )
  const partVerbs = writable ? ['get', 'patch', 'update'] : ['get']
  const subresources: Subresource[] = []
  if (kind.hasSpecFinalizers) subresources.push({ name: 'finalize', verbs: ['update'] })
  if (version.scale ?? kind.scale) subresources.push({ name: 'scale', verbs: partVerbs, otherKind: SCALE })
  if (version.hasStatus ?? kind.hasStatus) subresources.push({ name: 'status', verbs: partVerbs })
  for (const action of actions.filter(({ group, resource }) => resource === kind.plural && group === kind.group)) {
    const { subresource: name, otherKind } = action
    if ('serve' in action) subresources.push({ name, verbs: action.verbs, otherKind })
    else if (otherKind) subresources.push({ name, verbs: ['create'], otherKind })
  }
  subresources.sort((a, b) => compareText(a.name, b.name))
  return { kind, version, verbs, subresources: kind.custom ? subresources.reverse() : subresources }
}

/** Best first, with each group's versions next to each other. */
export function servedVersions(kinds: readonly Kind[], actions: readonly Action[] = []): ServedVersion[] {
  const served = new Map<string, ServedVersion>()
  const visible = kinds.filter((kind) => kind.access !== 'hidden').sort((a, b) => compareText(a.plural, b.plural))
  for (const kind of visible) {
    for (const version of kind.versions.filter(({ unserved }) => !unserved)) {
      const group = version.group ?? kind.group
      const key = `${group}/${version.name}`
      const entry = served.get(key) ?? { group, version: version.name, resources: [] }
      entry.resources.push(serve(kind, version, actions))
      served.set(key, entry)
    }
  }
  return [...served.values()].sort((a, b) => compareGroups(a.group, b.group) || compareVersions(a.version, b.version))
}

/** `api/v1` or `apis/apps/v1`. */
export const pathOf = ({ group, version }: ServedVersion): string =>
  group ? `apis/${group}/${version}` : `api/${version}`
