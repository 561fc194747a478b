import fc from 'fast-check'
import assert from 'node:assert/strict'
import { builtInSchema } from '../../../schemas/index.js'
import { decodeProtobuf } from '../../../src/http/codecs/protobuf.js'
import { coerceBuiltIn } from '../../../src/registry/coerce.js'
import { captured, capturedBody, encode, protobufBody } from '../../support/protobuf.js'
import t from '../../support/tap.js'

async function read(bytes) {
  const object = await decodeProtobuf(bytes)
  assert.deepEqual(coerceBuiltIn(object, builtInSchema(object.apiVersion, object.kind)), [])
  return object
}

t.test("kubectl's bodies read as their JSON would", async (t) => {
  const labels = { app: 'web' }
  const containers = [{ name: 'nginx', image: 'nginx', ports: [{ containerPort: 80 }], resources: {} }]
  t.strictSame(await read(capturedBody('create deployment')), {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web', labels },
    spec: {
      replicas: 0,
      selector: { matchLabels: labels },
      strategy: {},
      template: { metadata: { labels }, spec: { containers } },
    },
    status: {},
  })
  t.strictSame((await read(capturedBody('create namespace'))).metadata, { name: 'web' })
  t.strictSame((await read(capturedBody('create secret'))).data, { password: Buffer.from('é1').toString('base64') })
  t.strictSame((await read(capturedBody('create quota'))).spec, { hard: { cpu: '500m', memory: '1Gi' } })
  t.equal((await read(capturedBody('create poddisruptionbudget'))).spec.minAvailable, '50%')
  t.equal((await read(capturedBody('create service'))).spec.ports[0].targetPort, 8080)
  t.strictSame((await read(capturedBody('create token'))).spec, { expirationSeconds: 3600 })
  t.strictSame((await read(capturedBody('auth can-i'))).spec.resourceAttributes, {
    namespace: 'default',
    verb: 'get',
    resource: 'pods',
  })
})

t.test('types with a JSON form of their own', async (t) => {
  const metadata = { 8: { 1: 86400 }, 17: { 7: { 1: '{"f:spec":{}}' } } }
  const lease = await read(
    protobufBody('coordination.k8s.io/v1', 'Lease', { 1: metadata, 2: { 4: { 1: 1, 2: 2000 } } }),
  )
  t.strictSame(lease.metadata, {
    creationTimestamp: '1970-01-02T00:00:00Z',
    managedFields: [{ fieldsV1: { 'f:spec': {} } }],
  })
  t.strictSame(lease.spec, { renewTime: '1970-01-01T00:00:01.000002Z' })
  t.has(await read(protobufBody('apps/v1', 'ControllerRevision', { 2: { 1: '{"a":[1]}' }, 3: -5 })), {
    data: { a: [1] },
    revision: -5,
  })
  const review = await read(
    protobufBody('authorization.k8s.io/v1', 'SubjectAccessReview', { 2: { 5: { 1: 'scopes', 2: { 1: ['a', 'b'] } } } }),
  )
  t.strictSame(review.spec, { extra: { scopes: ['a', 'b'] } })
})

t.test('inlined structs, packed lists, unknown fields and odd keys', async (t) => {
  const volume = { 1: 'settings', 2: { 19: { 1: { 1: 'web' } } } }
  const spec = { 1: volume, 7: { 1: '__proto__', 2: 'a' }, 14: { 4: [Buffer.from([1, 2]), 3] }, 999: 'newer' }
  t.equal(
    JSON.stringify((await read(protobufBody('v1', 'Pod', { 2: spec }))).spec),
    '{"volumes":[{"name":"settings","configMap":{"name":"web"}}],"nodeSelector":{"__proto__":"a"},"securityContext":{"supplementalGroups":[1,2,3]}}',
  )
})

t.test('DeleteOptions are read in any group', async (t) => {
  t.strictSame(await read(protobufBody('example.com/v7', 'DeleteOptions', { 1: 0, 4: 'Orphan' })), {
    apiVersion: 'example.com/v7',
    kind: 'DeleteOptions',
    gracePeriodSeconds: 0,
    propagationPolicy: 'Orphan',
  })
})

t.test('bad bodies get 400', async (t) => {
  const refused = (bytes, message) => t.rejects(decodeProtobuf(bytes), { code: 400, message })
  await refused(Buffer.from('{}'), /does not appear to be a protobuf message/)
  await refused(protobufBody('v1', 'Widget', {}), /no kind "Widget" is registered for version "v1"/)
  await refused(protobufBody('v1', 'Pod', { 1: 7 }), /wrong wireType = 0/)
  await refused(protobufBody('v1', 'Pod', { 1: { 7: 2 ** 60 } }), /within ±2\^53/)
  await refused(capturedBody('create deployment').subarray(0, 60), /out of range/)
  const deep = Array.from({ length: 300 }).reduce((inner) => encode({ 28: inner }), encode({}))
  const crd = protobufBody('apiextensions.k8s.io/v1', 'CustomResourceDefinition', { 2: { 7: { 4: { 1: deep } } } })
  await refused(crd, /more than 256 levels/)
})

t.test('a damaged body is read or refused with 400', async (t) => {
  const outcomes = new Set()
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 })
  const attempt = async ([, base64], changes) => {
    const bytes = Buffer.from(base64, 'base64')
    for (const [at, byte] of changes) bytes[at % bytes.length] = byte
    outcomes.add(
      await read(bytes).then(
        () => 200,
        (error) => error.code ?? error,
      ),
    )
  }
  await fc.assert(fc.asyncProperty(fc.constantFrom(...captured), damage, attempt), { seed: 134, numRuns: 4000 })
  t.strictSame([...outcomes].sort(), [200, 400])
})
