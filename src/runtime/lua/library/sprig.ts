/** Those of Sprig's functions that help to judge objects. Its generators of keys, passwords and prose are left out. */
import { createHash } from 'node:crypto'
import { posix } from 'node:path'
import { isObject } from '../../json.js'
import { linearRegExp } from '../../regexp.js'
import { meetsConstraint } from '../../version-constraints.js'
import { fail, fallible, one, TEXTS, type HostFunction } from './arguments.js'

export function decodeBase64(text: string): Buffer {
  const digits = text.replace(/[\r\n]/g, '')
  const isValid = digits.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(digits)
  return isValid ? Buffer.from(digits, 'base64') : fail('illegal base64 data')
}

function findAll(pattern: string, text: string, most: number): string[] {
  const matcher = linearRegExp(pattern).matcher(text)
  const found: string[] = []
  while (found.length !== most && matcher.find()) found.push(matcher.group() ?? '')
  return found
}

function replaceAll(pattern: string, text: string, template: string, isLiteral = false): string {
  const matcher = linearRegExp(pattern).matcher(text)
  const names = linearRegExp(pattern).namedGroups()
  function expand(_whole: string, braced?: string, bare?: string): string {
    const name = braced ?? bare
    if (name === undefined) return '$'
    const group = Object.hasOwn(names, name) ? Number(names[name]) : Number(name)
    return group <= matcher.groupCount() ? (matcher.group(group) ?? '') : ''
  }
  let [result, end] = ['', 0]
  while (matcher.find()) {
    result +=
      text.slice(end, matcher.start()) + (isLiteral ? template : template.replace(/\$(?:\{(\w+)\}|(\w+)|\$)/g, expand))
    end = matcher.end()
  }
  return result + text.slice(end)
}

const isEmpty = (value: unknown) =>
  !value || ((Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0)

const clean = (path: string) => posix.normalize(path).replace(/(.)\/$/, '$1')

const digest = (name: string) => one(['bytes'], (bytes) => createHash(name).update(bytes).digest('hex'))

export const sprig: Record<string, HostFunction> = {
  all: one(['list'], (items) => !items.some(isEmpty)),
  any: one(['list'], (items) => !items.every(isEmpty)),
  b64dec: fallible(['text'], decodeBase64),
  b64enc: one(['bytes'], (bytes) => bytes.toString('base64')),
  base: one(['text'], (path) => posix.basename(path) || (path ? '/' : '.')),
  clean: one(['text'], clean),
  coalesce: (values) => [values.find((value) => !isEmpty(value))],
  compact: one(['list'], (items) => items.filter((item) => !isEmpty(item))),
  dir: one(['text'], (path) => clean(path.slice(0, path.lastIndexOf('/') + 1))),
  empty: one(['value'], isEmpty),
  ext: one(['text'], (path) => /\.[^./]*$/.exec(path)?.[0] ?? ''),
  isAbs: one(['text'], (path) => path.startsWith('/')),
  nospace: one(['text'], (text) => text.replace(/\s/g, '')),
  regexFind: fallible(TEXTS, (pattern, text) => findAll(pattern, text, 1)[0] ?? ''),
  regexFindAll: fallible([...TEXTS, 'integer'], findAll),
  regexMatch: fallible(TEXTS, (pattern, text) => findAll(pattern, text, 1).length > 0),
  regexReplaceAll: fallible([...TEXTS, 'text'], replaceAll),
  regexReplaceAllLiteral: fallible([...TEXTS, 'text'], (pattern, text, next) => replaceAll(pattern, text, next, true)),
  regexSplit: fallible([...TEXTS, 'integer'], (pattern, text, most) =>
    most ? linearRegExp(pattern).split(text, most) : [],
  ),
  semverCompare: fallible(TEXTS, meetsConstraint),
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
  sha512sum: digest('sha512'),
  sortAlpha: one(['list'], (items) => items.map(String).sort()),
  substr: one(['integer', 'integer', 'bytes'], (start, end, text) =>
    text.subarray(Math.max(start, 0), Math.max(end, 0)),
  ),
  ternary: one(['value', 'value', 'value'], (yes, no, condition) => (condition ? yes : no)),
  trunc: one(['integer', 'bytes'], (length, text) => (length < 0 ? text.subarray(length) : text.subarray(0, length))),
  uniq: one(['list'], (items) => [...new Set(items)]),
}
