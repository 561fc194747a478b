import { eventually } from '../support/eventually.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { parseMetrics } from '../support/metrics.js'
import { placeNamespace } from '../support/placed.js'
import { requesterFor } from '../support/requester.js'
import t from '../support/tap.js'
import { account, grant, must, startHubWithUsers } from '../support/users.js'

const hub = await startHubWithUsers(['tenant', 'prometheus'])
t.teardown(hub.stop)

const scrape = async () => parseMetrics(await must(hub.request, 'GET', '/metrics'))
const until = (check) => eventually(`the metrics pass ${check}`, async () => check(await scrape()))

t.test("only root's RBAC opens /metrics", async (t) => {
  const workspace = await hub.workspace()
  await grant(workspace.request, 'tenant', 'cluster-admin')
  const robot = await account(workspace.request, 'robot')
  await grant(workspace.request, robot.subject, 'system:monitoring')
  const codeFor = async (token, path = '/metrics') => (await hub.as(token)('GET', path)).code

  t.equal(await codeFor(undefined), 401)
  t.equal(await codeFor('prometheus'), 403)
  for (const token of ['tenant', robot.token]) {
    t.equal(await codeFor(token), 403)
    t.equal(await codeFor(token, `/clusters/${workspace.path}/metrics`), 404)
    t.equal(await codeFor(token, '/clusters/*/metrics'), 403)
  }
  await grant(hub.request, 'prometheus', 'system:monitoring')
  for (const path of ['/metrics', '/clusters/root/metrics']) {
    t.match(await hub.as('prometheus')('GET', path), {
      code: 200,
      headers: { 'content-type': /^text\/plain; version=0.0.4/ },
      body: /^process_resident_memory_bytes \d+$/m,
    })
  }
})

t.test("requests are counted with kube-apiserver's labels, over both protocols", async (t) => {
  const secrets = '/api/v1/namespaces/default/secrets'
  const apply = { 'content-type': 'application/apply-patch+yaml' }
  for (const [i, http2] of [false, true].entries()) {
    const { request, open, close } = requesterFor(hub.endpoint, { http2 })
    t.teardown(close)
    const body = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' } }
    await request('GET', `${secrets}/a`)
    await request('PATCH', `${secrets}/a?fieldManager=m`, body, apply)
    await request('GET', '/api/v1/secrets')
    await request('DELETE', `${secrets}/a`)
    const watch = await open('GET', `${secrets}?watch=true`)
    const watches = { resource: 'secrets', verb: 'WATCH', scope: 'namespace' }
    const value = await scrape()
    t.equal(value('apiserver_longrunning_requests', watches), 1)
    for (const [verb, scope, code] of [
      ['GET', 'resource', '404'],
      ['APPLY', 'resource', '201'],
      ['LIST', 'cluster', '200'],
      ['DELETE', 'resource', '200'],
    ]) {
      const labels = { group: '', version: 'v1', resource: 'secrets', verb, scope }
      t.equal(value('apiserver_request_total', { ...labels, code }), i + 1, verb)
      t.equal(value('apiserver_request_duration_seconds_bucket', { ...labels, le: '+Inf' }), i + 1)
    }
    watch.body.destroy()
    await until((value) => value('apiserver_longrunning_requests', watches) === 0)
  }
})

t.test("no label takes a tenant's word", async (t) => {
  const { request, path, id } = await hub.workspace('xyzzy')
  await must(request, 'POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'xyzzies.xyzzy.example.com' },
    spec: {
      group: 'xyzzy.example.com',
      scope: 'Cluster',
      names: { kind: 'Xyzzy', plural: 'xyzzies' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  })
  await eventually('it is served', () => must(request, 'GET', '/apis/xyzzy.example.com/v1/xyzzies'))
  for (const url of ['/xyzzy', '/api/xyzzy/pods', '/apis/xyzzy/v1/pods', '/api/v1/namespaces/xyzzy/pods/xyzzy/xyzzy']) {
    await request('GET', url)
  }
  await hub.request('GET', '/services/xyzzy')
  const text = await must(hub.request, 'GET', '/metrics')
  t.notMatch(text, new RegExp(`xyzz|${path}|${id}`, 'i'))
  t.equal(parseMetrics(text)('apiserver_request_total', { resource: 'other', verb: 'LIST', code: '200' }), 1)
})

t.test('deliveries, their delay, targets and queues', async (t) => {
  const workspace = await hub.workspace()
  const syncer = await fakeSyncer(workspace, 'edge')
  t.teardown(syncer.close)
  await until((value) => value('cellplane_targets', { state: 'NotReady' }) === 1)
  await syncer.join()
  const app = await placeNamespace(workspace, 'app')
  for (const name of ['a', 'b']) await app.create('configmaps', { metadata: { name } })
  await syncer.apply('ConfigMap', 'a')
  await syncer.report(await syncer.orderFor('ConfigMap', 'b'), { phase: 'Blocked', reason: 'FieldLoss' })
  await until((value) => value('cellplane_deliveries', { phase: 'Blocked' }) === 1)

  const value = await scrape()
  t.equal(value('cellplane_deliveries', { phase: 'Synced' }), 1)
  t.equal(value('cellplane_delivery_delay_seconds_count'), 1)
  t.ok(value('cellplane_delivery_delay_seconds_sum') > 0)
  t.strictSame([value('cellplane_targets'), value('cellplane_targets', { state: 'Ready' })], [1, 1])
  t.ok(value('cellplane_target_heartbeat_age_seconds', { quantile: '1' }) > 0)
  t.ok(value('workqueue_adds_total', { name: 'deliveries' }) > 0)
  t.type(value('workqueue_depth', { name: 'deliveries' }), 'number')
  t.equal(value('cellplane_store_writable'), 1)

  await app.delete('configmaps/b')
  await until((value) => value('cellplane_deliveries', { phase: 'Blocked' }) === 0)
})
