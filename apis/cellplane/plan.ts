/** What would become of objects that have not been applied yet. Nothing is stored. */
import type { DeliveryStatus } from './delivery.js'
import { GROUP } from './names.js'

/** POST a PlanRequest here, below a workspace's URL. Each object is tried with the caller's own rights. */
export const PLAN_PATH = `/apis/${GROUP}/v1alpha1/deliveries/-/plan`

export interface PlanRequest {
  /** Whole manifests, in any order. Namespaces, Placements and Overrides among them count for the others. */
  objects: unknown[]
  /** For namespaced objects that name none. Default: `default`. */
  namespace?: string
}

export interface TargetPlan extends Pick<DeliveryStatus, 'version' | 'namespace' | 'reason' | 'message'> {
  target: string
  /** Pending: it cannot be told yet, as when the target's syncer has not chosen a version. */
  outcome: 'Apply' | 'Blocked' | 'Skipped' | 'Pending'
  /** How many replicas the target would be asked for, if the kind has any. */
  replicas?: number
  /** The rules that apply, in order, such as `regional[0]`. */
  overrides?: string[]
  /** Fields that the target is known not to hold. With the outcome Apply, they would be dropped. */
  lostFields?: string[]
  /** Fields that the target's schema has, and that its syncer has not yet seen survive there. */
  unverified?: string[]
}

export interface ObjectPlan {
  apiVersion: string
  kind: string
  namespace?: string
  name: string
  /** Why the hub would refuse the write. */
  error?: string
  /** Why it would go to no target. */
  note?: string
  /** What the write would be warned of, besides what `targets` says. */
  warnings?: string[]
  /** Sorted by name. */
  targets: TargetPlan[]
}

export interface PlanAnswer {
  /** In the order of the request, and then the stored objects that its Overrides select. */
  objects: ObjectPlan[]
}
