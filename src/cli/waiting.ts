import { Option } from 'commander'
import { poll } from '../runtime/poll.js'
import { duration } from './flags.js'
import type { Lines } from './output.js'
import type { Terminal } from './terminal.js'

export interface TimeoutFlag {
  /** In milliseconds. */
  timeout: number
}

export const timeoutOption = (byDefault: string, help = 'how long to wait'): Option =>
  new Option('--timeout <TIME>', help).argParser(duration).default(duration(byDefault), byDefault)

/** Like `poll`, and meanwhile tells what it is waiting for, each thing once. */
export function waitWithProgress<T>(
  terminal: Terminal,
  timeoutMs: number,
  read: () => Promise<T>,
  done: (value: T) => boolean,
  awaited: (value: T) => Lines,
): Promise<T> {
  const isOver = (value: T) => {
    if (done(value)) return true
    if (timeoutMs > 0) terminal.progress(awaited(value).map((line) => `waiting: ${line}`))
    return false
  }
  return poll(read, isOver, { timeoutMs })
}
