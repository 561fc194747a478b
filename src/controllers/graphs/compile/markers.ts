/** The `key=value` part of a SimpleSchema field. Everything here throws a GraphError for a mistake. */
import type { Schema, ValidationRule } from '../../../../schemas/schema.js'
import { getOwn } from '../../../runtime/json.js'
import { regExpProblem } from '../../../runtime/regexp.js'
import { GraphError } from '../faults.js'

export interface Field {
  schema: Schema
  required?: boolean
}

export function refuse(why: string): never {
  throw new GraphError(why)
}

/** Splits at whitespace that is outside quotes and brackets. */
function words(text: string): string[] {
  const found = ['']
  let [depth, isQuoted] = [0, false]
  for (const [token] of text.matchAll(/\\[^]|[^]/g)) {
    if (token === '"') isQuoted = !isQuoted
    else if (!isQuoted && '[{'.includes(token)) depth++
    else if (!isQuoted && ']}'.includes(token) && --depth < 0) refuse('a bracket is closed but not opened')
    if (!isQuoted && depth === 0 && /^\s$/.test(token)) found.push('')
    else found[found.length - 1] += token
  }
  if (isQuoted || depth > 0) refuse(`a ${isQuoted ? 'quote' : 'bracket'} is not closed`)
  return found.filter(Boolean)
}

const unquoted = (text: string) => (/^".*"$/s.test(text) ? text.slice(1, -1).replace(/\\(["\\])/g, '$1') : text)

function flag(text: string): boolean {
  return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : refuse(`"${text}" is neither true nor false`)
}

const number = (text: string) =>
  text.trim() && Number.isFinite(Number(text)) ? Number(text) : refuse(`"${text}" is no number`)
const integer = (text: string) =>
  Number.isSafeInteger(number(text)) ? Number(text) : refuse(`"${text}" is no integer`)

function json(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return refuse(`${text} is not JSON`)
  }
}

const READERS: Record<string, (text: string) => unknown> = { string: String, integer, number, boolean: flag }
const valueFor = ({ type }: Schema, text: string) => (READERS[type ?? ''] ?? json)(text)

const withRule = (schema: Schema, rule: ValidationRule): Schema => ({
  'x-kubernetes-validations': [...(schema['x-kubernetes-validations'] ?? []), rule],
})

function choices(text: string, schema: Schema): Schema {
  const values = text.split(',').map((value) => value.trim() || refuse('it has an empty value'))
  return { enum: values.map((value) => valueFor(schema, value)) }
}

function listType(text: string, schema: Schema): Schema {
  const type = (['atomic', 'set', 'map'] as const).find((it) => it === text) ?? refuse('it must be atomic, set or map')
  const before = schema['x-kubernetes-list-type'] ?? type
  return before === type ? { 'x-kubernetes-list-type': type } : refuse(`the list is already of the type ${before}`)
}

function pattern(text: string): Schema {
  const problem = regExpProblem(text)
  return problem ? refuse(problem) : { pattern: text }
}

/** What each marker adds to a schema, and the types that it is for, if not all. */
const MARKERS: Record<string, [add: (text: string, schema: Schema) => Schema, ...types: string[]]> = {
  default: [(text, schema) => ({ default: valueFor(schema, text) })],
  description: [(description) => ({ description })],
  minimum: [(text) => ({ minimum: number(text) })],
  maximum: [(text) => ({ maximum: number(text) })],
  enum: [choices, 'string', 'integer'],
  pattern: [pattern, 'string'],
  minLength: [(text) => ({ minLength: integer(text) }), 'string'],
  maxLength: [(text) => ({ maxLength: integer(text) }), 'string'],
  minItems: [(text) => ({ minItems: integer(text) }), 'array'],
  maxItems: [(text) => ({ maxItems: integer(text) }), 'array'],
  uniqueItems: [(text, schema) => (flag(text) ? listType('set', schema) : {}), 'array'],
  listType: [listType, 'array'],
  listMapKey: [
    (key, schema) => ({ 'x-kubernetes-list-map-keys': [...(schema['x-kubernetes-list-map-keys'] ?? []), key] }),
    'array',
  ],
  immutable: [
    (text, schema) => (flag(text) ? withRule(schema, { rule: 'self == oldSelf', message: 'field is immutable' }) : {}),
  ],
  validation: [(rule, schema) => withRule(schema, { rule, message: 'validation failed' })],
}

function withMarker({ schema, required }: Field, key: string, value: string): Field {
  if (key === 'required') return { schema, required: flag(value) }
  const [add, ...types] = getOwn(MARKERS, key) ?? refuse('there is no such marker')
  if (types.length > 0 && !types.includes(schema.type ?? '')) refuse(`it is only for the type ${types.join(' or ')}`)
  return { schema: { ...schema, ...add(value, schema) }, required }
}

const MOST_MARKERS = 100

export function withMarkers(plain: Field, text: string): Field {
  const markers = words(text)
  if (markers.length > MOST_MARKERS) refuse(`a field has at most ${MOST_MARKERS} markers`)
  const marked = markers.reduce((field, word) => {
    const [, key = word, value] = /^([^=]+)=(.*)$/s.exec(word) ?? []
    try {
      return withMarker(field, key, unquoted(value ?? refuse('it needs a value, as in key=value')))
    } catch (error) {
      throw error instanceof GraphError ? new GraphError(`the marker ${key}: ${error.message}`) : error
    }
  }, plain)
  const { 'x-kubernetes-list-map-keys': keys, 'x-kubernetes-list-type': type } = marked.schema
  if ((type === 'map') !== (keys !== undefined)) refuse('listType=map and listMapKey need each other')
  return marked
}
