import type { Condition } from '../../../apis/meta.js'
import { duplicate, type FieldError, invalid, required, tooLong } from '../../runtime/field-errors.js'
import { patternMessage, qualifiedNameProblems } from '../../runtime/names.js'
import { collect, each, nonNegative, oneOf, repeats } from '../validation/checks.js'
import { problemsAt } from '../validation/metadata.js'

const REASON = '[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?'
const reasonPattern = new RegExp(`^${REASON}$`)
const reasonMessage = patternMessage(
  "a condition reason must start with alphabetic character, optionally followed by a string of alphanumeric characters or '_,:', and must end with an alphanumeric character or '_'",
  REASON,
  'my_name',
  'MY_NAME',
  'MyName',
  'ReasonA,ReasonB',
  'ReasonA:ReasonB',
)

function validateReason(reason: string | undefined, path: string): FieldError[] {
  if (!reason) return [required(path)]
  if (reason.length > 1024) return [tooLong(path, 1024)]
  return collect(!reasonPattern.test(reason) && invalid(path, reason, reasonMessage))
}

/** Checks conditions of the standard shape, which the newer kinds use. */
export function validateConditions(conditions: Condition[] | undefined): FieldError[] {
  const repeated = repeats<string>()
  return each(conditions, 'status.conditions', (condition, path) =>
    collect(
      repeated(condition.type) && duplicate(`${path}.type`, condition.type),
      problemsAt(`${path}.type`, condition.type, qualifiedNameProblems),
      oneOf(condition.status, `${path}.status`, ['False', 'True', 'Unknown']),
      nonNegative(condition.observedGeneration, `${path}.observedGeneration`),
      !condition.lastTransitionTime && required(`${path}.lastTransitionTime`),
      validateReason(condition.reason, `${path}.reason`),
      Buffer.byteLength(condition.message ?? '') > 32768 && tooLong(`${path}.message`, 32768),
    ),
  )
}
