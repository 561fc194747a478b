/** What a definition's schema may say at all, and how its extensions must fit together. */
import type { Schema } from '../../../../schemas/schema.js'
import { forbidden, invalid, notSupported, required, type FieldError } from '../../../runtime/field-errors.js'
import { getOwn } from '../../../runtime/json.js'
import { collect, oneOf } from '../../validation/checks.js'
import { lineageOf, type SchemaNode } from './schema-nodes.js'

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string']
const UNSUPPORTED = ['id', 'additionalItems', 'patternProperties', 'definitions', 'dependencies', '$ref']
const LIST_TYPE = 'x-kubernetes-list-type'
const MAP_TYPE = 'x-kubernetes-map-type'
const MAP_KEYS = 'x-kubernetes-list-map-keys'

/** Mistakes after which the schema's structure cannot be judged. */
export function unsupportedErrors({ schema, path }: SchemaNode): FieldError[] {
  const preserve = 'x-kubernetes-preserve-unknown-fields'
  return collect(
    UNSUPPORTED.filter((key) => key in schema).map((key) => forbidden(`${path}.${key}`, `${key} is not supported`)),
    '$schema' in schema && invalid(path, '', "OpenAPIV3Schema 'schema' is not supported"),
    Array.isArray(schema.items) && forbidden(`${path}.items`, 'items must be a schema object and not an array'),
    schema[preserve] === false && invalid(`${path}.${preserve}`, false, 'must be true or undefined'),
  )
}

export function keywordErrors(node: SchemaNode): FieldError[] {
  const { schema, path } = node
  const type: string | undefined = schema.type
  const { properties, additionalProperties = true } = schema
  return collect(
    type !== undefined && !TYPES.includes(type) && notSupported(`${path}.type`, type, TYPES),
    type === 'null' && forbidden(`${path}.type`, 'type cannot be set to null, use nullable as an alternative'),
    node.role === 'root' && schema.nullable && forbidden(`${path}.nullable`, 'nullable cannot be true at the root'),
    schema.uniqueItems &&
      forbidden(
        `${path}.uniqueItems`,
        'uniqueItems cannot be set to true since the runtime complexity becomes quadratic',
      ),
    properties &&
      additionalProperties !== true &&
      forbidden(`${path}.additionalProperties`, 'additionalProperties and properties are mutual exclusive'),
    schema.default !== undefined && misplacedDefault(node),
    schema[MAP_TYPE] !== undefined && mustBe(schema.type, 'object', `${path}.type`, `if ${MAP_TYPE} is specified`),
    oneOf(schema[MAP_TYPE], `${path}.${MAP_TYPE}`, ['atomic', 'granular']),
    listErrors(schema, path),
  )
}

export function mustBe(actual: string | undefined, wanted: string, path: string, when: string): FieldError[] {
  const demand = `must be ${wanted} ${when}`
  return actual === wanted ? [] : [actual ? invalid(path, actual, demand) : required(path, demand)]
}

function misplacedDefault(node: SchemaNode): FieldError[] {
  const name = lineageOf(node).at(-2)?.name ?? ''
  return ['apiVersion', 'kind', 'metadata'].includes(name)
    ? [forbidden(`${node.path}.default`, `must not be set in top-level ${name}`)]
    : []
}

function listErrors(schema: Schema, path: string): FieldError[] {
  const { [LIST_TYPE]: listType, items } = schema
  const isUnique = listType === 'set' || listType === 'map'
  return collect(
    listType !== undefined && mustBe(schema.type, 'array', `${path}.type`, `if ${LIST_TYPE} is specified`),
    oneOf(listType, `${path}.${LIST_TYPE}`, ['atomic', 'set', 'map']),
    schema[MAP_KEYS] && mustBe(listType, 'map', `${path}.${LIST_TYPE}`, `if ${MAP_KEYS} is non-empty`),
    listType === 'set' && items && setItemErrors(items, `${path}.items`),
    listType === 'map' && mapListErrors(schema, path),
    isUnique &&
      items?.nullable &&
      forbidden(`${path}.items.nullable`, `cannot be nullable when ${LIST_TYPE} is ${listType}`),
  )
}

function setItemErrors(item: Schema, path: string): FieldError[] {
  const demand = `must be atomic as item of a list with ${LIST_TYPE}=set`
  return collect(
    item.type === 'array' &&
      (item[LIST_TYPE] ?? 'atomic') !== 'atomic' &&
      invalid(`${path}.${LIST_TYPE}`, item[LIST_TYPE], demand),
    item.type === 'object' && item[MAP_TYPE] !== 'atomic' && invalid(`${path}.${MAP_TYPE}`, item[MAP_TYPE], demand),
  )
}

function mapListErrors({ items, [MAP_KEYS]: keys = [] }: Schema, path: string): FieldError[] {
  const noKeys = keys.length === 0 && required(`${path}.${MAP_KEYS}`, `must not be empty if ${LIST_TYPE} is map`)
  if (!items) return collect(noKeys, required(`${path}.items`, `must have a schema if ${LIST_TYPE} is map`))
  if (items.type !== 'object') {
    return collect(
      noKeys,
      invalid(`${path}.items.type`, items.type ?? '', `must be object if parent array's ${LIST_TYPE} is map`),
    )
  }
  const mandatory = new Set(items.required)
  return collect(
    noKeys,
    keys.some((key) => !getOwn(items.properties, key)) &&
      invalid(`${path}.${MAP_KEYS}`, keys, 'entries must all be names of item properties'),
    new Set(keys).size < keys.length && invalid(`${path}.${MAP_KEYS}`, keys, 'must not contain duplicate entries'),
    keys.flatMap((key) => {
      const property = getOwn(items.properties, key)
      return property ? listKeyErrors(property, mandatory.has(key), `${path}.items.properties[${key}]`) : []
    }),
  )
}

function listKeyErrors(key: Schema, isRequired: boolean, path: string): FieldError[] {
  const because = `this property is in ${MAP_KEYS}, so it`
  return collect(
    (key.type === 'array' || key.type === 'object') &&
      invalid(`${path}.type`, 'object', `must be a scalar type if parent array's ${LIST_TYPE} is map`),
    !isRequired &&
      key.default === undefined &&
      required(`${path}.default`, `${because} must have a default or be a required property`),
    key.nullable && forbidden(`${path}.nullable`, `${because} cannot be nullable`),
  )
}
