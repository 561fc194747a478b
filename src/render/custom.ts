/** How custom resources, of which the hub knows only the schema, are delivered and their status added up. */
import type { Condition, KubeObject } from '../../apis/meta.js'
import type { Schema } from '../../schemas/schema.js'
import type { Copy, SyncRules } from '../registry/kind.js'
import { mergeConditions } from '../registry/kinds/merge-status.js'
import { formatPath } from '../runtime/body-limits.js'
import { findCondition } from '../runtime/conditions.js'
import { getOwn, isObject, jsonEqual, valueAt, type JsonObject } from '../runtime/json.js'

/** The paths of the outermost fields that hold the schema's default. */
export function holdingDefaults(value: unknown, schema: Schema | undefined, steps: (string | number)[] = []): string[] {
  if (!schema) return []
  if (schema.default !== undefined && jsonEqual(value, schema.default)) return [formatPath(steps)]
  if (Array.isArray(value)) return value.flatMap((item, i) => holdingDefaults(item, schema.items, [...steps, i]))
  if (!isObject(value)) return []
  const others = typeof schema.additionalProperties === 'object' ? schema.additionalProperties : undefined
  const entries = Object.entries(value)
  const found = entries.map(([key, inner]) =>
    holdingDefaults(inner, getOwn(schema.properties, key) ?? others, [...steps, key]),
  )
  // `default: {}` makes an object that then fills with its members' defaults.
  const isAllDefaults = entries.every(([key], i) => found[i]?.[0] === formatPath([...steps, key]))
  return isObject(schema.default) && jsonEqual(schema.default, {}) && isAllDefaults ? [formatPath(steps)] : found.flat()
}

function conditionsIn(status: unknown): Condition[] {
  const conditions = valueAt(status, ['conditions'])
  const isCondition = (item: unknown): item is Condition =>
    isObject(item) && typeof item.type === 'string' && typeof item.status === 'string'
  return Array.isArray(conditions) ? conditions.filter(isCondition) : []
}

/** The part, a status or a condition, speaks of the spec that the hub has, as far as it tells. */
function isFresh({ current, generation = 0 }: Copy<KubeObject>, part: unknown): boolean {
  const observed = valueAt(part, ['observedGeneration'])
  return current && part !== undefined && (typeof observed !== 'number' || observed >= generation)
}

/** What all targets agree on, and whatever the schema insists on besides. */
function ofSeveral(copies: readonly Copy<KubeObject>[], first: JsonObject, schema: Schema): JsonObject {
  const kept = ['observedGeneration', ...(schema.properties?.status?.required ?? [])]
  const agreed = Object.entries(first).filter(
    ([key, value]) => kept.includes(key) || copies.every(({ status }) => jsonEqual(valueAt(status, [key]), value)),
  )
  const reports = copies.map(({ target, current, status }) => ({
    target,
    status: { conditions: current ? conditionsIn(status) : [] },
  }))
  const { conditions, ...rest } = Object.fromEntries(agreed)
  const merged = mergeConditions(reports) ?? (conditions === undefined ? undefined : unknown(conditionsIn(first)))
  return { ...rest, ...(merged && { conditions: merged }) }
}

const unknown = (conditions: Condition[]): Condition[] =>
  conditions.map((found) => (found.status === 'True' ? { ...found, status: 'Unknown' } : found))

/** Each cluster counts generations by itself, and clients compare them with the hub's. */
function inHubGenerations(status: JsonObject, object: KubeObject, copies: readonly Copy<KubeObject>[]): JsonObject {
  const { generation = 1 } = object.metadata
  const translated = <Part extends object>(part: Part, pick: (status: unknown) => unknown): Part => {
    if (!('observedGeneration' in part)) return part
    const caughtUp = copies.every((copy) => isFresh(copy, pick(copy.status)))
    return { ...part, observedGeneration: caughtUp ? generation : generation - 1 }
  }
  const conditions = conditionsIn(status).map((found) =>
    translated(found, (reported) => findCondition(conditionsIn(reported), found.type)),
  )
  return { ...translated(status, (reported) => reported), ...(conditions.length > 0 && { conditions }) }
}

/**
 * `schema` is the storage version's. Without a status subresource each write of the status raises the generation, so
 * that the status cannot name the newest.
 */
export function customSyncRules(schema: () => Schema, hasStatus: boolean): SyncRules<KubeObject> {
  return {
    defaulted: (object) => holdingDefaults(object, schema()),
    isReady(_object, copy) {
      const ready = findCondition(conditionsIn(copy.status), 'Ready')
      return ready ? ready.status === 'True' && isFresh(copy, ready) && isFresh(copy, copy.status) : copy.current
    },
    addUp(object, copies) {
      const first = copies.map(({ status }) => status).find(isObject)
      if (!first) {
        // No target vouches for what was last reported.
        const conditions = unknown(conditionsIn(object.status))
        return conditions.length > 0 && isObject(object.status) ? { ...object.status, conditions } : undefined
      }
      const status = copies.length === 1 ? first : ofSeveral(copies, first, schema())
      return hasStatus ? inHubGenerations(status, object, copies) : status
    },
  }
}
