/**
 * What a syncer and the hub say to each other. Paths are relative to the server in the syncer's kubeconfig, bodies are
 * JSON, and failures are Statuses: 401 once the SyncTarget is gone, 403 for a cluster other than the target's own.
 */
import type { GroupResource, KubeObject } from '../meta.js'
import type { SyncedResource, SyncTarget } from '../workload/sync-target.js'
import type { Delivery, DeliveryStatus } from './delivery.js'

const OWN = 'apis/cellplane.dev/v1alpha1'

export const syncerPaths = {
  /** List and watch: the one SyncTarget. Its `status.syncedResources[].versions` are the hub's offers. */
  target: '/clusters/*/apis/workload.kcp.io/v1alpha1/synctargets',
  /** List and watch: the target's Orders, from all workspaces, each annotated with its workspace's id. */
  orders: `/clusters/*/${OWN}/deliveries`,
  /** GET with the query `group`, `resource` and `version`: the hub's Shape of an offered version. */
  shapes: `/clusters/*/${OWN}/shapes`,
  /** POST a TargetReport: at the start, and whenever it changes or an offer is Pending. */
  reports: `/clusters/*/${OWN}/reports`,
  /** POST `{}`. The answer is a HeartbeatReply. */
  heartbeats: `/clusters/*/${OWN}/heartbeats`,
  /**
   * DELETE with the query `uid` (the Delivery's): confirms that a Delete order has been carried out.
   * PUT an OrderReport to this path followed by `/status`. Both answer 404 or 409 if the order has been replaced.
   */
  order: (cluster: string, namespace: string, name: string) =>
    `/clusters/${cluster}/${OWN}/namespaces/${namespace}/deliveries/${name}`,
} as const

/** Sent with every request: the UID of the cluster's kube-system namespace. The first one ties the target to it. */
export const CLUSTER_UID_HEADER = 'cellplane-cluster-uid'

export interface HeartbeatReply {
  /** When the next heartbeat is due. */
  intervalMs: number
}

/** The structure of a value, without prose or constraints. An object with neither `fields` nor `values` is open. */
export interface Shape {
  /** Unset: any type, or several. */
  type?: string
  fields?: Record<string, Shape>
  required?: string[]
  /** Of a list. */
  items?: Shape
  /** Of a map. */
  values?: Shape
}

/** An offered version is `v1` or, where it lives in another group than its resource, `extensions/v1beta1`. */
export function apiVersionOfOffer(group: string, version: string): string {
  return version.includes('/') || !group ? version : `${group}/${version}`
}

export interface Negotiated extends Pick<SyncedResource, 'group' | 'resource' | 'negotiatedVersion' | 'message'> {
  /** The offer that this answers. The hub ignores an answer to an offer that it has since changed. */
  versions: string[]
  state: 'Accepted' | 'Incompatible'
  /** The cluster's shape of the negotiated version. */
  shape?: Shape
}

/** What a report leaves out stays as it was last reported, except `problem`. */
export interface TargetReport extends Pick<
  NonNullable<SyncTarget['status']>,
  'kubernetesVersion' | 'capacity' | 'allocatable'
> {
  resources?: Negotiated[]
  /** Why the syncer cannot work at all, such as an unreachable cluster. It makes the target not Ready. */
  problem?: string
  /** What is wrong while the rest works, such as a group whose discovery fails. */
  warning?: string
}

/** What a target should hold. */
export interface OrderBody {
  /** In the negotiated version and the target's namespace. The syncer adds its own marks. */
  object: KubeObject
  /** Paths of fields that hold their default: if the cluster drops one, or anything below it, nothing is lost. */
  defaulted: string[]
  onFieldLoss: SyncTarget['spec']['onFieldLoss']
  /** For a Namespace: its objects may go into a namespace of this name that the syncer did not make. */
  mayEnter?: boolean
}

/**
 * A Delivery as its syncer sees it. `body` comes with Apply, unless a newer order is already on its way. A namespace
 * has an Order of its own, which comes first on the way in and last on the way out. An object that is deleted and
 * created again has two Orders for a while, told apart by `spec.object.uid`.
 */
export type Order = Delivery & { body?: OrderBody }

/** The resource that an Order is about, as `syncedResources` names it. */
export function resourceOfOrder({ spec }: Delivery): GroupResource {
  const [group, version] = spec.object.apiVersion.split('/')
  return { group: version === undefined ? '' : (group ?? ''), resource: spec.resource }
}

/**
 * The outcome of an Order. It replaces `copy` and `fingerprint`; under Hold it changes nothing else. `lostFields` are
 * those that the cluster dropped: the hub adds those that it foresaw.
 */
export interface OrderReport extends Omit<DeliveryStatus, 'version' | 'namespace'> {
  /** The `metadata.uid` and `metadata.generation` of the Delivery that this answers. */
  uid: string
  generation: number
}
