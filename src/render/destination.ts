import type { Override } from '../../apis/cellplane/override.js'
import type { Shape } from '../../apis/cellplane/syncer-protocol.js'
import type { SyncedResource, SyncTarget, TargetRef } from '../../apis/workload/sync-target.js'
import type { Kind } from '../registry/kind.js'
import type { Limit } from '../registry/quota/counters.js'

/** One target, as seen from one object on the hub. */
export interface Destination {
  ref: TargetRef
  target: SyncTarget
  /** The id of the workspace that the object is in. */
  workspace: string
  /** Where its Deliveries are on the hub: its namespace, the Namespace itself, or the home of cluster-scoped objects. */
  namespace: string
  /** The namespaces of the workspace that the target's `namespaceGrants` list. */
  granted?: readonly string[]
  /** The cluster's shape of the version negotiated for the object's kind. */
  shape?: Shape
  /** The target's share, where replicas are divided. */
  replicas?: number
  /** Those of the namespace, in any order. */
  overrides?: readonly Override[]
  /** What the namespace's ResourceQuotas count of the object's kind, if there are Overrides. */
  quotas?: readonly Limit[]
  /** The value of the Namespace's `adopt` annotation. */
  adopt?: string
  /** The id of another workspace that holds this Ingress host on the target, if one does. */
  hostHolder?(this: void, host: string): string | undefined
}

export const isTargetsOwn = ({ ref, workspace }: Destination): boolean => ref.cluster === workspace

export function syncedResourceOf({ status }: SyncTarget, { group, plural }: Kind): SyncedResource | undefined {
  return status?.syncedResources?.find((synced) => synced.group === group && synced.resource === plural)
}
