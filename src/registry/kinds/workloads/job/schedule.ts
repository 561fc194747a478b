/** The schedules and time zones that a cluster's CronJob controller understands. */

interface CronField {
  least: number
  most: number
  names?: string[]
}

const FIELDS: CronField[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'] },
  { least: 0, most: 6, names: ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'] },
]
const DESCRIPTORS = ['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly']
const SHORT_ZONES = ['CET', 'EET', 'EST', 'GMT', 'HST', 'MET', 'MST', 'PRC', 'ROC', 'ROK', 'UCT', 'UTC', 'WET']
const DURATION_UNITS = ['ns', 'us', 'µs', 'μs', 'ms', 's', 'm', 'h']

/** The number, or what is wrong with the text. */
function readNumber(text: string, field?: CronField): number | string {
  const named = field?.names?.indexOf(text.toLowerCase()) ?? -1
  if (field && named >= 0) return field.least + named
  if (!/^[-+]?\d+$/.test(text))
    return `failed to parse int from ${text}: strconv.Atoi: parsing ${JSON.stringify(text)}: invalid syntax`
  return Number(text) < 0 ? `negative number (${Number(text)}) not allowed: ${text}` : Number(text)
}

function rangeProblem(text: string, field: CronField): string | undefined {
  const [span = '', stepText = '1', ...moreSteps] = text.split('/')
  const [low = '', high = low, ...moreBounds] = span.split('-')
  const whole = low === '*' || low === '?'
  const start = whole ? field.least : readNumber(low, field)
  if (typeof start === 'string') return start
  if (!whole && moreBounds.length > 0) return `too many hyphens: ${text}`
  const openEnded = whole || (text.includes('/') && !span.includes('-'))
  const end = openEnded ? field.most : readNumber(high, field)
  if (typeof end === 'string') return end
  if (moreSteps.length > 0) return `too many slashes: ${text}`
  const step = readNumber(stepText)
  if (typeof step === 'string') return step
  if (start < field.least) return `beginning of range (${start}) below minimum (${field.least}): ${text}`
  if (end > field.most) return `end of range (${end}) above maximum (${field.most}): ${text}`
  if (start > end) return `beginning of range (${start}) beyond end of range (${end}): ${text}`
  return step === 0 ? `step of range should be a positive number: ${text}` : undefined
}

function durationProblem(text: string): string | undefined {
  const unsigned = text.replace(/^[-+]/, '')
  const quoted = JSON.stringify(text)
  if (unsigned === '0') return undefined
  if (!/^\.?\d/.test(unsigned)) return `invalid duration ${quoted}`
  for (const [, amount, unit = ''] of unsigned.matchAll(/(\d+\.?\d*|\.\d*)([^\d.]*)/g)) {
    if (amount === '.') return `invalid duration ${quoted}`
    if (!unit) return `missing unit in duration ${quoted}`
    if (!DURATION_UNITS.includes(unit)) return `unknown unit ${JSON.stringify(unit)} in duration ${quoted}`
  }
  return undefined
}

export function scheduleProblem(text: string): string | undefined {
  const schedule = text.replace(/^(CRON_)?TZ=\S* +/, '')
  if (schedule.startsWith('@every ')) {
    const problem = durationProblem(schedule.slice('@every '.length))
    return problem && `failed to parse duration ${schedule}: time: ${problem}`
  }
  if (schedule.startsWith('@'))
    return DESCRIPTORS.includes(schedule) ? undefined : `unrecognized descriptor: ${schedule}`
  const parts = schedule.split(/\s+/).filter(Boolean)
  if (parts.length !== FIELDS.length) return `expected exactly 5 fields, found ${parts.length}: [${parts.join(' ')}]`
  for (const [i, field] of FIELDS.entries()) {
    for (const range of parts[i]?.split(',') ?? []) {
      const problem = range && rangeProblem(range, field)
      if (problem) return problem
    }
  }
  return undefined
}

/** Intl also takes offsets, abbreviations and any letter case, which the time zone database does not. */
function isKnownZone(zone: string): boolean {
  if (/^[A-Z]{3}$/.test(zone)) return SHORT_ZONES.includes(zone)
  if (!zone.split('/').every((part) => /^[A-Z]/.test(part))) return false
  try {
    const canonical = new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone
    return canonical === zone || canonical.toLowerCase() !== zone.toLowerCase()
  } catch {
    return false
  }
}

export function timeZoneProblem(zone: string): string | undefined {
  if (zone === '') return 'timeZone must be nil or non-empty string'
  if (zone.toLowerCase() === 'local')
    return 'timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones'
  return isKnownZone(zone) ? undefined : `unknown time zone ${zone}`
}
