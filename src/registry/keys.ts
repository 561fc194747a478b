import type { Kind } from './kind.js'

/** Where an object is. `cluster` is a workspace's id, and `namespace` is empty for a cluster-scoped kind. */
export interface Address {
  cluster: string
  namespace: string
  name: string
}

/** Several objects: an unset cluster means all workspaces, and an unset or empty namespace all namespaces. */
export type Scope = Partial<Pick<Address, 'cluster' | 'namespace'>>

/** As much of a kind as its keys depend on. */
export type Keyed = Pick<Kind, 'group' | 'plural' | 'identity' | 'namespaced'>

/** Keys are `group/resource/identity/cluster/namespace/name`, so every list is a prefix scan. */
export function prefixOf(kind: Keyed, { cluster, namespace }: Scope): string {
  const ofKind = `${kind.group || 'core'}/${kind.plural}/${kind.identity ?? ''}/`
  if (cluster === undefined) return ofKind
  return namespace || !kind.namespaced ? `${ofKind}${cluster}/${namespace ?? ''}/` : `${ofKind}${cluster}/`
}

export const keyOf = (kind: Kind, address: Address): string => `${prefixOf(kind, address)}${address.name}`

export interface ParsedKey extends Address {
  group: string
  resource: string
}

const KEY = /^([^/]*)\/([^/]*)\/[^/]*\/([^/]*)\/([^/]*)\/([^/]*)/

/** Undefined for the store's few keys that hold no object. */
export function parseKey(key: string): ParsedKey | undefined {
  const parts = KEY.exec(key)
  if (!parts) return undefined
  const group = parts[1] === 'core' ? '' : parts[1]!
  return { group, resource: parts[2]!, cluster: parts[3]!, namespace: parts[4]!, name: parts[5]! }
}
