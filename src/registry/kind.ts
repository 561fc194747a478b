import type { KubeObject } from '../../apis/meta.js'
import type { Schema } from '../../schemas/schema.js'
import type { FieldError } from '../runtime/field-errors.js'
import type { JsonObject } from '../runtime/json.js'

export interface Lifetimes {
  /** How long an Event is kept after it was last seen. */
  eventTtlMs?: number
}

/**
 * Everything that the hub knows about a kind. Routing, discovery, tables and rendering all read this record. Its
 * functions are pure, and see objects in the storage version that already have the types their schema demands.
 */
export interface Kind<T extends KubeObject = KubeObject> extends Presentation<T> {
  group: string
  kind: string
  plural: string
  /** Default: the kind in lower case. */
  singular?: string
  /** Default: the kind followed by `List`. */
  listKind?: string
  shortNames?: readonly string[]
  categories?: readonly string[]
  namespaced: boolean
  /** Best first. Objects are stored in the first. */
  versions: readonly [KindVersion<T>, ...KindVersion<T>[]]
  /** Keeps the objects of same-named APIs apart in the store. Unset for the kinds that the hub is born with. */
  identity?: string
  /** Behaves as a custom resource: its schema prunes, defaults and validates; no protobuf, no strategic merge. */
  custom?: boolean
  /** Who may write it, if not everyone: only controllers (`readOnly`), which may also be its only readers (`hidden`). */
  access?: 'readOnly' | 'hidden'
  /** Its objects may be written into, and stay behind in, a namespace or workspace that is gone. */
  outlivesScope?: boolean
  /** The server records who last wrote the spec, for `authorOf`. */
  recordsAuthor?: boolean

  /** What is wrong with a name. Default: it must be a DNS subdomain. */
  nameProblems?(this: void, name: string): string[]
  /** The part whose change raises `metadata.generation`. Unset: the kind has no generation. */
  generationOf?(object: T): unknown
  /** A PUT of an absent object creates it. */
  createOnUpdate?: boolean
  /** A PUT must carry a resourceVersion. */
  updateNeedsVersion?: boolean
  /** A DELETE answers with the object instead of a Status. */
  returnsDeleted?: boolean
  noDeleteCollection?: boolean
  /** A question rather than an object: it takes a POST, and nothing is stored. */
  createOnly?: boolean
  /** The metadata that a write to the status subresource cannot change. A custom resource keeps all of it. */
  statusKeeps?: readonly ('labels' | 'annotations' | 'finalizers' | 'ownerReferences')[]
  /** Moves what stands for parts of the status, outside it, along with the status. */
  carryStatus?(from: T, to: T): void
  /** What a DELETE that names no propagation policy does. Default: Background. */
  orphansByDefault?: boolean
  /** Added by the write that starts a deletion, and removed by the controller that cleans up. */
  finalizerOnDelete?: string
  /** That write sets no grace period and leaves the generation alone. */
  marksDeletionOnly?: boolean
  /** Its finalizers need no domain, as those of custom resources need none. */
  allowsBareFinalizers?: boolean

  /** When the hub deletes the object by itself, in epoch milliseconds, if ever. */
  expiresAt?(object: T, lifetimes?: Lifetimes): number | undefined

  /** Rewrites other accepted spellings of a field into the schema's, before anything else looks at the object. */
  respell?(object: JsonObject): FieldError[]
  /** Fills in unset fields, on every write, before field ownership is worked out. Changes nothing the second time. */
  defaults?(object: T): void
  /** Sets what the server decides. `metadata.uid` is already set, and a status that has a subresource is gone. */
  prepareCreate?(object: T): void
  /** The same on an update of the main resource. A status that has a subresource is already the old one. */
  prepareUpdate?(next: T, old: T): void
  /** Sets what the write that starts a deletion changes besides `deletionTimestamp`. */
  prepareDelete?(object: T): void
  /** Finalizers kept in `spec.finalizers` hold a deletion too, and change only through the `finalize` subresource. */
  hasSpecFinalizers?: boolean
  /** Why clients may not delete this object, if so. */
  undeletable?(object: T): string | undefined
  /** Checks every write but those to the status, with `old` on an update. Generic metadata is checked elsewhere. */
  validate?(object: T, old?: T, subresource?: string): FieldError[] | Promise<FieldError[]>
  /** Checks a write to the status subresource. */
  validateStatus?(next: T, old: T): FieldError[]
  warnings?(object: T, old?: T): string[]

  /** Set for the kinds whose objects on targets the hub shows. */
  mirrors?: MirrorRules<T>
  /** Set for the kinds that can be delivered to targets. */
  sync?: SyncRules<T>
}

/** How a kind appears to clients. A version may override any of it, and then sees objects in that version. */
interface Presentation<T extends KubeObject> {
  /** The columns after Name, or all of them if one has the format `name`. Default: Age alone. */
  columns?: readonly Column<T>[]
  /** Field selectors beyond `metadata.name` and `metadata.namespace`. */
  selectable?: readonly SelectableField<T>[]
  /** `status` is written through its own subresource. */
  hasStatus?: boolean
  scale?: Scale<T>
}

export interface KindVersion<T extends KubeObject = KubeObject> extends Presentation<KubeObject> {
  name: string
  /** Set where this version lives in another group than its kind, as `extensions/v1beta1` Ingresses do. */
  group?: string
  /** The whole object's schema. A function, so that nothing is loaded before it is needed. */
  schema(): Schema
  /** Stored, but not served. */
  unserved?: boolean
  /** The warning that every request in this version gets. */
  deprecation?: string
  /** Defaults of this version's own, applied before conversion. */
  defaults?(object: KubeObject): void
  /** Further checks for writes in this version, after the kind's own. Sees objects in the storage version. */
  validate?(object: T, old?: T): FieldError[]
  /** Unset: it differs from the storage version in `apiVersion` alone. */
  conversion?: Conversion<T>
}

/**
 * Converts whole objects, status included. Each function owns its argument and may change it; the caller sets
 * `apiVersion`. Any field may be missing, because apply configurations and copies' statuses are converted too.
 */
export interface Conversion<T extends KubeObject> {
  toStorage(object: KubeObject): T
  /** As the API serves it. What the version has no field for may ride in annotations that `toStorage` reads back. */
  fromStorage(object: T): KubeObject
  /**
   * As a target gets it: nothing rides in annotations, and `lost` names, in the storage version's terms, each field
   * that this version cannot express. Unset: `fromStorage` never loses anything.
   */
  forTarget?(object: T): { object: KubeObject; lost: string[] }
}

export interface Column<T> {
  name: string
  type: 'string' | 'integer' | 'number' | 'boolean' | 'date'
  format?: string
  description?: string
  /** 1 shows the column only with `-o wide`. */
  priority?: number
  value(object: T, now: number): unknown
}

export interface SelectableField<T> {
  name: string
  value(object: T): string
}

export interface Scale<T> {
  specReplicas: readonly string[]
  statusReplicas: readonly string[]
  /** The label selector of its Pods, as text. */
  selector(object: T): string | undefined
}

export interface MirrorRules<T extends KubeObject> {
  /** A user who deletes a mirror deletes its source. */
  deletesSource?: boolean
  /** Makes a mirror say that nobody knows how its source is. False if it has nothing to be in doubt about. */
  doubt?(object: T, why: string): boolean
}

export interface SyncRules<T extends KubeObject> {
  /** Why this object stays on the hub, if it does. */
  staysOnHub?(object: T): string | undefined
  /** Of one that stays: its writer may count on a copy, so each target gets a Skipped Delivery. */
  isMissed?(object: T): boolean
  /** Names the revision that the copy's Pods will be of. */
  revisionOf?(object: T): string
  /** Removes what belongs to one cluster. Gets a copy whose status and generic metadata are already stripped. */
  prepare?(object: T, original?: T): void
  /**
   * Paths, such as `spec.ports[0].appProtocol`, of fields that some supported cluster lacks and whose value here means
   * the same as leaving them out. A target may go without them, and without all below them, and lose nothing.
   */
  defaulted?(object: T): string[]
  /** Removing its copy, or the namespace around it, would delete a volume. */
  holdsData?(object: T): boolean
  /** A copy with this status has done its work for good, and must never be created again. */
  isFinished?(status: T['status']): boolean
  /** Whether a copy that has reported does its work, so that another may be removed or updated. Unset: once applied. */
  isReady?(object: T, copy: Copy<T>): boolean
  /** The objects of its namespace that it cannot run without. */
  references?(object: T): { kind: 'ConfigMap' | 'Secret' | 'ServiceAccount' | 'PersistentVolumeClaim'; name: string }[]
  /** The status that the hub's object should have, from one Copy per assigned target, sorted by target. */
  addUp?(object: T, copies: readonly Copy<T>[]): T['status']
}

/** What one target has said about its copy of an object. */
export interface Copy<T extends KubeObject> {
  target: string
  /** The copy holds what the hub's object says now, and the target is Ready. */
  current: boolean
  /** The copy's own `metadata.generation`, to compare with its `status.observedGeneration`. */
  generation?: number
  /** The copy's own `spec.replicas`, which an autoscaler there may have set. */
  replicas?: number
  /** The replicas that this target was asked for, where Divide or an Override makes them differ from the hub's. */
  share?: number
  /** In the storage version. Unset until the target has reported one, and while it is not Ready. */
  status?: T['status']
}
