/** Finds fields without trusting their types, because a custom resource may hold anything. */
import { getOwn, isObject, type JsonObject } from '../../runtime/json.js'

export interface Field<T = unknown> {
  value: T
  path: string
}

/** Why one field cannot go to the target. */
export interface Breach {
  reason: string
  path: string
  why: string
}

const below = (path: string, key: string) => (path ? `${path}.${key}` : key)

const itemsOf = ({ value, path }: Field): Field[] =>
  Array.isArray(value) ? value.map((item: unknown, i) => ({ value: item, path: `${path}[${i}]` })) : []

function step({ value, path }: Field, name: string): Field[] {
  const key = name.replace('[]', '')
  const field = { value: isObject(value) ? getOwn(value, key) : undefined, path: below(path, key) }
  if (field.value === undefined || field.value === null) return []
  return key === name ? [field] : itemsOf(field)
}

/** The fields that are set under patterns such as `ports[].hostPort`. */
export const fieldsAt = (start: Field, ...patterns: string[]): Field[] =>
  patterns.flatMap((pattern) =>
    pattern.split('.').reduce((fields, name) => fields.flatMap((field) => step(field, name)), [start]),
  )

const holdsObject = (field: Field): field is Field<JsonObject> => isObject(field.value)

export const objectsAt = (start: Field, ...patterns: string[]): Field<JsonObject>[] =>
  fieldsAt(start, ...patterns).filter(holdsObject)

/** The field, if it holds an object, and every object below it. */
export function objectsWithin(field: Field): Field<JsonObject>[] {
  if (!holdsObject(field)) return itemsOf(field).flatMap(objectsWithin)
  const inner = Object.entries(field.value).flatMap(([key, value]) =>
    typeof value === 'object' ? objectsWithin({ value, path: below(field.path, key) }) : [],
  )
  return [field, ...inner]
}
