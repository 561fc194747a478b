/** The log. It is small so that every line passes `printable`, and a start loads no library for it. */
import { messageOf } from './errors.js'
import { unicodeEscape } from './json.js'

export type LogFields = Record<string, string | number | boolean | Error | undefined>

/** Fields are scalars or errors, so that no object, and no Secret with it, can be logged by accident. */
export interface Logger {
  /** Unset unless it is wanted, so that `log.debug?.(…)` costs nothing. */
  debug?(message: string, fields?: LogFields): void
  info(message: string, fields?: LogFields): void
  warn(message: string, fields?: LogFields): void
  error(message: string, fields?: LogFields): void
}

/** Escapes what a terminal would act on, so that users' text stays text. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, unicodeEscape)
}

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const
export type LogLevel = (typeof LOG_LEVELS)[number]

interface Entry {
  time: string
  level: LogLevel
  message: string
  fields: [name: string, value: string | number | boolean][]
}

const quoted = (value: unknown) => (/^[\w./:@-]+$/.test(String(value)) ? String(value) : JSON.stringify(value))

const [BOLD, FAINT] = [1, 2]
const COLOURS: Record<LogLevel, number> = { debug: FAINT, info: 32, warn: 33, error: 31 }
const painted = (code: number, text: string) => `\x1b[${code}m${printable(text)}\x1b[0m`

const FORMATS = {
  text: ({ time, level, message, fields }: Entry) =>
    printable(
      [time, level.toUpperCase(), message, ...fields.map(([name, value]) => `${name}=${quoted(value)}`)].join(' '),
    ),
  colours: ({ time, level, message, fields }: Entry) =>
    [
      painted(FAINT, time),
      painted(COLOURS[level], level.toUpperCase().padEnd(5)),
      painted(BOLD, message),
      ...fields.map(([name, value]) => painted(FAINT, `${name}=`) + printable(quoted(value))),
    ].join(' '),
  // The keys are those of Go's slog, which log collectors know.
  json: ({ time, level, message, fields }: Entry) => {
    const head = { time, level: level.toUpperCase(), msg: message }
    return printable(JSON.stringify({ ...head, ...Object.fromEntries(fields), ...head }))
  },
}

interface LogOptions {
  level?: LogLevel
  format?: keyof typeof FORMATS
}

/** One line per entry: time, level, message, then the fields. */
export function createLogger(
  write: (line: string) => unknown = (line) => process.stderr.write(line),
  { level: least = 'info', format = 'text' }: LogOptions = {},
): Logger {
  const at = (level: LogLevel) => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(least)) return () => {}
    return (message: string, given: LogFields = {}) => {
      const fields = Object.entries(given).flatMap(([name, value]): Entry['fields'] =>
        value === undefined ? [] : [[name, typeof value === 'object' ? messageOf(value) : value]],
      )
      write(`${FORMATS[format]({ time: new Date().toISOString(), level, message, fields })}\n`)
    }
  }
  return { debug: least === 'debug' ? at('debug') : undefined, info: at('info'), warn: at('warn'), error: at('error') }
}
