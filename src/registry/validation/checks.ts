import { isIPv6 } from 'node:net'
import { type FieldError, immutable, invalid, notSupported, required } from '../../runtime/field-errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'

/** Small checks that many kinds share. Each takes the value first, and passes an unset one unless it says otherwise. */

export type IntOrString = number | string

/** Checks items in turn, until there are as many faults as a refusal lists. */
export function faultsIn<T>(items: readonly T[], check: (item: T, index: number) => FieldError[]): FieldError[] {
  const found: FieldError[] = []
  for (let index = 0; index < items.length; index++) {
    for (const fault of check(items[index] as T, index)) if (found.push(fault) === limits.faultsReported) return found
  }
  return found
}

/** Checks the items of a list, each under its own path. */
export function each<T>(
  items: readonly T[] | undefined,
  path: string,
  check: (item: T, path: string, index: number) => FieldError[],
): FieldError[] {
  return items ? faultsIn(items, (item, index) => check(item, `${path}[${index}]`, index)) : []
}

/** The value must be set, and not empty. */
export const present = (value: unknown, path: string, detail?: string): FieldError[] =>
  value === undefined || value === '' || (Array.isArray(value) && value.length === 0) ? [required(path, detail)] : []

export const nonNegative = (value: number | undefined, path: string): FieldError[] =>
  value !== undefined && value < 0 ? [invalid(path, value, 'must be greater than or equal to 0')] : []

export const betweenMessage = (least: number, most: number) => `must be between ${least} and ${most}, inclusive`

export const between = (value: number | undefined, path: string, least: number, most: number): FieldError[] =>
  value !== undefined && (value < least || value > most) ? [invalid(path, value, betweenMessage(least, most))] : []

export const oneOf = (value: string | undefined, path: string, supported: readonly string[]): FieldError[] =>
  value === undefined || supported.includes(value) ? [] : [notSupported(path, value, supported)]

/** Like `oneOf`, but an unset or empty value is reported as missing. */
export const requiredOneOf = (value: string | undefined, path: string, supported: readonly string[]): FieldError[] =>
  value ? oneOf(value, path, supported) : [required(path)]

export const unchanged = (next: unknown, old: unknown, path: string): FieldError[] =>
  jsonEqual(next, old) ? [] : [immutable(path, next)]

export const protocols = ['SCTP', 'TCP', 'UDP']

/** An unset port counts as 0, and fails. */
export const portNumber = (port: number | undefined, path: string): FieldError[] => between(port ?? 0, path, 1, 65535)

function portNameProblems(name: string): string[] {
  const problems: string[] = []
  if (Buffer.byteLength(name) > 15) problems.push('must be no more than 15 characters')
  if (!/^[-a-z0-9]+$/.test(name))
    problems.push('must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)')
  if (!/[a-z]/.test(name)) problems.push('must contain at least one letter (a-z)')
  if (name.includes('--')) problems.push('must not contain consecutive hyphens')
  if (name.startsWith('-') || name.endsWith('-')) problems.push('must not begin or end with a hyphen')
  return problems
}

export const portName = (name: string, path: string): FieldError[] =>
  portNameProblems(name).map((problem) => invalid(path, name, problem))

export const portNumberOrName = (port: IntOrString | undefined, path: string): FieldError[] =>
  typeof port === 'string' ? portName(port, path) : portNumber(port, path)

const percentOf = (value: IntOrString | undefined): number | undefined =>
  typeof value === 'string' && /^[0-9]+%$/.test(value) ? parseInt(value, 10) : undefined

/** The number in `3` or `"3%"`; 0 for anything else. */
export const intOrPercentValue = (value: IntOrString | undefined): number =>
  typeof value === 'number' ? value : (percentOf(value) ?? 0)

const percentMessage =
  "a valid percent string must be a numeric string followed by an ending '%' " +
  "(e.g. '1%',  or '93%', regex used for validation is '[0-9]+%')"

/** A count that is not negative, or a percentage. */
export function intOrPercent(value: IntOrString | undefined, path: string): FieldError[] {
  if (typeof value !== 'string') return nonNegative(value, path)
  return percentOf(value) === undefined ? [invalid(path, value, percentMessage)] : []
}

export const atMost100Percent = (value: IntOrString | undefined, path: string): FieldError[] =>
  (percentOf(value) ?? 0) > 100 ? [invalid(path, value, 'must not be greater than 100%')] : []

/** Leading zeros pass, as they do in the API's older fields. */
export function ipFamilyOf(text: string): 'IPv4' | 'IPv6' | undefined {
  if (/^\d+(\.\d+){3}$/.test(text)) return text.split('.').every((part) => Number(part) < 256) ? 'IPv4' : undefined
  return isIPv6(text) && !text.includes('%') ? 'IPv6' : undefined
}

export const ipAddress = (text: string, path: string): FieldError[] =>
  ipFamilyOf(text) ? [] : [invalid(path, text, 'must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)')]

/** Joins findings in order, so that a check can be written as `isWrong && error`. */
export function collect<T extends FieldError | string>(...found: (T | T[] | false | undefined)[]): T[] {
  // Every check of every write ends here, and flatMap takes several times as long.
  const all: T[] = []
  for (const finding of found) {
    if (Array.isArray(finding)) for (const one of finding) all.push(one)
    else if (finding) all.push(finding)
  }
  return all
}

/** A test that holds for each value that it has been given before. */
export function repeats<T>(): (value: T) => boolean {
  const seen = new Set<T>()
  return (value) => seen.size === seen.add(value).size
}
