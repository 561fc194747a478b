import { duplicate, type FieldError, forbidden, invalid, required } from '../../../../runtime/field-errors.js'
import { problemsAt } from '../../../validation/metadata.js'

/** Shapes of rule that recur throughout workloads' validation. */

type NameRule = (name: string) => string[]

export const forbiddenIf = (broken: unknown, path: string, detail: string): FieldError[] =>
  broken ? [forbidden(path, detail)] : []

export const invalidIf = (broken: unknown, path: string, value: unknown, detail: string): FieldError[] =>
  broken ? [invalid(path, value, detail)] : []

export const optionalName = (name: string | undefined, path: string, rule: NameRule): FieldError[] =>
  name ? problemsAt(path, name, rule) : []

export const requiredName = (name: string | undefined, path: string, rule: NameRule): FieldError[] =>
  name ? problemsAt(path, name, rule) : [required(path)]

/** Remembers the value, and reports it if it was seen before. */
export function unique(seen: Set<string>, value: string, path: string): FieldError[] {
  if (seen.has(value)) return [duplicate(path, value)]
  seen.add(value)
  return []
}

export type Alternatives<T> = { [Key in keyof T]?: (value: NonNullable<T[Key]>, path: string) => FieldError[] }

/** The keys of the alternatives that are set, in the order in which the alternatives are listed. */
export const chosen = <T>(union: T, alternatives: Alternatives<T>) =>
  (Object.keys(alternatives) as (keyof T & string)[]).filter((key) => union[key] !== undefined)

export function checkAlternative<T>(union: T, key: keyof T & string, path: string, alternatives: Alternatives<T>) {
  const value = union[key]
  return (value && alternatives[key]?.(value, `${path}.${key}`)) || []
}

/** A union, such as a probe's handler, of which one alternative must be set. */
export function exactlyOne<T>(union: T, path: string, what: string, alternatives: Alternatives<T>): FieldError[] {
  const [first, ...surplus] = chosen(union, alternatives)
  if (!first) return [required(path, `must specify a ${what} type`)]
  return [
    ...checkAlternative(union, first, path, alternatives),
    ...surplus.map((key) => forbidden(`${path}.${key}`, `may not specify more than 1 ${what} type`)),
  ]
}

export const noBacksteps = (file: string, path: string): FieldError[] =>
  invalidIf(file.split('/').includes('..'), path, file, "must not contain '..'")

/** A path that stays inside the directory it is relative to. */
export const descendingPath = (file: string | undefined, path: string): FieldError[] =>
  file ? [...invalidIf(file.startsWith('/'), path, file, 'must be a relative path'), ...noBacksteps(file, path)] : []
