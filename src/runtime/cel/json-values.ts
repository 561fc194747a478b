import { limits } from '../limits.js'
import { CelLimitError, fail } from './errors.js'
import { timeText } from './library/time.js'
import { Boxed, isOptional, numberIn, typeNameOf, type Value } from './values.js'

function scalarOf(value: Value): unknown {
  if (typeof value === 'string' || typeof value === 'boolean') return value
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64')
  const number = numberIn(value)
  if (number !== undefined) {
    const isExact = typeof number === 'bigint' ? Number.isSafeInteger(Number(number)) : Number.isFinite(number)
    return isExact ? Number(number) : fail(`${number} is no number that JSON can hold`)
  }
  const isTime = value instanceof Boxed && (value.type === 'timestamp' || value.type === 'duration')
  return isTime ? timeText(value as Boxed<bigint>) : fail(`a ${typeNameOf(value)} has no form in JSON`)
}

/** A result as JSON. Null and an empty optional are undefined. */
export function jsonOf(result: Value): unknown {
  // A small value can mention one large list many times.
  let room: number = limits.storedObjectBytes
  function convert(value: Value | undefined): unknown {
    room -= typeof value === 'string' || value instanceof Uint8Array ? value.length + 2 : 2
    if (room < 0) throw new CelLimitError(`the result exceeds the limit of ${limits.storedObjectBytes} bytes`)
    if (value === undefined || value === null) return undefined
    if (isOptional(value)) return convert(value.value)
    if (Array.isArray(value)) return value.map((item) => convert(item) ?? null)
    if (!(value instanceof Map)) return scalarOf(value)
    return Object.fromEntries([...value].map(([key, member]) => [String(convert(key)), convert(member)]))
  }
  return convert(result)
}
