import { builtInSchema } from '../../../../schemas/index.js'
import { coerceBuiltIn } from '../../../../src/registry/coerce.js'
import { workloadKinds } from '../../../../src/registry/kinds/workloads/index.js'
import { clone } from '../../../../src/runtime/json.js'

export const created = '2020-01-01T00:00:00Z'

export const kindOf = (object) => workloadKinds.find(({ kind }) => kind === object.kind)

export function coerced(object) {
  const copy = clone(object)
  coerceBuiltIn(copy, builtInSchema(copy.apiVersion, copy.kind))
  return copy
}

/** As the hub holds it after its creation. */
export function stored(manifest, generation = 1) {
  const object = coerced(manifest)
  Object.assign(object.metadata, { namespace: 'shop', uid: 'hub-uid', generation, creationTimestamp: created })
  kindOf(object).defaults(object)
  kindOf(object).prepareCreate(object)
  return coerced(object)
}
