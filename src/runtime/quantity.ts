import { errors } from './errors.js'
import { limits } from './limits.js'
import { memoize } from './memoize.js'

/** An exact amount, such as `500m` or `2Gi`. Like Kubernetes, it rounds anything finer than a billionth up. */
interface Quantity {
  nanos: bigint
  /** The family of suffixes that it was written with, and will be written with again. */
  format: 'decimal' | 'binary' | 'exponent'
}

interface Notation {
  negative: boolean
  /** All digits, without the point and the zeros that led the whole part. */
  digits: string
  /** The powers of 10 and of 1024 that multiply the digits. */
  tens: number
  kibis: number
  format: Quantity['format']
}

const UNIT = 10n ** 9n
const MILLI = 10n ** 6n
const LARGEST_BINARY = (2n ** 63n - 1n) * UNIT
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E']
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei']
const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?([eEinumkKMGTP]*[+-]?\d*)$/
const BAD_SYNTAX = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"
const TOO_LONG = `quantities may have at most ${limits.quantityDigits} digits, their exponent included`

function readSuffix(suffix: string): Pick<Notation, 'tens' | 'kibis' | 'format'> | undefined {
  const thousands = DECIMAL_SUFFIXES.indexOf(suffix)
  if (thousands >= 0) return { tens: thousands * 3 - 9, kibis: 0, format: 'decimal' }
  const kibis = BINARY_SUFFIXES.indexOf(suffix)
  if (kibis >= 0) return { tens: 0, kibis, format: 'binary' }
  return /^[eE][+-]?\d+$/.test(suffix) ? { tens: Number(suffix.slice(1)), kibis: 0, format: 'exponent' } : undefined
}

/** The parts of a quantity, or what is wrong with it. */
const read = memoize((text): Notation | string => {
  if (text.length > limits.quantityDigits) return TOO_LONG
  const match = text === '' ? null : SYNTAX.exec(text)
  if (!match) return BAD_SYNTAX
  const [, sign, whole = '', fraction = '', suffix = ''] = match
  const scale = readSuffix(suffix)
  if (!scale) return "unable to parse quantity's suffix"
  const digits = (whole.replace(/^0+/, '') || '0') + fraction
  const tens = scale.tens - fraction.length
  if (digits.length + tens > limits.quantityDigits) return TOO_LONG
  return { negative: sign === '-', digits, tens, kibis: scale.kibis, format: scale.format }
})

const divideUp = (amount: bigint, by: bigint): bigint => (amount + (amount < 0n ? 1n - by : by - 1n)) / by

function evaluate({ negative, digits, tens, kibis, format }: Notation): Quantity {
  const amount = BigInt(digits) << BigInt(10 * kibis)
  // Whatever is smaller than this rounds up to one billionth all the same.
  const shift = Math.max(tens + 9, -digits.length - 20)
  let nanos = shift >= 0 ? amount * 10n ** BigInt(shift) : divideUp(amount, 10n ** BigInt(-shift))
  if (format === 'binary' && nanos > LARGEST_BINARY) nanos = LARGEST_BINARY
  return { nanos: negative ? -nanos : nanos, format }
}

/** Kubernetes keeps the spelling of a short quantity that it takes to be canonical, as it does `1.500` and `+1`. */
function keepsSpelling({ digits, tens, kibis, format }: Notation): boolean {
  if (format === 'binary') return tens === 0 && digits.length + 3 * kibis <= 14 && Number(digits) % 8 !== 0
  return digits.length <= 18 && tens >= -9 && tens % 3 === 0 && !digits.endsWith('000') && !digits.startsWith('0')
}

function formatQuantity({ nanos, format }: Quantity): string {
  if (nanos === 0n) return '0'
  if (format === 'binary' && nanos % UNIT === 0n && (nanos < 0n ? -nanos : nanos) >= 1024n * UNIT) {
    let amount = nanos / UNIT
    let kibis = 0
    for (; amount % 1024n === 0n && kibis < BINARY_SUFFIXES.length - 1; kibis++) amount /= 1024n
    return `${amount}${BINARY_SUFFIXES[kibis]}`
  }
  const digits = String(nanos)
  let thousands = 0
  while (digits.endsWith('000', digits.length - 3 * thousands)) thousands++
  const tens = 3 * thousands - 9
  const suffix = format === 'exponent' && tens !== 0 ? undefined : DECIMAL_SUFFIXES[thousands]
  return digits.slice(0, digits.length - 3 * thousands) + (suffix ?? `e${tens}`)
}

const parse = memoize((text) => {
  const notation = read(text)
  return typeof notation === 'string' ? undefined : evaluate(notation)
})

/** Undefined if the text is no quantity. */
export const parseQuantity = (text: string | number): Readonly<Quantity> | undefined => parse(String(text))

/** Why the text is no quantity, in Kubernetes' words. */
export function quantityProblem(text: string): string | undefined {
  const notation = read(text)
  return typeof notation === 'string' ? notation : undefined
}

function demand(text: string | number): Notation {
  const notation = read(String(text))
  if (typeof notation === 'string') throw errors.badRequest(notation)
  return notation
}

/** As kube-apiserver writes it back: `0.5` is `500m`. This and the functions below throw BadRequest on bad text. */
export const canonicalQuantity = (text: string | number): string => canonical(String(text))

const canonical = memoize((text) => {
  const notation = demand(text)
  return keepsSpelling(notation) ? text : formatQuantity(evaluate(notation))
})

/** Rounded away from zero to whole thousandths, as the amounts in a list of resources are. */
export function roundToMilli(text: string): string {
  const notation = demand(text)
  if (notation.tens >= -3) return text
  const { nanos, format } = evaluate(notation)
  return formatQuantity({ nanos: divideUp(nanos, MILLI) * MILLI, format })
}

/** -1, 0 or 1 as `a` is less than, equal to or more than `b`. */
export function compareQuantities(a: string | number, b: string | number): number {
  const difference = evaluate(demand(a)).nanos - evaluate(demand(b)).nanos
  return Math.sign(Number(difference))
}

/** The sum, with the suffixes of the first amount that is not zero. */
export function sumQuantities(texts: Iterable<string | number>): string {
  let sum: Quantity = { nanos: 0n, format: 'decimal' }
  for (const text of texts) {
    const { nanos, format } = evaluate(demand(text))
    sum = { nanos: sum.nanos + nanos, format: sum.nanos === 0n ? format : sum.format }
  }
  return formatQuantity(sum)
}
