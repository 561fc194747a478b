import type { Value } from '../values.js'

/**
 * Functions by signature, such as `size(string): int`. A method's name starts with a dot, and its receiver is its first
 * parameter. Each function is called only with values of the types that its signature names.
 */
export type Library = Record<string, (...args: never[]) => Value>

/** The same functions for each of several types or names. */
export const forEach = <T>(choices: readonly T[], library: (choice: T) => Library): Library =>
  Object.fromEntries(choices.flatMap((choice) => Object.entries(library(choice))))

export const ORDERED_TYPES = ['int', 'uint', 'double', 'bool', 'string', 'bytes', 'timestamp', 'duration']

/** The methods that order the values of a type which has no `<`. */
export const orderingMethods = <T>(type: string, compare: (a: T, b: T) => number): Library => ({
  [`.compareTo(${type}, ${type}): int`]: (a: T, b: T) => BigInt(Math.sign(compare(a, b))),
  [`.isLessThan(${type}, ${type}): bool`]: (a: T, b: T) => compare(a, b) < 0,
  [`.isGreaterThan(${type}, ${type}): bool`]: (a: T, b: T) => compare(a, b) > 0,
})
