/** Roles, RoleBindings and cluster-scoped kinds, which go only to targets that list them in `extraResources`. */
import type { KubeObject } from '../../apis/meta.js'
import type { SyncTarget } from '../../apis/workload/sync-target.js'
import type { Kind } from '../registry/kind.js'
import { alwaysEmptyKinds } from '../registry/kinds/core/always-empty.js'
import { namespaceKind } from '../registry/kinds/core/namespace.js'
import { builtInKinds } from '../registry/kinds/index.js'
import { clusterRoleBindingKind, roleBindingKind, type Binding } from '../registry/kinds/rbac/bindings.js'
import { clusterRoleKind, roleKind } from '../registry/kinds/rbac/roles.js'
import { isObject } from '../runtime/json.js'

const namespacedExtras: readonly Kind[] = [roleKind, roleBindingKind]
const bindingKinds: readonly Kind[] = [roleBindingKind, clusterRoleBindingKind]

const isExtra = (kind: Kind) => (kind.namespaced ? namespacedExtras.includes(kind) : kind !== namespaceKind)

/** The built-in kinds that a target can list. */
export const extraKinds: readonly Kind[] = builtInKinds.filter(
  (kind) => isExtra(kind) && !alwaysEmptyKinds.includes(kind),
)

const lists = ({ spec }: SyncTarget, kind: Kind) =>
  spec.extraResources?.some(({ group, resource }) => group === kind.group && resource === kind.plural) ?? false

export const extraKindsOf = (target: SyncTarget): Kind[] => extraKinds.filter((kind) => lists(target, kind))

export const isWithheld = (kind: Kind, target: SyncTarget): boolean => isExtra(kind) && !lists(target, kind)

export const isOfHelmChart = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.['app.kubernetes.io/managed-by'] === 'Helm'

const isBinding = (kind: Kind, object: KubeObject): object is Binding =>
  bindingKinds.includes(kind) && 'roleRef' in object

const accountsIn = ({ subjects = [] }: Binding) => subjects.filter(({ kind }) => kind === 'ServiceAccount')

/**
 * Whether the object gets a Delivery. Roles and bindings that only say who may use the workspace get none, but a chart
 * is written for a cluster, so what is missing of it must show.
 */
export function isOrdered(kind: Kind, object: KubeObject, target: SyncTarget): boolean {
  if (!isExtra(kind) || kind.sync || isOfHelmChart(object)) return true
  return lists(target, kind) && (!isBinding(kind, object) || accountsIn(object).length > 0)
}

/** The hub's users and groups mean nothing on a cluster, or somebody else. A cluster also aggregates by itself. */
export function localizeRights(kind: Kind, object: KubeObject, mapNamespace: (name: string) => string): void {
  if (kind === clusterRoleKind && isObject(object) && object.aggregationRule) delete object.rules
  if (!isBinding(kind, object)) return
  object.subjects = accountsIn(object).map(({ name, kind, namespace }) => ({
    kind,
    name,
    ...(namespace && { namespace: mapNamespace(namespace) }),
  }))
}
