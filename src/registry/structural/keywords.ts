import type { Ajv, ErrorObject, ValidateFunction } from 'ajv'
import type { Schema } from '../../../schemas/schema.js'
import {
  invalid,
  notSupported,
  required,
  tooLong,
  tooMany,
  typeInvalid,
  type FieldError,
} from '../../runtime/field-errors.js'
import { outOfTime, spend } from '../../runtime/cel/budget.js'
import { onFirstUse } from '../../runtime/first-use.js'
import { formatCheck } from '../../runtime/formats.js'
import { jsonEqual } from '../../runtime/json.js'
import { linearRegExp } from '../../runtime/regexp.js'
import { dottedPath, NO_FIELD, type Place } from './place.js'
import { memberPath } from './schema.js'

const library = onFirstUse<{ Ajv: typeof Ajv }>('ajv')

/**
 * ajv checks one value at a time, against the keywords of its own node. So only the nodes that objects really use are
 * ever compiled, nodes that say the same share one function, and a schema of a megabyte causes no pause.
 */
class Compiler {
  readonly byKeywords = new Map<string, ValidateFunction>()
  readonly ajv = new (library().Ajv)({
    allErrors: true,
    strict: false,
    meta: false,
    validateSchema: false,
    messages: false,
    ownProperties: true,
    multipleOfPrecision: 9,
    // ajv tells patterns apart by `toString`.
    code: { regExp: Object.assign((source: string) => linearTester(source), { code: 're2js' }) },
  })
}

/** One match cannot be interrupted, so one that could take more steps than this is not begun. */
const LONGEST_MATCH = 100_000_000

function linearTester(source: string) {
  const expression = linearRegExp(source)
  const test = (text: string) =>
    text.length * expression.programSize() > LONGEST_MATCH ? outOfTime() : expression.test(text)
  return { test, toString: () => source }
}

/** An ajv instance forgets nothing, so it is replaced after this many, and goes when the last of its schemas does. */
const MOST_PER_COMPILER = 2000
let compiler: Compiler | undefined
const validators = new WeakMap<Schema, ValidateFunction>()

function validatorOf(schema: Schema): ValidateFunction {
  let validator = validators.get(schema)
  if (validator) return validator
  if (!compiler || compiler.byKeywords.size >= MOST_PER_COMPILER) compiler = new Compiler()
  const text = JSON.stringify(jsonSchemaOf(schema))
  validator = compiler.byKeywords.get(text) ?? compiler.ajv.compile(JSON.parse(text) as object)
  compiler.byKeywords.set(text, validator)
  validators.set(schema, validator)
  return validator
}

const typesOf = (schema: Schema): string[] =>
  schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : schema.type ? [schema.type] : []

function jsonSchemaOf(schema: Schema): object {
  const { minLength, maxLength, pattern, multipleOf, minItems, maxItems, minProperties, maxProperties } = schema
  const types = typesOf(schema)
  return {
    type: types.length === 0 ? undefined : schema.nullable ? [...types, 'null'] : types,
    [schema.exclusiveMinimum ? 'exclusiveMinimum' : 'minimum']: schema.minimum,
    [schema.exclusiveMaximum ? 'exclusiveMaximum' : 'maximum']: schema.maximum,
    required: schema.required,
    ...{ minLength, maxLength, pattern, multipleOf, minItems, maxItems, minProperties, maxProperties },
  }
}

/** What the place's own node finds wrong with its value, leaving members, items and alternatives aside. */
export function keywordErrors(place: Place): FieldError[] {
  const { schema, value } = place
  spend(
    1 +
      (schema.enum?.length ?? 0) +
      (schema.required?.length ?? 0) +
      (typeof value === 'string' ? value.length / 64 : 0),
  )
  const validator = validatorOf(schema)
  const failures = validator(value) ? [] : (validator.errors ?? [])
  // Of the length and the pattern of a string, kube-apiserver reports only the first that fails.
  const found = (typeof value === 'string' && failures[0]?.keyword !== 'type' ? failures.slice(0, 1) : failures).map(
    (failure) => explain(failure, place),
  )
  if (typeof value === 'string' && formatCheck(schema.format)?.(value) === false) {
    found.push(wrongType(place, schema.format, value))
  }
  if (schema.enum?.length && !schema.enum.some((allowed) => jsonEqual(allowed, value))) {
    const allowed = schema.enum.map((item) => (typeof item === 'string' ? item : JSON.stringify(item)))
    found.push(notSupported(dottedPath(place) || NO_FIELD, value, allowed))
  }
  return found
}

const DEMANDS: Record<string, (schema: Schema) => string> = {
  minLength: ({ minLength }) => `be at least ${minLength} chars long`,
  pattern: ({ pattern }) => `match '${pattern}'`,
  minimum: ({ minimum }) => `be greater than or equal to ${minimum}`,
  exclusiveMinimum: ({ minimum }) => `be greater than ${minimum}`,
  maximum: ({ maximum }) => `be less than or equal to ${maximum}`,
  exclusiveMaximum: ({ maximum }) => `be less than ${maximum}`,
  multipleOf: ({ multipleOf }) => `be a multiple of ${multipleOf}`,
  minItems: ({ minItems }) => `have at least ${minItems} items`,
  minProperties: ({ minProperties }) => `have at least ${minProperties} properties`,
}

function explain({ keyword, params }: ErrorObject, place: Place): FieldError {
  const { schema, value } = place
  const path = dottedPath(place)
  const field = path || NO_FIELD
  const size = typeof value === 'object' && value !== null ? Object.keys(value).length : undefined
  if (keyword === 'type') return typeError(place)
  if (keyword === 'required') return required(memberPath(path, String(params.missingProperty)))
  if (keyword === 'maxLength') return tooLong(field, Number(params.limit))
  if (keyword === 'maxItems' || keyword === 'maxProperties') return tooMany(field, size ?? 0, Number(params.limit))
  return invalid(field, size ?? value, `${path} in body should ${DEMANDS[keyword]?.(schema)}`)
}

function typeError(place: Place): FieldError {
  const { schema, value } = place
  const actual = jsonTypeOf(value)
  if (value === null || !formatCheck(schema.format)) return wrongType(place, typesOf(schema).join(), actual)
  return wrongType(place, schema.format, actual === 'integer' ? 'int64' : actual === 'number' ? 'float64' : '')
}

function jsonTypeOf(value: unknown): string {
  if (value === null) return 'null'
  return Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value
}

function wrongType(place: Place, wanted: string | undefined, actual: string): FieldError {
  const path = dottedPath(place)
  return typeInvalid(path || NO_FIELD, actual, `${path} in body must be of type ${wanted}: ${JSON.stringify(actual)}`)
}
