/** Unicode code points as numbers. Positions start at 1. */
import { isUtf8 } from 'node:buffer'
import { one, type HostFunction } from './arguments.js'

const REPLACEMENT = 0xfffd

const isValid = (rune: number) =>
  Number.isInteger(rune) && rune >= 0 && rune <= 0x10ffff && (rune < 0xd800 || rune > 0xdfff)

export const textOfRune = (rune: number): string => String.fromCodePoint(isValid(rune) ? rune : REPLACEMENT)

const runesOf = (text: string) => Array.from(text, (character) => character.codePointAt(0) ?? REPLACEMENT)
const numbersIn = (items: unknown[]) => items.filter((item) => typeof item === 'number')
const textOf = (items: unknown[]) => numbersIn(items).map(textOfRune).join('')
const is = (pattern: RegExp) => one(['integer'], (rune) => isValid(rune) && pattern.test(textOfRune(rune)))

function firstRune(bytes: Buffer): number | undefined {
  const rune = bytes.toString('utf8', 0, 4).codePointAt(0)
  return rune === REPLACEMENT ? undefined : rune
}

/** A rune whose other case takes several stays as it is. */
const recased = (change: (text: string) => string) =>
  one(['integer'], (rune) => {
    const changed = runesOf(change(textOfRune(rune)))
    return isValid(rune) && changed.length === 1 ? changed[0] : rune
  })

export const runes: Record<string, HostFunction> = {
  bytestorune: one(['list'], (bytes) => firstRune(Buffer.from(numbersIn(bytes)))),
  bytetostring: one(['list'], (bytes) => Buffer.from(numbersIn(bytes))),
  containsrune: one(['text', 'integer'], (text, rune) => runesOf(text).includes(rune)),
  iscontrol: is(/\p{Cc}/u),
  isdigit: is(/\p{Nd}/u),
  isgraphic: is(/[\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}]/u),
  isinrange: one(['integer', 'integer', 'integer'], (rune, low, high) => rune >= low && rune <= high),
  isletter: is(/\p{L}/u),
  islower: is(/\p{Ll}/u),
  ismark: is(/\p{M}/u),
  isnumber: is(/\p{N}/u),
  isprint: is(/[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u),
  ispunct: is(/\p{P}/u),
  isspace: is(/\p{White_Space}/u),
  issymbol: is(/\p{S}/u),
  istitle: is(/\p{Lt}/u),
  isupper: is(/\p{Lu}/u),
  isvalidutf8: one(['bytes'], isUtf8),
  reverserunes: one(['text'], (text) => [...text].reverse().join('')),
  runeat: one(['bytes', 'integer'], (bytes, at) => (at > 0 ? firstRune(bytes.subarray(at - 1)) : undefined)),
  runecount: one(['text'], (text) => [...text].length),
  runeindex: one(['text', 'integer', 'value'], (text, rune, start) => {
    return runesOf(text).indexOf(rune, Math.max(Number(start) - 1, 0)) + 1 || undefined
  }),
  runerange: one(['text', 'value', 'value'], (text, start, end) => {
    const before = Number(end ?? -1)
    return [...text].slice(Math.max(Number(start) - 1, 0), before < 0 ? undefined : Math.max(before - 1, 0)).join('')
  }),
  runeslice: one(['text'], runesOf),
  runesplit: one(['text', 'integer'], (text, rune) => text.split(textOfRune(rune))),
  runestring: (args) => [textOf(args)],
  runetobytes: one(['list'], (items) => [...Buffer.from(textOf(items))]),
  runewidth: one(['integer'], (rune) => (isValid(rune) ? Buffer.byteLength(textOfRune(rune)) : undefined)),
  stringtobytes: one(['bytes'], (bytes) => [...bytes]),
  tolower: recased((text) => text.toLowerCase()),
  totitle: recased((text) => text.toUpperCase()),
  toupper: recased((text) => text.toUpperCase()),
  validrune: one(['integer'], isValid),
}
