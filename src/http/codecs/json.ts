import { exactInteger, formatPath, MOST_DUPLICATES, storableFloat, tooDeep } from '../../runtime/body-limits.js'
import { errors, messageOf } from '../../runtime/errors.js'
import type { JsonObject } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'

export interface DecodeOptions {
  findDuplicates: boolean
}

export interface Decoded {
  value: unknown
  /** The paths of keys that were given more than once. The last value counts. */
  duplicates: string[]
}

const codeOf = (character: string) => character.charCodeAt(0)
const QUOTE = codeOf('"')
const BACKSLASH = codeOf('\\')
const COLON = codeOf(':')
const OPEN_OBJECT = codeOf('{')
const CLOSE_OBJECT = codeOf('}')
const OPEN_ARRAY = codeOf('[')
const CLOSE_ARRAY = codeOf(']')
const ZERO = codeOf('0')
const NINE = codeOf('9')
const DOT = codeOf('.')
const LOWER_E = codeOf('e')
const UPPER_E = codeOf('E')
const DIGITS_ALWAYS_EXACT = 15
const REST_OF_NUMBER = /[-+.\deE]*/y

export function decodeJson(bytes: Buffer, options: DecodeOptions): Decoded {
  const text = withoutLoneSurrogates(bytes.toString())
  // Limits come first, so that a body of nothing but brackets is never built.
  const keysWritten = scan(text)
  const value = parse(text)
  const hasDuplicates = options.findDuplicates && keysWritten !== countKeys(value)
  return { value, duplicates: hasDuplicates ? duplicatePaths(text) : [] }
}

/** Half of a surrogate pair is no character, and Kubernetes reads it as U+FFFD. */
function withoutLoneSurrogates(text: string): string {
  if (!/\\u[dD]/.test(text)) return text
  const escapes = /\\(?:ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(ud[89a-f][\da-f]{2})|\\)/gi
  return text.replace(escapes, (escape, lone?: string) => (lone ? '\\ufffd' : escape))
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    throw errors.badRequest(`json parse error: ${syntaxProblem(messageOf(error))}`)
  }
}

/** The engine's own message may quote the body, which may be a Secret. */
function syntaxProblem(message: string): string {
  const character = /^Unexpected token '(.)'/su.exec(message)?.[1]
  if (character === '\uFEFF') return 'the body starts with a byte order mark; save it as plain UTF-8'
  if (character === '\uFFFD') return 'the body is not UTF-8'
  if (character) return `invalid character '${JSON.stringify(character).slice(1, -1)}'`
  const [, problem, position] = /^([^"]+?)(?: in JSON)? at position (\d+)/.exec(message) ?? []
  if (problem) return `${problem.charAt(0).toLowerCase()}${problem.slice(1)} at position ${position}`
  return message.startsWith('Unexpected end') ? 'unexpected end of JSON input' : 'the body is not valid JSON'
}

/** Enforces the limits on nesting and numbers, and counts keys. Syntax is left to the parser. */
function scan(text: string): number {
  let depth = 0
  let keys = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) at = closingQuote(text, at)
    else if (code === COLON) keys++
    else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) depth--
    else if (isDigit(code)) at = checkNumber(text, at) - 1
    else if ((code === OPEN_OBJECT || code === OPEN_ARRAY) && ++depth > limits.nestingLevels) throw tooDeep()
  }
  return keys
}

const isDigit = (code: number) => code >= ZERO && code <= NINE

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++
    if (backslashes % 2 === 0) return at
  }
  return text.length
}

/** Gives the position after the number. */
function checkNumber(text: string, start: number): number {
  let end = start + 1
  while (isDigit(text.charCodeAt(end))) end++
  const next = text.charCodeAt(end)
  if (next === DOT || next === LOWER_E || next === UPPER_E) {
    REST_OF_NUMBER.lastIndex = end
    REST_OF_NUMBER.test(text)
    end = REST_OF_NUMBER.lastIndex
    storableFloat(text.slice(start, end))
  } else if (end - start > DIGITS_ALWAYS_EXACT) exactInteger(text.slice(start, end))
  return end
}

function countKeys(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0
  let count = 0
  if (Array.isArray(value)) for (const item of value) count += countKeys(item)
  else for (const key in value) count += 1 + countKeys((value as JsonObject)[key])
  return count
}

/** The slow reading, for valid JSON that is known to repeat a key. */
function duplicatePaths(text: string): string[] {
  const paths: string[] = []
  const open: { step: string | number; seen: Map<string, number> }[] = []
  let lastString = ''
  for (let at = 0; at < text.length && paths.length < MOST_DUPLICATES; at++) {
    const character = text[at]
    const inner = open.at(-1)
    if (character === '"') {
      lastString = text.slice(at, closingQuote(text, at) + 1)
      at += lastString.length - 1
    } else if (character === '{' || character === '[') open.push({ step: character === '[' ? 0 : '', seen: new Map() })
    else if (character === '}' || character === ']') open.pop()
    else if (character === ',' && typeof inner?.step === 'number') inner.step++
    else if (character === ':' && inner) {
      inner.step = JSON.parse(lastString) as string
      const times = (inner.seen.get(inner.step) ?? 0) + 1
      inner.seen.set(inner.step, times)
      if (times === 2) paths.push(formatPath(open.map(({ step }) => step)))
    }
  }
  return [...new Set(paths)]
}
