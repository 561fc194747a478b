import assert from 'node:assert/strict'
import fc from 'fast-check'
import { builtInSchema } from '../../schemas/index.js'
import { applyConfiguration, trackUpdate } from '../../src/registry/apply/index.js'
import { jsonPatch } from '../../src/registry/patch/json-patch.js'
import { mergePatch } from '../../src/registry/patch/merge-patch.js'
import { strategicMergePatch } from '../../src/registry/patch/strategic-merge.js'
import { ApiError } from '../../src/runtime/errors.js'
import { isObject } from '../../src/runtime/json.js'
import t from '../support/tap.js'

const schema = builtInSchema('v1', 'Pod')
const context = (manager) => ({
  apiVersion: 'v1',
  manager,
  now: '2030-01-01T00:00:00Z',
  schemaOf: (apiVersion) => (apiVersion === 'v1' ? schema : undefined),
  convert: (object) => object,
  custom: false,
  force: true,
})

function frozen(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen)
  return value
}

const podWith = (metadata, spec) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name: 'p' }, spec })
const containers = [{ name: 'a', env: [{ name: 'a' }, { name: 'b' }], ports: [{ containerPort: 1 }] }, { name: 'b' }]
const pod = frozen(
  applyConfiguration(undefined, podWith({ finalizers: ['a'], labels: { a: 'a' } }, { containers }), context('one')),
)

const fields = ['spec', 'containers', 'env', 'ports', 'name', 'containerPort', 'finalizers', 'labels', 'a']
const inherited = ['__proto__', 'constructor', 'prototype', 'length']
const directives = [
  '$patch',
  '$retainKeys',
  '$setElementOrder/env',
  '$setElementOrder/containers',
  '$deleteFromPrimitiveList/finalizers',
]
const key = fc.constantFrom(...fields, ...inherited, ...directives)
const objectOf = (keys, values) => fc.array(fc.tuple(keys, values), { maxLength: 3 }).map(Object.fromEntries)
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, 'a', 'b', 'delete', 'replace', 'name', 1, 1.5, true),
    fc.array(tie('value'), { maxLength: 3 }),
    objectOf(key, tie('value')),
  ),
}))
const object = objectOf(key, value)
const container = object.map((rest) => ({ name: 'a', ...rest }))
const spec = fc.oneof(value, fc.record({ containers: fc.array(container, { maxLength: 2 }) }))
const podPatch = fc.tuple(fc.oneof(fc.constant({}), object), spec).map(([metadata, spec]) => podWith(metadata, spec))
const pointer = fc
  .tuple(
    fc.constantFrom('', '/spec', '/spec/containers'),
    fc.array(fc.oneof(key, fc.constantFrom('0', '-', '-1', '9')), { maxLength: 2 }),
  )
  .map(([start, steps]) => [start, ...steps].join('/'))
const operation = fc.record({
  op: fc.constantFrom('add', 'remove', 'replace', 'move', 'copy', 'test'),
  path: pointer,
  from: pointer,
  value,
})
const step = fc.constantFrom(
  '.',
  'f:spec',
  'f:containers',
  'k:{"name":"a"}',
  'k:1',
  'v:"a"',
  'i:0',
  'i:x',
  'x:y',
  '__proto__',
)
const { fieldsV1 } = fc.letrec((tie) => ({
  fieldsV1: fc.oneof({ maxDepth: 4 }, fc.constant({}), objectOf(step, tie('fieldsV1'))),
}))
const entry = fieldsV1.map((fieldsV1) => ({ ...pod.metadata.managedFields[0], fieldsV1 }))

function applyOverEntries([managedFields, configuration]) {
  const tracked = trackUpdate(pod, podWith({ managedFields }, pod.spec), context('two'))
  return applyConfiguration(podWith({ managedFields: tracked }, pod.spec), configuration, context('one'))
}

const subjects = {
  'JSON patch': [fc.oneof(value, fc.array(operation, { maxLength: 3 })), (patch) => jsonPatch(pod, patch)],
  'merge patch': [fc.oneof(value, podPatch), (patch) => mergePatch(pod, patch)],
  'strategic merge patch': [fc.oneof(value, podPatch), (patch) => strategicMergePatch(pod, patch, schema)],
  apply: [podPatch, (patch) => applyConfiguration(pod, patch, context('one'))],
  'apply over rewritten managedFields': [fc.tuple(fc.array(entry, { maxLength: 2 }), podPatch), applyOverEntries],
}

const inheritedNames = () => [Object, Object.prototype, Array.prototype].map(Object.getOwnPropertyNames)

for (const [name, [patches, run]] of Object.entries(subjects)) {
  t.test(`any ${name} gives an object or a client error, and alters nothing else`, async (t) => {
    const before = inheritedNames()
    const outcomes = new Set()
    const property = fc.property(patches, (patch) => {
      try {
        const result = run(frozen(patch))
        assert.ok(isObject(result) && Object.getPrototypeOf(result) === Object.prototype)
        outcomes.add('object')
      } catch (error) {
        if (!(error instanceof ApiError) || error.code >= 500) throw error
        outcomes.add('refusal')
      }
    })
    fc.assert(property, { seed: 6902, numRuns: 3000 })
    t.strictSame([...outcomes].sort(), ['object', 'refusal'])
    t.strictSame(inheritedNames(), before)
  })
}
