import type { Schema } from '../../../schemas/schema.js'
import { withinBudget } from '../../runtime/cel/budget.js'
import { CelLimitError } from '../../runtime/cel/errors.js'
import { errors } from '../../runtime/errors.js'
import { invalid, type FieldError } from '../../runtime/field-errors.js'
import { limits } from '../../runtime/limits.js'
import { embeddedErrors } from './embedded.js'
import { listTypeErrors } from './list-types.js'
import { MOST_ERRORS, NO_FIELD, type Place } from './place.js'
import { PlaceSearch } from './search.js'

// These bring in ajv and CEL, which a hub should not pay for until it needs them.
let values: Promise<typeof import('./values.js')> | undefined
let rules: Promise<typeof import('./rules.js')> | undefined

const placesWithRules = new PlaceSearch((schema) => Boolean(schema['x-kubernetes-validations']?.length))

/** Rules rely on the types and sizes that the schema promises. */
const BLOCKS_RULES = /^FieldValue(NotSupported|Required|TooLong|TooMany|TypeInvalid)$/
const RULES_SKIPPED =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation'

/** Checks a pruned and defaulted value. With `old`, in the same version, what has not changed is let through. */
export async function validateStructure(object: unknown, schema: Schema, old?: unknown): Promise<FieldError[]> {
  const root: Place = { value: object, schema, old }
  const { valueErrors } = await (values ??= import('./values.js'))
  const { found, ruled } = withinLimit(() => ({
    found: [...valueErrors(root), ...embeddedErrors(root), ...listTypeErrors(root)].slice(0, MOST_ERRORS),
    ruled: placesWithRules.within(root),
  }))
  if (!placesWithRules.reaches(schema)) return found
  if (found.some(({ reason }) => BLOCKS_RULES.test(reason))) return [...found, invalid(NO_FIELD, null, RULES_SKIPPED)]
  const { ruleErrors } = await (rules ??= import('./rules.js'))
  return [...found, ...(await ruleErrors(ruled))]
}

/** The work is the product of the sizes of schema and object, and a tenant chooses both. */
function withinLimit<T>(check: () => T): T {
  try {
    return withinBudget(limits.schemaCheckMs, check)
  } catch (error) {
    if (!(error instanceof CelLimitError)) throw error
    throw errors.unprocessable(`checking the object against its schema exceeds the limit of ${limits.schemaCheckMs} ms`)
  }
}
