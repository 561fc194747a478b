import { errors } from '../../runtime/errors.js'
import { clone, getOwn, isObject, setOwn, type JsonObject } from '../../runtime/json.js'
import { cannotUnmarshal } from './go-text.js'

/** RFC 7386, except that, as in kube-apiserver, objects in a list lose their nulls unless the list replaces an object. */
export function mergePatch(document: object, patch: unknown): JsonObject {
  if (patch === null) throw errors.badRequest('Invalid JSON Patch')
  if (!isObject(patch)) {
    throw errors.badRequest(`error decoding patch: ${cannotUnmarshal(patch, 'value of type map[string]interface {}')}`)
  }
  return mergeInto(clone(document as JsonObject), patch)
}

function mergeInto(target: JsonObject, patch: JsonObject): JsonObject {
  for (const [key, value] of Object.entries(patch)) {
    const current = getOwn(target, key)
    if (value === null) delete target[key]
    else if (!isObject(current)) setOwn(target, key, withoutNulls(value))
    else setOwn(target, key, isObject(value) ? mergeInto(current, value) : clone(value))
  }
  return target
}

/** A deep copy in which no object has a null member. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls)
  return isObject(value) ? mergeInto({}, value) : value
}
