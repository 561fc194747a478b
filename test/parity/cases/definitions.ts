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

const plain = (api, more?) => crdOf(api.group, [versionOf(anything)], more)

const attempt = (make) => async (api) => {
  api.causesInAnyOrder()
  await api.create(make(api), { dryRun: 'All' })
}
const withSpec = (more) => attempt((api) => plain(api, more))
const withVersions = (...versions) => withSpec({ versions })
const withVersion = (more, spec = anything) => withVersions(versionOf(spec, more))
const withRoot = (openAPIV3Schema, more?) => withVersion({ schema: { openAPIV3Schema }, ...more })
const withFields = (properties) => withVersion({}, object(properties))
const inProtectedGroup = (annotations?) =>
  attempt((api) => {
    const crd = plain(api, { group: `${api.namespace}.k8s.io` })
    return { ...crd, metadata: { ...crd.metadata, annotations } }
  })

const conditionOf = (crd, type) => crd.status.conditions?.find((condition) => condition.type === type)

/** Records the status once the condition has the reason. */
async function statusAt(api, crd, type, reason) {
  const { status } = await api.until(`${type} to be ${reason}`, async () => {
    const found = await api.quiet.get(crd)
    return conditionOf(found, type)?.reason === reason && found
  })
  api.record(reason, { ...status, conditions: status.conditions.toSorted((a, b) => a.type.localeCompare(b.type)) })
}

const changed = (patch, options?) => async (api) => {
  await api.define(plain(api))
  const { status, metadata, spec, message } = await api.unchecked.patch(plain(api), 'merge', patch, options)
  api.record('answer', { message, spec, generation: metadata.generation, storedVersions: status.storedVersions })
}

const scalars = Object.fromEntries([...'abcdefghi'].map((name) => [name, text]))
const selectable = (...paths) => ({ selectableFields: paths.map((jsonPath) => ({ jsonPath })) })

export default {
  defaults: attempt(plain),
  'an empty spec': attempt((api) => ({ ...plain(api), spec: {} })),
  'bad names': withSpec({
    scope: 'x',
    names: { plural: 'widgets', singular: 'B', kind: 'a b', listKind: 'a b', shortNames: ['A'], categories: ['A'] },
  }),
  'a group without a dot': withSpec({ group: 'apps' }),
  preserveUnknownFields: withSpec({ preserveUnknownFields: true }),
  'a protected group without approval': inProtectedGroup(),
  'a protected group with a bad approval': inProtectedGroup({ 'api-approved.kubernetes.io': 'yes' }),
  'a protected group with approval': inProtectedGroup({ 'api-approved.kubernetes.io': 'https://example.com/1' }),
  'no storage version': withVersion({ storage: false }),
  'bad versions': withVersions(versionOf(text), versionOf(text, { storage: false }), {
    name: 'V',
    deprecationWarning: 'x',
  }),
  'a bad deprecation warning': withVersion({ deprecated: true, deprecationWarning: `a\t${'x'.repeat(300)}` }),
  'versions with different schemas': withVersions(versionOf(text), versionOf({}, { name: 'v2', storage: false })),
  'a webhook without its strategy': withSpec({
    conversion: {
      strategy: 'x',
      webhook: { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://example.com' } },
    },
  }),
  'a conversion webhook': differs(
    'conversion-webhooks',
    /^code$/,
    withSpec({
      conversion: {
        strategy: 'Webhook',
        webhook: { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://example.com' } },
      },
    }),
  ),
  'bad columns': withVersion({ additionalPrinterColumns: [{}, { name: 'a', type: 'x', format: 'x', jsonPath: 'a' }] }),
  'bad scale paths': withVersion({
    subresources: { scale: { specReplicasPath: 'a', statusReplicasPath: '.spec.a', labelSelectorPath: '.x' } },
  }),
  'bad selectable fields': withVersion(
    selectable('', '.spec.b', '.spec.o', '.spec.a', '.spec.a', '.metadata.name', 'spec', ".spec['a']"),
    object({ a: text, o: anything }),
  ),
  'too many selectable fields': withVersion(
    selectable(...Object.keys(scalars).map((name) => `.spec.${name}`)),
    object(scalars),
  ),
  'a root without a type': withRoot({}),
  'a root that is no plain object': withRoot({ type: 'string', nullable: true, additionalProperties: text }),
  'alternatives at the root beside status': withRoot(
    { type: 'object', anyOf: [{ required: ['a'] }] },
    { subresources: { status: {} } },
  ),
  'constraints on metadata': withRoot(object({ kind: int, metadata: object({ labels: anything }) })),
  'defaults in metadata': withRoot(object({ metadata: object({ name: { ...text, default: 'a' } }) })),
  'alternatives that add fields': withRoot(
    object({ metadata: { type: 'object' } }, { anyOf: [{ properties: { metadata: {}, other: {} }, items: {} }] }),
  ),
  'unsupported keywords': withFields({
    a: { type: 'null' },
    b: { ...text, id: 'x', $ref: 'x', definitions: { a: text }, patternProperties: { a: text } },
    c: listOf([text]),
    d: listOf(text, { uniqueItems: true }),
    e: object({ a: text }, { additionalProperties: false }),
  }),
  'missing types': withFields({ a: {}, b: { type: 'array' }, c: listOf({}), d: mapOf({}) }),
  'a pattern that is not RE2': withFields({ a: { ...text, pattern: '(?=a)' } }),
  'bad embedded resources': withFields({
    a: { 'x-kubernetes-embedded-resource': true },
    b: { ...embedded, ...intOrString },
    c: mapOf(text, embedded),
  }),
  'structure within alternatives': withFields({
    a: object({ b: text }, { anyOf: [{ type: 'object', description: 'd', nullable: true, default: {} }] }),
  }),
  'int-or-string spelled out': withFields({
    a: { ...intOrString, anyOf: [int, text] },
    b: { ...intOrString, allOf: [{ anyOf: [int, text] }, { pattern: 'a' }] },
  }),
  'bad list types': withFields({
    a: { ...text, 'x-kubernetes-list-type': 'x', 'x-kubernetes-map-type': 'x' },
    b: setOf(anything),
    c: setOf({ ...text, nullable: true }),
    d: keyedBy([], text),
  }),
  'bad list keys': withFields({
    a: keyedBy(['a', 'b', 'z'], object({ a: anything, b: { ...text, nullable: true } })),
    b: listOf(object({ a: text }), { 'x-kubernetes-list-map-keys': ['a'] }),
  }),
  'bad defaults': withFields({
    a: { ...text, default: 1 },
    b: object({}, { default: { z: 1 } }),
    c: object({ a: { ...int, minimum: 3 } }, { default: { a: 1 } }),
    d: ruled({ ...int, default: 1 }, 'self > 1'),
    e: { ...embedded, default: {} },
  }),
  'a default that relies on another': withFields({
    a: object({ b: { ...int, default: 1 } }, { required: ['b'], default: {} }),
  }),
  'an unknown format': withFields({ a: { ...text, format: 'colour' }, b: { ...int, format: 'int32' } }),
  'malformed rules': withFields({
    a: ruled(
      object({ a: int }),
      '',
      { rule: 'true', message: ' ' },
      'true &&\ntrue',
      { rule: 'true', reason: 'x' },
      { rule: 'true', fieldPath: '.b' },
    ),
  }),
  'rules with wrong types': withFields({
    a: ruled(
      int,
      'self.x',
      'self + 1',
      'self == "a"',
      'self.size() == 1',
      'self ? true : false',
      'self && true',
      'self == null',
      'self.all(x, true)',
      '[1, "a"].size() == 2',
    ),
  }),
  'rules with unknown names': withFields({
    a: ruled(object({ a: int }), 'self.b == 1', 'has(self.b)', 'has(self)', 'other', 'nope(1)'),
  }),
  'rules with bad literals': withFields({ a: ruled(text, 'self.matches("(")', 'duration("x") > duration("1s")') }),
  'rules see only the name of metadata': withRoot(
    ruled({ type: 'object' }, 'self.metadata.name != self.kind', 'has(self.metadata.labels)'),
  ),
  'bad message expressions': withFields({
    a: ruled(int, { rule: 'true', messageExpression: '1' }, { rule: 'true', messageExpression: 'other' }),
  }),
  'misplaced transition rules': withFields({
    a: listOf(ruled(int, 'self == oldSelf'), { maxItems: 3 }),
    b: ruled(int, { rule: 'true', optionalOldSelf: true }),
  }),
  'a rule of unbounded cost': differs(
    'cel-limits',
    /^code$/,
    withFields({ a: ruled(listOf(text), 'self.all(x, self.all(y, x.contains(y)))') }),
  ),
  'immutable fields': changed({
    spec: { scope: 'Cluster', group: 'other.example.com', names: { kind: 'Other', plural: 'others' } },
  }),
  'a new storage version': changed({
    spec: { versions: [versionOf(anything, { storage: false }), versionOf(anything, { name: 'v2' })] },
  }),
  'dropping a stored version': changed({ spec: { versions: [versionOf(anything, { name: 'v2' })] } }),
  'bad accepted names': changed({ status: { acceptedNames: { plural: 'A' } } }, { sub: 'status' }),

  async established(api) {
    const crd = plain(api, { names: { plural: 'widgets', kind: 'Widget', shortNames: ['w'], categories: ['all'] } })
    await api.define(crd)
    await statusAt(api, crd, 'Established', 'InitialNamesAccepted')
    await api.table(crd, { includeObject: 'None' })
  },

  async 'a name conflict, until the holder goes'(api) {
    const rival = plain(api, {
      names: { plural: 'gadgets', singular: 'gadget', kind: 'Widget', shortNames: ['widgets'] },
    })
    await api.define(plain(api))
    await api.quiet.create(rival)
    await statusAt(api, rival, 'NamesAccepted', 'ListKindConflict')
    api.record('served', (await api.unchecked.raw('GET', `/apis/${api.group}/v1/gadgets`)).code)
    await api.quiet.delete(plain(api))
    await statusAt(api, rival, 'Established', 'InitialNamesAccepted')
  },

  async 'deletion waits for objects, and admits no new ones'(api) {
    const held = widgetOf(api.group, {}, { metadata: { name: 'held', finalizers: ['example.com/hold'] } })
    await api.define(plain(api))
    await api.quiet.create(held)
    await api.quiet.create(widgetOf(api.group, {}))
    const { kind, metadata, status } = await api.quiet.delete(plain(api))
    api.record('deletion', { kind, status, metadata: { ...metadata, managedFields: undefined } })
    await statusAt(api, plain(api), 'Terminating', 'InstanceDeletionInProgress')
    await api.untilGone(widgetOf(api.group, {}))
    await api.create(widgetOf(api.group, {}))
    await api.quiet.patch(held, 'merge', { metadata: { finalizers: null } })
    await api.untilGone(plain(api))
    await api.define(plain(api))
    await api.list({ apiVersion: held.apiVersion, kind: 'Widget' })
  },
} satisfies Cases
