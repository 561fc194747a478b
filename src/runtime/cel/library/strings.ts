import type { RE2JS } from 're2js'
import { messageOf } from '../../errors.js'
import { linearRegExp } from '../../regexp.js'
import { outOfTime, reserveList, reserveText, spend } from '../budget.js'
import { fail } from '../errors.js'
import { forEach, type Library } from './library.js'

/** One search cannot be interrupted, so one that could take more steps than this is not begun. */
const LONGEST_SEARCH = 20_000_000

/** Positions in CEL count code points. Most text has no others than UTF-16 has, and needs no copy. */
function characters(text: string): string | string[] {
  if (!/[\uD800-\uDFFF]/.test(text)) return text
  spend(text.length)
  return [...text]
}

function slice(text: string, start: bigint, end?: bigint): string {
  const all = characters(text)
  const stray = [start, end].find((index) => index !== undefined && (index < 0 || index > all.length))
  if (stray !== undefined) fail(`index out of range: ${stray}`)
  if (end !== undefined && start > end) fail(`invalid substring range. start: ${start}, end: ${end}`)
  const part = all.slice(Number(start), end === undefined ? undefined : Number(end))
  return typeof part === 'string' ? part : part.join('')
}

const sizeOf = (text: string) => BigInt(characters(text).length)

const searcher = (method: 'indexOf' | 'lastIndexOf') => (text: string, part: string, from?: bigint) => {
  if (from !== undefined && from < 0) fail(`index out of range: ${from}`)
  if (from !== undefined && from > sizeOf(text)) return -1n
  if (method === 'lastIndexOf' && (text.length - part.length) * part.length > 10 * LONGEST_SEARCH) outOfTime()
  const found = text[method](part, from === undefined ? undefined : slice(text, 0n, from).length)
  return found < 0 ? -1n : sizeOf(text.slice(0, found))
}

/** At most `most` pieces, the last of which holds the rest. A negative number means no limit. */
function split(text: string, separator: string, most = -1n): string[] {
  if (most === 0n) return []
  const pieces = separator === '' ? [...text] : text.split(separator)
  reserveList(pieces.length)
  if (most < 0 || most >= pieces.length) return pieces
  const rest = pieces.splice(Number(most) - 1)
  return [...pieces, rest.join(separator)]
}

export function join(pieces: string[], separator = ''): string {
  reserveText(pieces.reduce((length, piece) => length + piece.length + separator.length, 0))
  return pieces.join(separator)
}

function replace(text: string, from: string, to: string, most = -1n): string {
  const pieces = from === '' ? ['', ...split(text, ''), ''] : split(text, from)
  if (most < 0 || most >= pieces.length) return join(pieces, to)
  const rest = pieces.splice(Number(most))
  return join([...pieces, rest.join(from)], to)
}

function patternFor(text: string, pattern: string): RE2JS {
  let expression
  try {
    expression = linearRegExp(pattern)
  } catch (error) {
    return fail(messageOf(error))
  }
  const steps = (text.length + 1) * expression.programSize()
  if (steps > LONGEST_SEARCH) outOfTime()
  spend(steps / 16)
  return expression
}

function findAll(text: string, pattern: string, most = -1n): string[] {
  const matcher = patternFor(text, pattern).matcher(text)
  const found: string[] = []
  let lastEnd = -1
  while ((most < 0 || found.length < most) && matcher.find()) {
    spend(text.length)
    // As in Go, an empty match straight after another match does not count.
    if (matcher.end() !== lastEnd) found.push(matcher.group() ?? '')
    lastEnd = matcher.end()
  }
  return found
}

const QUOTED: Record<string, string> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
  '\\': '\\',
  '"': '"',
}

export function quote(text: string): string {
  reserveText(text.length)
  return `"${text.replace(/[\p{Cc}\\"]/gu, (character) => (QUOTED[character] ? `\\${QUOTED[character]}` : character))}"`
}

export const strings: Library = {
  ...forEach(['', '.'], (dot) => ({
    [`${dot}size(string): int`]: sizeOf,
    [`${dot}size(bytes): int`]: (bytes: Uint8Array) => BigInt(bytes.length),
    [`${dot}matches(string, string): bool`]: (text: string, pattern: string) => patternFor(text, pattern).test(text),
  })),
  ...forEach(['indexOf', 'lastIndexOf'] as const, (method) => ({
    [`.${method}(string, string): int`]: searcher(method),
    [`.${method}(string, string, int): int`]: searcher(method),
  })),
  '.contains(string, string): bool': (text: string, part: string) => text.includes(part),
  '.startsWith(string, string): bool': (text: string, part: string) => text.startsWith(part),
  '.endsWith(string, string): bool': (text: string, part: string) => text.endsWith(part),
  '.charAt(string, int): string': (text: string, index: bigint) => characters(slice(text, index))[0] ?? '',
  '.substring(string, int): string': slice,
  '.substring(string, int, int): string': slice,
  '.lowerAscii(string): string': (text: string) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
  '.upperAscii(string): string': (text: string) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase()),
  '.trim(string): string': (text: string) => text.trim(),
  '.replace(string, string, string): string': replace,
  '.replace(string, string, string, int): string': replace,
  '.split(string, string): list<string>': split,
  '.split(string, string, int): list<string>': split,
  '.join(list<string>): string': join,
  '.join(list<string>, string): string': join,
  'strings.quote(string): string': quote,
  '.find(string, string): string': (text: string, pattern: string) => findAll(text, pattern, 1n)[0] ?? '',
  '.findAll(string, string): list<string>': findAll,
  '.findAll(string, string, int): list<string>': findAll,
}
