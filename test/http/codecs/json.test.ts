import fc from 'fast-check'
import { decodeJson } from '../../../src/http/codecs/json.js'
import { hasReason } from '../../../src/runtime/errors.js'
import t from '../../support/tap.js'

const decode = (text, findDuplicates = true) => decodeJson(Buffer.from(text), { findDuplicates })

function refusal(text) {
  try {
    return decode(text)
  } catch (error) {
    return `${error.code} ${error.message}`
  }
}

t.test('half a surrogate pair is read as the replacement character', async (t) => {
  const text = String.raw`["\ud800", "\uDC00\ud83d\uDE00", "\\ud800", "\\\ud800\u0041", "\ud7ff"]`
  t.strictSame(decode(text).value, ['\ufffd', '\ufffd😀', '\\ud800', '\\\ufffdA', '\ud7ff'])
})

t.test('numbers are exact or refused', async (t) => {
  t.strictSame(
    decode('[9007199254740992, -9007199254740992, 0.12345678901234567890, 1e30, "9007199254740993"]').value,
    [2 ** 53, -(2 ** 53), 0.12345678901234568, 1e30, '9007199254740993'],
  )
  for (const literal of ['9007199254740993', '9223372036854775807', '1e19', '1e400', '9007199254740995.0']) {
    t.equal(refusal(`{"a":${literal}}`), `400 the number ${literal} is beyond the limit of ±2^53; write it as a string`)
  }
  t.match(refusal('-9007199254740993'), /^400 the number 9007199254740993 is beyond/)
  t.equal(
    refusal('9'.repeat(100_000)),
    `400 the number ${'9'.repeat(40)}... is beyond the limit of ±2^53; write it as a string`,
  )
})

t.test('nesting stops at 256 levels, and brackets in strings do not count', async (t) => {
  const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels)
  t.equal(JSON.stringify(decode(nested(256)).value), nested(256))
  t.equal(refusal(nested(257)), '400 nesting exceeds the limit of 256 levels')
  t.strictSame(decode(`["\\\\", "\\"${nested(300)}"]`).value, ['\\', `"${nested(300)}`])
})

t.test('repeated keys are reported by path, once each, and the last value counts', async (t) => {
  const text = '{"m":{"n":"a","\\u006e":"b"},"l":[[1,2],{"k":1,"k":2,"k":3}],"a.b":{"c:":1,"c:":2}}'
  t.strictSame(decode(text), {
    value: { m: { n: 'b' }, l: [[1, 2], { k: 3 }], 'a.b': { 'c:': 2 } },
    duplicates: ['m.n', 'l[1].k', 'a.b.c:'],
  })
  t.strictSame(decode(text, false).duplicates, [])
  t.equal(decode(`[${Array(500).fill('{"a":1,"a":1}')}]`).duplicates.length, 100)
})

t.test('__proto__ is a key like any other', async (t) => {
  const { value, duplicates } = decode('{"__proto__":{"a":1},"__proto__":{"a":2},"constructor":1}')
  t.strictSame(Object.entries(value), [
    ['__proto__', { a: 2 }],
    ['constructor', 1],
  ])
  t.strictSame(duplicates, ['__proto__'])
})

t.test('a syntax error names its cause without quoting the body', async (t) => {
  t.equal(refusal('{"password":hunter2}'), "400 json parse error: invalid character 'h'")
  t.equal(refusal(''), '400 json parse error: unexpected end of JSON input')
  t.equal(refusal('{"a":"hunter2'), '400 json parse error: unterminated string at position 13')
  t.equal(refusal('\uFEFF{}'), '400 json parse error: the body starts with a byte order mark; save it as plain UTF-8')
  t.equal(refusal('undefined'), '400 json parse error: the body is not valid JSON')
})

t.test('any JSON reads back as it was written, and any damage to it is a 400', async (t) => {
  const values = fc.jsonValue().filter((value) => !/\d{16}/.test(JSON.stringify(value)))
  const settings = { seed: 1, numRuns: 2000 }
  const readsBack = (value) => {
    const decoded = decode(JSON.stringify(value, null, 1))
    return JSON.stringify(decoded.value) === JSON.stringify(value) && decoded.duplicates.length === 0
  }
  t.equal(fc.check(fc.property(values, readsBack), settings).counterexample, null)
  const survives = (text, at, junk) => {
    const damaged = text.slice(0, at % text.length) + junk + text.slice((at % text.length) + 1)
    try {
      return JSON.stringify(decode(damaged).value) === JSON.stringify(JSON.parse(Buffer.from(damaged).toString()))
    } catch (error) {
      return hasReason(error, 'BadRequest')
    }
  }
  const junk = fc.string({ unit: fc.constantFrom(...'{}[]":,\\e.-09'), maxLength: 3 })
  t.equal(fc.check(fc.property(fc.json(), fc.nat(), junk, survives), settings).counterexample, null)
})
