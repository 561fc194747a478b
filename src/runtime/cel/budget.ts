import { limits } from '../limits.js'
import { CelLimitError } from './errors.js'

const STEPS_BETWEEN_LOOKS = 1000

// Evaluation is synchronous, so there is one budget at a time.
let allowedMs = Infinity
let stepsUntilLook = STEPS_BETWEEN_LOOKS
let started: { clock: number; cpu: NodeJS.CpuUsage } | undefined

export function withinBudget<T>(ms: number, work: () => T): T {
  allowedMs = ms
  stepsUntilLook = STEPS_BETWEEN_LOOKS
  started = undefined
  try {
    return work()
  } catch (error) {
    throw error instanceof RangeError ? new CelLimitError('the expression is too deeply nested or too large') : error
  } finally {
    allowedMs = Infinity
  }
}

/** Whatever loops calls this, with about one step for each item that it is going to handle. */
export function spend(steps = 1): void {
  stepsUntilLook -= steps
  if (stepsUntilLook > 0) return
  stepsUntilLook = STEPS_BETWEEN_LOOKS
  started ??= { clock: performance.now(), cpu: process.cpuUsage() }
  if (performance.now() - started.clock <= allowedMs) return
  // Time in which a busy machine ran other processes is not the expression's doing.
  const { user, system } = process.cpuUsage(started.cpu)
  if ((user + system) / 1000 > allowedMs) outOfTime()
}

export function outOfTime(): never {
  throw new CelLimitError(`evaluation exceeds the limit of ${allowedMs} ms`)
}

/** Call before making a string, or bytes, of this length. */
export function reserveText(length: number): void {
  if (length > limits.celStringLength) {
    throw new CelLimitError(`a string exceeds the limit of ${limits.celStringLength} characters`)
  }
  spend(length / 16)
}

/** Call before making a list of this length. */
export function reserveList(length: number): void {
  if (length > limits.celListItems) throw new CelLimitError(`a list exceeds the limit of ${limits.celListItems} items`)
  spend(length)
}
