/** What the planner of Deliveries is given, and what it answers with. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import type { OrderBody } from '../../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Rollout } from '../../../apis/scheduling/placement.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import type { Wait } from '../../registry/orders/waiting.js'
import type { Rendering } from '../../render/render.js'
import type { Share } from '../scheduling/shares.js'

/** A target that should hold the object. */
export interface Wanted extends Omit<Share, 'problem'> {
  target: SyncTarget
  /** The namespace on the target. */
  namespace: string
  rendering: Rendering
}

/** An object on the hub, with its kind. */
export interface Source {
  kind: Kind
  object: KubeObject
}

export interface Facts {
  /** Unset if the workspace no longer has it as a kind that can be synced. */
  kind?: Kind
  /** Unset once it is gone. */
  object?: KubeObject
  /** The namespace that holds its Deliveries. */
  home: string
  /** That namespace is gone, or on its way out. */
  isHomeless?: boolean
  /** It, or its Namespace, has `skip-sync`. */
  isReleased?: boolean
  /** Unset while the namespace has no Assignment to say. */
  keepClaims?: boolean
  rollout?: Rollout
  wanted: readonly Wanted[]
  /** For any object that has, or had, its name. */
  deliveries: readonly Delivery[]
  /** By UID, the targets of those Deliveries, where they still exist. */
  targets: ReadonlyMap<string, SyncTarget>
  /** By the name of a Delivery, a copy beside its own that still needs it. */
  neededBy?: ReadonlyMap<string, string>
  /** In epoch milliseconds. */
  now: number
}

export type DeliveryDraft = Pick<Delivery, 'metadata' | 'spec' | 'status'>

export interface Planned {
  /** Without any wait that it shows at present. */
  delivery: DeliveryDraft
  target: SyncTarget
  old?: Delivery
  body?: OrderBody
  wait?: Wait
  /** The order that stands is for an earlier version of the object. */
  isBehind?: boolean
  /** The namespace is moving away from the target. */
  leaving?: boolean
}

export type Hasher = (objectUID: string, body: OrderBody) => string
