import { sample, sampleSchema, truths } from '../../support/cel-samples.js'
import {
  anything,
  crdOf,
  embedded,
  int,
  intOrString,
  keyedBy,
  listOf,
  mapOf,
  object,
  ruled,
  setOf,
  text,
  versionOf,
  widgetOf,
} from '../../support/crds.js'
import { type Cases, differs } from '../api.js'

const widgets = (api, version = 'v1') => ({ apiVersion: `${api.group}/${version}`, kind: 'Widget' })

/** Defines Widgets with this version, then runs the steps with a maker of them. */
const given = (version, steps) => async (api) => {
  api.causesInAnyOrder()
  await api.define(crdOf(api.group, [version].flat()))
  await steps(api, (spec, more?) => widgetOf(api.group, spec, more))
}

const creating = (schema, ...specs) =>
  given(versionOf(schema), async (api, widget) => {
    for (const spec of specs) await api.create(widget(spec), { dryRun: 'All' })
  })

const patching = (schema, first, ...patches) =>
  given(versionOf(schema), async (api, widget) => {
    await api.create(widget(first))
    for (const spec of patches) await api.patch(widget(), 'merge', { spec }, { dryRun: 'All' })
  })

/** Stores an object, changes the schema to one in which `spec.marker` has a default, and waits for that to show. */
const tightening = (properties, first, ...patches) =>
  given(versionOf(anything), async (api, widget) => {
    await api.quiet.create(widget(first))
    const versions = [versionOf(object({ ...properties, marker: { ...int, default: 1 } }))]
    await api.quiet.patch(crdOf(api.group, versions), 'merge', { spec: { versions } })
    await api.until('the new schema', async () => (await api.quiet.get(widget())).spec.marker)
    await api.get(widget())
    for (const spec of patches) {
      const answer = await api.unchecked.patch(widget(), 'merge', { spec }, { dryRun: 'All' })
      api.record('answer', answer.spec ?? answer)
    }
  })

const formatted = (samples) =>
  creating(
    object(Object.fromEntries(Object.keys(samples).map((format) => [format, listOf({ ...text, format })]))),
    samples,
  )

/** Each rule is negated, so that the refusal lists the expressions that held. */
const holding = (expressions) =>
  creating(ruled(sampleSchema, ...expressions.map((expression) => `!(${expression})`)), sample)

const item = object({ k: text, v: int }, { required: ['k'] })
const small = { ...int, maximum: 1 }
const fixed = ruled(int, 'self == oldSelf')
const withStatus = { subresources: { status: {} } }
const scale = { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n', labelSelectorPath: '.status.selector' }
const column = (type, jsonPath, more?) => ({ name: jsonPath, type, jsonPath, ...more })

export default {
  'wrong types': creating(
    object({ a: text, b: int, c: { type: 'boolean' }, d: anything, e: listOf(text), f: mapOf(int), g: intOrString }),
    { a: 1, b: 1.5, c: {}, d: [], e: [null], f: { 'a.b': 'x' }, g: true },
  ),
  'bounds on numbers': creating(
    object({
      a: { ...int, minimum: 3 },
      b: { ...int, maximum: 3, exclusiveMaximum: true },
      c: { ...int, multipleOf: 3 },
      d: { type: 'number', minimum: 0.5, exclusiveMinimum: true },
    }),
    { a: 2, b: 3, c: 4, d: 0.5 },
    { a: 3, b: 2, c: 6, d: 1 },
  ),
  'bounds on strings': creating(
    { ...text, minLength: 2, maxLength: 3, pattern: '^[a😀]+$' },
    '😀',
    'bbbb',
    'bb',
    '😀😀😀',
  ),
  'bounds on collections': creating(
    object({ a: listOf(int, { minItems: 1, maxItems: 2 }), b: mapOf(int, { minProperties: 1, maxProperties: 1 }) }),
    { a: [], b: {} },
    { a: [1, 2, 3], b: { x: 1, y: 2 } },
  ),
  'required fields and enums': creating(
    object(
      { a: { ...text, enum: ['x'] }, b: { ...int, enum: [1, 2] }, constructor: text },
      { required: ['constructor'] },
    ),
    { a: 'y', b: 3 },
  ),
  alternatives: creating(
    object({
      a: { ...text, anyOf: [{ minLength: 5 }, { pattern: '^z' }] },
      b: { ...text, allOf: [{ minLength: 5 }, { pattern: '^a' }] },
      c: { ...text, not: { pattern: '^a' } },
    }),
    { a: 'a', b: 'a', c: 'a' },
  ),
  'the closest alternative': creating(
    object(
      { a: text, b: text },
      {
        oneOf: [
          { properties: { a: { not: { enum: ['ip'] } } } },
          { properties: { a: { enum: ['ip'] }, b: { anyOf: [{ format: 'ipv4' }, { format: 'ipv6' }] } } },
        ],
      },
    ),
    { a: 'ip', b: 'x' },
  ),
  'one of': creating(
    object({ a: int, b: int }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
    {},
    { a: 1 },
    { a: 1, b: 1 },
  ),
  'formats of times': formatted({
    date: ['2024-02-29', '2023-02-29', '2024-2-1'],
    'date-time': [
      '2024-02-29T10:00:00Z',
      '2024-02-29t10:00:00.5+01:00',
      '2024-02-29T24:00:00Z',
      '2024-02-29T10:00:00',
      '',
    ],
    duration: ['1h30m', '3d', '2 weeks', '-1.5s', '0', '3', 'x', ''],
  }),
  'formats of addresses': formatted({
    ipv4: ['1.2.3.4', '01.2.3.4', '1.2.3', '::1'],
    ipv6: ['::1', '1.2.3.4', 'fe80::1%a'],
    cidr: ['10.0.0.1/8', '::/0', '10.0.0.0/33', '10.0.0.0'],
    mac: ['01:23:45:67:89:ab', '0123.4567.89ab', '01:23'],
    hostname: ['a', 'a-b.example.com', '-a', 'a.1', 'a..b', 'a_b'],
    uri: ['https://a/b', '/a', 'a', 'mailto:a', ''],
    email: ['a@b', 'A <a@b.c>', 'a', 'a@'],
  }),
  'other formats': formatted({
    byte: ['aGk=', 'aGk', '', '!'],
    uuid: ['123e4567e89b12d3a456426614174000', 'x'],
    hexcolor: ['#fff', '#ff'],
    rgbcolor: ['rgb(1, 2, 3)', 'rgb(256,0,0)'],
    isbn: ['0321751043', '1'],
    ssn: ['111-11-1111', '111111111'],
    'k8s-short-name': ['a', 'a.b'],
    'k8s-long-name': ['a.b', 'A'],
    password: [''],
  }),
  'sets and keyed lists': creating(
    object({ a: setOf(text), b: keyedBy(['k'], item) }),
    { a: ['x', 'x', 'x'], b: [{ k: 'x' }, { k: 'x', v: 1 }] },
    { b: [1] },
  ),
  pruning: creating(
    object({ a: listOf(item), b: object({ known: object({ a: int }) }, anything), c: { type: 'object' } }),
    { z: 1, a: [{ k: 'x', z: 1 }], b: { z: { y: null }, known: { z: 1 } }, c: { z: 1 } },
  ),
  nulls: creating(
    object({
      a: text,
      b: { ...text, nullable: true },
      c: { ...text, default: 'x' },
      d: { ...text, default: 'x', nullable: true },
      e: mapOf(int),
      f: listOf({ ...int, default: 1 }),
    }),
    { a: null, b: null, c: null, d: null, e: { x: null }, f: [null] },
  ),
  'nested defaults': creating(
    object({
      a: object({ b: { ...int, default: 1 } }, { default: {} }),
      c: listOf(object({ d: { ...listOf(int), default: [] } })),
    }),
    { c: [{}] },
  ),
  'embedded resources': creating(
    embedded,
    {},
    { apiVersion: 'a/b/c', kind: 'a b', metadata: { name: 'a/b', labels: { 'a b': 'c' } } },
    { apiVersion: 'v1', kind: 'A', metadata: { name: 'a', z: 1 }, z: 1 },
  ),
  'a constraint on the name': given(
    versionOf(text, {
      schema: {
        openAPIV3Schema: ruled(
          object({ metadata: object({ name: { ...text, pattern: '^w' } }) }),
          "self.metadata.name.endsWith('z')",
        ),
      },
    }),
    (api, widget) => api.create(widget()),
  ),

  ...Object.fromEntries(
    Object.entries(truths).map(([subject, expressions]) => [`CEL ${subject}`, holding(expressions)]),
  ),
  'rules that fail to evaluate': creating(
    ruled(
      sampleSchema,
      "self.unset == ''",
      'self.list[5] == 1',
      { rule: '1 / (self.n - 3) == 1', message: 'named' },
      'self.port > 1',
      '9223372036854775807 + self.n > 0',
      'self.empty.min() == 0',
      "self.?unset.value() == ''",
      'int(self.s) == 1',
    ),
    sample,
  ),
  'reasons and field paths': creating(
    ruled(
      object({ a: int, m: mapOf(int) }),
      ...['Required', 'Forbidden', 'Duplicate'].map((reason) => ({
        rule: 'false',
        reason: `FieldValue${reason}`,
        fieldPath: '.a',
      })),
      { rule: 'false', fieldPath: ".m['x.y']" },
    ),
    {},
  ),
  'message expressions': creating(
    ruled(
      text,
      { rule: 'false', messageExpression: "'not ' + self" },
      { rule: '1 == 2', messageExpression: "' '" },
      { rule: 'false', message: 'plain', messageExpression: 'self.substring(9)' },
    ),
    'x',
  ),
  'rules on items and values': creating(
    object({
      a: listOf(ruled(int, 'self > 1'), { maxItems: 3 }),
      b: mapOf(ruled(int, 'self > 1'), { maxProperties: 3 }),
    }),
    { a: [2, 1], b: { 'x.y': 1 } },
  ),
  'rules wait for a sound object': creating(ruled(object({ a: small }), 'false'), { a: 'x' }, { a: 2 }),
  'transition rules': patching(object({ a: fixed, b: fixed }), { a: 1 }, { a: 2 }, { b: 1 }, { a: null }),
  'transition rules in keyed lists': patching(
    keyedBy(['k'], object({ k: text, v: fixed }, { required: ['k'] })),
    [{ k: 'a', v: 1 }],
    [
      { k: 'b', v: 2 },
      { k: 'a', v: 2 },
    ],
  ),
  'an optional old self': patching(
    mapOf(ruled(int, { rule: 'self > oldSelf.orValue(5)', optionalOldSelf: true }), { maxProperties: 3 }),
    { a: 6 },
    { a: 7, b: 1 },
    { b: 6 },
  ),
  'ratcheting of values': tightening(
    { a: small, b: small, c: listOf(small), d: keyedBy(['k'], object({ k: text, v: small }, { required: ['k'] })) },
    { a: 5, c: [5], d: [{ k: 'a', v: 5 }], z: 1 },
    { b: 1 },
    { a: 6 },
    { c: [5, 1] },
    { d: [{ k: 'b' }, { k: 'a', v: 5 }] },
  ),
  'ratcheting of rules and sets': tightening(
    { a: ruled(int, 'self < 2'), b: int, c: setOf(int), d: listOf(ruled(int, 'self < 2'), { maxItems: 3 }) },
    { a: 5, c: [1, 1], d: [5] },
    { b: 1 },
    { a: 6 },
    { d: [5, 1] },
  ),

  'strict field validation': given(versionOf(item), (api, widget) =>
    api.create(widget({ k: 'a', z: 1 }, { y: 1 }), { fieldValidation: 'Strict' }),
  ),

  'generation without a status subresource': given(versionOf(anything), async (api, widget) => {
    await api.create(widget({}, { status: { a: 1 } }))
    await api.patch(widget(), 'merge', { metadata: { labels: { a: 'b' } } })
    await api.patch(widget(), 'merge', { status: { a: 2 } })
    await api.get(widget(), { sub: 'status' })
  }),

  'the status subresource': given(versionOf(anything, withStatus), async (api, widget) => {
    await api.create(widget({}, { status: { a: 1 } }))
    await api.patch(
      widget(),
      'merge',
      { metadata: { labels: { a: 'b' } }, spec: { a: 1 }, status: { a: 2 } },
      { sub: 'status' },
    )
    await api.patch(widget(), 'merge', { spec: { a: 1 }, status: { a: 3 } })
  }),

  'a default for status': differs(
    'status-messages',
    /message$/,
    given(
      versionOf(text, {
        ...withStatus,
        schema: { openAPIV3Schema: object({ status: object({ a: small }, { default: { a: 0 } }) }) },
      }),
      async (api, widget) => {
        await api.create(widget())
        await api.patch(widget(), 'merge', { status: { a: 2 } }, { sub: 'status' })
      },
    ),
  ),

  scale: given(versionOf(anything, { subresources: { status: {}, scale } }), async (api, widget) => {
    await api.create(widget({ n: -1 }))
    await api.quiet.create(widget({ n: 1 }))
    await api.quiet.patch(widget(), 'merge', { status: { n: 1, selector: 'a=b' } }, { sub: 'status' })
    await api.patch(widget(), 'merge', { spec: { replicas: 3 } }, { sub: 'scale' })
    await api.get(widget())
  }),

  verbs: given(versionOf(anything), async (api, widget) => {
    await api.create(widget({}))
    await api.update(widget({ a: 1 }))
    await api.patch(widget(), 'strategic', { spec: { a: 1 } })
    await api.list(widgets(api))
    await api.delete(widget())
  }),

  'the default columns': given(versionOf(anything), async (api, widget) => {
    await api.quiet.create(widget({}))
    await api.table(widgets(api))
  }),

  'printer columns': given(
    versionOf(anything, {
      additionalPrinterColumns: [
        ...[
          '.spec.s',
          '.spec.n',
          '.spec.list',
          '.spec.none',
          '.spec.list[*].k',
          '.spec.list[-1].k',
          '.spec.list[1:].k',
          '.spec.list[?(@.k=="b")].v',
          '.spec.list[?(@.v > 1)].k',
          '.spec.a\\.b',
          ".spec['s']",
          '.spec..v',
        ].map((path) => column('string', path)),
        column('integer', '.spec.n', { priority: 1, format: 'int32' }),
        column('integer', '.spec.s'),
        column('number', '.spec.n'),
        column('boolean', '.spec.b'),
        column('date', '.spec.s'),
        column('date', '.metadata.creationTimestamp'),
      ],
    }),
    async (api, widget) => {
      await api.quiet.create(
        widget({
          s: 'x',
          n: 1.5,
          b: false,
          'a.b': 'y',
          list: [
            { k: 'a', v: 1 },
            { k: 'b', v: 2 },
          ],
        }),
      )
      await api.table(widgets(api), { includeObject: 'None' })
    },
  ),

  'selectable fields': given(versionOf(item, { selectableFields: [{ jsonPath: '.spec.v' }] }), async (api, widget) => {
    await api.quiet.create(widget({ k: 'a', v: 1 }))
    await api.quiet.create(widget({ k: 'b' }, { metadata: { name: 'b' } }))
    for (const fieldSelector of ['spec.v=1', 'spec.v=', 'spec.k=a']) await api.list(widgets(api), { fieldSelector })
  }),

  'several versions': given(
    [
      versionOf(object({ a: int, b: { ...int, default: 1 } })),
      versionOf(object({ a: small, c: int }), { name: 'v2', storage: false }),
      versionOf(int, { name: 'v3', storage: false, served: false }),
    ],
    async (api, widget) => {
      await api.create(widget({ a: 2 }, widgets(api, 'v2')))
      await api.create(widget({ a: 1, c: 1 }, widgets(api, 'v2')))
      await api.get(widget())
      await api.list(widgets(api, 'v2'))
      api.record('unserved', (await api.unchecked.raw('GET', api.collectionPath(widgets(api, 'v3')))).code)
    },
  ),

  'deprecated versions': given(
    [
      versionOf(int),
      versionOf(int, { name: 'v1beta1', storage: false, deprecated: true }),
      versionOf(int, { name: 'v2', storage: false, deprecated: true }),
      versionOf(int, { name: 'v3', storage: false, deprecated: true, deprecationWarning: 'stop' }),
    ],
    async (api) => {
      for (const version of ['v1beta1', 'v2', 'v3']) await api.list(widgets(api, version))
    },
  ),

  async 'discovery of a cluster-scoped kind'(api) {
    const names = { plural: 'widgets', kind: 'Widget', listKind: 'Widgets', shortNames: ['w'], categories: ['all'] }
    await api.define(
      crdOf(api.group, [versionOf(anything, { subresources: { status: {}, scale } })], { names, scope: 'Cluster' }),
    )
    const { body } = await api.until('discovery', () => api.quiet.raw('GET', `/apis/${api.group}/v1`))
    api.record(
      'resources',
      body.resources.map(({ storageVersionHash, ...resource }) => resource),
    )
    await api.create(widgetOf(api.group, {}))
    await api.list(widgets(api))
  },
} satisfies Cases
