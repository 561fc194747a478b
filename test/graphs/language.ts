import { compileText, plainOf } from '../../src/controllers/graphs/compile/expression.js'
import { pluralOf } from '../../src/controllers/graphs/compile/names.js'
import { specSchemaOf } from '../../src/controllers/graphs/compile/simple-schema.js'
import { breakingChanges } from '../../src/controllers/graphs/crd.js'
import { Faults } from '../../src/controllers/graphs/faults.js'
import { Meter } from '../../src/controllers/graphs/meter.js'
import { compileCel } from '../../src/runtime/cel/index.js'

function read(spec, types = {}) {
  const faults = new Faults()
  return { schema: specSchemaOf(spec, types, faults), faults: faults.found }
}

async function evaluate(text) {
  const [faults, meter] = [new Faults(), new Meter()]
  const expression = await compileText(text, 'here', { variables: {}, dialect: 'template', faults, meter })
  if (faults.found[0]) throw new Error(faults.found[0].message)
  return plainOf(await expression.evaluate({ values: {}, meter }), meter)
}

export default {
  async 'a short definition cannot multiply into a long wait'(t) {
    const uses = Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`f${i}`, 'Long']))
    for (const Long of [`string | description=${'a'.repeat(20_000)}`, { ['a'.repeat(20_000)]: 'string' }]) {
      t.match(read(uses, { Long }).faults, [{ message: /1048576 characters/ }])
    }
    t.match(read({ a: `string | ${'validation=true '.repeat(101)}` }).faults, [{ message: /at most 100 markers/ }])
    let source = 'v'
    for (let i = 0; i < 20; i++) source = `cel.bind(v, {v: v}, ${source})`
    await t.rejects(evaluate(`a\${cel.bind(v, 1, ${source})}`), /must give a string, and gives map.{0,400}: use string/)
  },

  async 'SimpleSchema becomes OpenAPI'(t) {
    const fields = {
      'float | minimum=0.5 default=1.5': { type: 'number', minimum: 0.5, default: 1.5 },
      'string | default="a \\"b\\" | c" pattern="^\\w|x$"': {
        type: 'string',
        default: 'a "b" | c',
        pattern: '^\\w|x$',
      },
      'integer | enum="1, 2" description=one': { type: 'integer', enum: [1, 2], description: 'one' },
      '[]string | default=["a", "b]"] uniqueItems=true maxItems=3': {
        type: 'array',
        items: { type: 'string' },
        default: ['a', 'b]'],
        'x-kubernetes-list-type': 'set',
        maxItems: 3,
      },
      'map[string][]boolean': { type: 'object', additionalProperties: { type: 'array', items: { type: 'boolean' } } },
      'object | default={"a": 1}': { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, default: { a: 1 } },
      'Port | maximum=9 immutable=true validation="self != 5"': {
        type: 'integer',
        minimum: 1,
        maximum: 9,
        'x-kubernetes-validations': [
          { rule: 'self == oldSelf', message: 'field is immutable' },
          { rule: 'self != 5', message: 'validation failed' },
        ],
      },
    }
    const types = { Port: 'integer | minimum=1 required=true' }
    for (const [a, expected] of Object.entries(fields))
      t.strictSame(read({ a }, types).schema.properties.a, expected, a)
    t.strictSame(read({ a: 'Port' }, types).schema.required, ['a'])
    t.match(read({ a: { b: 'string | default=x' } }).schema, { default: {}, properties: { a: { default: {} } } })
    t.equal(read({ a: 'string | default=x', b: 'string | required=true' }).schema.default, undefined)
  },

  async 'a mistake in SimpleSchema is named, with its place'(t) {
    const mistakes = {
      number: /unknown type "number"/,
      'string | colour=red': /colour: there is no such marker/,
      'string | required': /needs a value/,
      'string | default="a': /quote is not closed/,
      'integer | default=x': /"x" is no number/,
      'integer | pattern=a': /only for the type string/,
      'string | enum="a,,b"': /empty value/,
      'string | pattern="(?=a)"': /the marker pattern/,
      '[]string | listMapKey=a': /need each other/,
      '[]string | uniqueItems=true listType=atomic': /already of the type set/,
      [`${'[]'.repeat(17)}string`]: /at most 16 deep/,
    }
    for (const [b, message] of Object.entries(mistakes)) {
      t.match(read({ a: { b } }).faults, [{ field: 'spec.schema.spec.a.b', message }], b)
    }
    t.match(read({}, { A: { b: 'B' }, B: '[]A' }).faults[0].message, /cycle: A -> B -> A/)
    const doubling = Array.from({ length: 30 }, (_, i) => [`T${i}`, { a: `T${i + 1}`, b: `T${i + 1}` }])
    t.match(read({}, { ...Object.fromEntries(doubling), T30: 'string' }).faults[0].message, /limit of 10000 fields/)
  },

  async 'only a change that could hurt a stored instance is breaking'(t) {
    const changes = (before, after) => breakingChanges(read(before).schema, read(after).schema)
    const cases = [
      [{ a: 'string' }, {}, 'spec.a is removed'],
      [{ a: '[]string' }, { a: '[]integer' }, 'spec.a[*] changes its type'],
      [{ a: 'string' }, { a: 'string | required=true' }, 'spec.a becomes required'],
      [{}, { a: 'string | required=true' }, 'spec.a is new and required'],
      [{ a: 'string | required=true default=x' }, { a: 'string | required=true' }, 'spec.a loses its default'],
      [{ a: 'string | enum="x,y"' }, { a: 'string | enum=x' }, 'spec.a gets a stricter enum'],
      [{ a: 'integer | maximum=2' }, { a: 'integer | maximum=1' }, 'spec.a gets a stricter maximum'],
    ]
    for (const [before, after, why] of cases) t.strictSame(changes(before, after), [why])
    t.strictSame(changes({ a: 'integer | minimum=2' }, { a: 'integer', b: 'string | required=true default=x' }), [])
  },

  async 'expressions have the forms and functions of kro'(t) {
    const results = {
      '${{"a": 1, "b": {"c": [null, "}"]}}}': { a: 1, b: { c: [null, '}'] } },
      'a${"b"}-${string(1 + 1)} $X $(y) ${open': 'ab-2 $X $(y) ${open',
      '${"${HOME}"}': '${HOME}',
      '${optional.none()}': null,
      '${[1, omit(), 3]}': [1, 3],
      '${duration("90s")}': '90s',
      '${[3, 1, 3].distinct().sort().reverse().slice(0, 1) + [[4], [5]].flatten() + lists.range(2)}': [3, 4, 5, 0, 1],
      '${["bb", "a"].sortBy(it, it.size()).map(it, it.reverse())}': ['a', 'bb'],
      '${cel.bind(a, [1, 2], cel.bind(b, a.map(x, x * 2), a + b))}': [1, 2, 2, 4],
      '${lists.removeAtIndex(lists.insertAtIndex(lists.setAtIndex([1, 2], 0, 7), 2, 9), 1)}': [7, 9],
      '${{"a": {"b": 1}}.deepMerge({"a": {"c": 2}})}': { a: { b: 1, c: 2 } },
      '${{"a": {"b": 1}}.merge({"a": {"c": 2}})}': { a: { c: 2 } },
      '${json.marshal(json.unmarshal("{\\"b\\":[1],\\"a\\":true}"))}': '{"a":true,"b":[1]}',
      '${string(base64.decode(base64.encode(b"hi")))}': 'hi',
      '${base64.encode(hash.md5("a"))}': Buffer.from('0cc175b9c0f1b6a831c399e269772661', 'hex').toString('base64'),
      '${base64.encode(hash.fnv64a("a"))}': Buffer.from('af63dc4c8601ec8c', 'hex').toString('base64'),
      // SHA-256 of "a" starts with ca978112 ca1bbdca.
      '${random.seededInt(5, 1005, "a")}': Number(5n + (0xca978112ca1bbdcan % 1000n)),
      '${random.seededString(2, "a")}': (0xca978112 % 36).toString(36) + (0xca1bbdca % 36).toString(36),
    }
    for (const [text, expected] of Object.entries(results)) t.strictSame(await evaluate(text), expected, text)
    await t.rejects(evaluate('n${1}'), /must give a string, and gives int/)
    await t.rejects(evaluate('${b"x"}'), /base64.encode/)
    await t.rejects(evaluate('${lists.range(2000000)}'), /exceeds the limit/)
    await t.rejects(evaluate('${cel.bind(a, lists.range(9000), a.map(x, a))}'), /exceed the limit/)
    t.throws(() => compileCel('lists.range(1)', {}), /undeclared reference/, "a CRD's rules get none of them")
  },

  async 'a kind gets its English plural'(t) {
    const kinds = ['App', 'Policy', 'Gateway', 'Ingress', 'Box', 'Status', 'Settings', 'Database']
    const plurals = ['apps', 'policies', 'gateways', 'ingresses', 'boxes', 'statuses', 'settings', 'databases']
    t.strictSame(kinds.map(pluralOf), plurals)
  },
}
