export const GROUP = 'cellplane.dev'

/** The namespace of each workspace in which the hub keeps objects of its own, such as the syncers' Leases. */
export const SYSTEM_NAMESPACE = 'cellplane-system'

export const labels = {
  /** On a Delivery and on a mirror: the name of its target. */
  target: `${GROUP}/target`,
  /** On a Delivery and on a copy: the UID of the SyncTarget. */
  targetUID: `${GROUP}/target-uid`,
  /** On a namespace that a syncer made: the id of the workspace that it stands for. */
  workspace: `${GROUP}/workspace`,
  /** On a namespace that a syncer made: its name on the hub. */
  namespace: `${GROUP}/namespace`,
} as const

export const annotations = {
  /** Block or Drop, in place of the target's `spec.onFieldLoss`. */
  onFieldLoss: `${GROUP}/on-field-loss`,
  /** Names, with commas between them: only these targets get the object. */
  targets: `${GROUP}/targets`,
  /** One or All: on how many of its namespace's targets a Job or CronJob runs. */
  runOn: `${GROUP}/run-on`,
  /** The object, or all of a Namespace, stays on the hub, and its copies are released. */
  skipSync: `${GROUP}/skip-sync`,
  /** On an object or a Namespace: what is already on the target is taken over. With `overwrite`, whatever changes. */
  adopt: `${GROUP}/adopt`,
  /** On a resource graph's instance: the time of a backup, to which its clusters may be taken back. */
  resume: `${GROUP}/resume`,
  /** On the copy of a Deployment, which hands it down to its ReplicaSet: the hash of the hub's Pod template. */
  revision: `${GROUP}/revision`,
  /** On a Delivery: which state of the hub's object it was rendered from. */
  objectGeneration: `${GROUP}/object-generation`,
} as const

/** Whether an annotation such as `skip-sync` or `adopt` is on: it is present, with any value but `false`. */
export const isSwitchedOn = (value: string | undefined): boolean => value !== undefined && value !== 'false'

/** Where the Deliveries of cluster-scoped objects are, as their Events are. */
export const CLUSTER_SCOPED_HOME = 'default'

/** Holds an object that is being deleted while a Ready target still has a copy. */
export const COPIES_FINALIZER = `${GROUP}/copies`
/** Stands in for the finalizer `orphan` until the object's Delete orders carry that policy. */
export const ORPHAN_COPIES_FINALIZER = `${GROUP}/orphan-copies`

/** Namespaces that belong to a cluster or to the hub, and are never synced. */
export const isSystemNamespace = (name: string): boolean => name.startsWith('kube-') || name.startsWith('cellplane-')
