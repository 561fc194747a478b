import { type FieldError, forbidden } from '../../../runtime/field-errors.js'
import { jsonEqual } from '../../../runtime/json.js'
import { patternMessage } from '../../../runtime/names.js'
import { collect } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'

/** What ConfigMaps and Secrets have in common. */

const keyMessage = patternMessage(
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
  '[-._a-zA-Z0-9]+',
  'key.name',
  'KEY_NAME',
  'key-name',
)

export function keyProblems(key: string): string[] {
  const isFolder = key === '.' || key === '..'
  return collect(
    key.length > 253 && 'must be no more than 253 characters',
    !/^[-._a-zA-Z0-9]+$/.test(key) && keyMessage,
    isFolder ? `must not be '${key}'` : key.startsWith('..') && "must not start with '..'",
  )
}

export const validateKey = (key: string, field: string): FieldError[] =>
  problemsAt(`${field}[${key}]`, key, keyProblems)

export const sizeOf = (data: Record<string, string> | undefined, encoding: 'utf8' | 'base64'): number =>
  Object.values(data ?? {}).reduce((sum, value) => sum + Buffer.byteLength(value, encoding), 0)

/** Once `immutable` is set, neither it nor the given fields may change. */
export function validateFrozen<T extends { immutable?: boolean }>(
  next: T,
  old: T | undefined,
  fields: (keyof T & string)[],
): FieldError[] {
  if (!old?.immutable) return []
  return ['immutable' as const, ...fields]
    .filter((field) => !jsonEqual(next[field] ?? {}, old[field] ?? {}))
    .map((field) => forbidden(field, 'field is immutable when `immutable` is set'))
}
