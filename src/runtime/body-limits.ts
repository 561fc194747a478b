import { errors } from './errors.js'
import { limits } from './limits.js'

const LARGEST_INTEGER = 2n ** 53n
/** From here on a number is written with an exponent, so no client reads it back as an integer. */
const SMALLEST_WITH_EXPONENT = 1e21

/** As many as kube-apiserver reports. */
export const MOST_DUPLICATES = 100

export const tooDeep = () => errors.badRequest(`nesting exceeds the limit of ${limits.nestingLevels} levels`)

function numberTooLarge(literal: string) {
  const shown = literal.length > 40 ? `${literal.slice(0, 40)}...` : literal
  return errors.badRequest(`the number ${shown} is beyond the limit of ±2^53; write it as a string`)
}

/** The value of an integer literal in any base that BigInt reads. Throws where it would have to be rounded. */
export function exactInteger(digits: string): number {
  const value = Number(digits)
  if (value > 2 ** 53 || (value === 2 ** 53 && BigInt(digits) > LARGEST_INTEGER)) throw numberTooLarge(digits)
  return value
}

/** The value of a literal with a fraction or an exponent. Throws if it would be stored as too large an integer. */
export function storableFloat(literal: string): number {
  const value = Number(literal)
  const size = Math.abs(value)
  if (size === Infinity || (size > 2 ** 53 && size < SMALLEST_WITH_EXPONENT)) throw numberTooLarge(literal)
  return value
}

/** `spec.ports[0].name`, from keys and indexes. */
export function formatPath(steps: readonly (string | number)[]): string {
  return steps.map((step, i) => (typeof step === 'number' ? `[${step}]` : i === 0 ? step : `.${step}`)).join('')
}
