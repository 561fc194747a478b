import type { RE2JS } from 're2js'
import { messageOf } from './errors.js'
import { onFirstUse } from './first-use.js'

const re2js = onFirstUse<{ RE2JS: typeof RE2JS }>('re2js')
const MOST_CACHED = 500
const LONGEST_UNROLLED = 500_000
const compiled = new Map<string, RE2JS>()

/** A user's pattern, matched in linear time. Throws if it is not RE2 syntax. */
export function linearRegExp(pattern: string): RE2JS {
  const known = compiled.get(pattern)
  if (known) return known
  if (unrolledLength(pattern) > LONGEST_UNROLLED) throw new Error('error parsing regexp: expression too large')
  const expression = re2js().RE2JS.compile(pattern)
  if (compiled.size >= MOST_CACHED) compiled.clear()
  compiled.set(pattern, expression)
  return expression
}

export function regExpProblem(pattern: string): string | undefined {
  try {
    linearRegExp(pattern)
    return undefined
  } catch (error) {
    return messageOf(error)
  }
}

/** About how long the pattern would be with its counted repeats written out, which is what compiling it costs. */
function unrolledLength(pattern: string): number {
  const repeats = [...pattern.matchAll(/\{(?:\d{1,4},)?(\d{1,4}),?\}/g)]
  return pattern.length * repeats.reduce((most, [, count]) => Math.max(most, Number(count)), 10)
}
