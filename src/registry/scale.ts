import type { KubeObject } from '../../apis/meta.js'
import { builtInSchema } from '../../schemas/index.js'
import { errors } from '../runtime/errors.js'
import { invalid } from '../runtime/field-errors.js'
import { isObject, valueAt } from '../runtime/json.js'
import { fromStorage, type Api } from './api.js'
import { trackScale } from './apply/index.js'
import { coerceBuiltIn } from './coerce.js'
import { checkAddress, decode } from './decoding.js'
import type { Scale } from './kind.js'
import { fieldContext } from './ownership.js'
import { mergePatch } from './patch/merge-patch.js'
import { classicPatches, configurationFor, type Patch } from './patching.js'
import type { ObjectRequest, Registry, WriteOptions } from './registry.js'
import { modify } from './updating.js'

export interface ScaleObject extends KubeObject {
  spec: { replicas?: number }
  status: { replicas: number; selector?: string }
}

const scaleSchema = () => builtInSchema('autoscaling/v1', 'Scale')
const rulesOf = (api: Api) => api.scale as Scale<KubeObject>

/** The Scale of an object in the storage version. */
export function scaleOf(api: Api, stored: KubeObject): ScaleObject {
  const object = fromStorage(api, stored)
  const rules = rulesOf(api)
  const count = (path: readonly string[]) => Number(valueAt(object, path)) || 0
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata
  return {
    kind: 'Scale',
    apiVersion: 'autoscaling/v1',
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
    spec: { replicas: count(rules.specReplicas) || undefined },
    status: { replicas: count(rules.statusReplicas), selector: rules.selector(object) || undefined },
  }
}

function decodeScale(request: ObjectRequest, body: unknown): ScaleObject {
  if (!isObject(body)) throw errors.badRequest('the body must be a Scale object')
  coerceBuiltIn(body, scaleSchema())
  const scale = body as unknown as ScaleObject
  checkAddress(request, scale)
  const { replicas = 0 } = scale.spec
  if (replicas >= 0) return scale
  const problem = invalid('spec.replicas', replicas, 'must be greater than or equal to 0')
  throw errors.invalid({ group: 'autoscaling', kind: 'Scale', name: request.name }, [problem])
}

function scaleAfter(current: ScaleObject, { type, body }: Partial<Patch>): unknown {
  if (type === 'apply') return mergePatch(current, configurationFor(current.apiVersion, current.kind, body))
  return type ? classicPatches[type](current, body, scaleSchema()) : body
}

/** A PUT (with no patch type) or a PATCH of the scale subresource. */
export async function writeScale(
  registry: Registry,
  request: ObjectRequest,
  sent: Partial<Patch>,
  options: WriteOptions,
): Promise<ScaleObject> {
  const { api } = request
  const path = rulesOf(api).specReplicas
  const claimsReplicas = sent.type === 'apply' && valueAt(sent.body, ['spec', 'replicas']) !== undefined
  const apply = claimsReplicas ? { force: sent.force ?? false } : undefined
  const { stored } = await modify(registry, request, options, (found) => {
    const old = found as KubeObject
    const { metadata, spec } = decodeScale(request, scaleAfter(scaleOf(api, old), sent))
    const replicas = spec.replicas ?? 0
    const live = fromStorage(api, old)
    const change = path.reduceRight<unknown>((value, key) => ({ [key]: value }), replicas)
    const next = decode(request, mergePatch(live, change), options)
    const managedFields = trackScale(live, replicas, path, { ...fieldContext(request, options), apply })
    Object.assign(next.metadata, { uid: metadata.uid, resourceVersion: metadata.resourceVersion, managedFields })
    return next
  })
  return scaleOf(api, stored.object)
}
