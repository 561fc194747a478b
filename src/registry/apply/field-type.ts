import { definitionOf, NAME_PREFIX, specialTypes, splitType } from '../../../schemas/definitions.js'
import { objectMetaSchema } from '../../../schemas/index.js'
import type { Schema } from '../../../schemas/schema.js'
import { getOwn, isObject, type JsonObject } from '../../runtime/json.js'
import { memoize } from '../../runtime/memoize.js'
import { goJson } from './fields-v1.js'

/** What a schema says about ownership. An untyped value may be a scalar, a map and a list. */
export interface FieldType {
  scalar?: 'string' | 'numeric' | 'boolean' | 'untyped'
  map?: MapType
  list?: ListType
}

export interface MapType {
  atomic: boolean
  fields: ReadonlyMap<string, FieldType>
  /** The type of keys that are not declared. Unset: there may be none. */
  others?: FieldType
  /** The fields that kube-apiserver writes as null where the hub leaves them out. They have owners all the same. */
  nulls: readonly string[]
}

export interface ListType {
  atomic: boolean
  /** Sorted, and empty for a set. A label is the JSON that comes before a key's value. */
  keys: readonly { name: string; label: string; fallback: unknown }[]
  items: FieldType
}

/** A part of a value that can have an owner of its own. */
export interface Part {
  value: unknown
  type: FieldType
  /** A declared field, as opposed to a map's key or a list's item. */
  declared: boolean
}

const UNTYPED: FieldType = { scalar: 'untyped' }
UNTYPED.map = { atomic: false, fields: new Map(), others: UNTYPED, nulls: [] }
UNTYPED.list = { atomic: true, keys: [], items: UNTYPED }

/** The type of the items of a list that share a key. They are owned together, as one value. */
export const DUPLICATES: FieldType = {}

const NULL_WHEN_ZERO: readonly string[] = [specialTypes.time, specialTypes.microTime, specialTypes.rawExtension]

const strictTypes = new WeakMap<Schema, FieldType>()
const openTypes = new WeakMap<Schema, FieldType>()
const objectTypes = new WeakMap<Schema, FieldType>()

/** The type of a whole object. */
export function objectTypeOf(schema: Schema): FieldType {
  const type = objectTypes.get(schema) ?? typeOf({ ...schema, 'x-kubernetes-embedded-resource': true }, false)
  objectTypes.set(schema, type)
  return type
}

/** Below a schema that preserves unknown fields, every object is `open` to them. */
function typeOf(schema: Schema, inheritsOpen: boolean): FieldType {
  const open = inheritsOpen || schema['x-kubernetes-preserve-unknown-fields'] === true
  const known = open ? openTypes : strictTypes
  let type = known.get(schema)
  if (type) return type
  // Recorded before it is filled in, because a schema may contain itself.
  known.set(schema, (type = {}))
  const untyped = schema.type === undefined && !schema['x-kubernetes-int-or-string']
  if (untyped || schema.type === 'object') type.map = mapTypeOf(schema, open)
  if (untyped || schema.type === 'array') type.list = listTypeOf(schema, open)
  if (schema.type !== 'object' && schema.type !== 'array') type.scalar = scalarOf(schema)
  return type
}

function scalarOf({ type, format }: Schema): FieldType['scalar'] {
  if (type === 'integer' || type === 'number') return 'numeric'
  if (type === 'boolean') return type
  return type === 'string' && (!format || format === 'byte') ? type : 'untyped'
}

function mapTypeOf(schema: Schema, open: boolean): MapType {
  const declared = Object.entries(schema.properties ?? {})
  const fields = new Map(declared.map(([name, field]) => [name, typeOf(field, open)]))
  if (schema['x-kubernetes-embedded-resource']) {
    fields.set('apiVersion', { scalar: 'string' }).set('kind', { scalar: 'string' })
    fields.set('metadata', typeOf(objectMetaSchema(), false))
  }
  const others = schema.additionalProperties ?? (open || fields.size === 0)
  return {
    atomic:
      schema['x-kubernetes-map-type'] === 'atomic' || schema.definition === NAME_PREFIX + specialTypes.rawExtension,
    fields,
    others: typeof others === 'object' ? typeOf(others, open) : others ? UNTYPED : undefined,
    nulls: nullsOf(schema),
  }
}

function nullsOf({ definition }: Schema): string[] {
  const fields = definition ? definitionOf(definition.slice(NAME_PREFIX.length))?.fields : undefined
  const zeroIsNull = (type: string) => splitType(type).marker || NULL_WHEN_ZERO.includes(type)
  return Object.entries(fields ?? {}).flatMap(([name, { always, type }]) => (always && zeroIsNull(type) ? [name] : []))
}

function listTypeOf(schema: Schema, open: boolean): ListType {
  const { items, 'x-kubernetes-list-type': listType, 'x-kubernetes-patch-merge-key': mergeKey } = schema
  const merges = listType ? listType !== 'atomic' : schema['x-kubernetes-patch-strategy']?.includes('merge')
  const names = listType ? schema['x-kubernetes-list-map-keys'] : mergeKey && [mergeKey]
  return {
    atomic: !merges,
    keys: (names || [])
      .toSorted()
      .map((name) => ({ name, label: `${goJson(name)}:`, fallback: getOwn(items?.properties, name)?.default })),
    items: items ? typeOf(items, open) : UNTYPED,
  }
}

/** The same string each time, whose hash a map then need not work out again. */
export const stepToField = memoize((name) => `f:${name}`)

export const fieldTypeIn = (map: MapType, name: string): FieldType => map.fields.get(name) ?? map.others ?? UNTYPED

export const keyIn = (item: JsonObject, name: string, fallback: unknown): unknown =>
  Object.hasOwn(item, name) ? item[name] : fallback

/** The step that leads from a list to this item. */
export function stepTo(item: unknown, list: ListType): string {
  if (list.keys.length === 0 || !isObject(item)) return `v:${goJson(item)}`
  let members = ''
  for (const { name, label, fallback } of list.keys) {
    const value = keyIn(item, name, fallback)
    if (value !== undefined) members += (members && ',') + label + goJson(value)
  }
  return `k:{${members}}`
}

const NO_PARTS: ReadonlyMap<string, Part> = new Map()

/** The parts of a value by step, or undefined if it can only be owned as a whole. */
export function partsOf(value: unknown, { map, list }: FieldType): ReadonlyMap<string, Part> | undefined {
  if (isObject(value)) return map?.atomic === false ? partsOfMap(value, map) : undefined
  if (Array.isArray(value)) return list?.atomic === false ? partsOfList(value, list) : undefined
  return value === null && (map ?? list)?.atomic === false ? NO_PARTS : undefined
}

/** The same for part of a whole object, as opposed to a configuration. */
export function storedPartsOf(value: unknown, type: FieldType): ReadonlyMap<string, Part> | undefined {
  if (!isObject(value) || !type.map?.nulls.length) return partsOf(value, type)
  const filled = { ...value }
  for (const name of type.map.nulls) filled[name] ??= null
  return partsOf(filled, type)
}

function partsOfMap(object: JsonObject, map: MapType): Map<string, Part> {
  const parts = new Map<string, Part>()
  for (const name of Object.keys(object)) {
    const value = object[name]
    if (value === undefined) continue
    const type = map.fields.get(name)
    parts.set(stepToField(name), { value, type: type ?? map.others ?? UNTYPED, declared: type !== undefined })
  }
  return parts
}

function partsOfList(items: unknown[], list: ListType): Map<string, Part> {
  const parts = new Map<string, Part>()
  for (const value of items) {
    const step = stepTo(value, list)
    const twin = parts.get(step)
    if (!twin) parts.set(step, { value, type: list.items, declared: false })
    else if (twin.type === DUPLICATES && Array.isArray(twin.value)) twin.value.push(value)
    else parts.set(step, { value: [twin.value, value], type: DUPLICATES, declared: false })
  }
  return parts
}
