import type { Schema } from '../../../schemas/schema.js'
import type { FieldError } from '../../runtime/field-errors.js'
import { embeddedErrors } from './embedded.js'
import { listTypeErrors } from './list-types.js'
import { MOST_ERRORS, type Place } from './place.js'

let values: Promise<typeof import('./values.js')> | undefined

/** Checks a pruned and defaulted value. With `old`, in the same version, what has not changed is let through. */
export async function validateStructure(object: unknown, schema: Schema, old?: unknown): Promise<FieldError[]> {
  const root: Place = { value: object, schema, old }
  const { valueErrors } = await (values ??= import('./values.js'))
  return [...valueErrors(root), ...embeddedErrors(root), ...listTypeErrors(root)].slice(0, MOST_ERRORS)
}
