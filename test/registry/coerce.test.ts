import fc from 'fast-check'
import assert from 'node:assert/strict'
import { builtInSchema } from '../../schemas/index.js'
import { coerceBuiltIn, coerceMetadata } from '../../src/registry/coerce.js'
import t from '../support/tap.js'

function coerced(apiVersion, kind, fields, release) {
  const object = { apiVersion, kind, ...fields }
  const unknown = coerceBuiltIn(object, builtInSchema(apiVersion, kind, release))
  return { object, unknown }
}
const container = (fields) => coerced('v1', 'Pod', { spec: { containers: [fields] } }).object.spec.containers[0]
const secret = (fields) => coerced('v1', 'Secret', fields).object
const created = (creationTimestamp) => secret({ metadata: { creationTimestamp } }).metadata.creationTimestamp

t.test('empty fields go, and those that Go always writes come', async (t) => {
  const spec = {
    replicas: 0,
    paused: false,
    minReadySeconds: 0,
    selector: null,
    template: { spec: { containers: [{ args: [] }] } },
  }
  const { object } = coerced('apps/v1', 'Deployment', { metadata: { name: 'web', labels: {}, uid: undefined }, spec })
  t.strictSame(object, {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: {
      replicas: 0,
      strategy: {},
      template: { metadata: {}, spec: { containers: [{ name: '', resources: {} }] } },
    },
    status: {},
  })
  t.equal(object.spec, spec, 'in place')
  t.strictSame(container({ args: [null], ports: [null], securityContext: {}, livenessProbe: { tcpSocket: {} } }), {
    name: '',
    args: [''],
    ports: [{ containerPort: 0 }],
    resources: {},
    securityContext: {},
    livenessProbe: { tcpSocket: { port: 0 } },
  })
})

t.test('quantities, times and bytes get one spelling', async (t) => {
  const limits = { cpu: 0.5, memory: ' 1024Mi ', tiny: '100u', none: null }
  t.strictSame(container({ resources: { limits } }).resources.limits, {
    cpu: '500m',
    memory: '1Gi',
    tiny: '1m',
    none: '0',
  })
  t.equal(created('2024-03-01T01:30:00.9+02:00'), '2024-02-29T23:30:00Z')
  t.equal(created('0001-01-01T00:00:00Z'), undefined)
  const lease = coerced('coordination.k8s.io/v1', 'Lease', { spec: { renewTime: '2024-01-01T01:00:00.123456+01:00' } })
  t.equal(lease.object.spec.renewTime, '2024-01-01T00:00:00.123456Z')
  t.strictSame(secret({ data: { a: 'Y\nR==', b: [1, 2], c: null } }).data, { a: 'YQ==', b: 'AQI=', c: '' })
})

t.test('unknown fields are removed and named', async (t) => {
  const fields = JSON.parse(
    '{"__proto__":1,"spec":{"constructor":1,"containers":[{},{"Name":"a"}],"nodeSelector":{"__proto__":null}}}',
  )
  const { object, unknown } = coerced('v1', 'Pod', fields)
  t.strictSame(unknown, ['__proto__', 'spec.constructor', 'spec.containers[1].Name'])
  t.equal(
    JSON.stringify(object.spec),
    '{"containers":[{"name":"","resources":{}},{"name":"","resources":{}}],"nodeSelector":{"__proto__":""}}',
  )
  const sidecar = { spec: { initContainers: [{ restartPolicy: 'Always' }] } }
  t.strictSame(coerced('v1', 'Pod', sidecar, '1.24').unknown, ['spec.initContainers[0].restartPolicy'])
})

t.test("a CustomResourceDefinition's nested schemas are checked too", async (t) => {
  const crd = (openAPIV3Schema) =>
    coerced('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {
      spec: { versions: [{ schema: { openAPIV3Schema } }] },
    })
  const list = () => ({ items: { default: false, enum: [null, 0], minimum: 0 }, additionalProperties: false })
  const { object, unknown } = crd({ properties: { list: { ...list(), typo: 1 } } })
  t.strictSame(object.spec.versions[0].schema.openAPIV3Schema, { properties: { list: list() } })
  t.strictSame(unknown, ['spec.versions[0].schema.openAPIV3Schema.properties.list.typo'])
  t.throws(() => crd({ items: { required: 'name' } }), { code: 400 })
  t.throws(() => crd({ additionalProperties: 1 }), { message: /boolean or JSON schema expected$/ })
})

t.test('what Go could not read is refused in its words', async (t) => {
  const field = 'into Go struct field ContainerPort.spec.containers.ports'
  const cases = [
    [
      () => container({ ports: [{ containerPort: '80' }] }),
      `json: cannot unmarshal string ${field}.containerPort of type int32`,
    ],
    [
      () => container({ ports: [{ hostPort: 2 ** 31 }] }),
      `json: cannot unmarshal number 2147483648 ${field}.hostPort of type int32`,
    ],
    [
      () => container({ ports: [{ protocol: 1 }] }),
      `json: cannot unmarshal number ${field}.protocol of type v1.Protocol`,
    ],
    [
      () => container({ ports: [{ name: 'a' }, true] }),
      'json: cannot unmarshal bool into Go struct field Container.spec.containers.ports of type v1.ContainerPort',
    ],
    [
      () => secret({ metadata: { generation: 2 ** 54 } }),
      'integers must be within ±2^53, and 18014398509481984 is not',
    ],
    [() => secret({ data: { a: 'ab!c' } }), 'illegal base64 data at input byte 2'],
    [() => secret({ data: { a: 'YQ=' } }), 'illegal base64 data at input byte 3'],
    [() => created('2023-02-29T00:00:00Z'), 'parsing time "2023-02-29T00:00:00Z": day out of range'],
    [() => created('2023-01-01'), 'parsing time "2023-01-01" as "2006-01-02T15:04:05Z07:00": cannot parse "" as "T"'],
  ]
  for (const [write, why] of cases) {
    const error = t.throws(write, { code: 400 })
    t.equal(error.message.replace(/^(Pod|Secret) in version "v1" cannot be handled as a \1: /, ''), why)
  }
})

t.test('a custom resource has only its metadata coerced', async (t) => {
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', spec: { list: [] } }
  const object = { ...widget, metadata: { name: 'a', colour: 'red', labels: {} } }
  t.strictSame(coerceMetadata(object), ['metadata.colour'])
  t.strictSame(object, { ...widget, metadata: { name: 'a' } })
  t.throws(() => coerceMetadata({ ...widget, metadata: { labels: { a: 1 } } }), {
    message:
      'Widget in version "v1" cannot be handled as a Widget: json: cannot unmarshal number into Go struct field ObjectMeta.labels of type string',
  })
})

/** Mostly what the schema describes, now and then anything. */
function near(schema, depth = 0) {
  const texts = fc.constantFrom('', '0', '1.5Gi', '100u', 'YQ==', '2024-01-31T00:00:00+01:00')
  const leaves = { string: texts, integer: fc.nat(2), number: fc.nat(2), boolean: fc.boolean() }
  let fitting = leaves[schema.type] ?? fc.oneof(texts, fc.nat(2))
  if (depth > 6) return fc.constant(null)
  if (schema.items) fitting = fc.array(near(schema.items, depth), { maxLength: 2 })
  if (schema.additionalProperties)
    fitting = fc.dictionary(texts, near(schema.additionalProperties, depth), { maxKeys: 2 })
  if (Object.keys(schema.properties ?? {}).length > 0) {
    const member = (key) => near(schema.properties[key], depth + 1).map((value) => [key, value])
    fitting = fc
      .array(fc.constantFrom(...Object.keys(schema.properties)).chain(member), { maxLength: 4 })
      .map(Object.fromEntries)
  }
  return fc.oneof({ arbitrary: fitting, weight: 20 }, fc.jsonValue({ maxDepth: 1 }))
}

t.test('any object is refused with 400, or settles in one pass', async (t) => {
  for (const [apiVersion, kind] of [
    ['v1', 'Pod'],
    ['v1', 'Secret'],
    ['apiextensions.k8s.io/v1', 'CustomResourceDefinition'],
  ]) {
    const schema = builtInSchema(apiVersion, kind)
    let settled = 0
    const settles = (value) => {
      const object = { ...JSON.parse(JSON.stringify(value)) }
      try {
        coerceBuiltIn(object, schema)
      } catch (error) {
        return assert.equal(error.code, 400)
      }
      const once = JSON.stringify(object)
      assert.deepEqual(coerceBuiltIn(object, schema), [])
      assert.equal(JSON.stringify(object), once)
      settled++
    }
    fc.assert(fc.property(near(schema), settles), { seed: 134, numRuns: 600 })
    t.ok(settled > 200, `${kind}: ${settled} were accepted`)
  }
})
