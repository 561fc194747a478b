/** How Go reads and writes again each type that has no fields. */
import { specialTypes } from '../../schemas/definitions.js'
import { errors } from '../runtime/errors.js'
import { canonicalBase64, canonicalTime } from '../runtime/go-text.js'
import { canonicalQuantity } from '../runtime/quantity.js'

/** Makes the error for a value that is not of the field's type, or of the type named. */
export type Mismatch = (found: string, goType?: string) => Error

interface Leaf {
  /** What an unset or null value reads as. Undefined: Go writes null, which we leave out. */
  zero?: unknown
  read(value: unknown, mismatch: Mismatch): unknown
}

export function jsonTypeOf(value: unknown): string {
  if (Array.isArray(value)) return 'array'
  return typeof value === 'boolean' ? 'bool' : typeof value
}

const exactly = (type: string) => (value: unknown, mismatch: Mismatch) => {
  if (typeof value !== type) throw mismatch(jsonTypeOf(value))
  return value
}

function readInteger(value: unknown, mismatch: Mismatch, bits: 32 | 64, goType?: string): number {
  if (typeof value !== 'number') throw mismatch(jsonTypeOf(value), goType)
  if (bits === 32 ? (value | 0) !== value : !Number.isInteger(value)) throw mismatch(`number ${value}`, goType)
  if (Math.abs(value) > 2 ** 53) throw errors.badRequest(`integers must be within ±2^53, and ${value} is not`)
  return value
}

function readBytes(value: unknown, mismatch: Mismatch): string {
  if (typeof value === 'string') return canonicalBase64(value)
  if (!Array.isArray(value)) throw mismatch(jsonTypeOf(value))
  const bytes = value.map((item: unknown) => {
    if (typeof item !== 'number') throw mismatch(jsonTypeOf(item), 'uint8')
    if ((item & 0xff) !== item) throw mismatch(`number ${item}`, 'uint8')
    return item
  })
  return Buffer.from(bytes).toString('base64')
}

const time = (precision: 'seconds' | 'micro'): Leaf => ({
  read(value, mismatch) {
    if (typeof value !== 'string') throw mismatch(jsonTypeOf(value), 'string')
    return canonicalTime(value, precision)
  },
})

const anyJson: Leaf = { read: (value) => value }

export const leaves: Record<string, Leaf> = {
  string: { zero: '', read: exactly('string') },
  bool: { zero: false, read: exactly('boolean') },
  float64: { zero: 0, read: exactly('number') },
  int32: { zero: 0, read: (value, mismatch) => readInteger(value, mismatch, 32) },
  int64: { zero: 0, read: (value, mismatch) => readInteger(value, mismatch, 64) },
  bytes: { zero: '', read: readBytes },
  [specialTypes.quantity]: {
    zero: '0',
    read: (value) => canonicalQuantity(typeof value === 'string' ? value.trim() : JSON.stringify(value)),
  },
  [specialTypes.intOrString]: {
    zero: 0,
    read: (value, mismatch) => (typeof value === 'string' ? value : readInteger(value, mismatch, 32, 'int32')),
  },
  [specialTypes.time]: time('seconds'),
  [specialTypes.microTime]: time('micro'),
  [specialTypes.rawExtension]: anyJson,
  [specialTypes.fieldsV1]: anyJson,
  [specialTypes.json]: anyJson,
}
