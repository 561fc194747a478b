import { reserveText, spend } from '../budget.js'
import { fail } from '../errors.js'
import { Boxed, numberIn, typeNameOf, type Value } from '../values.js'
import { bytesText, doubleText, withWideExponent } from './conversions.js'
import type { Library } from './library.js'
import { join, quote } from './strings.js'
import { timeText } from './time.js'

const MOST_DECIMALS = 100

function plain(value: Value): string | undefined {
  spend()
  if (typeof value === 'number') return doubleText(value)
  if (value instanceof Uint8Array) return bytesText(value)
  if (Array.isArray(value)) return `[${join(value.map(literal), ', ')}]`
  if (value instanceof Map) return `{${join([...value].map((entry) => entry.map(literal).join(':')).sort(), ', ')}}`
  if (!(value instanceof Boxed)) return String(value)
  const { type, value: inner } = value
  if (typeof inner === 'bigint' && (type === 'timestamp' || type === 'duration'))
    return timeText(new Boxed(type, inner))
  return type === 'uint' || type === 'type' ? plain(inner ?? null) : undefined
}

/** Inside a list or a map, a value is written as it would be in an expression. */
function literal(value: Value): string {
  const type = typeNameOf(value)
  const text = plain(value) ?? fail(`error during formatting: no formatting function for ${type}`)
  if (typeof value === 'number') return Number.isFinite(value) ? value.toFixed(6) : quote(text)
  if (type === 'timestamp' || type === 'duration') return `${type}(${quote(text)})`
  return type === 'string' ? quote(text) : type === 'bytes' ? `b${quote(text)}` : text
}

function inBase(value: Value, base: number): string | undefined {
  const number = numberIn(value)
  return typeof number === 'bigint' ? number.toString(base) : undefined
}

const hex = (value: Value) =>
  typeof value === 'string' || value instanceof Uint8Array ? Buffer.from(value).toString('hex') : inBase(value, 16)

const CLAUSES: Record<string, (value: Value, decimals: number) => string | undefined> = {
  s: plain,
  d: (value) => inBase(value, 10),
  o: (value) => inBase(value, 8),
  b: (value) => (typeof value === 'boolean' ? String(Number(value)) : inBase(value, 2)),
  x: hex,
  X: (value) => hex(value)?.toUpperCase(),
  f: (value, decimals) => (typeof value === 'number' ? value.toFixed(decimals) : undefined),
  e: (value, decimals) => (typeof value === 'number' ? withWideExponent(value.toExponential(decimals)) : undefined),
}

function format(template: string, args: Value[]): string {
  let used = 0
  let length = template.length
  return template.replace(/%(?:\.(\d+))?(.?)/gs, (_, decimals: string | undefined, verb: string) => {
    if (verb === '%') return '%'
    const clause = CLAUSES[verb] ?? fail(`could not parse formatting clause: unrecognized formatting clause "${verb}"`)
    const value = args[used++]
    if (value === undefined) return fail(`index ${used - 1} out of range`)
    const text = clause(value, Math.min(Number(decimals ?? 6), MOST_DECIMALS))
    if (text === undefined) return fail(`error during formatting: %${verb} cannot be used on ${typeNameOf(value)}`)
    reserveText((length += text.length))
    return text
  })
}

export const formatting: Library = { '.format(string, list<dyn>): string': format }
