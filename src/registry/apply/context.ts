import type { KubeObject } from '../../../apis/meta.js'
import type { Schema } from '../../../schemas/schema.js'
import { clone } from '../../runtime/json.js'
import { coerceBuiltIn } from '../coerce.js'
import { withoutBranch, type FieldSet } from './field-set.js'
import { objectTypeOf, type FieldType } from './field-type.js'

/** Who is writing, through which endpoint, and how to see the object in the versions that other managers used. */
export interface FieldContext {
  /** The version of the request. */
  apiVersion: string
  manager: string
  subresource?: string
  now: string
  /** Undefined for a version that the kind no longer has. */
  schemaOf(apiVersion: string): Schema | undefined
  /** Leaves its argument as it is. */
  convert(object: KubeObject, apiVersion: string): KubeObject
  /** The paths that this endpoint resets, so that nobody gains or loses them, or anything below them, here. */
  ignored?: readonly (readonly string[])[]
  custom: boolean
}

function schemaIn(apiVersion: string, context: FieldContext): Schema {
  const schema = context.schemaOf(apiVersion)
  if (!schema) throw new Error(`no schema for ${apiVersion}`)
  return schema
}

export const typeIn = (apiVersion: string, context: FieldContext): FieldType =>
  objectTypeOf(schemaIn(apiVersion, context))

export function inVersion(object: KubeObject, apiVersion: string, context: FieldContext): KubeObject {
  if (object.apiVersion === apiVersion) return object
  // A merged object may hold nulls, which no conversion expects.
  return context.convert(wellTyped(object, context), apiVersion)
}

const emptyBuiltIns = new WeakMap<Schema, KubeObject>()

/** What a new object is compared with. A built-in kind's has the structs that are never left out, and is shared. */
export function emptyObject(kind: string, context: FieldContext): KubeObject {
  const bare = { apiVersion: context.apiVersion, kind, metadata: { name: '' } }
  if (context.custom) return bare
  const schema = schemaIn(context.apiVersion, context)
  let empty = emptyBuiltIns.get(schema)
  if (!empty) emptyBuiltIns.set(schema, (empty = wellTyped(bare, context)))
  return empty
}

function wellTyped(object: KubeObject, context: FieldContext): KubeObject {
  if (context.custom) return object
  const copy = clone(object)
  coerceBuiltIn(copy, schemaIn(object.apiVersion, context))
  return copy
}

export const withoutIgnored = (fields: FieldSet, { ignored = [] }: Pick<FieldContext, 'ignored'>): FieldSet =>
  ignored.reduce(withoutBranch, fields)

export function withoutManagedFields(object: KubeObject): KubeObject {
  if (!('managedFields' in object.metadata)) return object
  const { managedFields, ...metadata } = object.metadata
  return { ...object, metadata }
}
