import { createHash } from 'node:crypto'
import { objectMetaSchema } from '../../../schemas/index.js'
import type { Schema } from '../../../schemas/schema.js'
import { getOwn } from '../../runtime/json.js'

const byHash = new Map<string, WeakRef<Schema>>()
const forgetting = new FinalizationRegistry<string>((hash) => {
  if (!byHash.get(hash)?.deref()) byHash.delete(hash)
})

/** What a resource's author said about `metadata`, which `objectMetaSchema()` has replaced. */
const declaredMetadata = new WeakMap<Schema, Schema>()

/**
 * The whole object's schema. Equal inputs give the same result for as long as anyone holds it, so whatever is compiled
 * for it is shared between workspaces. Nobody may alter the input or the result.
 */
export function structuralSchema(openAPIV3Schema: Schema): Schema {
  const hash = createHash('sha256').update(JSON.stringify(openAPIV3Schema)).digest('base64')
  const known = byHash.get(hash)?.deref()
  if (known) return known
  const schema = completed(openAPIV3Schema, true)
  byHash.set(hash, new WeakRef(schema))
  forgetting.register(schema, hash)
  return schema
}

function completed(declared: Schema, isRoot = false): Schema {
  const schema = { ...declared }
  const { properties, items, additionalProperties } = declared
  if (properties) {
    schema.properties = Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, completed(child)]))
  }
  if (items) schema.items = completed(items)
  if (typeof additionalProperties === 'object') schema.additionalProperties = completed(additionalProperties)
  if (isRoot || schema['x-kubernetes-embedded-resource']) addResourceFields(schema)
  return schema
}

function addResourceFields(schema: Schema): void {
  if (schema.properties?.metadata) declaredMetadata.set(schema, schema.properties.metadata)
  schema.properties = {
    apiVersion: { type: 'string', description: 'The group and version that this object is written in.' },
    kind: { type: 'string', description: 'The type of this object, in CamelCase.' },
    ...schema.properties,
    metadata: objectMetaSchema(),
  }
}

export const isResourceMetadata = (schema: Schema, key: string): boolean =>
  key === 'metadata' && schema.properties?.metadata === objectMetaSchema()

/** The schema that defaults and validates one key of an object. For a resource's metadata, that is its author's. */
export function memberSchema(schema: Schema, key: string): Schema | undefined {
  if (isResourceMetadata(schema, key)) return declaredMetadata.get(schema)
  const { properties, additionalProperties } = schema
  return getOwn(properties, key) ?? (typeof additionalProperties === 'object' ? additionalProperties : undefined)
}

export const memberPath = (path: string, key: string): string => (path ? `${path}.${key}` : key)
