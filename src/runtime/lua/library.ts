/** The functions that scripts can call in the worker, by module. Offsets are in bytes and start at 0, as in Go. */
import { createHash } from 'node:crypto'
import { messageOf } from '../errors.js'
import { linearRegExp } from '../regexp.js'
import { meetsConstraint } from '../version-constraints.js'
import { readDocuments } from '../yaml/read.js'
import { writeDocument } from '../yaml/write.js'

/** Takes a call's arguments, and gives its results. What it throws becomes a Lua error. */
export type HostFunction = (args: unknown[]) => unknown[]

interface Parameters {
  text: string
  bytes: Buffer
  integer: number
  list: unknown[]
  value: unknown
}

const textOf = (arg: unknown) => (typeof arg === 'string' || typeof arg === 'number' ? String(arg) : undefined)

const readers: { [Name in keyof Parameters]: (arg: unknown) => Parameters[Name] | undefined } = {
  text: textOf,
  bytes: (arg) =>
    typeof arg === 'string' || typeof arg === 'number'
      ? Buffer.from(String(arg))
      : arg instanceof Buffer
        ? arg
        : undefined,
  integer: (arg) => (typeof arg === 'number' ? Math.trunc(arg) : undefined),
  list: (arg) => (Array.isArray(arg) ? arg : undefined),
  value: (arg) => arg ?? null,
}

type Body<Names extends (keyof Parameters)[], Result> = (
  ...args: { [I in keyof Names]: Parameters[Names[I]] }
) => Result

function several<const Names extends (keyof Parameters)[]>(names: Names, body: Body<Names, unknown[]>): HostFunction {
  return (args) => {
    const values = names.map((name, i) => {
      const value = readers[name](args[i])
      if (value === undefined) throw new Error(`bad argument #${i + 1}: ${name} expected`)
      return value
    })
    return (body as (...values: unknown[]) => unknown[])(...values)
  }
}

const one = <const Names extends (keyof Parameters)[]>(names: Names, body: Body<Names, unknown>) =>
  several(names, (...args) => [body(...args)])

/** Gives nil and a message instead of raising an error. */
const fallible = <const Names extends (keyof Parameters)[]>(names: Names, body: Body<Names, unknown>) =>
  several(names, (...args) => {
    try {
      return [body(...args), null]
    } catch (error) {
      return [null, messageOf(error)]
    }
  })

function fail(problem: string): never {
  throw new Error(problem)
}

function decodeBase64(text: string): Buffer {
  const digits = text.replace(/[\r\n]/g, '')
  const isValid = digits.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(digits)
  return isValid ? Buffer.from(digits, 'base64') : fail('illegal base64 data')
}

/** Into at most `most` parts, unless that is negative. */
function split(text: string, separator: string, most = -1): string[] {
  const parts = separator ? text.split(separator) : [...text]
  if (most < 0 || parts.length <= most) return parts
  return most === 0 ? [] : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)]
}

const replace = (text: string, old: string, next: string, most: number) =>
  (old ? split(text, old, most < 0 ? -1 : most + 1) : fail('the text to replace is empty')).join(next)

function trim(text: string, cutset: string, ends: { left?: true; right?: true }): string {
  const characters = [...text]
  const stays = (character: string) => !cutset.includes(character)
  if (!characters.some(stays)) return ''
  const [first, last] = [characters.findIndex(stays), characters.findLastIndex(stays)]
  return characters.slice(ends.left && first, ends.right && last + 1).join('')
}

const withoutPrefix = (text: string, prefix: string) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)
const withoutSuffix = (text: string, suffix: string) =>
  text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text

function findAll(pattern: string, text: string, most: number): string[] {
  const matcher = linearRegExp(pattern).matcher(text)
  const found: string[] = []
  while (found.length !== most && matcher.find()) found.push(matcher.group() ?? '')
  return found
}

const TEXTS: ['text', 'text'] = ['text', 'text']
const digest = (name: string) => one(['bytes'], (bytes) => createHash(name).update(bytes).digest('hex'))

const modules: Record<string, Record<string, HostFunction>> = {
  _G: {
    base64Encode: fallible(['bytes'], (bytes) => bytes.toString('base64') || fail('the input is empty')),
    base64Decode: fallible(['text'], (text) => decodeBase64(text || fail('the input is empty'))),
  },
  json: {
    encode: fallible(['value'], (value) => JSON.stringify(value)),
    decode: fallible(['text'], (text): unknown => JSON.parse(text)),
    toYAML: fallible(['value'], writeDocument),
    fromYAML: fallible(['text'], (text) => readDocuments({ text, most: 1 })[0]?.value),
  },
  strings: {
    Compare: one(['bytes', 'bytes'], (a, b) => a.compare(b)),
    Contains: one(TEXTS, (text, part) => text.includes(part)),
    ContainsAny: one(TEXTS, (text, any) => [...any].some((character) => text.includes(character))),
    Count: one(TEXTS, (text, part) => split(text, part).length + (part ? -1 : 1)),
    Cut: several(TEXTS, (text, separator) => {
      const at = text.indexOf(separator)
      return at < 0 ? [text, '', false] : [text.slice(0, at), text.slice(at + separator.length), true]
    }),
    CutPrefix: several(TEXTS, (text, prefix) => [withoutPrefix(text, prefix), text.startsWith(prefix)]),
    CutSuffix: several(TEXTS, (text, suffix) => [withoutSuffix(text, suffix), text.endsWith(suffix)]),
    EqualFold: one(TEXTS, (a, b) => a.toLowerCase() === b.toLowerCase()),
    Fields: one(['text'], (text) => text.split(/\s+/).filter(Boolean)),
    HasPrefix: one(TEXTS, (text, prefix) => text.startsWith(prefix)),
    HasSuffix: one(TEXTS, (text, suffix) => text.endsWith(suffix)),
    Index: one(['bytes', 'bytes'], (text, part) => text.indexOf(part)),
    Join: one(['list', 'text'], (items, separator) => items.filter((it) => typeof it === 'string').join(separator)),
    LastIndex: one(['bytes', 'bytes'], (text, part) => text.lastIndexOf(part)),
    Repeat: one(['text', 'integer'], (text, times) => text.repeat(times)),
    Replace: one([...TEXTS, 'text', 'integer'], replace),
    ReplaceAll: one([...TEXTS, 'text'], (text, old, next) => replace(text, old, next, -1)),
    Split: one(TEXTS, split),
    SplitN: one([...TEXTS, 'integer'], (text, separator, most) => (most ? split(text, separator, most) : null)),
    ToLower: one(['text'], (text) => text.toLowerCase()),
    ToUpper: one(['text'], (text) => text.toUpperCase()),
    Trim: one(TEXTS, (text, cutset) => trim(text, cutset, { left: true, right: true })),
    TrimLeft: one(TEXTS, (text, cutset) => trim(text, cutset, { left: true })),
    TrimPrefix: one(TEXTS, withoutPrefix),
    TrimRight: one(TEXTS, (text, cutset) => trim(text, cutset, { right: true })),
    TrimSpace: one(['text'], (text) => text.trim()),
    TrimSuffix: one(TEXTS, withoutSuffix),
  },
  sprig: {
    b64dec: fallible(['text'], decodeBase64),
    b64enc: one(['bytes'], (bytes) => bytes.toString('base64')),
    regexFind: fallible(TEXTS, (pattern, text) => findAll(pattern, text, 1)[0] ?? ''),
    regexFindAll: fallible([...TEXTS, 'integer'], findAll),
    regexMatch: fallible(TEXTS, (pattern, text) => findAll(pattern, text, 1).length > 0),
    semverCompare: fallible(TEXTS, meetsConstraint),
    sha1sum: digest('sha1'),
    sha256sum: digest('sha256'),
    sha512sum: digest('sha512'),
    sortAlpha: one(['list'], (items) => items.map(String).sort()),
    uniq: one(['list'], (items) => [...new Set(items)]),
  },
}

/** By names such as `json.encode`. */
export const library: ReadonlyMap<string, HostFunction> = new Map(
  Object.entries(modules).flatMap(([module, members]) =>
    Object.entries(members).map(([name, member]) => [`${module}.${name}`, member] as const),
  ),
)
