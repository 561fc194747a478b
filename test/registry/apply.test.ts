import { builtInSchema } from '../../schemas/index.js'
import { applyConfiguration, trackScale, trackUpdate } from '../../src/registry/apply/index.js'
import t from '../support/tap.js'

const EARLIER = '2030-01-01T00:00:00Z'
const LATER = '2030-01-02T00:00:00Z'
const text = { type: 'string' }
const port = {
  type: 'object',
  properties: { port: { type: 'integer' }, protocol: { ...text, default: 'TCP' }, name: text },
}
const specProperties = {
  size: { type: 'integer' },
  color: text,
  tags: { type: 'array', items: text, 'x-kubernetes-list-type': 'set' },
  args: { type: 'array', items: text },
  ports: {
    type: 'array',
    items: port,
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['port', 'protocol'],
  },
  selector: { type: 'object', additionalProperties: text, 'x-kubernetes-map-type': 'atomic' },
  options: { type: 'object', properties: { a: text, b: text } },
  extra: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
}
const schemaWith = (properties) => ({
  type: 'object',
  properties: { spec: { type: 'object', properties }, status: { type: 'object', properties: { phase: text } } },
})

// The older version calls `size` by another name.
const schemas = {
  'test.io/v1': schemaWith(specProperties),
  'test.io/v0': schemaWith({ count: { type: 'integer' }, color: text }),
}
function convert(object, apiVersion) {
  const { size, count, ...spec } = object.spec ?? {}
  return { ...object, apiVersion, spec: { ...spec, [apiVersion === 'test.io/v1' ? 'size' : 'count']: size ?? count } }
}

const context = (manager, more?) => ({
  apiVersion: 'test.io/v1',
  manager,
  now: EARLIER,
  schemaOf: (apiVersion) => schemas[apiVersion],
  convert,
  custom: true,
  force: false,
  ...more,
})
const widget = (spec, more?) => ({ apiVersion: 'test.io/v1', kind: 'Widget', metadata: { name: 'w' }, spec, ...more })
const apply = (live, manager, spec, more?) => applyConfiguration(live, widget(spec), context(manager, more))
const withEntries = (object, managedFields) => ({ ...object, metadata: { ...object.metadata, managedFields } })

function update(live, manager, spec, more?) {
  const next = widget(spec, { apiVersion: more?.apiVersion ?? 'test.io/v1' })
  return withEntries(next, trackUpdate(live, next, context(manager, more)))
}

const specOwners = ({ metadata }) =>
  Object.fromEntries(metadata.managedFields.map(({ manager, fieldsV1 }) => [manager, fieldsV1['f:spec']]))

t.test('a create is compared with what Go never leaves out', async (t) => {
  const spec = { replicas: 2, template: { spec: { containers: [{ name: 'a<b' }] } } }
  const next = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'd', labels: { a: 'b' } }, spec }
  const builtIn = { apiVersion: 'apps/v1', custom: false, schemaOf: () => builtInSchema('apps/v1', 'Deployment') }
  const containers = { 'k:{"name":"a\\u003cb"}': { '.': {}, 'f:name': {} } }
  t.strictSame(trackUpdate(undefined, next, context('one', builtIn)), [
    {
      manager: 'one',
      operation: 'Update',
      apiVersion: 'apps/v1',
      time: EARLIER,
      fieldsType: 'FieldsV1',
      fieldsV1: {
        'f:metadata': { 'f:labels': { '.': {}, 'f:a': {} } },
        'f:spec': { 'f:replicas': {}, 'f:template': { 'f:spec': { 'f:containers': containers } } },
      },
    },
  ])
})

t.test('an update takes what it changes, and only then moves its time', async (t) => {
  const live = update(undefined, 'one', { size: 1, color: 'red', args: ['a'] })
  t.strictSame(update(live, 'one', live.spec, { now: LATER }), live)
  const changed = update(live, 'two', { size: 2, color: 'red' }, { now: LATER })
  t.strictSame(specOwners(changed), { one: { '.': {}, 'f:color': {} }, two: { 'f:size': {} } })
  t.strictSame(
    changed.metadata.managedFields.map(({ time }) => time),
    [EARLIER, LATER],
  )
})

t.test('a client may rewrite or clear managedFields', async (t) => {
  const live = update(undefined, 'one', { size: 1 })
  const [entry] = live.metadata.managedFields
  const send = (entries, more?) => trackUpdate(live, withEntries(live, entries), context('two', more))
  t.strictSame(send([{ ...entry, manager: 'renamed' }]), [{ ...entry, manager: 'renamed' }])
  t.equal(send([{}]), undefined)
  t.strictSame(send([{}], { subresource: 'status' }), [entry], 'not through a subresource')
  t.strictSame(send([{ ...entry, manager: 'x', fieldsV1: { 'k:{': {} } }]), [entry], 'malformed entries are ignored')
  t.equal(update(widget({ size: 1 }), 'two', { size: 2 }).metadata.managedFields, undefined, 'and stay cleared')
  t.throws(() => apply(widget({ size: 1 }), 'two', { size: 2 }), { message: /conflict with "before-first-apply"/ })
})

t.test('the oldest updaters are folded together', async (t) => {
  let live
  for (const manager of 'abcdefghijkl') {
    const now = live ? LATER : EARLIER
    live = update(live, manager, { extra: { ...live?.spec.extra, [manager]: 1 } }, { now })
  }
  const owners = specOwners(live)
  t.strictSame(Object.keys(owners), ['ancient-changes', ...'defghijkl'])
  t.strictSame(owners['ancient-changes'], { '.': {}, 'f:extra': { '.': {}, 'f:a': {}, 'f:b': {}, 'f:c': {} } })
})

t.test('an apply owns items, keys and atomic values', async (t) => {
  const spec = {
    tags: ['x'],
    args: ['a'],
    ports: [{ port: 80 }],
    selector: { a: 'b' },
    options: {},
    extra: { a: { b: [1] } },
  }
  t.strictSame(specOwners(apply(undefined, 'one', spec)).one, {
    'f:tags': { 'v:"x"': {} },
    'f:args': {},
    'f:ports': { 'k:{"port":80,"protocol":"TCP"}': { '.': {}, 'f:port': {} } },
    'f:selector': {},
    'f:options': {},
    'f:extra': { 'f:a': { '.': {}, 'f:b': {} } },
  })
})

t.test('appliers conflict, force and share', async (t) => {
  const live = apply(undefined, 'one', { size: 1, ports: [{ port: 80, name: 'a' }] })
  const spec = { size: 2, ports: [{ port: 80, name: 'b' }] }
  const fields = ['.spec.size', '.spec.ports[port=80,protocol="TCP"].name']
  t.throws(() => apply(live, 'two', spec), {
    code: 409,
    message: `Apply failed with 2 conflicts: conflicts with "one":\n- ${fields.join('\n- ')}`,
    details: {
      causes: fields.map((field) => ({ reason: 'FieldManagerConflict', message: 'conflict with "one"', field })),
    },
  })
  const forced = apply(live, 'two', spec, { force: true })
  t.strictSame(forced.spec, spec)
  t.strictSame(specOwners(forced).one, { 'f:ports': { 'k:{"port":80,"protocol":"TCP"}': { '.': {}, 'f:port': {} } } })
  const shared = apply(live, 'two', { size: 1 })
  t.strictSame(
    apply(shared, 'one', { color: 'red' }).spec,
    { size: 1, color: 'red' },
    'a shared field outlives one owner',
  )
  t.strictSame(apply(live, 'one', live.spec, { now: LATER }), live, 'the same again changes nothing')
})

t.test('what an applier drops goes, with whatever was defaulted inside it', async (t) => {
  const live = apply(undefined, 'one', { size: 1, options: { a: '1' }, ports: [{ port: 80 }, { port: 81 }] })
  live.spec.options.b = live.spec.color = live.spec.ports[0].name = 'default'
  t.strictSame(apply(live, 'one', { ports: [{ port: 81 }] }).spec, { color: 'default', ports: [{ port: 81 }] })
})

t.test('applied items keep their order among those of others', async (t) => {
  const live = update(undefined, 'one', { tags: [...'axby'] })
  const order = (tags) => apply(live, 'two', { tags: [...tags] }).spec.tags.join('')
  t.strictSame(['n', 'ba', 'nb', 'anb'].map(order), ['axbyn', 'xbya', 'axnby', 'axnby'])
})

t.test('owners in another version are compared in that version', async (t) => {
  const old = update(undefined, 'old', { count: 1 }, { apiVersion: 'test.io/v0' })
  const live = convert(old, 'test.io/v1')
  const message = 'Apply failed with 1 conflict: conflict with "old" using test.io/v0: .spec.count'
  t.throws(() => apply(live, 'new', { size: 2 }), { message })
  t.equal(apply(apply(live, 'new', { size: 1 }), 'new', { color: 'red' }).spec.size, 1)
  const schemaOf = (apiVersion) => (apiVersion === 'test.io/v1' ? schemas[apiVersion] : undefined)
  t.strictSame(specOwners(apply(live, 'new', { size: 2 }, { schemaOf })), { new: { 'f:size': {} } }, 'until it is gone')
})

t.test('a field that becomes atomic is owned as a whole', async (t) => {
  const options = { ...specProperties.options, 'x-kubernetes-map-type': 'atomic' }
  const schema = schemaWith({ ...specProperties, options })
  const live = apply(undefined, 'one', { options: { a: '1' } })
  t.throws(() => apply(live, 'two', { options: { b: '2' } }, { schemaOf: () => schema }), {
    message: /: \.spec\.options$/,
  })
})

t.test('nobody gains the fields that an endpoint resets', async (t) => {
  const both = widget({ size: 1 }, { status: { phase: 'Up' } })
  const owned = (ignored) =>
    applyConfiguration(undefined, both, context('one', { ignored })).metadata.managedFields[0].fieldsV1
  t.strictSame(owned([['status']]), { 'f:spec': { 'f:size': {} } })
  t.strictSame(owned([['spec']]), { 'f:status': { 'f:phase': {} } })
})

t.test('a configuration must fit the schema', async (t) => {
  const cases = [
    [{ nope: 1 }, '.spec.nope: field not declared in schema'],
    [{ size: 'x' }, '.spec.size: expected numeric (int or float), got string'],
    [{ tags: ['a', 'a'] }, '.spec.tags: duplicate entries for key [="a"]'],
    [
      { ports: [{ port: 1 }, { port: 1, protocol: 'TCP' }] },
      '.spec.ports: duplicate entries for key [port=1,protocol="TCP"]',
    ],
    [{ ports: [null] }, '.spec.ports: element 0: associative list with keys may not have a null element'],
    [
      { args: 'x', options: [] },
      'errors:\n  .spec.args: expected list, got &{x}\n  .spec.options: expected map, got &{[]}',
    ],
  ]
  for (const [spec, problem] of cases) {
    const message = `failed to create typed patch object (/w; test.io/v1, Kind=Widget): ${problem}`
    t.throws(() => apply(undefined, 'one', spec), { code: 400, message })
  }
})

t.test('kubectl takes over what it applied client-side', async (t) => {
  const key = 'kubectl.kubernetes.io/last-applied-configuration'
  const live = update(undefined, 'kubectl-client-side-apply', { size: 1, color: 'edited' })
  live.metadata.annotations = { [key]: JSON.stringify(widget({ size: 1, color: 'red' })) }
  t.strictSame(apply(live, 'kubectl', { size: 2 }).metadata.annotations, {
    [key]: '{"apiVersion":"test.io/v1","kind":"Widget","metadata":{"name":"w"},"spec":{"size":2}}\n',
  })
  t.throws(() => apply(live, 'kubectl', { size: 2, color: 'red' }), { message: /1 conflict: .*\.spec\.color$/ })
  t.throws(() => apply(live, 'helm', { size: 2 }), { code: 409 })
})

t.test('the scale subresource moves the replicas field alone', async (t) => {
  const live = apply(undefined, 'one', { size: 1, color: 'red' })
  const scale = (replicas, more?) =>
    withEntries(live, trackScale(live, replicas, ['spec', 'size'], context('hpa', more)))
  t.strictSame(specOwners(scale(2)), { one: { 'f:color': {} }, hpa: { 'f:size': {} } })
  t.strictSame(scale(1), live)
  t.throws(() => scale(2, { apply: { force: false } }), { code: 409 })
  t.strictSame(specOwners(scale(1, { apply: { force: false } })), { ...specOwners(live), hpa: { 'f:size': {} } })
})

t.test('long lists and many owners take linear time', async (t) => {
  const tags = Array.from({ length: 40_000 }, (_, index) => `t${index}`)
  const live = apply(undefined, 'one', { tags })
  t.equal(apply(live, 'one', { tags: tags.slice(1).reverse() }).spec.tags.at(-1), 't1')
  const [entry] = live.metadata.managedFields
  const many = tags.map((tag) => ({ ...entry, manager: tag, operation: 'Update', fieldsV1: { [`f:${tag}`]: {} } }))
  t.equal(trackUpdate(live, withEntries(live, many), context('two')).length, 10)
})
