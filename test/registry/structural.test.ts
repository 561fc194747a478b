import { objectMetaSchema } from '../../schemas/index.js'
import {
  applySchemaDefaults,
  pruneUnknown,
  structuralSchema,
  validateStructure,
} from '../../src/registry/structural/index.js'
import { formatCheck } from '../../src/runtime/formats.js'
import { embedded, int, keyedBy, listOf, mapOf, object, ruled, text } from '../support/crds.js'
import t from '../support/tap.js'

const withSpec = (spec) => structuralSchema(object({ spec }))

async function problems(schema, spec, old = undefined) {
  const found = await validateStructure({ spec }, withSpec(schema), old === undefined ? undefined : { spec: old })
  return found.map(({ field, message }) => `${field}: ${message}`)
}

t.test('equal schemas are one, and know the fields of every resource', async (t) => {
  t.equal(withSpec({ ...text }), withSpec({ ...text }))
  t.not(withSpec(text), withSpec(int))
  t.strictSame(Object.keys(withSpec(text).properties), ['apiVersion', 'kind', 'spec', 'metadata'])
  t.equal(withSpec(text).properties.metadata, objectMetaSchema())
  const short = structuralSchema(object({ metadata: object({ name: { ...text, maxLength: 2 } }) }))
  t.strictSame(await validateStructure({ metadata: { name: 'abc' } }, short), [
    { reason: 'FieldValueTooLong', field: 'metadata.name', message: 'Too long: may not be more than 2 bytes' },
  ])
})

t.test('pruning removes unknown fields and nulls', async (t) => {
  const schema = withSpec(
    object({
      list: listOf(object({ a: int })),
      map: mapOf(int),
      gone: text,
      kept: { ...text, nullable: true },
      em: embedded,
      free: object({ known: object({}) }, { 'x-kubernetes-preserve-unknown-fields': true }),
    }),
  )
  const value = JSON.parse(`{"kind": "K", "metadata": {"x": 1}, "__proto__": 1, "spec": {
    "list": [{"a": 1, "constructor": 2}, null], "map": {"a": null, "b": 1}, "gone": null, "kept": null,
    "free": {"any": {"deep": null}, "known": {"x": 1}}, "em": {"kind": "A", "metadata": {"name": "n", "x": 1}, "y": 1}}}`)
  t.strictSame(pruneUnknown(value, schema), [
    '__proto__',
    'spec.free.known.x',
    'spec.list[0].constructor',
    'spec.em.metadata.x',
  ])
  t.strictSame(value, {
    kind: 'K',
    metadata: { x: 1 },
    spec: {
      list: [{ a: 1 }, null],
      map: { b: 1 },
      kept: null,
      free: { any: { deep: null }, known: {} },
      em: { kind: 'A', metadata: { name: 'n' }, y: 1 },
    },
  })
  t.throws(() => pruneUnknown({ spec: { em: { kind: 1 } } }, schema), {
    code: 400,
    message: 'spec.em.kind: Invalid value: 1: must be a string',
  })
})

t.test('defaults fill what is missing or null, from the top down, with copies', async (t) => {
  const one = { ...int, default: 1 }
  const schema = withSpec(
    object(
      { a: one, b: { ...one, nullable: true }, list: listOf(one), map: mapOf(object({ toString: one })) },
      { default: {} },
    ),
  )
  const empty = {}
  applySchemaDefaults(empty, schema)
  t.strictSame(empty, { spec: { a: 1, b: 1 } })
  t.strictSame(schema.properties.spec.default, {})
  const given = { spec: { a: null, b: null, list: [null, 2], map: { x: {} } } }
  applySchemaDefaults(given, schema)
  t.equal(JSON.stringify(given.spec), '{"a":1,"b":null,"list":[1,2],"map":{"x":{"toString":1}}}')
})

t.test('each keyword is worded as kube-apiserver words it', async (t) => {
  const cases = [
    [int, 1.5, 'spec: Invalid value: "number": spec in body must be of type integer: "number"'],
    [listOf(text), [null], 'spec[0]: Invalid value: "null": spec[0] in body must be of type string: "null"'],
    [
      mapOf(int),
      { 'a.b': '' },
      'spec.a.b: Invalid value: "string": spec.a.b in body must be of type integer: "string"',
    ],
    [
      { 'x-kubernetes-int-or-string': true },
      true,
      'spec: Invalid value: "boolean": spec in body must be of type integer,string: "boolean"',
    ],
    [{ ...text, format: 'date-time' }, 'x', 'spec: Invalid value: "x": spec in body must be of type date-time: "x"'],
    [{ ...int, enum: [1, 2] }, 3, 'spec: Unsupported value: 3: supported values: "1", "2"'],
    [
      { ...text, minLength: 2, pattern: '^z' },
      '😀',
      'spec: Invalid value: "😀": spec in body should be at least 2 chars long',
    ],
    [
      { ...text, pattern: '^(a+)+$' },
      `${'a'.repeat(60)}b`,
      `spec: Invalid value: "${'a'.repeat(60)}b": spec in body should match '^(a+)+$'`,
    ],
    [
      { ...int, minimum: 3, exclusiveMinimum: true },
      3,
      'spec: Invalid value: 3: spec in body should be greater than 3',
    ],
    [{ ...int, maximum: 3 }, 4, 'spec: Invalid value: 4: spec in body should be less than or equal to 3'],
    [{ type: 'number', multipleOf: 0.1 }, 0.3],
    [listOf(int, { minItems: 2 }), [], 'spec: Invalid value: 0: spec in body should have at least 2 items'],
    [mapOf(int, { maxProperties: 1 }), { a: 1, b: 2 }, 'spec: Too many: 2: must have at most 1 item'],
    [object({}, { required: ['constructor'] }), {}, 'spec.constructor: Required value'],
    [{ ...text, not: { pattern: '^a' } }, 'a', '<nil>: Invalid value: "": "spec" must not validate the schema (not)'],
    [
      object({ a: int, b: int }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
      {},
      '<nil>: Invalid value: "": "spec" must validate one and only one schema (oneOf). Found none valid',
      'spec.a: Required value',
    ],
    [listOf(text, { 'x-kubernetes-list-type': 'set' }), ['a', 'a', 'a'], 'spec[1]: Duplicate value: "a"'],
    [
      keyedBy(['k'], object({ k: text, v: int })),
      [{ k: 'a' }, { k: 'a', v: 1 }],
      'spec[1]: Duplicate value: {"k":"a"}',
    ],
    [
      embedded,
      { apiVersion: '' },
      'spec.kind: Required value',
      'spec.apiVersion: Invalid value: "": must not be empty',
    ],
  ]
  for (const [schema, value, ...expected] of cases) t.strictSame(await problems(schema, value), expected)
  t.equal((await problems(listOf(text), Array(100_000).fill(1))).length, 500)
})

t.test('an update may keep what no longer passes, where old and new can be matched', async (t) => {
  const small = { ...int, maximum: 1 }
  const schema = object({
    a: small,
    b: small,
    keyed: keyedBy(['k'], object({ k: text, v: small })),
    plain: listOf(small),
  })
  const old = { a: 5, b: 5, keyed: [{ k: 'x', v: 5 }], plain: [5] }
  const fields = async (next) => (await problems(schema, { ...old, ...next }, old)).map((line) => line.split(':')[0])
  t.strictSame(await fields({ b: 6 }), ['spec.b'])
  t.strictSame(
    await fields({
      keyed: [
        { k: 'y', v: 5 },
        { k: 'x', v: 5 },
      ],
    }),
    ['spec.keyed[0].v'],
  )
  t.strictSame(await fields({ plain: [5, 1] }), ['spec.plain[0]'])
})

t.test('formats', async (t) => {
  const samples = {
    byte: ['aGk=', 'aGk'],
    cidr: ['10.0.0.0/8', '10.0.0.0/33'],
    creditcard: ['4111 1111 1111 1111', '4111 1111 1111 1112'],
    date: ['2024-02-29', '2023-02-29'],
    'date-time': ['2024-02-29T10:00:00.5+01:00', '2024-02-29T10:00:00'],
    duration: ['3 days', '3'],
    email: ['a@b.c', 'a.b.c'],
    hostname: ['a-b.example', '-a.example'],
    ipv4: ['1.2.3.4', '1.2.3.256'],
    ipv6: ['::1', '1.2.3.4'],
    isbn10: ['0321751043', '0321751044'],
    isbn13: ['978-0321751041', '978-0321751042'],
    mac: ['01:23:45:67:89:ab', '01:23:45:67:89'],
    uri: ['https://a/b?c', 'a/b'],
    uuid4: ['123e4567-e89b-42d3-a456-426614174000', '123e4567-e89b-12d3-a456-426614174000'],
  }
  for (const [format, texts] of Object.entries(samples))
    t.strictSame(texts.map(formatCheck(format)), [true, false], format)
  t.equal(formatCheck('constructor'), undefined)
})

t.test('defaults cannot blow an object up', async (t) => {
  const schema = withSpec(listOf(object({ a: { ...text, default: 'x'.repeat(100_000) } })))
  const spec = Array.from({ length: 100 }, () => ({}))
  t.throws(() => applySchemaDefaults({ spec }, schema), { code: 413, message: /defaults is 3145728 bytes/ })
})

t.test('rules run on sound objects, and transition rules on updates', async (t) => {
  const schema = ruled(object({ a: int }), 'self.a < 3', {
    rule: 'self.a >= oldSelf.a',
    messageExpression: "'was %d'.format([oldSelf.a])",
    fieldPath: '.a',
  })
  t.strictSame(await problems(schema, { a: 3 }), ['spec: Invalid value: "object": failed rule: self.a < 3'])
  t.strictSame(await problems(schema, { a: 3 }, { a: 3 }), [])
  t.strictSame(await problems(schema, { a: 1 }, { a: 2 }), ['spec.a: Invalid value: "object": was 2'])
  t.strictSame(await problems(schema, {}), [
    'spec: Invalid value: "object": no such key: a evaluating rule: self.a < 3',
  ])
  t.match((await problems(schema, { a: 'x' }))[1], /some validation rules were not checked/)
})

t.test('a rule that runs out of time ends the checking', async (t) => {
  const slow = { rule: 'self.all(a, self.all(b, self.all(c, true)))', message: 'slow' }
  t.strictSame(await problems(ruled(listOf(int), slow, 'false'), Array(5000).fill(1)), [
    'spec: Invalid value: "array": evaluation exceeds the limit of 100 ms evaluating rule: slow',
  ])
})

t.test('a large schema times a large object is refused rather than worked through', async (t) => {
  const choices = Array.from({ length: 100_000 }, (_, i) => i)
  await t.rejects(problems(listOf({ ...int, enum: choices }), Array(500_000).fill(99_999)), {
    code: 422,
    message: 'checking the object against its schema exceeds the limit of 1000 ms',
  })
})
