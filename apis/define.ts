/** Builds a kind's schema and its TypeScript type from one definition. */
import type { Schema } from '../schemas/schema.js'
import type { KubeObject } from './meta.js'

export interface Field<T = unknown> {
  schema: Schema
  required?: boolean
  /** Never set: it only carries the type. */
  value?: T
}

/** A field that every stored object has, because it is required or has a default. */
type Present<T> = Field<T> & { present: true }
type Fields = Record<string, Field>

export type ValueOf<F> = F extends Field<infer T> ? T : never
type Struct<F extends Fields> = { [K in keyof F as F[K] extends { present: true } ? K : never]: ValueOf<F[K]> } & {
  [K in keyof F as F[K] extends { present: true } ? never : K]?: ValueOf<F[K]>
}

function scalar<T>(base: Schema) {
  return (description?: string, more?: Schema): Field<T> => ({ schema: { ...base, description, ...more } })
}

export const string = scalar<string>({ type: 'string' })
export const integer = scalar<number>({ type: 'integer' })
export const boolean = scalar<boolean>({ type: 'boolean' })
export const time = scalar<string>({ type: 'string', format: 'date-time' })
export const intOrString = scalar<number | string>({ 'x-kubernetes-int-or-string': true })

/** An object that is stored as it comes, and owned as a whole. */
export const opaque = <T = Record<string, unknown>>(description: string): Field<T> =>
  scalar<T>({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true, 'x-kubernetes-map-type': 'atomic' })(
    description,
  )

export const choice = <const T extends string>(description: string, values: T[]): Field<T> =>
  scalar<T>({ type: 'string', enum: values })(description)

export const list = <T>(description: string, item: Field<T>, more?: Schema): Field<T[]> =>
  scalar<T[]>({ type: 'array', items: item.schema })(description, more)

export const map = <T>(description: string, value: Field<T>): Field<Record<string, T>> =>
  scalar<Record<string, T>>({ type: 'object', additionalProperties: value.schema })(description)

export function object<F extends Fields>(description: string, fields: F, more?: Schema): Field<Struct<F>> {
  const properties = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.schema]))
  const names = Object.keys(fields).filter((name) => fields[name]?.required)
  return { schema: { type: 'object', description, properties, ...(names.length > 0 && { required: names }), ...more } }
}

export const required = <T>(field: Field<T>): Present<T> => ({ ...field, required: true, present: true })

export const defaulted = <T>(field: Field<T>, value: Partial<NoInfer<T>>): Present<T> => ({
  schema: { ...field.schema, default: value },
  present: true,
})

export const keyedBy = (...keys: string[]): Schema => ({
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': keys,
})

/** One of our kinds: where it is served, and what it holds. */
export interface Definition<T = unknown> {
  group: string
  version: string
  apiVersion: string
  kind: string
  plural: string
  namespaced: boolean
  body: Field<T>
}

export type OwnObject<Body> = Pick<KubeObject, 'apiVersion' | 'kind' | 'metadata'> & Body
export type ObjectOf<D> = D extends Definition<infer Body> ? OwnObject<Body> : never

export function define<T>(group: string, kind: string, scope: 'Cluster' | 'Namespaced', body: Field<T>): Definition<T> {
  const version = 'v1alpha1'
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`
  return { group, version, apiVersion: `${group}/${version}`, kind, plural, namespaced: scope === 'Namespaced', body }
}
