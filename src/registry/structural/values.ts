import type { Schema } from '../../../schemas/schema.js'
import { invalid, type FieldError } from '../../runtime/field-errors.js'
import { keywordErrors } from './keywords.js'
import { childrenOf, dottedPath, isUnchanged, MOST_ERRORS, NO_FIELD, type Place } from './place.js'

/** Checks a value against its OpenAPI schema. What an update leaves as it was passes, even if the schema is stricter. */
export function valueErrors(root: Place): FieldError[] {
  const found: FieldError[] = []
  collect(root, found)
  if (found.length < 2) return found
  return [...new Map(found.map((error) => [`${error.field}: ${error.message}`, error])).values()]
}

function collect(place: Place, found: FieldError[]): void {
  if (found.length >= MOST_ERRORS || isUnchanged(place)) return
  for (const error of keywordErrors(place)) found.push(error)
  const { value, schema } = place
  if (value === null) return
  if (schema.anyOf || schema.oneOf || schema.allOf || schema.not)
    found.push(...alternativeErrors(place).slice(0, MOST_ERRORS))
  if (typeof value === 'object') for (const child of childrenOf(place)) collect(child, found)
}

function alternativeErrors(place: Place): FieldError[] {
  const { anyOf, oneOf, allOf, not } = place.schema
  const attempt = (schema: Schema) => valueErrors({ ...place, schema, old: undefined })
  const failure = (demand: string) => invalid(NO_FIELD, '', `${JSON.stringify(dottedPath(place))} must ${demand}`)
  const passes = (results: FieldError[][]) => results.filter((errors) => errors.length === 0).length
  // Of the alternatives that all failed, the one that speaks of most of the value's members is the one to explain.
  const closest = (schemas: Schema[], results: FieldError[][]) => {
    const reach = schemas.map((schema) => childrenOf({ ...place, schema }).length)
    return results[reach.indexOf(reach.reduce((a, b) => Math.max(a, b)))] ?? []
  }
  const found: FieldError[][] = []
  if (anyOf?.length) {
    const results = anyOf.map(attempt)
    if (passes(results) === 0) found.push([failure('validate at least one schema (anyOf)')], closest(anyOf, results))
  }
  if (oneOf?.length) {
    const results = oneOf.map(attempt)
    const demand = 'validate one and only one schema (oneOf). Found'
    if (passes(results) === 0) found.push([failure(`${demand} none valid`)], closest(oneOf, results))
    if (passes(results) > 1) found.push([failure(`${demand} ${passes(results)} valid alternatives`)])
  }
  if (allOf?.length) {
    const results = allOf.map(attempt)
    const demand = `validate all the schemas (allOf)${passes(results) === 0 ? '. None validated' : ''}`
    if (passes(results) < results.length) found.push(results.flat(), [failure(demand)])
  }
  if (not && attempt(not).length === 0) found.push([failure('not validate the schema (not)')])
  return found.flat()
}
