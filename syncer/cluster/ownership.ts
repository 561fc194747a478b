/** Who owns which fields of a copy, as server-side apply records it. */
import type { ManagedFieldsEntry, ObjectMeta } from '../../apis/meta.js'
import { getOwn, isObject, type JsonObject } from '../../src/runtime/json.js'

export const FIELD_MANAGER = 'cellplane-syncer'

export const isOurApply = ({ manager, operation }: ManagedFieldsEntry): boolean =>
  manager === FIELD_MANAGER && operation === 'Apply'

/** Undefined if nothing remains. The key `.` stands for the enclosing field itself. */
function subtract(theirs: JsonObject, ours: JsonObject): JsonObject | undefined {
  const rest = Object.entries(theirs).flatMap(([key, below]) => {
    const shared = getOwn(ours, key)
    const kept = isObject(shared) && isObject(below) ? subtract(below, shared) : below
    return key === '.' || kept === undefined ? [] : [[key, kept] as const]
  })
  return rest.length > 0 ? Object.fromEntries(rest) : undefined
}

/** The entries once nobody shares a field that we apply: a shared field would stay when the hub removes it. */
export function withSoleOwnership({ managedFields = [] }: ObjectMeta): ManagedFieldsEntry[] {
  const ours = managedFields.find(isOurApply)
  const others = managedFields
    .filter(({ manager }) => manager !== FIELD_MANAGER)
    .map((entry) => ({ ...entry, fieldsV1: subtract(entry.fieldsV1 ?? {}, ours?.fieldsV1 ?? {}) }))
  return [...(ours ? [ours] : []), ...others.filter(({ fieldsV1 }) => fieldsV1)]
}

/** The entries once we own nothing. An empty list would mean no change, and one empty entry clears them. */
export function withoutOwnership({ managedFields = [] }: ObjectMeta): ManagedFieldsEntry[] {
  const others = managedFields.filter(({ manager }) => manager !== FIELD_MANAGER)
  return others.length > 0 ? others : [{}]
}
