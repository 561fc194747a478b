import { getOwn, isObject, setOwn, type JsonObject } from '../../runtime/json.js'
import {
  DUPLICATES,
  fieldTypeIn,
  keyIn,
  partsOf,
  stepTo,
  type FieldType,
  type ListType,
  type MapType,
} from './field-type.js'

/** Lays a valid configuration over a live value. The result shares what it can with both. */
export function merge(live: unknown, applied: unknown, type: FieldType): unknown {
  if (applied === null) return partsOf(live, type)?.size ? live : null
  if (isObject(live) && isObject(applied) && type.map?.atomic === false) return mergeMaps(live, applied, type.map)
  if (Array.isArray(live) && Array.isArray(applied) && type.list?.atomic === false) {
    return (haveSameKeys(live, applied, type.list) ? mergeInPlace : mergeLists)(live, applied, type.list)
  }
  return applied
}

function mergeMaps(live: JsonObject, applied: JsonObject, map: MapType): JsonObject {
  let merged = live
  for (const name of Object.keys(applied)) {
    const current = getOwn(live, name)
    const value = current === applied[name] ? current : merge(current, applied[name], fieldTypeIn(map, name))
    if (value === current) continue
    if (merged === live) merged = { ...live }
    setOwn(merged, name, value)
  }
  return merged
}

/** The usual case, which needs no steps worked out. A configuration repeats no key, so then neither list does. */
function haveSameKeys(live: unknown[], applied: unknown[], { keys }: ListType): boolean {
  const isSame = (a: unknown, b: unknown) =>
    isObject(a) &&
    isObject(b) &&
    keys.every(({ name, fallback }) => keyIn(a, name, fallback) === keyIn(b, name, fallback))
  return keys.length > 0 && live.length === applied.length && applied.every((item, index) => isSame(item, live[index]))
}

function mergeInPlace(live: unknown[], applied: unknown[], list: ListType): unknown[] {
  const merged = applied.map((item, index) => merge(live[index], item, list.items))
  return merged.every((item, index) => item === live[index]) ? live : merged
}

/** Applied items keep their order. The other live items stay behind the applied ones that they already followed. */
function mergeLists(live: unknown[], applied: unknown[], list: ListType): unknown[] {
  const liveParts = partsOf(live, { list })
  const incoming = applied.map((item) => {
    const step = stepTo(item, list)
    const current = liveParts?.get(step)
    return { step, item: merge(current?.type === DUPLICATES ? undefined : current?.value, item, list.items) }
  })
  const positions = new Map(incoming.map(({ step }, position) => [step, position]))
  const shared = incoming.filter(({ step }) => liveParts?.has(step))
  const merged: unknown[] = []
  let placed = 0
  let sharedPlaced = 0
  for (const item of live) {
    const step = stepTo(item, list)
    const position = positions.get(step)
    if (position === undefined) merged.push(item)
    else if (step === shared[sharedPlaced]?.step) {
      for (const { item } of incoming.slice(placed, position + 1)) merged.push(item)
      placed = position + 1
      sharedPlaced++
    }
  }
  return merged.concat(incoming.slice(placed).map(({ item }) => item))
}
