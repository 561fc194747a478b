import fc from 'fast-check'
import { decodeYaml } from '../../src/http/codecs/yaml.js'
import { hasReason } from '../../src/runtime/errors.js'
import { jsonEqual } from '../../src/runtime/json.js'
import { parseYamlDocuments, stringifyYaml } from '../../src/runtime/yaml.js'
import t from '../support/tap.js'

const read = async (text) => (await parseYamlDocuments(text))[0]
const refusal = (text) => parseYamlDocuments(text).catch((error) => `${error.code} ${error.message}`)
const decode = (body) => decodeYaml(Buffer.from(body), { findDuplicates: true })

t.test('unquoted scalars mean what they mean to kubectl', async (t) => {
  const meanings = [
    ['yes', true],
    ['Off', false],
    ['y', true],
    ['N', false],
    ['yEs', 'yEs'],
    ['~', null],
    ['NULL', null],
    ['', null],
    ['0644', 420],
    ['0o17', 15],
    ['0x1F', 31],
    ['-0b101', -5],
    ['1_000', 1000],
    ['089', 89],
    ['+1', 1],
    ['-0', 0],
    ['1e3', 1000],
    ['.5', 0.5],
    ['1.', 1],
    ['.', '.'],
    ['e3', 'e3'],
    ['12e4567', '12e4567'],
    ['1.2.3', '1.2.3'],
    ['1:30', '1:30'],
    ['2001-12-14', '2001-12-14'],
    ['"yes"', 'yes'],
    ["'1'", '1'],
    ['=', '='],
    ['<<', '<<'],
    ['!!str 1', '1'],
    ['!!int "1"', 1],
    ['!!binary aGk=', 'hi'],
    ['!custom 1', '1'],
    ['|\n  1\n', '1\n'],
  ]
  for (const [text, value] of meanings) t.strictSame(await read(`a: ${text}`), { a: value }, text)
  t.strictSame(await read('{1: a, yes: b, 1.50: c}'), { 1: 'a', true: 'b', 1.5: 'c' })
})

t.test('a byte order mark, CRLF, directives and empty documents change nothing', async (t) => {
  const text =
    '\uFEFF%YAML 1.1\r\n---\r\n# nothing\r\n---\r\na: |\r\n  x\r\n  y\r\n---\r\n\r\n---\r\nb: 1:30\r\n...\r\n'
  t.strictSame(await parseYamlDocuments(text), [{ a: 'x\ny\n' }, { b: '1:30' }])
  t.strictSame(await parseYamlDocuments(''), [])
  t.strictSame((await decode(Buffer.from('\uFEFFa: é', 'utf16le'))).value, { a: 'é' })
  await t.rejects(decode(Buffer.from('a: é', 'latin1')), { code: 400, message: /not UTF-8/ })
})

t.test('aliases are copies, and merges apply in order', async (t) => {
  const value = await read('a: &a {p: [1], q: 1}\nb: &b {q: 2, r: 2}\nc: {<<: [*a, *b], r: 3}\nd: {q: 0, <<: *b}')
  t.strictSame(
    [value.c, value.d],
    [
      { p: [1], q: 1, r: 3 },
      { q: 2, r: 2 },
    ],
  )
  t.not(value.c.p, value.a.p)
  t.strictSame(Object.keys(await read('<<: {__proto__: {a: 1}}\nconstructor: 1')), ['__proto__', 'constructor'])
})

t.test('limits are named', async (t) => {
  const levels = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`)
  t.equal(await refusal(`a0: &a0 x\n${levels.join('\n')}`), '400 yaml: aliases expand beyond the limit of 3 MiB')
  const nested = (depth, inner = '1') => '['.repeat(depth) + inner + ']'.repeat(depth)
  const tooDeep = '400 nesting exceeds the limit of 256 levels'
  t.equal(JSON.stringify(await read(nested(256))), nested(256))
  t.equal(await refusal(nested(257)), tooDeep)
  t.equal(await refusal('- '.repeat(20_000)), tooDeep)
  t.equal(await refusal(`a: &a ${nested(200)}\nb: ${nested(200, '*a ')}`), tooDeep)
  t.match(await refusal('a: 9007199254740993'), /^400 the number 9007199254740993 is beyond the limit/)
  t.match(await refusal('a: 0x20000000000001'), /^400 the number 0x20000000000001 is beyond the limit/)
})

t.test('a mistake is reported by line, without the text', async (t) => {
  t.equal(await refusal('a: 1\nb: .inf'), '400 yaml: line 2: unsupported value: Infinity')
  t.equal(await refusal('a:\n\tb: 1'), '400 yaml: line 2: Tabs are not allowed as indentation')
  t.equal(await refusal('a: "\\Uhunter22"'), '400 yaml: line 1: invalid escape sequence in double quotes')
  for (const text of ['a: "\\ud800"', '"b\\U0000DC00": 1'])
    t.equal(await refusal(text), '400 yaml: line 1: found invalid Unicode character escape code')
  t.match(await refusal('a: {{ name }}'), /^400 yaml: line 1: a key must be text/)
  t.match(await refusal('a: &a [*a]'), /^400 yaml: line 1: an alias names no finished anchor/)
  for (const text of ['a: |hunter2', 'a: *hunter2', 'a: !x!hunter2 b', 'a: "b" hunter2', 'a: [b]\n]hunter2']) {
    t.match(await refusal(text), /^400 yaml: line \d(?!.*hunter2)/)
  }
})

t.test('a body is its first document, in YAML or JSON, with its repeated keys', async (t) => {
  t.strictSame(await decode('a:\n- k: 1\n  k: 2\n---\nb: 1'), { value: { a: [{ k: 2 }] }, duplicates: ['a[0].k'] })
  t.strictSame(await decode('{"a": 1, "a": 2}'), { value: { a: 2 }, duplicates: ['a'] })
  t.strictSame(await decode('{"a": yes}'), { value: { a: true }, duplicates: [] })
  t.strictSame(await decode(''), { value: null, duplicates: [] })
})

t.test('a large text gives the same answers', async (t) => {
  const text = Array.from({ length: 20_000 }, (_, i) => `key${i}: ${i}\n`).join('')
  const { value, duplicates } = await decode(`${text}key7: off`)
  t.strictSame([Object.keys(value).length, value.key19999, value.key7, duplicates], [20_000, 19_999, false, ['key7']])
  t.equal(await refusal(`${text}a: .nan`), '400 yaml: line 20001: unsupported value: NaN')
})

t.test('what is written reads back the same', async (t) => {
  t.equal(await stringifyYaml({ a: ['yes', '0o17', 1], b: 'x\ny\n' }), 'a:\n- "yes"\n- "0o17"\n- 1\nb: |\n  x\n  y\n')
  const tricky = fc.string({ unit: fc.constantFrom(...'01_.xXoObe+-<~yn: #\n'), maxLength: 5 })
  const values = fc
    .dictionary(tricky, fc.oneof(tricky, fc.jsonValue({ maxDepth: 2 })))
    .filter((value) => !/\d{16}/.test(JSON.stringify(value)))
  const property = fc.asyncProperty(values, async (value) => jsonEqual(await read(await stringifyYaml(value)), value))
  t.strictSame((await fc.check(property, { seed: 2, numRuns: 1000 })).counterexample, null)
})

t.test('any text gives values or a 400', async (t) => {
  const pieces = [
    ...'[]{},:?-#|>"\'\\\n\t%!',
    ': ',
    '- ',
    '\n  ',
    '&a ',
    '*a ',
    '<<: ',
    '---\n',
    '!!int ',
    '!!set ',
    'a',
    '1',
  ]
  const property = fc.asyncProperty(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 14 }), (text) =>
    parseYamlDocuments(text).then(Array.isArray, (error) => hasReason(error, 'BadRequest')),
  )
  t.strictSame((await fc.check(property, { seed: 3, numRuns: 5000 })).counterexample, null)
})
