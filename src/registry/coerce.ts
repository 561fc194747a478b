/**
 * kube-apiserver decodes a built-in object into Go structs and encodes it again. That checks every type, drops unknown
 * and empty fields and adds the ones that Go always writes. These functions do the same, in place.
 */
import {
  definitionOf,
  EXTENSIONS,
  NAME_PREFIX,
  printType,
  specialTypes,
  splitType,
  type Field,
} from '../../schemas/definitions.js'
import { namedSchema, objectMetaSchema } from '../../schemas/index.js'
import type { Schema } from '../../schemas/schema.js'
import { errors, hasReason } from '../runtime/errors.js'
import { isObject, setOwn, type JsonObject } from '../runtime/json.js'
import { limits } from '../runtime/limits.js'
import { roundToMilli } from '../runtime/quantity.js'
import { jsonTypeOf, leaves, type Mismatch } from './coerce-leaves.js'

/** Kubernetes stops counting unknown fields here. */
const MOST_UNKNOWN = 100

/** One pass over an object. */
class Walk {
  /** Field names, list indexes, and map keys in brackets. */
  readonly path: (string | number | [string])[] = []
  readonly unknown: string[] = []
  /** The struct and the type that Go would name in an error about the current value. */
  owner = ''
  goType = ''
  #items = 0

  readonly mismatch: Mismatch = (found, goType = this.goType) => {
    const fields = this.path.filter((step) => typeof step === 'string')
    const target = fields.length > 0 ? `struct field ${this.owner}.${fields.join('.')}` : 'value'
    return errors.badRequest(`json: cannot unmarshal ${found} into Go ${target} of type ${goType}`)
  }

  countItems(count: number): void {
    this.#items += count
    if (this.#items > limits.builtInItems)
      throw errors.tooLarge(`the limit for one object is ${limits.builtInItems} list and map items`)
  }

  noteUnknown(key: string): void {
    if (this.unknown.length >= MOST_UNKNOWN) return
    const steps = [...this.path, key].map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    this.unknown.push(steps.join('').slice(1))
  }
}

/** Gives the value as Go would write it, its type's zero for null or undefined, and undefined where Go writes null. */
type Coercer = (value: unknown, walk: Walk) => unknown

interface Struct {
  name: string
  fields: Map<string, { coerce: Coercer; dropsZero: boolean }>
  always: string[]
}

const structs = new WeakMap<object, Struct>()

function structOf({ definition = '', properties = {} }: Schema): Struct {
  let struct = structs.get(properties)
  if (struct) return struct
  const fields = definitionOf(definition.slice(NAME_PREFIX.length))?.fields
  if (!fields) throw new Error('only the schemas of built-in types can coerce')
  struct = { name: definition.slice(definition.lastIndexOf('.') + 1), fields: new Map(), always: [] }
  for (const [name, field] of Object.entries(fields)) {
    const schema = properties[name]
    if (!schema) continue
    const { marker } = splitType(field.type)
    const dropsZero = !marker && !field.always
    struct.fields.set(name, { coerce: fieldCoercer(field, schema), dropsZero })
    if (!marker && field.always) struct.always.push(name)
  }
  structs.set(properties, struct)
  return struct
}

function coerceStruct(object: JsonObject, struct: Struct, walk: Walk): JsonObject {
  for (const key of struct.always) object[key] ??= null
  for (const key of Object.keys(object)) {
    const value = object[key]
    const field = struct.fields.get(key)
    let coerced: unknown
    if (field) {
      walk.path.push(key)
      walk.owner = struct.name
      coerced = field.coerce(value, walk)
      walk.path.pop()
    } else if (value !== undefined) walk.noteUnknown(key)
    if (coerced === undefined || (field?.dropsZero && !coerced)) delete object[key]
    else if (coerced !== value) object[key] = coerced
  }
  return object
}

function structCoercer(schema: Schema, goType: string): Coercer {
  // Compiled when first met, because a type may contain itself.
  let struct: Struct | undefined
  return (value, walk) => {
    value ??= {}
    if (!isObject(value)) throw walk.mismatch(jsonTypeOf(value), goType)
    return coerceStruct(value, (struct ??= structOf(schema)), walk)
  }
}

function listCoercer(item: Coercer, goType: string): Coercer {
  return (value, walk) => {
    if (value === null || value === undefined) return undefined
    if (!Array.isArray(value)) throw walk.mismatch(jsonTypeOf(value), goType)
    walk.countItems(value.length)
    const { owner } = walk
    for (let index = 0; index < value.length; index++) {
      walk.path.push(index)
      const coerced = item(value[index], walk) ?? null
      if (coerced !== value[index]) value[index] = coerced
      walk.path.pop()
      walk.owner = owner
    }
    return value.length > 0 ? value : undefined
  }
}

function mapCoercer(item: Coercer, goType: string): Coercer {
  return (value, walk) => {
    if (value === null || value === undefined) return undefined
    if (!isObject(value)) throw walk.mismatch(jsonTypeOf(value), goType)
    const { owner } = walk
    const keys = Object.keys(value)
    walk.countItems(keys.length)
    let size = 0
    for (const key of keys) {
      walk.path.push([key])
      const coerced = value[key] === undefined ? undefined : item(value[key], walk)
      walk.path.pop()
      walk.owner = owner
      if (coerced === undefined) delete value[key]
      else if (coerced !== value[key]) setOwn<unknown>(value, key, coerced)
      if (coerced !== undefined) size++
    }
    return size > 0 ? value : undefined
  }
}

/** The places in a CustomResourceDefinition that hold either a schema or something else. */
function unionCoercer(type: string): Coercer {
  const name = `${EXTENSIONS}.JSONSchemaProps`
  const one = structCoercer(namedSchema(name), printType(name))
  const item = type === specialTypes.schemaOrStrings ? typeCoercer('string', {}) : one
  const many = listCoercer(item, printType(type))
  return (value, walk) => {
    if (isObject(value)) return one(value, walk)
    if (type !== specialTypes.schemaOrBool) return many(value, walk)
    if (typeof value === 'boolean') return value
    throw errors.badRequest('boolean or JSON schema expected')
  }
}

function typeCoercer(type: string, schema: Schema, goType = printType(type)): Coercer {
  const { marker, inner } = splitType(type)
  const innerGoType = /^(?:map)?\[.*?\](.*)/.exec(goType)?.[1]
  if (marker === '[]') return listCoercer(typeCoercer(inner, schema.items ?? {}, innerGoType), goType)
  if (marker === '{}') return mapCoercer(typeCoercer(inner, schema.additionalProperties as Schema, innerGoType), goType)
  if (marker === '*') {
    const target = typeCoercer(inner, schema, goType)
    return (value, walk) => (value === null || value === undefined ? undefined : target(value, walk))
  }
  const leaf = leaves[type]
  if (!leaf) return schema.properties ? structCoercer(schema, goType) : unionCoercer(type)
  return (value, walk) => {
    walk.goType = goType
    return value === null || value === undefined ? leaf.zero : leaf.read(value, walk.mismatch)
  }
}

function fieldCoercer({ type, goType }: Field, schema: Schema): Coercer {
  if (goType !== 'v1.ResourceList') return typeCoercer(type, schema, goType)
  const quantity = typeCoercer(specialTypes.quantity, {})
  return mapCoercer((value, walk) => roundToMilli(quantity(value, walk) as string), goType)
}

function walkObject(object: object, visit: (object: JsonObject, walk: Walk) => void): string[] {
  const walk = new Walk()
  try {
    visit(object as JsonObject, walk)
  } catch (error) {
    if (!hasReason(error, 'BadRequest')) throw error
    const named = object as JsonObject
    const [kind, apiVersion] = [named.kind, named.apiVersion].map((text) => (typeof text === 'string' ? text : ''))
    const version = JSON.stringify(apiVersion?.split('/').at(-1))
    throw errors.badRequest(`${kind} in version ${version} cannot be handled as a ${kind}: ${error.message}`)
  }
  return walk.unknown
}

/**
 * Afterwards every value has the type that the schema gives it, and a second call changes nothing. Nulls and empty
 * lists and maps are gone, also where Go would write null. Returns the paths of the unknown fields, which are removed.
 * Throws BadRequest for a value that Go could not read.
 */
export const coerceBuiltIn = (object: object, schema: Schema): string[] =>
  walkObject(object, (root, walk) => coerceStruct(root, structOf(schema), walk))

/** The same for `metadata` alone, which is all that a custom resource has in common with the built-in kinds. */
export function coerceMetadata(object: object): string[] {
  const coerce = structCoercer(objectMetaSchema(), 'v1.ObjectMeta')
  const unknown = walkObject(object, (root, walk) => (root.metadata = coerce(root.metadata, walk)))
  return unknown.map((path) => `metadata.${path}`)
}
