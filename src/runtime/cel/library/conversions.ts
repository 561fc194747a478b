import { isUtf8 } from 'node:buffer'
import { reserveText } from '../budget.js'
import { fail } from '../errors.js'
import { Boxed, int, typeNameOf, uint, type Value } from '../values.js'
import { forEach, ORDERED_TYPES, type Library } from './library.js'

const cannotConvert = (to: string): never => fail(`type conversion error from 'string' to '${to}'`)

const truncated = (value: number): bigint =>
  Number.isFinite(value) ? BigInt(Math.trunc(value)) : fail('integer overflow')

function wholeNumber(text: string, to: string, least: bigint, bound: bigint): bigint {
  const value = /^[-+]?\d{1,64}$/.test(text) ? BigInt(text) : bound
  return value >= least && value < bound ? value : cannotConvert(to)
}

function parseDouble(text: string): number {
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity
  return /^(nan|[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?)$/i.test(text) ? Number(text) : cannotConvert('double')
}

/** Go writes at least two digits in an exponent. */
export const withWideExponent = (text: string): string => text.replace(/(?<=e[-+])(?=\d$)/, '0')

export function doubleText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf'
  const size = Math.abs(value)
  return size !== 0 && (size < 1e-4 || size >= 1e21) ? withWideExponent(value.toExponential()) : String(value)
}

export function bytesText(bytes: Uint8Array): string {
  reserveText(bytes.length)
  return isUtf8(bytes) ? Buffer.from(bytes).toString() : fail('invalid UTF-8 in bytes, cannot convert to string')
}

export const conversions: Library = {
  ...forEach(ORDERED_TYPES, (type) => ({ [`${type}(${type}): ${type}`]: (value: Value) => value })),
  'dyn(dyn): dyn': (value: Value) => value,
  'type(dyn): type': (value: Value) => new Boxed('type', typeNameOf(value)),
  'int(uint): int': ({ value }: Boxed<bigint>) => int(value),
  'int(double): int': (value: number) => int(truncated(value)),
  'int(string): int': (text: string) => wholeNumber(text, 'int', -(2n ** 63n), 2n ** 63n),
  'uint(int): uint': uint,
  'uint(double): uint': (value: number) => uint(truncated(value)),
  'uint(string): uint': (text: string) => uint(wholeNumber(text, 'uint', 0n, 2n ** 64n)),
  'double(int): double': Number,
  'double(uint): double': ({ value }: Boxed<bigint>) => Number(value),
  'double(string): double': parseDouble,
  'bool(string): bool': (text: string) =>
    /^(1|t|T|true|True|TRUE)$/.test(text) || (/^(0|f|F|false|False|FALSE)$/.test(text) ? false : cannotConvert('bool')),
  'bytes(string): bytes': (text: string) => Buffer.from(text),
  'string(int): string': String,
  'string(bool): string': String,
  'string(uint): string': ({ value }: Boxed<bigint>) => String(value),
  'string(double): string': doubleText,
  'string(bytes): string': bytesText,
}
