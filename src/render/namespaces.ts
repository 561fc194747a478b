/** What a workspace's namespaces are called on a target. */
import { createHash } from 'node:crypto'
import { isSystemNamespace } from '../../apis/cellplane/names.js'
import { isTargetsOwn, type Destination } from './destination.js'

const LONGEST_NAMESPACE = 63
const HASH_LENGTH = 8

/** The target's admin lets the workspace use this name as it is, and what the cluster already has under it. */
export const isTrustedWith = (destination: Destination, namespace = destination.namespace): boolean =>
  isTargetsOwn(destination) || (!isSystemNamespace(namespace) && (destination.granted?.includes(namespace) ?? false))

function keepsName(destination: Destination, namespace: string): boolean {
  const mapping = destination.target.spec.namespaceMapping
  if (mapping === 'Isolated') return false
  // A tenant's reference to kube-system means its own, never the cluster's.
  return isTrustedWith(destination, namespace) || (mapping === 'Same' && !isSystemNamespace(namespace))
}

/** For the object's own namespace, or another of its workspace that it refers to. */
export function namespaceOnTarget(destination: Destination, namespace = destination.namespace): string {
  if (keepsName(destination, namespace)) return namespace
  const hash = createHash('sha256').update(`${destination.workspace}/${namespace}`).digest('hex').slice(0, HASH_LENGTH)
  return `${namespace.slice(0, LONGEST_NAMESPACE - HASH_LENGTH - 1)}-${hash}`
}
