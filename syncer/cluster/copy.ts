/** The little that the syncer remembers of an object on the cluster. */
import { createHash } from 'node:crypto'
import type { CopyState } from '../../apis/cellplane/delivery.js'
import type { KubeObject } from '../../apis/meta.js'
import { canonicalJson, getOwn, isObject, valueAt, type JsonObject } from '../../src/runtime/json.js'
import type { Endpoint } from '../negotiation/discovery.js'
import { marksOf, type Marks } from './marks.js'
import { FIELD_MANAGER, isOurApply } from './ownership.js'

/** An object on the cluster, ours or not. */
export interface Copy {
  namespace: string
  name: string
  resourceVersion?: string
  marks: Marks
  /** Set once it is being deleted. */
  finalizers?: string[]
  /** A digest of which fields are the syncer's. */
  ownedFields: string
  /** No syncer has written it, so any marks on it were copied from an owner or a template. */
  derived?: boolean
  state: CopyState
}

const nodePortsOf = ({ ports }: JsonObject) => {
  const open = Array.isArray(ports) ? ports.filter(isObject).filter((port) => port.nodePort) : []
  return open.length > 0 ? open.map((port) => pick(port, ['name', 'port', 'protocol', 'nodePort'])) : undefined
}

/** By API version and resource: what a cluster chooses in a spec. */
const ALLOCATIONS: Record<string, (spec: JsonObject) => JsonObject> = {
  'v1 services': (spec) => ({
    ...pick(spec, ['clusterIP', 'clusterIPs', 'ipFamilies', 'healthCheckNodePort']),
    ports: nodePortsOf(spec),
  }),
  'v1 persistentvolumeclaims': (spec) => pick(spec, ['volumeName', 'storageClassName']),
  'v1 pods': (spec) => pick(spec, ['nodeName']),
}

function pick(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(keys.map((key) => [key, object[key]]))
}

function allocationsOf({ apiVersion, resource }: Endpoint, spec: unknown): JsonObject | undefined {
  const found = isObject(spec) ? getOwn(ALLOCATIONS, `${apiVersion} ${resource}`)?.(spec) : undefined
  return found && Object.values(found).some((value) => value !== undefined) ? found : undefined
}

export function replicasOf({ spec }: KubeObject): number | undefined {
  const replicas = valueAt(spec, ['replicas'])
  return typeof replicas === 'number' ? replicas : undefined
}

/**
 * Whoever changes or removes a field takes it from its manager, so drift shows in the names of the syncer's fields
 * alone. No value enters the digest: it says nothing about a Secret, and what admission rewrites does not disturb it.
 * The replica count is judged apart, because an autoscaler may take it, and old clusters change it without a trace.
 */
function ownedFieldsOf({ metadata }: KubeObject): string {
  const entry = metadata.managedFields?.find(isOurApply)
  const { 'f:spec': spec, ...rest } = entry?.fieldsV1 ?? {}
  const fields = [metadata.uid, rest, { ...(isObject(spec) && spec), 'f:replicas': undefined }]
  return createHash('sha256').update(canonicalJson(fields)).digest('hex').slice(0, 16)
}

export function summarize(object: KubeObject, endpoint: Endpoint): Copy {
  const { metadata, spec, status } = object
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    resourceVersion: metadata.resourceVersion,
    marks: marksOf(metadata),
    finalizers: metadata.deletionTimestamp ? (metadata.finalizers ?? []) : undefined,
    ownedFields: ownedFieldsOf(object),
    derived: !metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER),
    state: {
      apiVersion: endpoint.apiVersion,
      uid: metadata.uid ?? '',
      generation: metadata.generation,
      replicas: replicasOf(object),
      status: isObject(status) ? status : undefined,
      allocations: allocationsOf(endpoint, spec),
    },
  }
}
