/** String formats as Kubernetes judges them, which is not as JSON Schema, and so ajv-formats, does. */
import { isIPv4, isIPv6 } from 'node:net'

type Check = (text: string) => boolean

const matching =
  (pattern: RegExp): Check =>
  (text) =>
    pattern.test(text)

const uuid = (version = '[\\da-f]', variant = '[\\da-f]') =>
  matching(new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, 'i'))

function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text)
}

const isDateTime: Check = (text) =>
  isDate(text.slice(0, 10)) && /^t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(z|[+-]\d\d:\d\d)$/i.test(text.slice(10))

const SECOND = 1_000_000_000n
const GO_UNITS = new Map(
  Object.entries({
    ns: 1n,
    us: 1000n,
    µs: 1000n,
    μs: 1000n,
    ms: 1_000_000n,
    s: SECOND,
    m: 60n * SECOND,
    h: 3600n * SECOND,
  }),
)
const LONGEST_DURATION = 200

/** The nanoseconds in a duration such as `1h30m` or `-1.5s`. */
export function parseGoDuration(text: string): bigint | undefined {
  const unsigned = text.replace(/^[-+]/, '')
  if (unsigned === '0') return 0n
  if (unsigned === '' || unsigned.length > LONGEST_DURATION) return undefined
  let total = 0n
  for (const [part, whole = '', fraction = '', name = ''] of unsigned.matchAll(/(\d*)(?:\.(\d*))?([^\d.]*)/g)) {
    if (part === '') continue
    const unit = GO_UNITS.get(name)
    if (!unit || whole + fraction === '') return undefined
    total += (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length)
  }
  return text.startsWith('-') ? -total : total
}

const SPELLED_UNITS: [RegExp, bigint][] = [
  [/^(ns$|nano)/, 1n],
  [/^([uµ]s$|micro)/, 1000n],
  [/^(ms$|milli)/, 1_000_000n],
  [/^(s$|sec)/, SECOND],
  [/^(m$|min)/, 60n * SECOND],
  [/^(hr?$|hour)/, 3600n * SECOND],
  [/^(d$|day)/, 86_400n * SECOND],
  [/^(wk?$|week)/, 604_800n * SECOND],
]

/** The nanoseconds in a string of format `duration`, which may also be spelled as `3d` or `2 weeks`. */
export function parseSchemaDuration(text: string): bigint | undefined {
  const exact = parseGoDuration(text)
  if (exact !== undefined || text.length > LONGEST_DURATION) return exact
  let total: bigint | undefined
  for (const [, count = '', name = ''] of text.toLowerCase().matchAll(/(\d+)\s*([a-zµ]+)/g)) {
    const unit = SPELLED_UNITS.find(([spelling]) => spelling.test(name))?.[1]
    if (unit) total = (total ?? 0n) + BigInt(count) * unit
  }
  return total
}

const isLenientIPv4: Check = (text) => isIPv4(text.replace(/\b0+(?=\d)/g, ''))
const isPlainIPv6: Check = (text) => isIPv6(text) && !text.includes('%')

function isCidr(text: string): boolean {
  const [, address = '', bits] = /^([^/]+)\/(\d+)$/.exec(text) ?? []
  return isLenientIPv4(address) ? Number(bits) <= 32 : isPlainIPv6(address) && Number(bits) <= 128
}

function isHostname(text: string): boolean {
  if (Buffer.byteLength(text) > 255) return false
  const labels = text.split('.')
  const isLabel: Check = (label) => label.length <= 63 && /^(?!-)[-\d\p{L}\p{S}]+(?<!-)$/u.test(label)
  return labels.every(isLabel) && (labels.length === 1 || /^\p{L}{2,}$/u.test(labels.at(-1) ?? ''))
}

function isMac(text: string): boolean {
  const grouped = /^[\da-f]{2}([:-])([\da-f]{2}\1){4,18}[\da-f]{2}$|^([\da-f]{4}\.){2,9}[\da-f]{4}$/i.test(text)
  return grouped && [12, 16, 40].includes(text.replace(/[:.-]/g, '').length)
}

const isEmail = matching(/^(?:[^<>@]*<)?(?:[^\s@<>(),;:"]+|"[^"]*")@[^\s@<>(),;:"]+>?$/)

/** An absolute URI or an absolute path, as an HTTP request line allows. */
export function isRequestUri(text: string): boolean {
  const beforeQuery = text.split('?', 1)[0] ?? ''
  if (/\p{Cc}/u.test(text) || /%(?![\da-f]{2})/i.test(beforeQuery)) return false
  const authority = /^[a-z][a-z\d+.-]*:\/\/([^/]*)/i.exec(beforeQuery)?.[1]
  if (authority === undefined) return /^(\/|[a-z][a-z\d+.-]*:|\*$)/i.test(text)
  return /^(\[[^\]]*\]|[^\s:[\]{}|\\^`#]*)(:\d*)?$/.test(authority.slice(authority.lastIndexOf('@') + 1))
}

/** Whether the digits, each weighted by its place, add up to a multiple of `modulus`. */
function hasChecksum(shape: RegExp, modulus: number, weigh: (digit: number, fromRight: number) => number): Check {
  return (text) => {
    const digits = text.replace(/[\s-]/g, '')
    if (!shape.test(digits)) return false
    const values = [...digits].reverse().map((digit) => (digit === 'X' ? 10 : Number(digit)))
    return values.reduce((sum, digit, place) => sum + weigh(digit, place), 0) % modulus === 0
  }
}

const isIsbn10 = hasChecksum(/^\d{9}[\dX]$/, 11, (digit, place) => digit * (place + 1))
const isIsbn13 = hasChecksum(/^\d{13}$/, 10, (digit, place) => digit * (place % 2 ? 3 : 1))
const isCardNumber = hasChecksum(/^[2-6]\d{12,15}$/, 10, (digit, place) =>
  place % 2 ? digit * 2 - (digit > 4 ? 9 : 0) : digit,
)

const CHANNEL = '\\s*(0|[1-9]\\d?|1\\d\\d|2[0-4]\\d|25[0-5])\\s*'

const FORMATS = new Map<string, Check>(
  Object.entries({
    bsonobjectid: matching(/^[\da-f]{24}$/i),
    byte: (text: string) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text),
    cidr: isCidr,
    creditcard: isCardNumber,
    date: isDate,
    datetime: isDateTime,
    duration: (text: string) => parseSchemaDuration(text) !== undefined,
    email: isEmail,
    hexcolor: matching(/^#?([\da-f]{3}|[\da-f]{6})$/i),
    hostname: isHostname,
    ipv4: isLenientIPv4,
    ipv6: isPlainIPv6,
    isbn: (text: string) => isIsbn10(text) || isIsbn13(text),
    isbn10: isIsbn10,
    isbn13: isIsbn13,
    mac: isMac,
    password: () => true,
    rgbcolor: matching(new RegExp(`^rgb\\(${CHANNEL},${CHANNEL},${CHANNEL}\\)$`)),
    ssn: matching(/^\d{3}[- ]\d{2}[- ]\d{4}$/),
    uri: isRequestUri,
    uuid: uuid(),
    uuid3: uuid('3'),
    uuid4: uuid('4', '[89ab]'),
    uuid5: uuid('5', '[89ab]'),
  }),
)

/** The check for one of the string formats that Kubernetes knows. Any other format means nothing. */
export const formatCheck = (format: string | undefined): Check | undefined =>
  format === undefined ? undefined : FORMATS.get(format.replaceAll('-', ''))
