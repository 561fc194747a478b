import { capturedBody, protobufBody } from '../../support/protobuf.js'
import { differs, type Api, type Cases } from '../api.js'

const object = (apiVersion, kind, fields) => ({
  apiVersion,
  kind,
  ...fields,
  metadata: { name: 'web', ...fields.metadata },
})
const secret = (fields) => object('v1', 'Secret', fields)
const lease = (spec) => object('coordination.k8s.io/v1', 'Lease', { spec })
const labels = { app: 'web' }
const deployment = (container, pod = {}, spec = {}) =>
  object('apps/v1', 'Deployment', {
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1', ...container }], ...pod } },
      ...spec,
    },
  })

const tryEach = (values, build) => async (api: Api) => {
  for (const value of values) await api.create(build(value), { dryRun: 'All' })
}
const withLimit = (memory) => deployment({ resources: { limits: { memory } } })
const withSizeLimit = (sizeLimit) => deployment({}, { volumes: [{ name: 'scratch', emptyDir: { sizeLimit } }] })
const withPort = (port) => deployment({ ports: [port] })

const headers = { 'content-type': 'application/vnd.kubernetes.protobuf' }
const post = (api: Api, apiVersion, kind, bytes) =>
  api.raw('POST', api.collectionPath({ apiVersion, kind }), bytes, { headers, dryRun: 'All' })
const sentByKubectl = (command, apiVersion, kind) => (api: Api) => post(api, apiVersion, kind, capturedBody(command))

export default {
  'decimal quantities': tryEach([0.5, 2, '1000m', '1000', '1.5k', '0.10', '007', '1.', '.5'], withLimit),
  'binary quantities': tryEach(['1024Mi', '1.5Gi', '0.5Ki', '1000Ki', '8Ki', '01Ki', '0Gi', '0.1Mi', '9Ei'], withLimit),
  'quantities with exponents': tryEach(['1e3', '1E4', '10e-1', '1.5e3', '1e+6', '1e30', 1e21], withLimit),
  'quantities whose spelling is kept': tryEach(['1.500', '+1', '+1Gi', ' 1Gi ', '1.250k'], withLimit),
  'resource amounts are rounded up to thousandths': tryEach(
    ['100u', '1001u', '1n', '1e-4', '0.0001Ki', null],
    withLimit,
  ),
  'other quantities are rounded up to billionths': tryEach(
    ['100u', '0.0000000001', '1e-20', '12345678901234567890', 'm', '.'],
    withSizeLimit,
  ),
  'a quantity of too many digits': differs('quantity-digits', /^(code|body)/, tryEach(['1e600'], withSizeLimit)),
  'bad quantities': tryEach(['', '1x', '1K', '1 Gi', '1.2.3', '--1', '1e', '1Gi2', true, {}], withLimit),

  'empty values are dropped': (api) =>
    api.create(
      deployment({ args: [], env: null, tty: false, workingDir: '' }, { nodeSelector: {} }, { paused: false }),
    ),
  'zero is kept where it differs from unset': (api) =>
    api.create(deployment({ securityContext: { privileged: false, runAsUser: 0 } }, { affinity: {} }, { replicas: 0 })),
  'fields that Go always writes': (api) =>
    api.create(deployment({ env: [{ name: 'CPU', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } }] })),
  'nulls in lists and maps': async (api) => {
    await api.create(deployment({ args: ['a', null] }))
    await api.create(secret({ metadata: { labels: { empty: null } }, data: { empty: null } }))
  },
  'an empty list that is always written': differs('empty-list-owner', /managedFields/, (api) =>
    api.create(object('rbac.authorization.k8s.io/v1', 'Role', { rules: [] })),
  ),
  'unknown fields are named': async (api) => {
    const misspelt = deployment({ Args: ['a'], ports: [{ containerPort: 80, colour: 'red' }] }, {}, { constructor: 1 })
    await api.create(misspelt, { fieldValidation: 'Strict' })
    await api.create(misspelt)
  },

  'wrong types of scalars': tryEach(
    [{ containerPort: '80' }, { name: 1 }, { protocol: true }, { hostIP: [] }],
    withPort,
  ),
  'integers that do not fit': tryEach([1.5, 2 ** 31, -(2 ** 31) - 1], (containerPort) => withPort({ containerPort })),
  'wrong types of lists and structs': tryEach(
    [{ ports: {} }, { ports: [1] }, { args: 'a' }, { args: [1] }, { lifecycle: 3 }, { resources: { limits: [] } }],
    (container) => deployment(container),
  ),
  'wrong types of integers or strings': tryEach([true, 1.5, {}], (port) =>
    deployment({ livenessProbe: { tcpSocket: { port } } }),
  ),
  'wrong types in metadata': tryEach(
    [{ labels: { a: 1 } }, { labels: [] }, { finalizers: 'a' }, { uid: 1 }],
    (metadata) => secret({ metadata }),
  ),
  base64: tryEach(['YQ==', 'Y\nR==', '', [1, 2], 'abc', 'ab!c', 'YQ=a', 'YQ=', 'YQ==YQ==', 'Y===', 1], (value) =>
    secret({ data: { value } }),
  ),
  'times with microseconds': tryEach(
    ['2024-01-01T01:00:00.123456+01:00', '2024-01-01T00:00:00Z', '2024-01-01T00:00:00.123Z', null],
    (renewTime) => lease({ renewTime }),
  ),
  'bad times': tryEach(
    [
      '',
      'soon',
      '2020-01-01',
      '2020-13-01T00:00:00Z',
      '2023-02-29T00:00:00Z',
      '2020-01-01T00:00:00',
      '2020-01-01T00:00:00Zx',
      1,
    ],
    (creationTimestamp) => secret({ metadata: { creationTimestamp } }),
  ),

  'a Deployment in protobuf': sentByKubectl('create deployment', 'apps/v1', 'Deployment'),
  'a Secret in protobuf': sentByKubectl('create secret', 'v1', 'Secret'),
  'a ResourceQuota in protobuf': differs(
    'quota-counts',
    /^warnings/,
    sentByKubectl('create quota', 'v1', 'ResourceQuota'),
  ),
  'a PodDisruptionBudget in protobuf': sentByKubectl('create poddisruptionbudget', 'policy/v1', 'PodDisruptionBudget'),
  'a Lease in protobuf': (api) => {
    const type = ['coordination.k8s.io/v1', 'Lease'] as const
    return post(
      api,
      ...type,
      protobufBody(...type, { 1: { 1: 'web' }, 2: { 1: 'me', 4: { 1: 86400, 2: 5000 }, 5: 0, 99: 1 } }),
    )
  },
  'DeleteOptions in protobuf': async (api) => {
    await api.quiet.create(secret({}))
    await api.delete(secret({}), { headers, body: protobufBody('v1', 'DeleteOptions', { 2: { 1: 'another-uid' } }) })
    await api.delete(secret({}), { headers, body: protobufBody('v1', 'DeleteOptions', { 4: 'Background' }) })
  },
  'damaged protobuf': async (api) => {
    const path = api.collectionPath(secret({}))
    for (const bytes of [Buffer.from('{}'), capturedBody('create secret').subarray(0, 30)]) {
      api.record('code', (await api.unchecked.raw('POST', path, bytes, { headers })).code)
    }
  },
} satisfies Cases
