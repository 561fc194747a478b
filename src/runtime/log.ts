import { messageOf } from './errors.js'

export type LogFields = Record<string, string | number | boolean | Error | undefined>

/** Fields are scalars or errors, so that no object, and no Secret with it, can be logged by accident. */
export interface Logger {
  info(message: string, fields?: LogFields): void
  warn(message: string, fields?: LogFields): void
  error(message: string, fields?: LogFields): void
}

/** Escapes what a terminal would act on, so that users' text stays text. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (found) => {
    return `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`
  })
}

function formatField([name, value]: [string, LogFields[string]]): string {
  if (value === undefined) return ''
  const text = messageOf(value)
  return ` ${name}=${/^[\w./:@-]+$/.test(text) ? text : JSON.stringify(text)}`
}

/** One line per entry: time, level, message, then `name=value` pairs. */
export function createLogger(write: (line: string) => unknown = (line) => process.stderr.write(line)): Logger {
  const at = (level: string) => (message: string, fields?: LogFields) => {
    const pairs = Object.entries(fields ?? {}).map(formatField)
    write(`${printable(`${new Date().toISOString()} ${level} ${message}${pairs.join('')}`)}\n`)
  }
  return { info: at('INFO'), warn: at('WARN'), error: at('ERROR') }
}
