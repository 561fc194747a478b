/** Shows the standard roles and bindings among a workspace's own, although the store does not hold them. */
import type { KubeObject } from '../../../apis/meta.js'
import { keyOf } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { clusterRoleBindingKind } from '../../registry/kinds/rbac/bindings.js'
import { clusterRoleKind, RBAC_GROUP } from '../../registry/kinds/rbac/roles.js'
import { standardBindings } from '../../registry/kinds/rbac/standard.js'
import type { Registry } from '../../registry/registry.js'
import { encode } from '../../registry/stored.js'
import { errors } from '../../runtime/errors.js'
import { compareKeys } from '../../storage/keys.js'
import type { Entry, Store } from '../../storage/store.js'
import type { Policies } from './policies.js'

const byKey = (a: Entry, b: Entry) => compareKeys(a.key, b.key)

function overlay(store: Store, shared: Entry[], refuse: (key: string) => Error): Store {
  const find = (key: string) => shared.find((entry) => entry.key === key)
  const within = (prefix: string, after = '') =>
    shared.filter(({ key }) => key.startsWith(prefix) && compareKeys(key, after) > 0)
  return {
    get: async (key, revision) => find(key) ?? (await store.get(key, revision)),
    async list(prefix, options) {
      const page = await store.list(prefix, options)
      const last = page.more ? page.entries.at(-1) : undefined
      const added = within(prefix, options?.after).filter((entry) => !last || byKey(entry, last) < 0)
      const all = [...page.entries, ...added].sort(byKey)
      const entries = all.slice(0, options?.limit || Infinity)
      return { ...page, entries, more: page.more || entries.length < all.length }
    },
    count: async (prefix, options) => (await store.count(prefix, options)) + within(prefix, options?.after).length,
    put: (key, ...rest) => (find(key) ? Promise.reject(refuse(key)) : store.put(key, ...rest)),
    delete: (key, ...rest) => (find(key) ? Promise.reject(refuse(key)) : store.delete(key, ...rest)),
    revision: () => store.revision(),
    watch: (...asked) => store.watch(...asked),
    compact: (revision) => store.compact(revision),
    close: () => store.close(),
  }
}

/** The registry with which to serve a request on this resource. */
export async function withStandardObjects(
  registry: Registry,
  policies: Policies,
  { cluster, group, resource }: { cluster: string; group: string; resource: string },
): Promise<Registry> {
  const kinds: Kind[] = group === RBAC_GROUP ? [clusterRoleKind, clusterRoleBindingKind] : []
  const kind = kinds.find(({ plural }) => plural === resource)
  if (!kind) return registry
  const policy = await policies.of(cluster)
  const objects: readonly KubeObject[] = kind === clusterRoleKind ? policy.standardRoles : standardBindings
  const entries = objects.map((object) => ({
    key: keyOf(kind, { cluster, namespace: '', name: object.metadata.name }),
    value: encode(object),
    revision: 'aggregationRule' in object ? policy.rolesRevision : 1,
  }))
  const why = 'all workspaces share it, so it cannot be changed; add one of your own under another name'
  const refuse = (key: string) => errors.forbidden({ group, resource, name: key.split('/').at(-1) }, why)
  return { ...registry, store: overlay(registry.store, entries, refuse) }
}
