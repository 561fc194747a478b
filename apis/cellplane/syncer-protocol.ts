/**
 * What a syncer and the hub say to each other. Paths are relative to the server in the syncer's kubeconfig, bodies are
 * JSON, and failures are Statuses: 401 once the SyncTarget is gone, 403 for a cluster other than the target's own.
 */
import type { GroupResource, KubeObject } from '../meta.js'
import type { Stray, SyncedResource, SyncTarget, Takeover } from '../workload/sync-target.js'
import type { Pull } from './connections.js'
import type { Delivery, DeliveryStatus } from './delivery.js'
import type { MirroredResource } from './mirror.js'

const OWN = 'apis/cellplane.dev/v1alpha1'

export const syncerPaths = {
  /**
   * List and watch: the one SyncTarget, annotated with its workspace's id and path. Its
   * `status.syncedResources[].versions` are the hub's offers.
   *
   * While `spec.paused`, the syncer writes nothing to the cluster, not even against drift, and goes on reporting each copy.
   * Only Release orders, which change no workload and need no stamp, are still carried out.
   */
  target: '/clusters/*/apis/workload.kcp.io/v1alpha1/synctargets',
  /** List and watch: the target's Orders, from all workspaces, each annotated with its workspace's id. */
  orders: `/clusters/*/${OWN}/deliveries`,
  /** GET with the query `group`, `resource` and `version`: the hub's Shape of an offered version. */
  shapes: `/clusters/*/${OWN}/shapes`,
  /** POST a TargetReport: at the start, and whenever it changes or an offer is Pending. */
  reports: `/clusters/*/${OWN}/reports`,
  /** POST `{}`. The answer is a HeartbeatReply. */
  heartbeats: `/clusters/*/${OWN}/heartbeats`,
  /** POST a StampRequest. The answer is a StampReply. */
  stamps: `/clusters/*/${OWN}/stamps`,
  /** List and watch: the target's mirrors, as metadata with their MirrorMark and their workspace's id. */
  mirrors: (resource: MirroredResource) => `/clusters/*/${OWN}/mirrors/${resource}`,
  /** DELETE with the query `uid` (the mirror's): its source is gone. */
  mirror: (cluster: string, namespace: string, resource: MirroredResource, name: string) =>
    `/clusters/${cluster}/${OWN}/namespaces/${namespace}/mirrors/${name}/${resource}`,
  /** Watch: the Calls of the tunnel, which `tunnel.ts` describes. */
  calls: `/clusters/*/${OWN}/calls`,
  /** GET with an upgrade, and a Call's id as the query `call`. 404 once its caller has left. */
  answers: `/clusters/*/${OWN}/answers`,
  /**
   * DELETE with the query `uid` (the Delivery's): confirms that a Delete or Release order has been carried out.
   * PUT an OrderReport to this path followed by `/status`. Both answer 404 or 409 if the order has been replaced.
   * PUT a PullReport to it followed by `/connection`, where a GET gives the `name` in the last one.
   * PUT a MirrorReport to it followed by `/jobs`, `/pods` or `/events`.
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

/**
 * Keeps a hub that was restored from rolling a cluster back. The hub stores a counter for each target, which only these
 * requests raise. Before a syncer first writes to the cluster for an order (a Delivery's UID and generation), it needs
 * a stamp that it asked for after that order arrived; one serves all the orders that had. It puts the stamp on what it
 * applies, beside the target's name and UID. A new stamp alone is no reason to write a copy, and repairing drift needs
 * none. Before it removes a copy, it puts the stamp on the cluster's namespace `kube-public`.
 *
 * A syncer pauses by itself, and reports a Takeover, when it is refused with OlderHub, or finds copies with its
 * target's workspace path and name but another UID (OtherHub). The Takeover's id is a digest of those UIDs and of `newest`. Once
 * `spec.takeOver` equals it, the syncer asks with `takeOver`, and marks all those copies for this target in place. An
 * order then claims the copy at its place whatever object that was made from, and the rest are strays.
 */
export interface StampRequest {
  /** The greatest stamp on the cluster with this target's UID, or that this process was given; 0 if there is none. */
  newest: number
  /** If it equals `spec.takeOver`, the hub's counter jumps past `newest`. */
  takeOver?: string
}

export type StampReply = { stamp: number } | { refused: 'OlderHub' | 'Paused' }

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

/** The answer to one entry of the target's `spec.importedAPIs`. */
export interface ImportedApi extends GroupResource {
  /** The `spec` of the cluster's CustomResourceDefinition, in apiextensions.k8s.io/v1. */
  definition?: Record<string, unknown>
  /** Why there is none. */
  message?: string
}

/** What dry runs have shown of one resource's negotiated version. Paths have `[]` for the indexes of lists. */
export interface FieldFinding extends GroupResource {
  version: string
  droppedFields: string[]
  verifiedFields: string[]
}

/** The most strays, or changes of a Takeover, that a report may name. */
export const MOST_NAMED = 500

/** What a report leaves out stays as it was last reported, except `problem`, `warning` and `missingRights`. */
export interface TargetReport extends Pick<
  NonNullable<SyncTarget['status']>,
  'kubernetesVersion' | 'capacity' | 'allocatable'
> {
  resources?: Negotiated[]
  /** Why the syncer cannot work at all, such as an unreachable cluster. It makes the target not Ready. */
  problem?: string
  /** What is wrong while the rest works, such as a group whose discovery fails. */
  warning?: string
  /** What the cluster forbids the syncer, such as `list widgets.example.com`. Shown in the condition SyncerAuthorized. */
  missingRights?: string[]
  imports?: ImportedApi[]
  /** All that the syncer knows: they replace those reported before. */
  findings?: FieldFinding[]
  /**
   * Copies with this target's marks and no order, judged from whole lists of both. The syncer deletes one only while it
   * is still a stray and its UID is in `spec.prune`, and a namespace only once it holds no other copy and no claim.
   */
  strays?: { named: Stray[]; count: number }
  /** Null once the syncer has found that it need not pause by itself, or no longer. */
  takeover?: Takeover | null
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
  /**
   * An object at the copy's place that no other target has marked is taken over in place. With `safe`, the order is
   * Blocked instead, naming the fields, if that would change a Pod template, replicas or Secret data. A Namespace that
   * the syncer did not make is only ever entered, so that it is never deleted.
   */
  adopt?: 'safe' | 'overwrite'
  /** The Secret that an operator is to write beside the copy, and the syncer to send back. */
  connectionSecret?: string
}

/** `uid` is the Delivery's. */
export type PullReport = Pull & { uid: string }

/**
 * A Delivery as its syncer sees it. `body` comes with Apply, unless a newer order is already on its way. A namespace
 * has an Order of its own, which comes first on the way in and last on the way out. An object that is deleted and
 * created again has two Orders for a while, told apart by `spec.object.uid`, and so has one whose namespace on the
 * target changes, told apart by `spec.namespace`.
 *
 * Release takes the syncer's labels and annotations off the copy, and changes nothing else. Delete with `orphan` uses
 * that propagation policy. Delete with `keepClaims` is part of a move: if it is for a claim, or for a namespace in which
 * a fresh list shows any claim, the syncer deletes nothing, reports Blocked with the reason HoldsClaims and their
 * names, and looks again later.
 */
export type Order = Delivery & { body?: OrderBody }

/** The resource that an Order is about, as `syncedResources` names it. */
export function resourceOfOrder({ spec }: Pick<Delivery, 'spec'>): GroupResource {
  const [group, version] = spec.object.apiVersion.split('/')
  return { group: version === undefined ? '' : (group ?? ''), resource: spec.resource }
}

/**
 * The outcome of an Order. It replaces `copy` and `fingerprint`; under Hold it changes nothing else. `lostFields` are
 * those that the cluster dropped: the hub adds those that it foresaw.
 */
export interface OrderReport extends Omit<
  DeliveryStatus,
  'version' | 'namespace' | 'overrides' | 'references' | 'standing'
> {
  /** The `metadata.uid` and `metadata.generation` of the Delivery that this answers. */
  uid: string
  generation: number
}
