import { CelError } from '../../runtime/cel/errors.js'
import { TransportError } from '../../runtime/client.js'
import { ApiError } from '../../runtime/errors.js'
import { invalidUnquoted, type FieldError } from '../../runtime/field-errors.js'

/** Something that a definition or an instance asks for cannot be done, and trying again will not help. */
export class GraphError extends Error {}

/** What is needed is not there yet. A watch tells when it comes. */
export class Pending extends Error {}

/** The mistakes in a definition, each with its place. */
export class Faults {
  readonly found: FieldError[] = []

  add(path: string, detail: string): undefined {
    this.found.push(invalidUnquoted(path, detail))
    return undefined
  }
}

export const describeFaults = (faults: readonly FieldError[]): string =>
  faults.map(({ field, message }) => `${field}: ${message}`).join('; ')

/** A failure that belongs in a status, as opposed to a fault of the hub. */
export const isExpected = (error: unknown): error is Error =>
  [GraphError, Pending, ApiError, TransportError, CelError].some((type) => error instanceof type)

/** It may pass without any change that a watch would tell of. */
export const isTransient = (error: unknown): boolean => error instanceof ApiError || error instanceof TransportError
