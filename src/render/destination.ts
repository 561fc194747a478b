import { createHash } from 'node:crypto'
import type { Shape } from '../../apis/cellplane/syncer-protocol.js'
import type { SyncedResource, SyncTarget, TargetRef } from '../../apis/workload/sync-target.js'
import type { Kind } from '../registry/kind.js'

/** One target, as seen from one namespace on the hub. */
export interface Destination {
  ref: TargetRef
  target: SyncTarget
  /** The id of the workspace that the object is in. */
  workspace: string
  /** The object's namespace on the hub. */
  namespace: string
  /** The cluster's shape of the version negotiated for the object's kind. */
  shape?: Shape
}

const LONGEST_NAMESPACE = 63
const HASH_LENGTH = 8

export const isTargetsOwn = ({ ref, workspace }: Destination): boolean => ref.cluster === workspace

export function namespaceOnTarget(destination: Destination): string {
  const { target, workspace, namespace } = destination
  const mapping = target.spec.namespaceMapping
  if (mapping === 'Same' || (mapping === 'Auto' && isTargetsOwn(destination))) return namespace
  const hash = createHash('sha256').update(`${workspace}/${namespace}`).digest('hex').slice(0, HASH_LENGTH)
  return `${namespace.slice(0, LONGEST_NAMESPACE - HASH_LENGTH - 1)}-${hash}`
}

export function syncedResourceOf({ status }: SyncTarget, { group, plural }: Kind): SyncedResource | undefined {
  return status?.syncedResources?.find((synced) => synced.group === group && synced.resource === plural)
}
