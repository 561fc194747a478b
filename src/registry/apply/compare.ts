import { isObject, jsonEqual } from '../../runtime/json.js'
import { buildSet, LEAF, NOTHING, type FieldSet } from './field-set.js'
import { partsOf, storedPartsOf, type FieldType, type Part } from './field-type.js'

export interface Changes {
  /** Added or modified. */
  changed: FieldSet
  removed: FieldSet
}

const UNCHANGED: Changes = { changed: NOTHING, removed: NOTHING }
const MODIFIED: Changes = { changed: LEAF, removed: NOTHING }

export function compare(before: unknown, after: unknown, type: FieldType): Changes {
  // Most lists are untouched, and seeing that costs less than working out their keys.
  if (before === after || (Array.isArray(before) && jsonEqual(before, after))) return UNCHANGED
  const oldParts = storedPartsOf(before, type)
  const newParts = storedPartsOf(after, type)
  if (!oldParts?.size && !newParts?.size) return jsonEqual(before, after) ? UNCHANGED : MODIFIED
  const differing: [string, Changes][] = []
  for (const [step, part] of newParts ?? []) {
    const changes = compareParts(oldParts?.get(step), part)
    if (changes !== UNCHANGED) differing.push([step, changes])
  }
  for (const [step, part] of oldParts ?? []) {
    if (!newParts?.has(step)) differing.push([step, { changed: NOTHING, removed: everyPath(part) }])
  }
  if (differing.length === 0) return UNCHANGED
  return {
    changed: buildSet(!oldParts || !newParts, differing, ({ changed }) => changed),
    removed: buildSet(false, differing, ({ removed }) => removed),
  }
}

function compareParts(before: Part | undefined, after: Part): Changes {
  if (before?.type === after.type) return compare(before.value, after.value, after.type)
  return { changed: everyPath(after), removed: before ? everyPath(before) : NOTHING }
}

function everyPath({ value, type }: Part): FieldSet {
  const parts = typeof value === 'object' && storedPartsOf(value, type)
  return parts ? buildSet(true, parts, everyPath) : LEAF
}

/** The paths that applying this value claims. A declared field that merely leads to others is not among them. */
export function fieldsOf(value: unknown, type: FieldType): FieldSet {
  return buildSet(false, partsOf(value, type) ?? [], claimedBy)
}

function claimedBy({ value, type, declared }: Part): FieldSet {
  const parts = partsOf(value, type)
  if (!parts || value === null) return LEAF
  return buildSet(!declared || (isObject(value) && parts.size === 0), parts, claimedBy)
}
