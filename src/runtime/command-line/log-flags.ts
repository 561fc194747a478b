import { Option } from 'commander'
import { createLogger, LOG_LEVELS, type Logger, type LogLevel } from '../log.js'

export interface LogFlags {
  logLevel: LogLevel
  logFormat: 'text' | 'json'
}

export const logOptions = (): Option[] => [
  new Option('--log-level <LEVEL>', 'the least that is logged; debug adds each request')
    .choices(LOG_LEVELS)
    .default('info'),
  new Option('--log-format <FORMAT>', 'how a line of the log is written').choices(['text', 'json']).default('text'),
]

export function loggerFor(flags: LogFlags, stream: { write(text: string): unknown; isTTY?: boolean }): Logger {
  const hasColours = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  const format = flags.logFormat === 'text' && hasColours ? 'colours' : flags.logFormat
  return createLogger((line) => stream.write(line), { level: flags.logLevel, format })
}
