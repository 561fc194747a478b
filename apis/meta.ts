/** What every Kubernetes object has in common, as it appears in JSON. */

export type Labels = Record<string, string>

export interface OwnerReference {
  apiVersion: string
  kind: string
  name: string
  uid: string
  controller?: boolean
  blockOwnerDeletion?: boolean
}

export interface ManagedFieldsEntry {
  manager?: string
  operation?: string
  apiVersion?: string
  time?: string
  fieldsType?: string
  fieldsV1?: Record<string, unknown>
  subresource?: string
}

export interface ObjectMeta {
  name: string
  generateName?: string
  namespace?: string
  uid?: string
  resourceVersion?: string
  generation?: number
  creationTimestamp?: string
  deletionTimestamp?: string
  deletionGracePeriodSeconds?: number
  labels?: Labels
  annotations?: Record<string, string>
  ownerReferences?: OwnerReference[]
  finalizers?: string[]
  managedFields?: ManagedFieldsEntry[]
}

export interface KubeObject {
  apiVersion: string
  kind: string
  metadata: ObjectMeta
  spec?: unknown
  status?: unknown
}

export interface KubeList<T = KubeObject> {
  apiVersion: string
  kind: string
  metadata: { resourceVersion?: string; continue?: string; remainingItemCount?: number }
  items: T[]
}

export interface LabelSelector {
  matchLabels?: Labels
  matchExpressions?: { key: string; operator: string; values?: string[] }[]
}

export interface Condition {
  type: string
  status: string
  reason?: string
  message?: string
  lastTransitionTime?: string
  observedGeneration?: number
}

export interface StatusCause {
  reason?: string
  message?: string
  field?: string
}

export interface StatusDetails {
  name?: string
  group?: string
  kind?: string
  uid?: string
  causes?: StatusCause[]
  retryAfterSeconds?: number
}

export interface Status {
  kind: 'Status'
  apiVersion: 'v1'
  metadata: { continue?: string }
  status: 'Success' | 'Failure'
  message?: string
  reason?: string
  details?: StatusDetails
  code?: number
}

export interface GroupResource {
  group: string
  resource: string
}

/** A model of @kubernetes/client-node as it travels: times are text, and `_default` is `default`. */
export type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T as Key extends `_${infer Name}` ? Name : Key]: Wire<T[Key]> }
      : T

/** A whole object of a built-in kind, such as `BuiltIn<V1Deployment>`. */
export type BuiltIn<T> = Omit<Wire<T>, 'apiVersion' | 'kind' | 'metadata'> &
  Pick<KubeObject, 'apiVersion' | 'kind' | 'metadata'>

export const apiVersionOf = (group: string, version: string): string => (group ? `${group}/${version}` : version)

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/')
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) }
}

/** `deployments.apps`, or plain `services` in the core group. */
export const qualified = (name: string, group: string): string => (group ? `${name}.${group}` : name)

export const controllerOf = ({ metadata }: KubeObject): OwnerReference | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller)

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'

/** The type of a Secret that holds a ServiceAccount's token. */
export const TOKEN_TYPE = 'kubernetes.io/service-account-token'

let latest = { second: NaN, text: '' }

/** Kubernetes' timestamps have whole seconds, so most calls can reuse the text of the one before. */
export function timestamp(at: number = Date.now()): string {
  const second = Math.floor(at / 1000)
  if (second !== latest.second) latest = { second, text: `${new Date(at).toISOString().slice(0, 19)}Z` }
  return latest.text
}
