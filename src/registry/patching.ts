import type { KubeObject } from '../../apis/meta.js'
import type { Schema } from '../../schemas/schema.js'
import { errors } from '../runtime/errors.js'
import { isObject, type JsonObject } from '../runtime/json.js'
import { fromStorage } from './api.js'
import { applyConfiguration } from './apply/index.js'
import { decode, respell } from './decoding.js'
import { fieldContext, recordOwnership } from './ownership.js'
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

function apply(registry: Registry, request: ObjectRequest, { body, force }: Patch, options: WriteOptions) {
  const { api } = request
  if (!isObject(body)) throw errors.badRequest('an apply configuration must be an object')
  respell(api, body, request.name)
  return modify(registry, request, { ...options, mayCreate: true }, (old) => {
    const context = { ...fieldContext(request, options), force: force ?? false }
    return decode(request, applyConfiguration(old && fromStorage(api, old), body, context), options)
  })
}

export async function patch(
  registry: Registry,
  request: ObjectRequest,
  sent: Patch,
  options: WriteOptions,
): Promise<Outcome> {
  if (sent.type === 'apply') return apply(registry, request, sent, options)
  const { api } = request
  const patched = classicPatches[sent.type]
  return modify(registry, request, options, (old) => {
    const next = decode(request, patched(fromStorage(api, old as KubeObject), sent.body, api.version.schema()), options)
    recordOwnership(request, next, old, options)
    return next
  })
}
