/** Pure: from SimpleSchema to OpenAPI. */
import type { Schema } from '../../../../schemas/schema.js'
import { getOwn, isObject, type JsonObject } from '../../../runtime/json.js'
import { GraphError, type Faults } from '../faults.js'
import { refuse, withMarkers, type Field } from './markers.js'

export const FREE_FORM: Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }

const BASIC: Record<string, Schema> = {
  string: { type: 'string' },
  integer: { type: 'integer' },
  boolean: { type: 'boolean' },
  float: { type: 'number' },
  object: FREE_FORM,
}

const DEEPEST_COLLECTION = 16
/** Types that use each other several times multiply. */
const MOST_FIELDS = 10_000
const MOST_CHARACTERS = 2 ** 20
const LONGEST_CHAIN = 32

class Reader {
  #fields = 0
  #characters = 0

  constructor(
    private readonly types: JsonObject,
    private readonly faults: Faults,
  ) {}

  /** `within` are the named types that lead here. */
  field(value: unknown, path: string, within: readonly string[]): Field {
    try {
      if (this.#isTooLarge()) return { schema: FREE_FORM }
      this.#fields++
      this.#characters += (
        isObject(value) ? Object.keys(value).join('') : typeof value === 'string' ? value : ''
      ).length
      if (this.#isTooLarge()) {
        refuse(`the schema exceeds the limit of ${MOST_FIELDS} fields or ${MOST_CHARACTERS} characters`)
      }
      if (isObject(value)) return { schema: this.#object(value, path, within) }
      if (typeof value !== 'string') refuse('a field is a map of fields, or text such as "string | required=true"')
      const [type = '', ...markers] = value.split('|')
      return withMarkers(this.#type(type.trim(), within, 0), markers.join('|'))
    } catch (error) {
      if (!(error instanceof GraphError)) throw error
      this.faults.add(path, error.message)
      return { schema: { 'x-kubernetes-preserve-unknown-fields': true } }
    }
  }

  #isTooLarge(): boolean {
    return this.#fields > MOST_FIELDS || this.#characters > MOST_CHARACTERS
  }

  #object(members: JsonObject, path: string, within: readonly string[]): Schema {
    const fields = Object.keys(members)
      .sort()
      .map((name) => ({ name, ...this.field(members[name], `${path}.${name}`, within) }))
    const properties = Object.fromEntries(fields.map(({ name, schema }) => [name, schema]))
    const required = fields.filter((field) => field.required).map(({ name }) => name)
    if (required.length > 0) return { type: 'object', properties, required }
    const hasDefaults = fields.some(({ schema }) => schema.default !== undefined)
    return { type: 'object', properties, ...(hasDefaults && { default: {} }) }
  }

  #type(name: string, within: readonly string[], depth: number): Field {
    const [, opening, inner = ''] = /^(\[\]|map\[string\])(.*)$/s.exec(name) ?? []
    if (opening) {
      if (depth === DEEPEST_COLLECTION) refuse(`lists and maps nest at most ${DEEPEST_COLLECTION} deep`)
      const { schema } = this.#type(inner, within, depth + 1)
      return {
        schema: opening === '[]' ? { type: 'array', items: schema } : { type: 'object', additionalProperties: schema },
      }
    }
    const basic = getOwn(BASIC, name)
    if (basic) return { schema: basic }
    const known = `${Object.keys(BASIC).join(', ')}, []TYPE, map[string]TYPE or a name from types`
    const named = getOwn(this.types, name) ?? refuse(`unknown type "${name}": use ${known}`)
    if (within.includes(name)) refuse(`the types form a cycle: ${[...within, name].join(' -> ')}`)
    if (within.length === LONGEST_CHAIN) refuse(`named types nest at most ${LONGEST_CHAIN} deep`)
    return this.field(named, `spec.schema.types.${name}`, [...within, name])
  }
}

export function specSchemaOf(spec: JsonObject, types: JsonObject, faults: Faults): Schema {
  const reader = new Reader(types, faults)
  for (const [name, type] of Object.entries(types)) reader.field(type, `spec.schema.types.${name}`, [name])
  return reader.field(spec, 'spec.schema.spec', []).schema
}
