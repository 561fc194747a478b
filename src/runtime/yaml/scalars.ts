import { exactInteger, storableFloat } from '../body-limits.js'

type Plain = string | number | boolean | null

const spellings = (words: string, value: Plain) =>
  words
    .split(' ')
    .flatMap((word) => [word, word.toUpperCase(), word.replace(/[a-z]/, (first) => first.toUpperCase())])
    .map((word) => [word, value] as const)

const WORDS = new Map<string, Plain>([
  ['', null],
  ['.NaN', NaN],
  ...spellings('~ null', null),
  ...spellings('y yes true on', true),
  ...spellings('n no false off', false),
  ...spellings('.inf +.inf', Infinity),
  ...spellings('-.inf', -Infinity),
  ['.nan', NaN],
  ['.NAN', NaN],
])

const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i

/** What an unquoted scalar means to kubectl: YAML 1.1, without timestamps and base-60 numbers. */
export function plainScalar(text: string): Plain {
  const word = WORDS.get(text)
  if (word !== undefined) return word
  if (!/^[-+.\d]/.test(text)) return text
  const literal = text.replaceAll('_', '')
  const [, sign, digits] = INTEGER.exec(literal) ?? []
  if (digits) {
    const size = exactInteger(digits.replace(/^0(?=\d)/, '0o'))
    return sign === '-' ? 0 - size : size
  }
  // A commit hash such as 12e4567 overflows a float, and stays text.
  return FLOAT.test(literal) && Number.isFinite(Number(literal)) ? storableFloat(literal) : text
}
