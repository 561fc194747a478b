import type { KubeObject } from '../../apis/meta.js'
import type { Schema } from '../../schemas/schema.js'
import { errors, hasReason } from '../runtime/errors.js'
import { immutable, invalid } from '../runtime/field-errors.js'
import { isObject, type JsonObject } from '../runtime/json.js'
import { fromStorage, subjectOf } from './api.js'
import { applyConfiguration } from './apply/index.js'
import { decode, readFields, respell, settle } from './decoding.js'
import { fieldContext, recordOwnership } from './ownership.js'
import { typeText } from './patch/go-text.js'
import { jsonPatch } from './patch/json-patch.js'
import { mergePatch } from './patch/merge-patch.js'
import { strategicMergePatch } from './patch/strategic-merge.js'
import type { ObjectRequest, Registry, WriteOptions } from './registry.js'
import { modify, type Outcome } from './updating.js'

export type PatchType = 'json' | 'merge' | 'strategic' | 'apply'

export interface Patch {
  type: PatchType
  body: unknown
  /** Takes conflicting fields over. Only with `apply`. */
  force?: boolean
}

export const classicPatches: Record<
  Exclude<PatchType, 'apply'>,
  (document: object, patch: unknown, schema: Schema) => JsonObject
> = { json: jsonPatch, merge: mergePatch, strategic: strategicMergePatch }

export function patch(
  registry: Registry,
  request: ObjectRequest,
  sent: Patch,
  options: WriteOptions,
): Promise<Outcome> {
  if (sent.type === 'apply') return apply(registry, request, sent, options)
  const { api } = request
  const patched = classicPatches[sent.type]
  return modify(registry, request, options, (old) => {
    const result = patched(fromStorage(api, old as KubeObject), sent.body, api.version.schema())
    const read = blamingPatch(sent, () => readFields(request, result, options))
    const next = settle(request, read, options)
    checkUid(request, next, old)
    recordOwnership(request, next, old, options)
    return next
  })
}

function apply(registry: Registry, request: ObjectRequest, { body, force = false }: Patch, options: WriteOptions) {
  const { api, name } = request
  const configuration = configurationFor(api.apiVersion, api.kind.kind, body)
  respell(api, configuration, name)
  return modify(registry, request, { ...options, mayCreate: true }, (old) => {
    const context = { ...fieldContext(request, options), force }
    const applied = applyConfiguration(old && fromStorage(api, old), configuration, context)
    if (!applied.metadata.name) {
      throw errors.badRequest(`the name of the object (${name} based on URL) was undeterminable: name must be provided`)
    }
    const next = decode(request, applied, options)
    checkUid(request, next, old)
    return next
  })
}

/** Unlike other bodies, an apply configuration must say what it is. */
export function configurationFor(apiVersion: string, kind: string, body: unknown): JsonObject {
  if (!isObject(body)) throw errors.badRequest('error decoding YAML: an apply configuration must be an object')
  if (body.apiVersion === apiVersion && body.kind === kind) return body
  throw errors.badRequest(`invalid object type: ${typeText(body)}`)
}

/** The request itself was well formed, so a result that cannot be read makes the patch invalid. */
function blamingPatch(sent: Patch, read: () => KubeObject): KubeObject {
  try {
    return read()
  } catch (error) {
    if (!hasReason(error, 'BadRequest')) throw error
    const detail = error.message.replace(/^.*? cannot be handled as a \w+: /, '')
    throw errors.invalid({ group: '', kind: '' }, [invalid('patch', JSON.stringify(sent.body), detail)])
  }
}

/** In a patch, a uid is a field like any other rather than a precondition. */
function checkUid({ api, name }: ObjectRequest, { metadata: { uid } }: KubeObject, old: KubeObject | undefined): void {
  if (!uid || uid === old?.metadata.uid) return
  if (old) throw errors.invalid({ group: api.group, kind: api.kind.kind, name }, [immutable('metadata.uid', uid)])
  const why = `uid mismatch: the provided object specified uid ${uid}, and no existing object was found`
  throw errors.conflict(subjectOf(api, name), why)
}
