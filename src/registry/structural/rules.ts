import type { ValidationRule } from '../../../schemas/schema.js'
import { CelError, CelLimitError, celValueOf, optional, type Program, type Value } from '../../runtime/cel/index.js'
import { duplicate, forbidden, invalid, required, type FieldError } from '../../runtime/field-errors.js'
import { limits } from '../../runtime/limits.js'
import { resolveFieldPath } from './field-path.js'
import { Pace } from './pace.js'
import { correlated, isUnchanged, keyedPath, MOST_ERRORS, NO_FIELD, type Place } from './place.js'
import { compiledRule, ruleView } from './rule-programs.js'

type Variables = Parameters<Program['evaluate']>[0]

const LONGEST_MESSAGE = 5 * 1024

const ERROR_BY_REASON = new Map<string | undefined, typeof invalid>([
  ['FieldValueRequired', (field, _, detail) => required(field, detail)],
  ['FieldValueForbidden', (field, _, detail) => forbidden(field, detail)],
  ['FieldValueDuplicate', duplicate],
])

/** Runs the `x-kubernetes-validations` of the places that have some. */
export async function ruleErrors(places: Place[]): Promise<FieldError[]> {
  const found: FieldError[] = []
  const converted = new Map<object, Value>()
  const pace = new Pace()
  for (const place of places.filter(({ value }) => value !== null)) {
    for (const rule of place.schema['x-kubernetes-validations'] ?? []) {
      if (pace.isDue) await pace.pause()
      try {
        if (pace.spentMs > limits.celRulesPerObjectMs) {
          throw new CelLimitError(`the rules of one object exceed the limit of ${limits.celRulesPerObjectMs} ms`)
        }
        const failure = check(rule, place, converted)
        if (failure && found.push(failure) >= MOST_ERRORS) return found
      } catch (error) {
        if (!(error instanceof CelError)) throw error
        found.push(invalid(keyedPath(place) || NO_FIELD, place.schema.type ?? '', explain(error, rule)))
        if (error instanceof CelLimitError) return found
      }
    }
  }
  return found
}

const nameOf = ({ message, rule }: ValidationRule) => (message || rule).trim()

function explain({ message }: CelError, rule: ValidationRule): string {
  if (message !== 'no such overload') return `${message} evaluating rule: ${nameOf(rule)}`
  return `'${message}': call arguments did not match a supported operator, function or macro signature for rule: ${nameOf(rule)}`
}

function check(rule: ValidationRule, place: Place, converted: Map<object, Value>): FieldError | undefined {
  const { test, message } = compiledRule(rule, place.schema)
  if (typeof test === 'string') throw new CelError(`rule compile error: ${test}`)
  const isTransition = test.uses.has('oldSelf')
  const hasOld = place.old !== undefined && place.old !== null
  if (isTransition && !hasOld && !rule.optionalOldSelf) return undefined

  const view = ruleView(place.schema)
  const needsOld = isTransition || (typeof message === 'object' && message.uses.has('oldSelf'))
  const old = hasOld && needsOld ? celValueOf(place.old, view, converted) : undefined
  const variables = {
    self: celValueOf(place.value, view, converted),
    oldSelf: rule.optionalOldSelf ? optional(old) : old,
  }
  if (test.evaluate(variables) === true || (!isTransition && isUnchanged(correlated(place)))) return undefined

  const detail = computedMessage(message, variables) ?? (rule.message ? nameOf(rule) : `failed rule: ${nameOf(rule)}`)
  const below = resolveFieldPath(rule.fieldPath ?? '', place.schema)
  const field = `${keyedPath(place)}${typeof below === 'string' ? '' : below.suffix}`.replace(/^\./, '')
  return (ERROR_BY_REASON.get(rule.reason) ?? invalid)(field || NO_FIELD, place.schema.type ?? '', detail)
}

/** Undefined if there is no expression, or it fails, or gives anything but one line of text. */
function computedMessage(program: Program | string | undefined, variables: Variables): string | undefined {
  try {
    const value = typeof program === 'object' ? program.evaluate(variables) : undefined
    const text = typeof value === 'string' ? value.trim() : ''
    return text && text.length <= LONGEST_MESSAGE && !text.includes('\n') ? text : undefined
  } catch (error) {
    if (error instanceof CelError && !(error instanceof CelLimitError)) return undefined
    throw error
  }
}
