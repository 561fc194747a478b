import { builtInSchema, isServedBy } from '../../schemas/index.js'
import { incompatibility, shapeOf } from '../../schemas/shape.js'
import { ApiClient } from '../../src/runtime/client.js'
import { totalCapacity } from '../../syncer/cluster/capacity.js'
import { diagnose } from '../../syncer/health.js'
import { chooseVersion } from '../../syncer/negotiation/choose.js'
import { discover, lacksResource } from '../../syncer/negotiation/discovery.js'
import { ClusterShapes, shapesIn } from '../../syncer/negotiation/openapi.js'
import { answer, failure, startLoopback } from '../support/loopback.js'
import t from '../support/tap.js'

const text = { type: 'string' }
const objectOf = (fields, required?) => ({ type: 'object', fields, ...(required && { required }) })

t.test('a shape keeps structure alone, and ends where a schema contains itself', async (t) => {
  const tree = { type: 'object', properties: {} }
  Object.assign(tree.properties, { children: { type: 'array', items: { ...tree, description: 'Below.' } } })
  const properties = {
    metadata: { type: 'object', properties: { name: text } },
    port: { type: 'string', format: 'int-or-string' },
    tags: { type: 'object', additionalProperties: { ...text, maxLength: 3 } },
    free: { type: 'object', properties: { a: text }, 'x-kubernetes-preserve-unknown-fields': true },
    tree,
  }
  const fields = {
    metadata: { type: 'object' },
    port: {},
    tags: { type: 'object', values: text },
    free: { type: 'object' },
    tree: objectOf({ children: { type: 'array', items: { type: 'object' } } }),
  }
  t.strictSame(shapeOf({ type: 'object', properties, required: ['port'] }), objectOf(fields, ['port']))
})

t.test('only a type clash or a required field is incompatible', async (t) => {
  const spec = (fields, required?) => objectOf({ spec: { type: 'array', items: objectOf(fields, required) } })
  t.equal(incompatibility(spec({ a: text, b: text }), spec({ a: {}, c: text })), undefined)
  t.equal(incompatibility(spec({ a: { type: 'integer' } }), spec({ a: { type: 'number' } })), undefined)
  t.equal(
    incompatibility(spec({ a: text }), spec({ a: { type: 'integer' } })),
    'spec[*].a is of type string on the hub and integer on the cluster',
  )
  t.equal(
    incompatibility(spec({}), spec({ constructor: text }, ['constructor'])),
    'the cluster requires spec[*].constructor, which the hub lacks',
  )
})

t.test('no workload kind is incompatible with an older release', async (t) => {
  const kinds = ['v1 Pod', 'v1 Service', 'apps/v1 StatefulSet', 'batch/v1beta1 CronJob', 'networking.k8s.io/v1 Ingress']
  for (const [apiVersion, kind] of kinds.map((name) => name.split(' '))) {
    for (const release of ['1.20', '1.24'].filter((one) => isServedBy(one, apiVersion, kind))) {
      const [hub, cluster] = [undefined, release].map((one) => shapeOf(builtInSchema(apiVersion, kind, one)))
      t.equal(incompatibility(hub, cluster), undefined, `${kind} on ${release}`)
    }
  }
})

const cronJobs = (apiVersion) => ({ apiVersion, resource: 'cronjobs', kind: 'CronJob', namespaced: true })
const serving = (apiVersions, rest = {}) => ({
  served: new Map(apiVersions.map((apiVersion) => [apiVersion, [cronJobs(apiVersion)]])),
  broken: [],
  ready: true,
  ...rest,
})

t.test('choosing a version', async (t) => {
  const choose = (versions, discovery, cluster = () => text) => {
    const found = chooseVersion({ group: 'batch', resource: 'cronjobs', versions }, discovery, {
      hub: () => text,
      cluster,
    })
    return found && [found.answer.state, found.endpoint?.apiVersion, found.answer.message]
  }
  const both = serving(['batch/v1', 'batch/v1beta1'])
  const old = serving(['batch/v1beta1'])
  t.strictSame(choose(['v1beta1', 'v1'], both), ['Accepted', 'batch/v1beta1', undefined])
  t.strictSame(choose(['v1', 'v1beta1'], old), ['Accepted', 'batch/v1beta1', 'the cluster does not serve v1'])
  t.strictSame(choose(['legacy/v1'], serving(['legacy/v1'])), ['Accepted', 'legacy/v1', undefined])
  t.strictSame(choose(['v1', 'v2'], old), [
    'Incompatible',
    undefined,
    'the hub offers v1, v2; the cluster serves v1beta1',
  ])
  t.strictSame(
    choose(['v1', 'v1beta1'], both, ({ apiVersion }) => (apiVersion === 'batch/v1' ? { type: 'integer' } : text)),
    ['Accepted', 'batch/v1beta1', 'in v1, the object is of type string on the hub and integer on the cluster'],
  )
  t.match(
    chooseVersion({ group: 'batch', resource: 'cronjobs', versions: ['v1'] }, both, {
      hub: () => 'absent',
      cluster: () => text,
    }).answer,
    {
      state: 'Incompatible',
      message: 'the hub offers v1; the cluster serves v1, v1beta1; in v1, the hub has no schema',
    },
  )
  t.equal(choose(['v1', 'v1beta1'], { ...old, ready: false }), undefined, 'a starting server may lack what it has')
  t.equal(choose(['v1', 'v1beta1'], { ...old, broken: ['batch/v1'] }), undefined)
  t.equal(
    choose(['v1'], both, () => undefined),
    undefined,
  )
})

t.test('a resource is lacking only if discovery is whole', async (t) => {
  const lacks = (discovery) => lacksResource(discovery, { group: 'batch', resource: 'cronjobs' })
  const cases = [[], ['batch/v1']].map((one) => serving(one, { broken: ['other/v1'] }))
  cases.push(serving([], { ready: false }), serving([], { broken: ['batch/v2'] }))
  t.strictSame(cases.map(lacks), [true, false, false, false])
})

async function clusterOf(t, documents) {
  const fetched = []
  const server = await startLoopback(({ url, headers }, response) => {
    const document = documents[url]
    if (typeof document !== 'object') return answer(response, document ?? 404, failure(document ?? 404))
    if (headers['if-none-match'] === `"${document.tag}"`) return void response.writeHead(304).end()
    fetched.push(url)
    answer(response.setHeader('etag', `"${document.tag}"`), 200, document)
  })
  const client = new ApiClient(server.connection)
  t.teardown(() => Promise.all([client.close(), server.stop()]))
  return { client, fetched }
}

t.test('both forms of discovery tell which group is broken', async (t) => {
  const expected = serving(['batch/v1'], { broken: ['metrics/v1'], ready: false })
  const plain = await clusterOf(t, {
    '/readyz': 500,
    '/api': { versions: [] },
    '/apis': { groups: ['batch/v1', 'metrics/v1'].map((groupVersion) => ({ versions: [{ groupVersion }] })) },
    '/apis/batch/v1': { resources: [{ name: 'cronjobs', kind: 'CronJob', namespaced: true }] },
    '/apis/metrics/v1': 503,
  })
  t.strictSame(await discover(plain.client), expected)

  const resources = [{ resource: 'cronjobs', responseKind: { kind: 'CronJob' }, scope: 'Namespaced' }]
  const items = [
    { metadata: { name: 'batch' }, versions: [{ version: 'v1', resources }] },
    { metadata: { name: 'metrics' }, versions: [{ version: 'v1', freshness: 'Stale' }] },
  ]
  const aggregated = await clusterOf(t, { '/api': { items: [] }, '/apis': { items } })
  t.strictSame(await discover(aggregated.client), { ...expected, ready: true })
})

const definitionsOf = (properties) => ({
  CronJob: { properties, 'x-kubernetes-group-version-kind': [{ group: 'batch', version: 'v1', kind: 'CronJob' }] },
  Spec: { type: 'object', properties: { next: { $ref: '#/definitions/Spec' } } },
  'io.k8s.apimachinery.pkg.api.resource.Quantity': text,
})
const wanted = [cronJobs('batch/v1')]

t.test('references are followed, and a quantity has no type', async (t) => {
  const schemas = definitionsOf({
    spec: { allOf: [{ $ref: '#/components/schemas/Spec' }], default: {} },
    size: { $ref: '#/components/schemas/io.k8s.apimachinery.pkg.api.resource.Quantity' },
  })
  t.strictSame(
    shapesIn({ components: { schemas } }, wanted).get('batch/v1 CronJob'),
    objectOf({ spec: objectOf({ next: { type: 'object' } }), size: {}, metadata: { type: 'object' } }),
  )
})

t.test('an OpenAPI document is fetched only when it has changed', async (t) => {
  const documents = { '/openapi/v2': { tag: 1, definitions: definitionsOf({ a: text }) } }
  const { client, fetched } = await clusterOf(t, documents)
  const shapes = new ClusterShapes(client)
  const fields = async () => Object.keys((await shapes.read(wanted)).shapes.get('batch/v1 CronJob')?.fields ?? {})[0]
  t.strictSame([await fields(), await fields(), fetched.splice(0)], ['a', 'a', ['/openapi/v2']])

  const serverRelativeURL = '/openapi/v3/apis/batch/v1?hash=1'
  documents['/openapi/v3'] = { paths: { 'apis/batch/v1': { serverRelativeURL } } }
  documents[serverRelativeURL] = 503
  t.equal(await fields(), undefined, 'a document that fails gives no shape')
  documents[serverRelativeURL] = { components: { schemas: definitionsOf({ b: text }) } }
  t.strictSame([await fields(), await fields()], ['b', 'b'])
  t.strictSame(fetched, ['/openapi/v3', '/openapi/v3', serverRelativeURL, '/openapi/v3'])
})

t.test('capacity is summed over Nodes', async (t) => {
  const nodes = [
    { capacity: { cpu: '2', memory: '1Gi' }, allocatable: { cpu: '1500m' } },
    { capacity: { cpu: '4', gpu: '1' }, allocatable: { cpu: '4' } },
  ]
  t.strictSame(totalCapacity(nodes), { capacity: { cpu: '6', memory: '1Gi', gpu: '1' }, allocatable: { cpu: '5500m' } })
})

t.test('a watch is reported once it has failed for long enough', async (t) => {
  const since = (since) => ({ error: new Error('refused'), since })
  const health = (symptoms) => diagnose({ heardSince: 0, watches: [], ...symptoms }, 100)
  t.strictSame(health({ cluster: since(101) }), { warning: undefined })
  t.strictSame(health({ cluster: since(100) }), { problem: 'the cluster cannot be watched: refused' })
  t.strictSame(health({ hub: since(50) }), { problem: 'the hub cannot be watched: refused' })
  t.strictSame(health({ hub: since(50), heardSince: 150 }), { warning: undefined }, 'the hub has only just come back')
  t.strictSame(health({ watches: [['nodes', since(50)]], discovery: 'discovery fails for metrics/v1' }), {
    warning: 'discovery fails for metrics/v1; nodes cannot be watched: refused',
  })
})
