/** The schemas of Kubernetes' built-in kinds. They are built on first use and shared, so never change one. */
import {
  definitionOf,
  kindRecordOf,
  META,
  NAME_PREFIX,
  specialTypes,
  splitType,
  type Field,
  type Release,
} from './definitions.js'
import type { Schema } from './schema.js'

export type { Release }

const NEWEST: Release = '1.34'
const anything: Schema = { 'x-kubernetes-preserve-unknown-fields': true }

const scalars: Record<string, Schema> = {
  string: { type: 'string' },
  bool: { type: 'boolean' },
  int32: { type: 'integer', format: 'int32' },
  int64: { type: 'integer', format: 'int64' },
  float64: { type: 'number', format: 'double' },
  bytes: { type: 'string', format: 'byte' },
}

const specials: Record<string, Schema> = {
  [specialTypes.quantity]: { format: 'quantity', 'x-kubernetes-int-or-string': true },
  [specialTypes.intOrString]: { format: 'int-or-string', 'x-kubernetes-int-or-string': true },
  [specialTypes.time]: { type: 'string', format: 'date-time' },
  [specialTypes.microTime]: { type: 'string', format: 'date-time' },
  [specialTypes.rawExtension]: { type: 'object', ...anything },
  [specialTypes.fieldsV1]: { type: 'object', ...anything },
  [specialTypes.json]: anything,
  [specialTypes.schemaOrArray]: anything,
  [specialTypes.schemaOrBool]: anything,
  [specialTypes.schemaOrStrings]: anything,
}

const keywords = [
  ['default', 'default'],
  ['listType', 'x-kubernetes-list-type'],
  ['listKeys', 'x-kubernetes-list-map-keys'],
  ['mapType', 'x-kubernetes-map-type'],
  ['patchStrategy', 'x-kubernetes-patch-strategy'],
  ['mergeKey', 'x-kubernetes-patch-merge-key'],
] as const

const resolved = new Map<string, Schema>()

function typeSchema(type: string, release: Release, values?: unknown[]): Schema {
  const { marker, inner } = splitType(type)
  if (marker === '*') return typeSchema(inner, release, values)
  if (marker === '[]') return { type: 'array', items: typeSchema(inner, release, values) }
  if (marker === '{}') return { type: 'object', additionalProperties: typeSchema(inner, release, values) }
  if (values) return { ...scalars[type], enum: values }
  return scalars[type] ?? namedSchema(type, release)
}

/** A field with keywords of its own gets a shallow copy of its type's schema, which shares `properties` with it. */
function fieldSchema(field: Field, release: Release): Schema {
  const schema = typeSchema(field.type, release, field.enum)
  const own = keywords.filter(([key]) => field[key] !== undefined).map(([key, keyword]) => [keyword, field[key]])
  return own.length === 0 ? schema : { ...schema, ...(Object.fromEntries(own) as Schema) }
}

/** The schema of a definition, named without `io.k8s.`. */
export function namedSchema(name: string, asked: Release = NEWEST): Schema {
  // The server itself writes metadata, whichever release it stands in for.
  const release = name.startsWith('apimachinery.') ? NEWEST : asked
  const key = `${release} ${name}`
  const known = resolved.get(key)
  if (known) return known

  // Registered before its fields are, because a definition may contain itself.
  const schema: Schema = { definition: NAME_PREFIX + name, ...specials[name] }
  resolved.set(key, schema)
  const definition = definitionOf(name)
  if (!definition) return schema

  const fields = Object.entries(definition.fields).filter(([, field]) => !field.lacking?.includes(release))
  const required = fields.filter(([, field]) => field.required).map(([fieldName]) => fieldName)
  schema.type = 'object'
  schema.properties = {}
  if (required.length > 0) schema.required = required
  if (definition.mapType) schema['x-kubernetes-map-type'] = definition.mapType
  for (const [fieldName, field] of fields) schema.properties[fieldName] = fieldSchema(field, release)
  return schema
}

/** A whole object's schema, without the fields that the release lacks. Throws for a kind that is not built in. */
export function builtInSchema(apiVersion: string, kind: string, release?: Release): Schema {
  const record = kindRecordOf(apiVersion, kind)
  if (!record) throw new Error(`${apiVersion} ${kind} is not a built-in kind`)
  return namedSchema(record.definition, release)
}

export const objectMetaSchema = (): Schema => namedSchema(`${META}.ObjectMeta`)

export const isServedBy = (release: Release, apiVersion: string, kind: string): boolean =>
  kindRecordOf(apiVersion, kind)?.servedBy.includes(release) ?? false
