import type { StatusCause } from '../../apis/meta.js'

/** One thing wrong with one field, worded as kube-apiserver words it. */
export type FieldError = Required<StatusCause>

const show = (value: unknown): string => JSON.stringify(value ?? null)

function fieldError(reason: string, field: string, summary: string, detail?: string): FieldError {
  return { reason, message: detail ? `${summary}: ${detail}` : summary, field }
}

export const required = (field: string, detail?: string) =>
  fieldError('FieldValueRequired', field, 'Required value', detail)

export const invalid = (field: string, value: unknown, detail: string) =>
  fieldError('FieldValueInvalid', field, `Invalid value: ${show(value)}`, detail)

export const typeInvalid = (field: string, value: unknown, detail: string) =>
  fieldError('FieldValueTypeInvalid', field, `Invalid value: ${show(value)}`, detail)

export const forbidden = (field: string, detail: string) =>
  fieldError('FieldValueForbidden', field, 'Forbidden', detail)

export const duplicate = (field: string, value: unknown) =>
  fieldError('FieldValueDuplicate', field, `Duplicate value: ${show(value)}`)

export const notFound = (field: string, value: unknown) =>
  fieldError('FieldValueNotFound', field, `Not found: ${show(value)}`)

export const notSupported = (field: string, value: unknown, supported: readonly unknown[]) =>
  fieldError(
    'FieldValueNotSupported',
    field,
    `Unsupported value: ${show(value)}`,
    `supported values: ${supported.map(show).join(', ')}`,
  )

export const tooLong = (field: string, bytes: number) =>
  fieldError('FieldValueTooLong', field, 'Too long', `may not be more than ${bytes} ${bytes === 1 ? 'byte' : 'bytes'}`)

export const tooMany = (field: string, count: number, most: number) =>
  fieldError('FieldValueTooMany', field, `Too many: ${count}`, `must have at most ${most} item${most === 1 ? '' : 's'}`)

export const immutable = (field: string, value: unknown) => invalid(field, value, 'field is immutable')

/** For a value that is too large to be worth quoting. */
export const invalidUnquoted = (field: string, detail: string) =>
  fieldError('FieldValueInvalid', field, 'Invalid value', detail)
