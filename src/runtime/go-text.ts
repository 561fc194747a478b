/** Times and base64 as Go reads them, with its words for what it refuses. */
import { errors } from './errors.js'

const LAYOUT = { seconds: '2006-01-02T15:04:05Z07:00', micro: '2006-01-02T15:04:05.000000Z07:00' }
type Precision = keyof typeof LAYOUT
type Part = readonly [layout: string, pattern: RegExp, range?: readonly [name: string, min: number, max: number]]

const DATE_AND_CLOCK: Part[] = [
  ['2006', /^\d{4}/],
  ['-', /^-/],
  ['01', /^\d\d/, ['month', 1, 12]],
  ['-', /^-/],
  ['02', /^\d\d/, ['day', 1, 31]],
  ['T', /^T/],
  ['15', /^\d\d?/, ['hour', 0, 23]],
  [':', /^:/],
  ['04', /^\d\d/, ['minute', 0, 59]],
  [':', /^:/],
  ['05', /^\d\d/, ['second', 0, 59]],
]
const ZONE: Part = ['Z07:00', /^(Z|[+-]([01]\d|2[0-3]):[0-5]\d)/]
const PARTS: Record<Precision, Part[]> = {
  seconds: [...DATE_AND_CLOCK, ['', /^([.,]\d+)?/], ZONE],
  micro: [...DATE_AND_CLOCK, ['.000000', /^[.,]\d{6}/], ZONE],
}
/** Already in UTC, and on a day that every month has. */
const PLAIN_TIME = /^[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/
const quote = JSON.stringify

function splitTime(text: string, precision: Precision): string[] {
  const refuse = (why: string) => errors.badRequest(`parsing time ${quote(text)}${why}`)
  let rest = text
  const parts = PARTS[precision].map(([layout, pattern, range]) => {
    const part = pattern.exec(rest)?.[0]
    if (part === undefined) throw refuse(` as "${LAYOUT[precision]}": cannot parse ${quote(rest)} as "${layout}"`)
    if (range && (Number(part) < range[1] || Number(part) > range[2])) throw refuse(`: ${range[0]} out of range`)
    rest = rest.slice(part.length)
    return part
  })
  if (rest) throw refuse(`: extra text: ${quote(rest)}`)
  if (new Date(parts.slice(0, 5).join('')).getUTCDate() !== Number(parts[4])) throw refuse(': day out of range')
  return parts
}

/** The time in UTC, or undefined for Go's zero time, which means "unset". Throws BadRequest. */
export function canonicalTime(text: string, precision: Precision): string | undefined {
  if (precision === 'seconds' && PLAIN_TIME.test(text)) return text
  const [year, , month, , day, , hour = '', , minute, , second, fraction = '', zone] = splitTime(text, precision)
  const utc = new Date(`${year}-${month}-${day}T${hour.padStart(2, '0')}:${minute}:${second}${zone}`).toISOString()
  if (!/^\d/.test(utc)) throw errors.badRequest(`parsing time ${quote(text)}: year out of range`)
  if (utc.startsWith('0001-01-01T00:00:00')) return undefined
  return `${utc.slice(0, 19)}${precision === 'micro' ? `.${fraction.slice(1)}` : ''}Z`
}

/** The position of the first thing that is wrong with base64 that has no line breaks. */
function base64Fault(text: string): number | undefined {
  const end = text.search(/[^A-Za-z0-9+/]/)
  if (end < 0) return text.length % 4 === 0 ? undefined : text.length - (text.length % 4)
  const padded = end + 4 - (end % 4)
  if (text[end] !== '=' || end % 4 < 2) return end
  if (text.length < padded) return text.length
  if (text[padded - 1] !== '=') return end
  return text.length > padded ? padded : undefined
}

/** The same bytes without line breaks or stray bits. Throws BadRequest. */
export function canonicalBase64(text: string): string {
  const joined = text.replace(/[\r\n]/g, '')
  const fault = base64Fault(joined)
  if (fault !== undefined) throw errors.badRequest(`illegal base64 data at input byte ${fault}`)
  if (!joined.endsWith('=')) return joined
  const tail = Buffer.from(joined.slice(-4), 'base64').toString('base64')
  return joined.endsWith(tail) ? joined : joined.slice(0, -4) + tail
}
