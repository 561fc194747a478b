import { RE2JS } from 're2js'
import { messageOf } from './errors.js'

const MOST_CACHED = 500
const compiled = new Map<string, RE2JS>()

/** A user's pattern, matched in linear time. Throws if it is not RE2 syntax. */
export function linearRegExp(pattern: string): RE2JS {
  const known = compiled.get(pattern)
  if (known) return known
  const expression = RE2JS.compile(pattern)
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
