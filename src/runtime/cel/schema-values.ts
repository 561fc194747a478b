import type { Schema } from '../../../schemas/schema.js'
import { parseSchemaDuration } from '../formats.js'
import { getOwn, isObject, type JsonObject } from '../json.js'
import { fail } from './errors.js'
import { parseTimestamp } from './library/time.js'
import { listOf, mapOf, types, type Type } from './types.js'
import { Boxed, fingerprint, unorderedLists, type MapKey, type Value } from './values.js'

const ANYTHING: Schema = {}

const STRING_FORMATS = new Map<string | undefined, { type: Type; read: (text: string) => Value }>([
  ['byte', { type: types.bytes, read: (text) => Buffer.from(text, 'base64') }],
  ['date', { type: types.timestamp, read: (text) => parseTimestamp(`${text}T00:00:00Z`) }],
  ['date-time', { type: types.timestamp, read: parseTimestamp }],
  [
    'duration',
    {
      type: types.duration,
      read: (text) => new Boxed('duration', parseSchemaDuration(text) ?? fail('invalid duration')),
    },
  ],
])

const SCALARS = { boolean: types.bool, integer: types.int, number: types.double }

const ESCAPES: Record<string, string> = { underscores: '__', dot: '.', dash: '-', slash: '/' }
const RESERVED =
  /^__(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)__$/

/** The property that a name in an expression stands for: `max__dash__size` is `max-size`. */
const unescaped = (name: string): string =>
  RESERVED.exec(name)?.[1] ??
  name.replace(/__(underscores|dot|dash|slash)__/g, (_, word: string) => ESCAPES[word] ?? '')

const objectTypes = new WeakMap<Schema, Type>()

/** The type that values of a schema have in expressions. */
export function celTypeOf(schema: Schema): Type {
  const { type, items = ANYTHING, additionalProperties, properties } = schema
  if (!type || schema['x-kubernetes-int-or-string']) return types.dyn
  if (type === 'string') return STRING_FORMATS.get(schema.format)?.type ?? types.string
  if (type === 'array') return listOf(celTypeOf(items))
  if (type !== 'object') return SCALARS[type]
  if (typeof additionalProperties === 'object') return mapOf(types.string, celTypeOf(additionalProperties))
  function field(name: string) {
    const key = unescaped(name)
    const property = getOwn(properties, key)
    return property && { key, type: celTypeOf(property) }
  }
  const object = objectTypes.get(schema) ?? { name: 'object', params: [], field }
  objectTypes.set(schema, object)
  return object
}

/** A JSON value as expressions see it. Calls that share `converted` convert each list and object once. */
export function celValueOf(json: unknown, schema: Schema, converted = new Map<object, Value>()): Value {
  if (typeof json === 'string') return STRING_FORMATS.get(schema.format)?.read(json) ?? json
  if (typeof json === 'number') return schema.type !== 'number' && Number.isInteger(json) ? BigInt(json) : json
  if (typeof json === 'boolean') return json
  if (!Array.isArray(json) && !isObject(json)) return null
  const value =
    converted.get(json) ?? (isObject(json) ? mapValue(json, schema, converted) : listValue(json, schema, converted))
  converted.set(json, value)
  return value
}

function listValue(json: unknown[], schema: Schema, converted: Map<object, Value>): Value {
  const list = json.map((item) => celValueOf(item, schema.items ?? ANYTHING, converted))
  const keys = schema['x-kubernetes-list-map-keys'] ?? []
  const keyOf = (item: Value) => fingerprint(keys.map((key) => (item instanceof Map ? (item.get(key) ?? null) : null)))
  if (schema['x-kubernetes-list-type'] === 'set') unorderedLists.set(list, fingerprint)
  if (schema['x-kubernetes-list-type'] === 'map') unorderedLists.set(list, keyOf)
  return list
}

function mapValue(json: JsonObject, schema: Schema, converted: Map<object, Value>): Value {
  const { properties, additionalProperties } = schema
  const isOpen = !properties || schema['x-kubernetes-preserve-unknown-fields']
  const others = typeof additionalProperties === 'object' ? additionalProperties : isOpen ? ANYTHING : undefined
  const map = new Map<MapKey, Value>()
  for (const [key, member] of Object.entries(json)) {
    const property = getOwn(properties, key)
    const memberSchema = property ?? others
    // A property that is null counts as unset.
    if (memberSchema && member !== undefined && !(property && member === null))
      map.set(key, celValueOf(member, memberSchema, converted))
  }
  return map
}
