import { duplicate, invalid, type FieldError } from '../../runtime/field-errors.js'
import { canonicalJson, isObject } from '../../runtime/json.js'
import { keyedPath, listKeyOf, MOST_ERRORS, type Place } from './place.js'
import { PlaceSearch } from './search.js'

const uniqueLists = new PlaceSearch((schema) => ['set', 'map'].includes(schema['x-kubernetes-list-type'] ?? ''))

/** Repeated items in lists of type `set` and `map`. An object that already had some may keep them. */
export function listTypeErrors({ value, schema, old }: Place): FieldError[] {
  const errorsIn = (object: unknown) => uniqueLists.within({ value: object, schema }).flatMap(repeatedItems)
  const found = errorsIn(value)
  return found.length > 0 && old !== undefined && errorsIn(old).length > 0 ? [] : found
}

function repeatedItems(place: Place): FieldError[] {
  const { value: items, schema } = place
  if (!Array.isArray(items)) return []
  const isMap = schema['x-kubernetes-list-type'] === 'map'
  const stray = isMap ? items.findIndex((item) => item !== null && !isObject(item)) : -1
  if (stray >= 0) {
    return [invalid(`${keyedPath(place)}[${stray}]`, items[stray], 'must be an object for an array of list-type map')]
  }
  const found: FieldError[] = []
  const seen = new Map<string, number>()
  items.forEach((item: unknown, index) => {
    const key = isMap ? listKeyOf(item, schema) : item
    const text = canonicalJson(key)
    const times = (seen.get(text) ?? 0) + 1
    seen.set(text, times)
    if (times === 2 && found.length < MOST_ERRORS) found.push(duplicate(`${keyedPath(place)}[${index}]`, key))
  })
  return found
}
