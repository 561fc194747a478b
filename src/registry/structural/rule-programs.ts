import type { Schema, ValidationRule } from '../../../schemas/schema.js'
import { CelError, celTypeOf, compileCel, optionalOf, type Program, type Type } from '../../runtime/cel/index.js'
import { isResourceMetadata } from './schema.js'

/** A rule of `x-kubernetes-validations`. In place of an expression that does not compile stands the reason. */
interface CompiledRule {
  rule: ValidationRule
  test: Program | string
  message?: Program | string
}

const NAMES_ONLY: Schema = {
  type: 'object',
  properties: { name: { type: 'string' }, generateName: { type: 'string' } },
}

const views = new WeakMap<Schema, Schema>()

/** The schema as rules see it: of a resource's metadata, they get only the name. */
export function ruleView(schema: Schema): Schema {
  let view = views.get(schema)
  if (view) return view
  const { properties, items, additionalProperties: others } = schema
  const members = Object.entries(properties ?? {}).map(
    ([key, child]) => [key, isResourceMetadata(schema, key) ? NAMES_ONLY : ruleView(child)] as const,
  )
  view = {
    ...schema,
    properties: properties && Object.fromEntries(members),
    items: items && ruleView(items),
    additionalProperties: typeof others === 'object' ? ruleView(others) : others,
  }
  views.set(schema, view)
  return view
}

function compile(source: string, variables: Record<string, Type>): Program | string {
  try {
    return compileCel(source, variables)
  } catch (error) {
    if (error instanceof CelError) return `compilation failed: ${error.message}`
    throw error
  }
}

function compileRule(rule: ValidationRule, self: Type): CompiledRule {
  const variables = { self, oldSelf: rule.optionalOldSelf ? optionalOf(self) : self }
  const test = compile(rule.rule, variables)
  if (typeof test === 'string') return { rule, test }
  if (test.type.name !== 'bool') return { rule, test: 'cel expression must evaluate to a bool' }
  if (!rule.messageExpression) return { rule, test }
  const message = compile(rule.messageExpression, variables)
  if (typeof message === 'string') return { rule, test, message: `messageExpression ${message}` }
  return {
    rule,
    test,
    message: message.type.name === 'string' ? message : 'messageExpression must evaluate to a string',
  }
}

const compiled = new WeakMap<Schema, Map<ValidationRule, CompiledRule>>()

/** One of the rules of a node in a structural schema, compiled on first use. */
export function compiledRule(rule: ValidationRule, schema: Schema): CompiledRule {
  const rules = compiled.get(schema) ?? new Map<ValidationRule, CompiledRule>()
  const result = rules.get(rule) ?? compileRule(rule, celTypeOf(ruleView(schema)))
  compiled.set(schema, rules.set(rule, result))
  return result
}
