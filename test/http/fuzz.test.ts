/** Whatever is sent, the hub answers, and never with a failure of its own. */
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { yamlFormat } from '../../src/http/answer-formats.js'
import { decodeYaml } from '../../src/http/codecs/yaml.js'
import { hubKinds } from '../../src/hub/index.js'
import { formatSelector, matchesSelector, parseLabelSelector } from '../../src/runtime/selectors.js'
import { configMap, deployment } from '../parity/objects.js'
import { startTestHub } from '../support/hub.js'
import t from '../support/tap.js'

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments'
const hub = await startTestHub()
t.teardown(hub.stop)
for (const name of ['a', 'b', 'c']) await hub.request('POST', CONFIG_MAPS, configMap(name, { labels: { a: name } }))
const { body: web } = await hub.request('POST', DEPLOYMENTS, deployment())

const oddWords = [
  '',
  '__proto__',
  'constructor',
  'toString',
  '0',
  '-1',
  '1e3',
  '9'.repeat(30),
  '\0',
  '😀',
  '\n',
  '"',
  '%',
]
const word = fc.oneof(fc.constantFrom(...oddWords), fc.string({ unit: 'binary', maxLength: 6 }))
const oneOf = (...usual) => fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...usual) }, word)
const joined = (...tokens) => fc.array(oneOf(...tokens), { maxLength: 8 }).map((parts) => parts.join(''))
const value = fc.oneof(word, fc.jsonValue({ maxDepth: 2 }), fc.array(fc.dictionary(word, word), { maxLength: 2 }))

/** `requests` gives arguments for `hub.request`. Each of `codes` must occur, which shows how far the inputs got. */
async function survives(t, requests, codes, numRuns = 600) {
  const seen = new Set()
  const property = fc.asyncProperty(requests, async (request) => {
    const { code, body } = await hub.request(...request)
    seen.add(code)
    assert.ok(code < 500 || body.reason === 'Timeout', body.message)
    assert.ok(code < 400 || (body.kind === 'Status' && body.code === code), JSON.stringify(body))
  })
  await t.resolves(fc.assert(property, { seed: 3, numRuns }))
  t.strictSame(
    codes.filter((code) => !seen.has(code)),
    [],
  )
}

const listWith = (query) => ['GET', `${CONFIG_MAPS}?${new URLSearchParams(query)}`]

t.test('a label selector means the same after formatting and parsing', async (t) => {
  const name = fc.constantFrom('a', 'in', 'notin', 'constructor')
  const labels = fc.dictionary(name, fc.constantFrom('', 'b', 'in'))
  const requirement = fc.oneof(
    fc.record({ key: name, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
    fc.record({
      key: name,
      operator: fc.constantFrom('In', 'NotIn'),
      values: fc.subarray(['', 'b', 'in'], { minLength: 1 }),
    }),
  )
  const selector = fc.record({ matchLabels: labels, matchExpressions: fc.array(requirement, { maxLength: 2 }) })
  const agrees = (selector, labels) =>
    matchesSelector(parseLabelSelector(formatSelector(selector)), labels) === matchesSelector(selector, labels)
  t.doesNotThrow(() => fc.assert(fc.property(selector, labels, agrees), { seed: 3, numRuns: 2000 }))
})

t.test('a YAML answer reads back as the JSON that it was made from', async (t) => {
  const text = fc.oneof(word, fc.constantFrom('yes', 'No', 'e3', '<<', '~', 'a: b', '\x85', '\u2028', 'k'.repeat(1100)))
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.constant(null),
      fc.array(tie('tree'), { maxLength: 3 }),
      fc.dictionary(text, tie('tree'), { maxKeys: 3 }),
    ),
  }))
  const property = fc.asyncProperty(tree, fc.nat(25), async (leaf, depth) => {
    const json = JSON.stringify({ top: Array.from({ length: depth }).reduce((inner) => ({ inner }), leaf) })
    const { value } = await decodeYaml(yamlFormat.document([Buffer.from(json)]), { findDuplicates: false })
    assert.equal(JSON.stringify(value), json)
  })
  await t.resolves(fc.assert(property, { seed: 3, numRuns: 300 }))
})

t.test('selectors', async (t) => {
  const labelSelector = joined('a', 'b', '=', '!=', '!', ',', ' in ', ' notin ', '(', ')', '>', '1', '/')
  const fieldSelector = joined('metadata.name', 'metadata.namespace', '=', '!=', ',', '\\', 'a', '/')
  await survives(t, fc.oneof(fc.record({ labelSelector }), fc.record({ fieldSelector })).map(listWith), [200, 400])
})

t.test('continue tokens', async (t) => {
  const genuine = (await hub.request(...listWith({ limit: 1 }))).body.metadata.continue
  const fields = JSON.parse(Buffer.from(genuine, 'base64url').toString())
  const altered = fc
    .tuple(fc.constantFrom(...Object.keys(fields)), fc.oneof(value, fc.integer()))
    .map(([key, other]) => Buffer.from(JSON.stringify({ ...fields, [key]: other })).toString('base64url'))
  const cut = fc.nat(genuine.length).map((length) => genuine.slice(0, length))
  await survives(t, fc.record({ continue: fc.oneof(altered, cut, word), limit: fc.nat(2) }).map(listWith), [200, 400])
})

t.test('methods, paths, parameters and headers', async (t) => {
  const segment = oneOf('a', 'web', 'status', 'scale', 'finalize', 'namespaces', 'v1', 'v3', '*', '..').map(
    encodeURIComponent,
  )
  const start = fc.constantFrom(
    '',
    '/api',
    '/apis/apps',
    '/openapi',
    '/clusters',
    '/services',
    CONFIG_MAPS,
    `${DEPLOYMENTS}/web`,
    '/%',
    '/%ff',
  )
  const parameter = fc.constantFrom(
    'limit',
    'resourceVersion',
    'resourceVersionMatch',
    'fieldManager',
    'force',
    'includeObject',
    'gracePeriodSeconds',
    'propagationPolicy',
    'fieldValidation',
    'timeoutSeconds',
  )
  const mediaType = fc.oneof(
    fc.constantFrom(
      'application/json',
      'application/yaml',
      'application/json;as=Table;g=meta.k8s.io;v=v1',
      'application/vnd.kubernetes.protobuf',
      'application/merge-patch+json',
      'application/json-patch+json',
      'application/apply-patch+yaml',
    ),
    fc.string(),
  )
  const requests = fc
    .tuple(
      fc.constantFrom('GET', 'GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'PURGE'),
      start,
      fc.array(segment, { maxLength: 2 }),
      fc.dictionary(parameter, oneOf('1', 'Exact'), { maxKeys: 2 }),
      fc.record({ accept: mediaType, 'content-type': mediaType }, { requiredKeys: [] }),
      fc.constantFrom(undefined, '{}', '[]', 'null', 'k8s\0'),
    )
    .map(([method, start, segments, query, { accept, ...headers }, body]) => [
      method,
      `${[start, ...segments].join('/') || '/'}?dryRun=All&${new URLSearchParams(query)}`,
      method === 'GET' ? undefined : body,
      // Never YAML, so that the answer can be checked.
      { ...headers, ...(accept && { accept: `${accept.replace('yaml', 'json')},*/*` }) },
    ])
  await survives(t, requests, [200, 400, 404, 405, 415], 700)
})

function pathsIn(object, path = []) {
  const children = typeof object === 'object' && object !== null ? Object.entries(object) : []
  return [path, ...children.flatMap(([key, child]) => pathsIn(child, [...path, key]))]
}

/** The object with any one of its values replaced. */
function damaged(object) {
  const replace = (within, [key, ...rest], other) =>
    key === undefined ? other : Object.assign(structuredClone(within), { [key]: replace(within[key], rest, other) })
  return fc
    .tuple(fc.constantFrom(...pathsIn(object)), value)
    .map(([path, other]) => JSON.stringify(replace(object, path, other)))
}

const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'a', uid: 'a', controller: true }]
const richMetadata = { ...web.metadata, generateName: 'a', labels: { a: 'b' }, finalizers: ['a/b'], ownerReferences }

t.test('bodies of every verb', async (t) => {
  const object = { ...web, metadata: richMetadata }
  const { managedFields, ...applicable } = richMetadata
  const scale = (await hub.request('GET', `${DEPLOYMENTS}/web/scale`)).body
  const options = { kind: 'DeleteOptions', dryRun: ['All'], propagationPolicy: 'Orphan', preconditions: { uid: 'a' } }
  const sending = (method, path, body, type = 'json') =>
    damaged(body).map((text) => [
      method,
      `${DEPLOYMENTS}${path}?dryRun=All&fieldManager=a`,
      text,
      { 'content-type': `application/${type}` },
    ])
  const requests = fc.oneof(
    sending('POST', '', { ...web, metadata: { ...richMetadata, name: '', resourceVersion: '' } }),
    sending('PUT', '/web', object),
    sending('PUT', '/web/status', object),
    sending('PUT', '/web/scale', scale),
    sending('PATCH', '/web/scale', scale, 'apply-patch+yaml'),
    sending('PATCH', '/web', object, 'merge-patch+json'),
    sending('PATCH', '/web', object, 'strategic-merge-patch+json'),
    sending('PATCH', '/web', { ...web, metadata: applicable }, 'apply-patch+yaml'),
    sending('DELETE', '/absent', options),
  )
  await survives(t, requests, [200, 201, 400, 404, 409, 422], 1200)
})

/** Objects of the schema's types, with arbitrary content, so that they get as far as defaults and validation. */
function fitting(schema, random, depth = 0) {
  const pick = (...choices) => choices[random.next().value % choices.length]
  const child = (of) => fitting(of, random, depth + 1)
  if (schema.type === 'array') return Array.from({ length: pick(0, 1, 2) }, () => child(schema.items ?? {}))
  if (schema.type === 'boolean') return pick(true, false)
  if (schema.type === 'integer' || schema.type === 'number') return pick(-1, 0, 1, 80, 2 ** 31 - 1)
  if (schema.format === 'date-time') return '2001-01-01T00:00:00Z'
  if (schema.format === 'byte') return 'YQ=='
  if (schema.format === 'quantity') return pick('0', '-1', '1Ei')
  if (schema.type !== 'object') return pick('a', 'a', ...(schema.enum ?? []), pick(...oddWords))
  if (schema.additionalProperties) return { [pick('a', 'cpu', ...oddWords)]: child(schema.additionalProperties) }
  const chosen = Object.entries(schema.properties ?? {}).filter(([key]) => key === 'spec' || (depth < 9 && pick(0, 1)))
  return Object.fromEntries(chosen.map(([key, property]) => [key, child(property)]))
}

t.test('well-typed objects of every kind', async (t) => {
  const versions = hubKinds
    .filter((kind) => !kind.access)
    .flatMap((kind) => kind.versions.map((version) => ({ kind, version })))
  const requests = fc
    .tuple(fc.constantFrom(...versions), fc.infiniteStream(fc.noBias(fc.nat())))
    .map(([{ kind, version }, random]) => {
      const group = version.group ?? kind.group
      const apiVersion = group ? `${group}/${version.name}` : version.name
      const path = `/${group ? 'apis' : 'api'}/${apiVersion}${kind.namespaced ? '/namespaces/default' : ''}/${kind.plural}`
      const body = { ...fitting(version.schema(), random), apiVersion, kind: kind.kind, metadata: { name: 'fuzzed' } }
      return ['POST', `${path}?dryRun=All`, body]
    })
  await survives(t, requests, [201, 422], 1200)
})
