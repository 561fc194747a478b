import { spend } from './budget.js'
import { fail, noSuchOverload } from './errors.js'

export type MapKey = string | bigint | boolean

/** An int is a bigint, a double is a number, and an object is a Map. */
export type Value = MapKey | number | null | Uint8Array | Value[] | Map<MapKey, Value> | Boxed

/** A value of a type that JavaScript lacks, held in a form in which equal values are the same. */
export class Boxed<T extends Value | undefined = Value | undefined> {
  constructor(
    readonly type: string,
    readonly value: T,
  ) {}
}

export const optional = (value?: Value): Boxed => new Boxed('optional', value)
export const isOptional = (value: Value | undefined): value is Boxed =>
  value instanceof Boxed && value.type === 'optional'

/** Lists of type `set` and `map`, whose order means nothing, each with what identifies an item in it. */
export const unorderedLists = new WeakMap<Value[], (item: Value) => string>()

const PRIMITIVES: Record<string, string> = { string: 'string', bigint: 'int', number: 'double', boolean: 'bool' }

export function typeNameOf(value: Value): string {
  if (value === null) return 'null'
  if (value instanceof Boxed) return value.type
  return PRIMITIVES[typeof value] ?? (Array.isArray(value) ? 'list' : value instanceof Map ? 'map' : 'bytes')
}

export function int(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail('integer overflow')
}

export function uint(value: bigint): Boxed<bigint> {
  return BigInt.asUintN(64, value) === value ? new Boxed('uint', value) : fail('unsigned integer overflow')
}

export const bool = (value: Value): boolean => (typeof value === 'boolean' ? value : noSuchOverload())

/** The number in an int, a uint or a double. */
export function numberIn(value: Value | undefined): bigint | number | undefined {
  const inner = value instanceof Boxed && value.type === 'uint' ? value.value : value
  return typeof inner === 'bigint' || typeof inner === 'number' ? inner : undefined
}

export function mapKey(value: Value): MapKey {
  if (typeof value === 'string' || typeof value === 'boolean') return value
  const number = numberIn(value)
  return typeof number === 'bigint' || Number.isInteger(number) ? BigInt(number ?? 0) : fail('unsupported key type')
}

export function equal(a: Value | undefined, b: Value | undefined): boolean {
  spend(typeof a === 'string' ? 1 + a.length / 256 : 1)
  if (a === b) return true
  const number = numberIn(a)
  if (number !== undefined) return number == numberIn(b)
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && sameItems(a, b)
  if (a instanceof Map)
    return b instanceof Map && a.size === b.size && [...a].every(([key, value]) => equal(value, b.get(key)))
  if (a instanceof Boxed) return b instanceof Boxed && a.type === b.type && equal(a.value, b.value)
  return a instanceof Uint8Array && b instanceof Uint8Array && compare(a, b) === 0
}

function sameItems(a: Value[], b: Value[]): boolean {
  const identify = unorderedLists.get(a)
  if (!identify) return a.every((item, i) => equal(item, b[i]))
  const byIdentity = new Map(a.map((item) => [identify(item), item]))
  return b.every((item) => equal(byIdentity.get(identify(item)), item))
}

/** Text that is the same for equal values, for finding them in linear time. */
export function fingerprint(value: Value | undefined): string {
  spend(typeof value === 'string' ? 1 + value.length / 16 : 1)
  if (typeof value === 'string') return JSON.stringify(value)
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`
  if (value instanceof Map) return `{${[...value].map(fingerprint).sort().join()}}`
  if (value instanceof Uint8Array) return `b${fingerprint(Buffer.from(value).toString('latin1'))}`
  if (!(value instanceof Boxed)) return String(value)
  return value.type === 'uint' ? fingerprint(value.value) : `${value.type}(${fingerprint(value.value)})`
}

/** Negative, zero or positive; NaN if either is not a number. */
export function compare(a: Value | undefined, b: Value | undefined): number {
  const [x, y] = [numberIn(a), numberIn(b)]
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x == y ? 0 : NaN
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b)
  if (typeof a === 'string' && typeof b === 'string') {
    spend(1 + a.length / 256)
    return a < b ? -1 : Number(a > b)
  }
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    spend(1 + a.length / 256)
    return Buffer.compare(a, b)
  }
  return a instanceof Boxed && b instanceof Boxed && a.type === b.type ? compare(a.value, b.value) : noSuchOverload()
}
