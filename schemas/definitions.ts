/** The generated description of Kubernetes' built-in types, as it is stored. `index.ts` turns it into schemas. */
import { readFileSync } from 'node:fs'
import type { Schema } from './schema.js'

export const releases = ['1.20', '1.24', '1.34'] as const
export type Release = (typeof releases)[number]

export interface Field {
  /**
   * Written much as in Go: `string`, `bool`, `int32`, `int64`, `float64`, `bytes` or a definition's name, after any of
   * `*` (zero differs from unset), `[]` (a list of) and `{}` (a map of).
   */
  type: string
  /** The type's name in Go's error messages, where `printType` does not give it: `v1.Protocol` for a string. */
  goType?: string
  /** The protobuf field number, after those of the inlined structs that hold it. Unset: protobuf does not carry it. */
  proto?: number[]
  /** Written to JSON even when it holds nothing. */
  always?: true
  required?: true
  default?: unknown
  /** Of the field, or of the members of its list or map. */
  enum?: unknown[]
  listType?: Schema['x-kubernetes-list-type']
  listKeys?: string[]
  mapType?: Schema['x-kubernetes-map-type']
  patchStrategy?: string
  mergeKey?: string
  /** The releases that do not have it. */
  lacking?: Release[]
}

export interface Definition {
  mapType?: Schema['x-kubernetes-map-type']
  /** In the order in which Kubernetes writes them. */
  fields: Record<string, Field>
}

export interface KindRecord {
  definition: string
  servedBy: Release[]
}

/** Definitions are named as in Kubernetes' OpenAPI, less this prefix. */
export const NAME_PREFIX = 'io.k8s.'
export const META = 'apimachinery.pkg.apis.meta.v1'
export const EXTENSIONS = 'apiextensions-apiserver.pkg.apis.apiextensions.v1'

/** The types whose JSON does not follow from their fields. They have no Definition. */
export const specialTypes = {
  quantity: 'apimachinery.pkg.api.resource.Quantity',
  intOrString: 'apimachinery.pkg.util.intstr.IntOrString',
  rawExtension: 'apimachinery.pkg.runtime.RawExtension',
  time: `${META}.Time`,
  microTime: `${META}.MicroTime`,
  fieldsV1: `${META}.FieldsV1`,
  json: `${EXTENSIONS}.JSON`,
  schemaOrArray: `${EXTENSIONS}.JSONSchemaPropsOrArray`,
  schemaOrBool: `${EXTENSIONS}.JSONSchemaPropsOrBool`,
  schemaOrStrings: `${EXTENSIONS}.JSONSchemaPropsOrStringArray`,
} as const

function lazyTable<T>(file: string): () => ReadonlyMap<string, T> {
  const read = () => JSON.parse(readFileSync(new URL(file, import.meta.url), 'utf8')) as Record<string, T>
  let table: Map<string, T> | undefined
  return () => (table ??= new Map(Object.entries(read())))
}

export const allDefinitions = lazyTable<Definition>('definitions.json')
const allKinds = lazyTable<KindRecord>('kinds.json')

export const definitionOf = (name: string): Definition | undefined => allDefinitions().get(name)

/** DeleteOptions exists in every group and version. */
export const kindRecordOf = (apiVersion: string, kind: string): KindRecord | undefined =>
  allKinds().get(`${kind === 'DeleteOptions' ? 'v1' : apiVersion} ${kind}`)

/** A field's type, split into its outermost marker and the rest. */
export function splitType(type: string): { marker?: '*' | '[]' | '{}'; inner: string } {
  const marker = (['*', '[]', '{}'] as const).find((candidate) => type.startsWith(candidate))
  return { marker, inner: type.slice(marker?.length ?? 0) }
}

/** A field's type as Go names it. */
export function printType(type: string): string {
  const { marker, inner } = splitType(type)
  if (marker) return { '*': '', '[]': '[]', '{}': 'map[string]' }[marker] + printType(inner)
  return type === 'bytes' ? '[]uint8' : type.split('.').slice(-2).join('.')
}
