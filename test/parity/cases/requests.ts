import { parse } from 'yaml'
import { type Api, type Cases, differs } from '../api.js'
import { configMap, configMaps, deployment } from '../objects.js'

const typed = (type: string) => ({ headers: { 'content-type': type } })
const post = (api: Api, body: unknown, options = {}) => api.raw('POST', api.collectionPath(configMaps), body, options)
const strays = { ...configMap('a', { colour: 'red' }), spec: { a: 1 } }
const repeats = '{"metadata":{"name":"a"},"data":{"key":"1","key":"2"}}'
const directives = [undefined, 'Ignore', 'Warn', 'Strict']

const bodies: Cases = {
  'unknown fields': async (api) => {
    for (const fieldValidation of directives) await api.create(strays, { fieldValidation, dryRun: 'All' })
  },
  'duplicate fields': async (api) => {
    for (const fieldValidation of directives) await post(api, repeats, { fieldValidation, dryRun: 'All' })
  },
  'unknown fields in an update': async (api) => {
    await api.quiet.create(configMap())
    for (const fieldValidation of directives) await api.update(strays, { fieldValidation })
  },
  'unknown fields inside lists': (api) => {
    const object = deployment()
    Object.assign(object.spec.template.spec.containers[0], { Image: 'x', ports: [{ containerPort: 80, port: 80 }] })
    return api.create(object, { fieldValidation: 'Strict' })
  },
  'warnings come with a refusal too': (api) => api.create({ ...configMap('Bad'), stray: 1 }),
  'a YAML body': (api) =>
    post(
      api,
      'kind: ConfigMap\napiVersion: v1\nmetadata: {name: a}\nimmutable: yes\ndata:\n  a: &x |\n    text\n  b: *x\n',
      typed('application/yaml'),
    ),
  'a YAML answer': async (api) => {
    await api.quiet.create(configMap('a', {}, { a: 'yes', b: '1', c: 'two\nlines', on: '', e3: '- a: #', f: 'é' }))
    for (const path of [configMap(), configMap('missing')]
      .map(api.path)
      .concat([configMaps, deployment()].map(api.collectionPath))) {
      const { code, headers, body } = await api.unchecked.raw('GET', path, undefined, {
        headers: { accept: 'application/yaml' },
      })
      api.record(path, { code, type: headers['content-type'], body: parse(body, { schema: 'core' }) })
    }
  },
  'the kind may be left out': (api) => post(api, { metadata: { name: 'a' } }),
  'another version in the body': differs('go-wording', /message$/, (api) =>
    post(api, { ...configMap(), apiVersion: 'v2' }),
  ),
  'another kind in the body': differs('go-wording', /message$/, (api) => post(api, { ...configMap(), kind: 'Secret' })),
  'a field of the wrong type': async (api) => {
    await api.create(configMap('a', {}, { key: 1 }))
    await api.create(configMap('a', { labels: [] }))
    await api.create(deployment({ replicas: '1' }))
  },
  'bodies that are no object': async (api) => {
    for (const body of ['', '{', '[]', '"text"']) {
      const { code, body: status } = await api.unchecked.raw('POST', api.collectionPath(configMaps), body)
      api.record(`POST ${body}`, [code, status.reason])
    }
  },
  'a body that is too large': (api) => api.create(configMap('a', {}, { key: '-'.repeat(3 << 20) })),
  'keys that mean something to JavaScript': async (api) => {
    const data = JSON.parse('{"__proto__":"a","constructor":"b","toString":"c"}')
    await api.create(configMap('a', { labels: { constructor: 'a' } }, data))
    await api.patch(configMap(), 'merge', '{"data":{"__proto__":"changed"}}')
    for (const labelSelector of ['constructor', 'toString']) await api.list(configMaps, { labelSelector })
  },
  'text outside ASCII': async (api) => api.get(await api.create(configMap('a', {}, { key: '<é😀\u2028\0>' }))),
}

const mediaTypes: Cases = {
  'a media type with parameters, or none': async (api) => {
    await api.create(configMap('a'), typed('application/json; charset=utf-8'))
    await api.create(configMap('b'), { headers: { 'content-type': undefined } })
  },
  'media types that are not read': async (api) => {
    await api.quiet.create(configMap())
    await api.create(configMap(), typed('text/plain'))
    await api.update(configMap(), typed('application/merge-patch+json'))
    await api.delete(configMap(), { body: {}, ...typed('text/plain') })
  },
  'a patch of no known type': differs('router-errors', /^body\.(message|details)$/, (api) =>
    api.raw('PATCH', api.path(configMap()), {}, typed('application/json')),
  ),
  'a media type that is not written': differs('router-errors', /^body\.(message|details)$/, (api) =>
    api.list(configMaps, { headers: { accept: 'text/html' } }),
  ),
  'protobuf with JSON as the second choice': differs('protobuf-answers', /^(mediaType|body)$/, (api) =>
    api.list(configMaps, { headers: { accept: 'application/vnd.kubernetes.protobuf, */*' } }),
  ),
}

const options: Cases = {
  'an invalid dryRun': async (api) => {
    await api.create(configMap(), { dryRun: 'true' })
    await api.update(configMap(), { dryRun: ['All', 'None'] })
    await api.patch(configMap(), 'merge', {}, { dryRun: '' })
    await api.delete(configMap(), { dryRun: 'all' })
  },
  'an invalid fieldValidation': (api) => api.create(configMap(), { fieldValidation: 'strict' }),
  'an invalid fieldManager': async (api) => {
    await api.create(configMap(), { manager: 'm'.repeat(129) })
    await api.create(configMap(), { manager: 'é\tb' })
  },
  'apply needs a manager, and only apply takes force': async (api) => {
    await api.apply(configMap(), { manager: undefined })
    await api.patch(configMap(), 'merge', {}, { force: true })
    await api.patch(configMap(), 'merge', {}, { force: false })
  },
  'invalid delete options': async (api) => {
    await api.delete(configMap(), { propagationPolicy: 'Sideways' })
    await api.delete(configMap(), { body: { propagationPolicy: 'Orphan', orphanDependents: true } })
    await api.deleteCollection(configMaps, { propagationPolicy: 'Sideways' })
    await api.delete(configMap(), { gracePeriodSeconds: 'soon' })
  },
  'delete options of the wrong type': differs('client-faults', /^code$/, (api) =>
    api.delete(configMap(), { body: { gracePeriodSeconds: 'soon' } }),
  ),
  'delete options in the body replace those in the query': async (api) => {
    await api.delete(await api.quiet.create(configMap()), { propagationPolicy: 'Sideways', body: {} })
  },
  'unknown parameters are ignored, and of repeated ones the first counts': async (api) => {
    await api.create(configMap(), { colour: 'red', fieldManager: ['first', 'second'], timeout: '10s' })
    await api.list(configMaps, { watch: 'false', pretty: true })
    await api.list(configMaps, { watch: '0' })
  },
}

const requesting =
  (...requests: string[]) =>
  async (api: Api) => {
    await api.quiet.create(configMap())
    await api.quiet.create(deployment())
    for (const [method, path] of requests.map((request) => request.split(' '))) {
      await api.raw(method, path.replace('~', `/namespaces/${api.namespace}`), /^P/.test(method) ? {} : undefined)
    }
  }

const routes: Cases = {
  'unknown resources and versions': requesting(
    'GET /api/v1~/things',
    'GET /apis/apps/v1/things',
    'GET /apis/apps/v9~/deployments',
    'GET /api/v2',
  ),
  'unknown groups and paths': differs(
    'router-errors',
    /^(mediaType|body)$/,
    requesting('GET /apis/example.org/v1/things', 'GET /apis/example.org', 'GET /nowhere'),
  ),
  'unknown subresources': requesting(
    'GET /api/v1~/configmaps/a/status',
    'GET /api/v1~/configmaps/a/scale',
    'GET /apis/apps/v1~/deployments/web/status/more',
  ),
  'the wrong scope': requesting('GET /api/v1/configmaps/a', 'GET /apis/rbac.authorization.k8s.io/v1~/clusterroles'),
  'wrong methods on a collection': requesting(
    'PUT /api/v1~/configmaps',
    'PATCH /api/v1~/configmaps',
    'POST /api/v1/configmaps',
  ),
  'wrong methods on an object': requesting(
    'POST /api/v1~/configmaps/a',
    'DELETE /apis/apps/v1~/deployments/web/status',
    'POST /apis/apps/v1~/deployments/web/scale',
  ),
  'no deletecollection across namespaces, or of them': requesting(
    'DELETE /api/v1/configmaps?dryRun=All',
    'DELETE /api/v1/namespaces?dryRun=All',
  ),
  'a trailing slash': requesting('GET /api/v1~/configmaps/', 'GET /api/v1~/configmaps/a/'),
  'a name that no path may hold': requesting('GET /api/v1~/configmaps/a%25b'),
  'HEAD of an object': requesting('HEAD /api/v1~/configmaps/a'),
}

export default { ...bodies, ...mediaTypes, ...options, ...routes } satisfies Cases
