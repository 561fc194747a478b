import { formatCheck, parseGoDuration } from '../../formats.js'
import { spend } from '../budget.js'
import { fail } from '../errors.js'
import { Boxed, int } from '../values.js'
import { forEach, type Library } from './library.js'

/** Nanoseconds: since 1970 in a timestamp, and in all in a duration. */
type Time = Boxed<bigint>

const MILLISECOND = 1_000_000n
const SECOND = 1000n * MILLISECOND
const YEAR_1 = -62_135_596_800n * SECOND
const YEAR_10000 = 253_402_300_800n * SECOND
const STEPS_PER_ZONE_LOOKUP = 1000

const duration = (nanos: bigint): Time => new Boxed('duration', int(nanos))
const timestamp = (nanos: bigint): Time =>
  nanos >= YEAR_1 && nanos < YEAR_10000 ? new Boxed('timestamp', nanos) : fail('timestamp overflow')

export function parseTimestamp(text: string): Time {
  if (!formatCheck('date-time')?.(text)) fail("type conversion error from 'string' to 'google.protobuf.Timestamp'")
  const milliseconds = Date.parse(text.replace(/\.\d+/, '').toUpperCase())
  const fraction = /\.(\d{1,9})/.exec(text)?.[1] ?? ''
  return Number.isNaN(milliseconds)
    ? fail('invalid time zone offset')
    : timestamp(BigInt(milliseconds) * MILLISECOND + BigInt(fraction.padEnd(9, '0')))
}

const parseDuration = (text: string): Time =>
  duration(parseGoDuration(text) ?? fail("type conversion error from 'string' to 'google.protobuf.Duration'"))

const floorTo = (unit: bigint, nanos: bigint) => (nanos - YEAR_1) / unit + YEAR_1 / unit
const dateOf = (nanos: bigint) => new Date(Number(floorTo(MILLISECOND, nanos)))
const fractionOf = (nanos: bigint) => `.${String(nanos % SECOND).padStart(9, '0')}`.replace(/\.?0*$/, '')

export function timeText({ type, value }: Time): string {
  if (type === 'timestamp') return `${dateOf(value).toISOString().slice(0, 19)}${fractionOf(value - YEAR_1)}Z`
  const size = value < 0 ? -value : value
  return `${value < 0 ? '-' : ''}${size / SECOND}${fractionOf(size)}s`
}

/** An offset such as `+02:00`, from itself or from the name of a zone. */
function offsetIn(zone: string, at: Date): string {
  if (zone.includes(':')) return zone
  spend(STEPS_PER_ZONE_LOOKUP)
  try {
    return (
      new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' }).format(at).split('GMT')[1] || '0:0'
    )
  } catch {
    return fail(`unknown time zone ${zone}`)
  }
}

/** A date whose UTC fields show the time in the zone. */
function wallClock({ value }: Time, zone?: string): Date {
  const date = dateOf(value)
  if (zone === undefined) return date
  const [, sign, hours, minutes] =
    /^([-+]?)(\d\d?):(\d\d?)/.exec(offsetIn(zone, date)) ?? fail(`unknown time zone ${zone}`)
  return new Date(date.getTime() + (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000)
}

const DATE_PARTS: Record<string, (date: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDate: (date) => date.getUTCDate(),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDayOfWeek: (date) => date.getUTCDay(),
  getDayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / 86_400_000,
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
}

const DURATION_UNITS = {
  getHours: 3600n * SECOND,
  getMinutes: 60n * SECOND,
  getSeconds: SECOND,
  getMilliseconds: MILLISECOND,
}

export const time: Library = {
  'timestamp(string): timestamp': parseTimestamp,
  'timestamp(int): timestamp': (seconds: bigint) => timestamp(seconds * SECOND),
  'duration(string): duration': parseDuration,
  'int(timestamp): int': ({ value }: Time) => floorTo(SECOND, value),
  'int(duration): int': ({ value }: Time) => value,
  'string(timestamp): string': timeText,
  'string(duration): string': timeText,
  '_+_(duration, duration): duration': (a: Time, b: Time) => duration(a.value + b.value),
  '_+_(timestamp, duration): timestamp': (a: Time, b: Time) => timestamp(a.value + b.value),
  '_+_(duration, timestamp): timestamp': (a: Time, b: Time) => timestamp(a.value + b.value),
  '_-_(duration, duration): duration': (a: Time, b: Time) => duration(a.value - b.value),
  '_-_(timestamp, timestamp): duration': (a: Time, b: Time) => duration(a.value - b.value),
  '_-_(timestamp, duration): timestamp': (a: Time, b: Time) => timestamp(a.value - b.value),
  ...forEach(Object.entries(DATE_PARTS), ([name, part]) => ({
    [`.${name}(timestamp): int`]: (at: Time) => BigInt(part(wallClock(at))),
    [`.${name}(timestamp, string): int`]: (at: Time, zone: string) => BigInt(part(wallClock(at, zone))),
  })),
  ...forEach(Object.entries(DURATION_UNITS), ([name, unit]) => ({
    [`.${name}(duration): int`]: ({ value }: Time) => value / unit,
  })),
}
