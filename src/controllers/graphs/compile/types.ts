/** Pure: between schemas and the types of expressions. */
import type { Schema } from '../../../../schemas/schema.js'
import { celTypeOf } from '../../../runtime/cel/index.js'
import { isDyn, listOf, mapOf, paramOf, types, unwrapped, type Type } from '../../../runtime/cel/types.js'
import { getOwn } from '../../../runtime/json.js'
import { FREE_FORM } from './simple-schema.js'

export const ANYTHING: Schema = { 'x-kubernetes-preserve-unknown-fields': true }

const schemasOfObjects = new WeakMap<Type, Schema>()

/** The schema of one key of an object. Undefined if it cannot have that key. */
export function schemaAt(schema: Schema, key: string): Schema | undefined {
  const { properties, additionalProperties: others } = schema
  const isOpen = !properties || others === true || schema['x-kubernetes-preserve-unknown-fields']
  return getOwn(properties, key) ?? (typeof others === 'object' ? others : isOpen ? ANYTHING : undefined)
}

/** Unlike in a validation rule, what a schema leaves open can be reached. */
export function typeOf(schema: Schema): Type {
  const { type, items = ANYTHING, properties, additionalProperties: others } = schema
  if (type === 'array') return listOf(typeOf(items))
  if (type !== 'object') return celTypeOf(schema)
  if (typeof others === 'object') return mapOf(types.string, typeOf(others))
  if (!properties) return types.dyn
  function field(name: string) {
    const key = celTypeOf(schema).field?.(name)?.key ?? name
    const member = schemaAt(schema, key)
    return member && { key, type: typeOf(member) }
  }
  const object = { name: 'object', params: [], field }
  schemasOfObjects.set(object, schema)
  return object
}

const SCALARS: Record<string, Schema> = {
  bool: { type: 'boolean' },
  int: { type: 'integer' },
  uint: { type: 'integer' },
  double: { type: 'number' },
  string: { type: 'string' },
  duration: { type: 'string' },
  timestamp: { type: 'string', format: 'date-time' },
}

export const isTakenBy = ({ type }: Schema, given: Schema['type']): boolean =>
  !type || type === given || (type === 'number' && given === 'integer')

/** Schemas may contain themselves, so shapes are compared only this deep. */
const COMPARED_LEVELS = 4

export function fits(given: Type, schema: Schema, levels = COMPARED_LEVELS): boolean {
  const type = unwrapped(given)
  if (isDyn(type) || type.name === 'null' || levels === 0) return true
  const inner = (part: Type, wanted: Schema | undefined) => wanted !== undefined && fits(part, wanted, levels - 1)
  if (type.name === 'list') return isTakenBy(schema, 'array') && inner(paramOf(type), schema.items ?? ANYTHING)
  if (type.name === 'map') {
    return isTakenBy(schema, 'object') && (!!schema.properties || inner(paramOf(type, 1), schemaAt(schema, '')))
  }
  const own = schemasOfObjects.get(type)
  if (!own) {
    const scalar = getOwn(SCALARS, type.name)
    // Bytes within an object go back to base64.
    return scalar ? isTakenBy(schema, scalar.type) : type.name === 'bytes' && levels < COMPARED_LEVELS
  }
  const members = own === schema ? [] : Object.entries(own.properties ?? {})
  return isTakenBy(schema, 'object') && members.every(([key, member]) => inner(typeOf(member), schemaAt(schema, key)))
}

/** A schema that takes every value of the type. */
export function schemaOf(given: Type): Schema {
  const type = unwrapped(given)
  const inner = (part: Type) => ({ ...schemaOf(part), nullable: true })
  if (type.name === 'list') return { type: 'array', items: inner(paramOf(type)) }
  if (type.name === 'map') return { type: 'object', additionalProperties: inner(paramOf(type, 1)) }
  return type.field ? FREE_FORM : (getOwn(SCALARS, type.name) ?? ANYTHING)
}
