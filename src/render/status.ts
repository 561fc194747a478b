/** From what a target says about its copy, back to the hub's terms. */
import type { CopyState } from '../../apis/cellplane/delivery.js'
import type { KubeObject } from '../../apis/meta.js'
import { findApi, toStorage } from '../registry/api.js'
import { coerceBuiltIn } from '../registry/coerce.js'
import type { Kind } from '../registry/kind.js'
import { pruneUnknown } from '../registry/structural/index.js'
import { ApiError } from '../runtime/errors.js'
import { clone } from '../runtime/json.js'

/** In the storage version. Undefined if the copy has no status, or none that makes sense. */
export function statusOfCopy(kind: Kind, copy: CopyState | undefined): unknown {
  const api = copy && findApi(kind, copy.apiVersion)
  if (!api || !copy.status) return undefined
  const object = { apiVersion: api.apiVersion, kind: kind.kind, metadata: { name: '' }, status: clone(copy.status) }
  try {
    // A syncer's word is not trusted to have the right types, and a newer cluster has fields that the hub lacks.
    if (kind.custom) pruneUnknown(object, api.version.schema())
    else coerceBuiltIn(object, api.version.schema())
    return toStorage(kind, object satisfies KubeObject).status
  } catch (error) {
    if (error instanceof ApiError) return undefined
    throw error
  }
}
