import type { Schema } from '../../../schemas/schema.js'
import { spend } from '../../runtime/cel/budget.js'
import { canonicalJson, getOwn, isObject, jsonEqual, type JsonObject } from '../../runtime/json.js'
import { memberPath, memberSchema } from './schema.js'

/** One value in an object, with its schema. Paths are spelled out only when something is wrong. */
export interface Place {
  value: unknown
  schema: Schema
  /** What stood here before the update, where that can be told: not inside a list without keys. */
  old?: unknown
  parent?: Place
  step?: string | number
}

/** The members and items that the schema describes. */
export function childrenOf(parent: Place): Place[] {
  const { value, schema, old } = parent
  if (Array.isArray(value)) {
    const { items } = schema
    const oldItemOf = oldItemFinder(parent)
    return items
      ? value.map((item: unknown, step) => ({ value: item, schema: items, old: oldItemOf?.(item), parent, step }))
      : []
  }
  if (!isObject(value)) return []
  const children: Place[] = []
  for (const step of Object.keys(value)) {
    const member = value[step] === undefined ? undefined : memberSchema(schema, step)
    if (member)
      children.push({
        value: value[step],
        schema: member,
        old: isObject(old) ? getOwn(old, step) : undefined,
        parent,
        step,
      })
  }
  return children
}

function oldItemFinder({ schema, old }: Place): ((item: unknown) => unknown) | undefined {
  if (schema['x-kubernetes-list-type'] !== 'map' || !Array.isArray(old)) return undefined
  const byKey = new Map(old.map((item: unknown) => [canonicalJson(listKeyOf(item, schema)), item]))
  return (item) => byKey.get(canonicalJson(listKeyOf(item, schema)))
}

/** The fields that identify an item in a list of type `map`. */
export function listKeyOf(item: unknown, list: Schema): JsonObject {
  const keys = (list['x-kubernetes-list-map-keys'] ?? []).toSorted()
  spend(keys.length)
  return isObject(item) ? Object.fromEntries(keys.map((key) => [key, getOwn(item, key)])) : {}
}

export const isUnchanged = ({ value, old }: Place): boolean => old !== undefined && jsonEqual(value, old)

/** The place, or else the nearest above it, whose old value is known. */
export const correlated = (place: Place): Place =>
  place.old === undefined && place.parent ? correlated(place.parent) : place

/** `spec.limits.cpu`, as OpenAPI checks name a field. */
export function dottedPath({ parent, step }: Place): string {
  if (!parent || step === undefined) return ''
  return typeof step === 'number' ? `${dottedPath(parent)}[${step}]` : memberPath(dottedPath(parent), step)
}

/** `spec.limits[cpu]`, as every other check names it. */
export function keyedPath({ parent, step }: Place): string {
  if (!parent || step === undefined) return ''
  const isProperty = typeof step === 'string' && getOwn(parent.schema.properties, step) !== undefined
  return isProperty ? memberPath(keyedPath(parent), step) : `${keyedPath(parent)}[${step}]`
}

/** How kube-apiserver names the field of an error that is about the whole object. */
export const NO_FIELD = '<nil>'

/** Checking stops here, so that a body made of mistakes costs no more than a sound one. */
export const MOST_ERRORS = 500
