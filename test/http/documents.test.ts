import { builtInSchema } from '../../schemas/index.js'
import { discoveryDocument } from '../../src/http/discovery.js'
import { openApiDocument } from '../../src/http/openapi/index.js'
import { builtInVersion } from '../../src/registry/built-in-version.js'
import t from '../support/tap.js'

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList'
const widgetSchema = {
  type: 'object',
  properties: {
    spec: {
      type: 'object',
      description: 'What is wanted.',
      required: ['size', 'note'],
      properties: { size: { type: 'integer', default: 1 }, note: { type: 'string', nullable: true } },
    },
  },
}
const custom = (kind, versions, extras) => ({
  group: 'example.com',
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: false,
  custom: true,
  versions: versions.map((version) => ({ schema: () => widgetSchema, ...version })),
  ...extras,
})
const pod = {
  group: '',
  kind: 'Pod',
  plural: 'pods',
  namespaced: true,
  hasStatus: true,
  versions: [builtInVersion('v1', 'Pod')],
}
const event = {
  group: '',
  kind: 'Event',
  plural: 'events',
  shortNames: ['ev'],
  namespaced: true,
  versions: [builtInVersion('v1', 'Event'), builtInVersion('events.k8s.io/v1', 'Event', { group: 'events.k8s.io' })],
}
const versionNames = ['next', 'v1alpha1', 'v10beta1', 'v2beta2', 'v2beta10', 'v1']
const widget = custom('Widget', [
  ...versionNames.map((name) => ({ name })),
  { name: 'v2', hasStatus: true, scale: {} },
  { name: 'v3', unserved: true },
])
const kinds = [
  widget,
  custom('Report', [{ name: 'v1' }], { access: 'readOnly' }),
  custom('Body', [{ name: 'v1' }], { access: 'hidden' }),
  pod,
  event,
]
const discover = (path, accept = '*/*') => discoveryDocument(kinds, path.split('/'), accept, 'hub:6443')
const open = (path, served = kinds) => openApiDocument(served, path.split('/'), 'application/json')
const parsed = async (path, served) => JSON.parse((await open(path, served)).body)

t.test('groups and versions come best first', async (t) => {
  t.strictSame(
    discover('apis').body.groups.map((group) => group.preferredVersion.groupVersion),
    ['events.k8s.io/v1', 'example.com/v2'],
  )
  t.strictSame(
    discover('apis/example.com').body.versions.map(({ version }) => version),
    ['v2', 'v1', 'v10beta1', 'v2beta10', 'v2beta2', 'v1alpha1', 'next'],
  )
  t.strictSame(discover('api').body.versions, ['v1'])
})

t.test('discovery shows what may be used, per version', async (t) => {
  const names = (path) => discover(path).body.resources.map(({ name }) => name)
  t.strictSame(names('api/v1'), ['events', 'pods', 'pods/status'])
  t.strictSame(names('apis/example.com/v2'), ['widgets', 'widgets/status', 'widgets/scale'])
  t.strictSame(names('apis/example.com/v1'), ['reports', 'widgets'])
  t.strictSame(discover('apis/example.com/v1').body.resources[0].verbs, ['get', 'list', 'watch'])
  for (const path of ['apis/example.com/v3', 'apis/constructor', 'apis//v1', 'api/v2'])
    t.equal(discover(path), undefined, path)
})

t.test('the aggregated form is for clients that prefer it', async (t) => {
  t.equal(discover('apis', `${AGGREGATED},application/json`).contentType, AGGREGATED)
  t.equal(discover('apis', `application/json,${AGGREGATED}`).contentType, 'application/json')
  t.equal(discover('apis', `${AGGREGATED.replace('v2', 'v2beta1')},application/json`).contentType, 'application/json')
  t.equal(discover('api/v1', AGGREGATED).body.kind, 'APIResourceList')
  t.strictSame(
    discover('api', AGGREGATED).body.items[0].versions[0].resources.map(({ resource }) => resource),
    ['events', 'pods'],
  )
})

t.test('every reference in an OpenAPI document resolves', async (t) => {
  for (const path of ['v2', ...Object.keys((await parsed('v3')).paths).map((path) => `v3/${path}`)]) {
    const document = await parsed(path)
    const names = [...JSON.stringify(document).matchAll(/"\$ref":"[^"]*\/([^"]*)"/g)].map(([, name]) => name)
    const missing = names.filter((name) => !(document.definitions ?? document.components.schemas)[name])
    t.strictSame([names.length > 0, missing], [true, []], path)
  }
  t.equal(await open('v3/apis/example.com/v3'), undefined)
})

t.test('only built-in kinds offer strategic merge', async (t) => {
  const offers = async (version, path) =>
    'application/strategic-merge-patch+json' in
    (await parsed(`v3/${version}`)).paths[`/${version}/${path}`].patch.requestBody.content
  t.equal(await offers('api/v1', 'namespaces/{namespace}/pods/{name}'), true)
  t.equal(await offers('apis/example.com/v1', 'widgets/{name}'), false)
})

t.test('version 2 leaves out what it cannot say', async (t) => {
  const name = 'com.example.v1.Widget'
  t.strictSame(
    (await parsed('v3/apis/example.com/v1')).components.schemas[name].properties.spec,
    widgetSchema.properties.spec,
  )
  t.strictSame((await parsed('v2')).definitions[name].properties.spec, {
    type: 'object',
    description: 'What is wanted.',
    required: ['size'],
    properties: { size: { type: 'integer' }, note: {} },
  })
})

t.test('documents follow the kinds that they are built from', async (t) => {
  const document = await open('v3/api/v1')
  t.equal(await open('v3/api/v1', [event, pod]), document, 'shared between workspaces')
  t.equal(
    (await parsed('v3')).paths['api/v1'].serverRelativeURL,
    `/openapi/v3/api/v1?hash=${JSON.parse(document.etag)}`,
  )
  const old = [event, { ...pod, versions: [{ name: 'v1', schema: () => builtInSchema('v1', 'Pod', '1.20') }] }]
  const hasOs = async (served) =>
    'os' in (await parsed('v3/api/v1', served)).components.schemas['io.k8s.api.core.v1.PodSpec'].properties
  t.strictSame([await hasOs(kinds), await hasOs(old)], [true, false])
  t.not((await open('v3/api/v1', old)).etag, document.etag)
})

t.test('the cache lets old documents go', async (t) => {
  const before = await open('v2')
  const schema = () => ({ type: 'object', description: 'x'.repeat(6 * 2 ** 20) })
  for (const kind of ['A', 'B', 'C']) await open('v2', [custom(kind, [{ name: 'v1', schema }])])
  const after = await open('v2')
  t.not(after, before)
  t.equal(after.etag, before.etag)
})
