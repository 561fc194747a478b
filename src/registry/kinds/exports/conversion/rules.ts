/** Checks and compiles one conversion rule against the schemas of its two versions. */
import type { ConversionRule } from '../../../../../apis/apis/api-conversion.js'
import type { Schema } from '../../../../../schemas/schema.js'
import { fail } from '../../../../runtime/cel/errors.js'
import { CelError, celTypeOf, celValueOf, compileCel, type Type } from '../../../../runtime/cel/index.js'
import { jsonOf } from '../../../../runtime/cel/json-values.js'
import { formatType, isDyn } from '../../../../runtime/cel/types.js'
import { clone } from '../../../../runtime/json.js'
import type { KindVersion } from '../../../kind.js'
import { keysOf, schemaAt } from './paths.js'

interface RuleProblem {
  part: keyof ConversionRule
  problem: string
}

/** From the value of a rule's field to that of its destination. Throws a CelError. */
export type Transform = (value: unknown) => unknown

/** How CEL's types are written in JSON. */
const JSON_TYPES: Record<string, string> = {
  ...{ int: 'integer', uint: 'integer', double: 'number', bool: 'boolean', list: 'array', map: 'object' },
  ...{ bytes: 'string', timestamp: 'string', duration: 'string' },
}

function fits(type: Type, schema: Schema): boolean {
  const [first, second] = type.params
  if (isDyn(type) || type.name === 'null') return true
  if (type.name === 'optional') return !first || fits(first, schema)
  const actual = JSON_TYPES[type.name] ?? type.name
  if (schema['x-kubernetes-int-or-string']) return actual === 'integer' || actual === 'string'
  if (schema.type && schema.type !== actual && !(schema.type === 'number' && actual === 'integer')) return false
  if (first && schema.items) return fits(first, schema.items)
  return second && typeof schema.additionalProperties === 'object' ? fits(second, schema.additionalProperties) : true
}

/** The schema of a field that rules may read and write, or why there is none. */
export function fieldIn(version: KindVersion, path: string): Schema | string {
  const keys = keysOf(path)
  if (['apiVersion', 'kind', 'metadata'].includes(keys[0] ?? '')) return `${keys[0]} is the same in every version`
  return schemaAt(version.schema(), keys) ?? `${version.name} has no such field`
}

function compileTransformation(text: string, source: Schema): { type: Type; transform: Transform } {
  const program = compileCel(text, { self: celTypeOf(source) })
  return { type: program.type, transform: (value) => jsonOf(program.evaluate({ self: celValueOf(value, source) })) }
}

export function compileRule(rule: ConversionRule, from: KindVersion, to: KindVersion): Transform | RuleProblem {
  const [source, destination] = [fieldIn(from, rule.field), fieldIn(to, rule.destination)]
  if (typeof source === 'string') return { part: 'field', problem: source }
  if (typeof destination === 'string') return { part: 'destination', problem: destination }
  try {
    const { type, transform } = rule.transformation
      ? compileTransformation(rule.transformation, source)
      : { type: celTypeOf(source), transform: clone }
    if (fits(type, destination)) return transform
    const problem = `the rule gives ${formatType(type)}, but ${rule.destination} is ${formatType(celTypeOf(destination))}`
    return { part: rule.transformation ? 'transformation' : 'destination', problem }
  } catch (error) {
    if (error instanceof CelError) return { part: 'transformation', problem: `compilation failed: ${error.message}` }
    throw error
  }
}

/** A definition can change under its rules. One that no longer suits it fails on the objects that it applies to. */
export function transformOf(rule: ConversionRule, from: KindVersion, to: KindVersion): Transform {
  const compiled = compileRule(rule, from, to)
  return typeof compiled === 'function' ? compiled : () => fail(`${compiled.part}: ${compiled.problem}`)
}
