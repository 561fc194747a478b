import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { once } from 'node:events'
import { each, present } from '../../src/registry/validation/checks.js'
import { configMap, deployment } from '../parity/objects.js'
import { crdOf, object, versionOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { requesterFor } from '../support/requester.js'
import t from '../support/tap.js'

const MiB = 1 << 20
const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments'
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const DEFAULT_ACCOUNT = '/api/v1/namespaces/default/serviceaccounts/default'
const hub = await startTestHub()
t.teardown(hub.stop)
const { store } = hub.client.registry
// The last of the hub's own writes at start-up.
await eventually('the hub to settle', async () => (await hub.request('GET', DEFAULT_ACCOUNT)).code === 200)

const typed = (type) => ({ 'content-type': type })
const text = (bytes) => 'x'.repeat(bytes)

/** The request is refused with this code and message, and writes nothing. */
async function refuses(t, code, message, ...request) {
  const before = await store.revision()
  const { body } = await hub.request(...request)
  t.strictSame([body.kind, body.code, await store.revision()], ['Status', code, before])
  t.match(body.message, message)
}

const accepts = async (t, method, path, ...rest) =>
  t.ok((await hub.request(method, `${path}?dryRun=All`, ...rest)).code < 300)

t.test('request body', async (t) => {
  const padded = (bytes) => JSON.stringify(configMap()).padEnd(bytes)
  await accepts(t, 'POST', CONFIG_MAPS, padded(3 * MiB))
  await refuses(t, 413, 'limit is 3145728', 'POST', CONFIG_MAPS, padded(3 * MiB + 1))
})

t.test('URL and headers', async (t) => {
  await refuses(t, 413, '65536 bytes', 'GET', `${CONFIG_MAPS}?padding=${text(65_536)}`)
})

t.test('stored object', async (t) => {
  const withArgument = (bytes) => {
    const sent = deployment()
    Object.assign(sent.spec.template.spec.containers[0], { args: [text(bytes)] })
    return sent
  }
  await accepts(t, 'POST', DEPLOYMENTS, withArgument(1.5 * MiB - 4096))
  await refuses(t, 413, 'the limit for a stored object is 1572864 bytes', 'POST', DEPLOYMENTS, withArgument(1.5 * MiB))
})

t.test('items of lists and maps', async (t) => {
  const withArguments = (count) => {
    const sent = deployment()
    Object.assign(sent.spec.template.spec.containers[0], { args: Array(count).fill('') })
    return sent
  }
  await accepts(t, 'POST', DEPLOYMENTS, withArguments(99_990))
  await refuses(t, 413, '100000 list and map items', 'POST', DEPLOYMENTS, withArguments(99_998))
})

t.test('validation stops at the faults that a refusal lists', async (t) => {
  let checked = 0
  const found = each(Array(1000).fill(''), 'items', (item, path) => (checked++, present(item, path)))
  t.strictSame([checked, found.length, found.at(-1).field], [100, 100, 'items[99]'])
})

t.test('data and annotations', async (t) => {
  await accepts(t, 'POST', CONFIG_MAPS, configMap('a', { annotations: { a: text(MiB / 4 - 1) } }, { a: text(MiB) }))
  await refuses(t, 422, '1048576 bytes', 'POST', CONFIG_MAPS, configMap('a', {}, { a: text(MiB + 1) }))
  await refuses(t, 422, '262144 bytes', 'POST', CONFIG_MAPS, configMap('a', { annotations: { a: text(MiB / 4) } }))
})

t.test('nesting', async (t) => {
  const nested = (levels) => `{"metadata":{"name":"a"},"stray":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`
  await accepts(t, 'POST', CONFIG_MAPS, nested(256))
  for (const type of ['application/json', 'application/yaml']) {
    for (const levels of [257, MiB]) await refuses(t, 400, '256', 'POST', CONFIG_MAPS, nested(levels), typed(type))
  }
})

t.test('YAML aliases', async (t) => {
  const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`)
  const body = ['metadata: {name: a}', 'l0: &l0 text', ...levels].join('\n')
  await refuses(t, 400, 'the limit of 3 MiB', 'POST', CONFIG_MAPS, body, typed('application/yaml'))
})

t.test('JSON patch operations', async (t) => {
  await hub.request('POST', CONFIG_MAPS, configMap('patched'))
  const patch = (count) => [
    'PATCH',
    `${CONFIG_MAPS}/patched`,
    Array(count).fill({ op: 'add', path: '/data/a', value: 'b' }),
    typed('application/json-patch+json'),
  ]
  await accepts(t, ...patch(10_000))
  await refuses(t, 413, '10000', ...patch(10_001))
})

t.test('integers are refused rather than rounded', async (t) => {
  const body = (digits) => `{"metadata":{"name":"a","generation":${digits}}}`
  t.equal(
    (await hub.request('POST', `${CONFIG_MAPS}?dryRun=All`, body('9007199254740991'))).body.metadata.generation,
    2 ** 53 - 1,
  )
  await refuses(t, 400, '2^53', 'POST', CONFIG_MAPS, body('9007199254740993'))
})

t.test('a body with very many faults gets a short answer', async (t) => {
  const many = Object.fromEntries(Array.from({ length: 20_000 }, (_, n) => [`-${n}`, '-']))
  const invalid = await hub.request('POST', CONFIG_MAPS, configMap('a', { labels: many }))
  const strict = await hub.request('POST', `${CONFIG_MAPS}?fieldValidation=Strict`, { ...configMap(), ...many })
  const warned = await hub.request('POST', `${CONFIG_MAPS}?dryRun=All`, { ...configMap(), ...many })
  t.strictSame([invalid.code, strict.code, warned.code], [422, 400, 201])
  t.ok(JSON.stringify([invalid, strict, warned.headers]).length < MiB)
})

t.test('a long key is not repeated in full for each fault below it', async (t) => {
  const key = text(MiB / 4)
  const repeats = Array.from({ length: 100 }, (_, n) => `"${n}":0,"${n}":0`)
  const strict = await hub.request('POST', `${CONFIG_MAPS}?fieldValidation=Strict`, `{"${key}":{${repeats}}}`)
  const mistyped = deployment({ template: { spec: { containers: [{ name: key, args: Array(100).fill(0) }] } } })
  const apply = ['PATCH', `${DEPLOYMENTS}/web?fieldManager=a`, mistyped, typed('application/apply-patch+yaml')]
  for (const { code, body } of [strict, await hub.request(...apply)]) {
    t.strictSame([code, body.message.match(/x\.\.\.x/g).length, body.message.length < 2 * MiB], [400, 100, true])
  }
  const faulty = object({ [key]: object(Object.fromEntries(repeats.map((_, n) => [n, {}]))) })
  const { body } = await hub.request('POST', DEFINITIONS, crdOf('example.com', [versionOf(faulty)]))
  t.strictSame([body.code, body.details.causes.length, JSON.stringify(body).length < 4 * MiB], [422, 100, true])
})

t.test('an apply counts all its conflicts, and lists the first', async (t) => {
  const apply = (manager) => {
    const data = Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`k${n}`, manager]))
    const path = `${CONFIG_MAPS}/contested?fieldManager=${manager}`
    return hub.request('PATCH', path, configMap('contested', {}, data), typed('application/apply-patch+yaml'))
  }
  await apply('first')
  const { message, details } = (await apply('second')).body
  const [heading, ...lines] = message.split('\n')
  t.equal(heading, 'Apply failed with 150 conflicts: conflicts with "first":')
  t.strictSame([lines.length, details.causes.length], [100, 100])
})

t.test('a watcher that stops reading is cut off, and one that reads is not', async (t) => {
  const url = `${CONFIG_MAPS}?watch=true&fieldSelector=metadata.name=busy`
  const [stalled, reading] = await Promise.all([hub.open('GET', url), hub.open('GET', url)])
  const writes = 40
  const counted = (async () => {
    let events = 0
    for await (const chunk of reading.body) if ((events += chunk.toString().split('\n').length - 1) > writes) break
    return events
  })()
  await hub.request('POST', CONFIG_MAPS, configMap('busy', {}, { padding: text(MiB - 100) }))
  for (let n = 0; n < writes; n++) await hub.request('PATCH', `${CONFIG_MAPS}/busy`, { data: { n: String(n) } })
  t.equal(await counted, writes + 1)
  await t.rejects(once(stalled.body.resume(), 'end'), { code: 'UND_ERR_SOCKET' })
})

t.test('keys that mean something to JavaScript are data, and reach no prototype', async (t) => {
  const keys = '{"__proto__":"a","constructor":"b","toString":"c"}'
  const body = `{"__proto__":{"polluted":1},"metadata":{"name":"keys","__proto__":{"polluted":1}},"data":${keys}}`
  const created = await hub.request('POST', CONFIG_MAPS, body)
  t.equal(JSON.stringify(created.body.data), keys)
  t.strictSame(created.headers.warning.toSorted(), [
    '299 - "unknown field \\"__proto__\\""',
    '299 - "unknown field \\"metadata.__proto__\\""',
  ])
  const path = `${CONFIG_MAPS}/keys`
  const patches = {
    'merge-patch+json': '{"data":{"__proto__":"merge"},"constructor":{"prototype":{"polluted":1}}}',
    'strategic-merge-patch+json': '{"data":{"__proto__":"strategic"},"__proto__":{"polluted":1}}',
    'json-patch+json': '[{"op":"replace","path":"/data/__proto__","value":"json"}]',
    'apply-patch+yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: keys}\ndata: {__proto__: apply}',
  }
  for (const [type, patch] of Object.entries(patches)) {
    const query = type.startsWith('apply') ? '?fieldManager=test&force=true' : ''
    const { body } = await hub.request('PATCH', path + query, patch, typed(`application/${type}`))
    t.strictSame(Object.entries(body.data)[0], ['__proto__', type.split('-')[0]])
  }
  for (const url of [
    `${path}/__proto__`,
    `${path}/constructor`,
    '/apis/__proto__/v1/constructor',
    '/services/constructor',
  ]) {
    t.equal((await hub.request('GET', url)).code, 404)
  }
  t.equal({}.polluted, undefined)
})

t.test('the end of an answer does not wait for the client to acknowledge its start', async (t) => {
  const accepted = []
  const note = ({ socket }) => accepted.push(socket)
  subscribe('net.server.socket', note)
  const { request, close } = requesterFor(hub.endpoint)
  await request('GET', '/livez').finally(close)
  unsubscribe('net.server.socket', note)
  t.match(accepted, [{ server: { noDelay: true } }])
})
