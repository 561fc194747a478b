import t from 'tap'
import { CLUSTER_UID_HEADER, syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { Liveness } from '../../src/controllers/targets/health.js'
import { eventually } from '../support/eventually.js'
import { aTarget, fakeSyncer, TARGETS } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { requesterFor } from '../support/requester.js'

const hub = await startTestHub()
t.teardown(hub.stop)

const conditionOf = (target, type) => target.status?.conditions.find((it) => it.type === type)
const everywhere = {
  apiVersion: 'scheduling.kcp.io/v1alpha1',
  kind: 'Placement',
  metadata: { name: 'all' },
  spec: { numberOfTargets: 'All' },
}

async function placedWorkspace(t, ...names) {
  const workspace = await hub.workspace()
  const syncers = await Promise.all(names.map((name) => fakeSyncer(workspace, name)))
  t.teardown(() => Promise.all(syncers.map((syncer) => syncer.close())))
  await Promise.all(syncers.map((syncer) => syncer.join()))
  await workspace.request('POST', '/apis/scheduling.kcp.io/v1alpha1/placements', everywhere)
  await workspace.request('POST', '/api/v1/namespaces', { metadata: { name: 'app' } })
  await workspace.request('POST', '/api/v1/namespaces/app/secrets', {
    metadata: { name: 'key' },
    stringData: { a: 'hunter2' },
  })
  return { workspace, syncers }
}

t.test('the other spellings of cells and exports are accepted', async (t) => {
  const spec = {
    cells: [
      { type: 'network', id: 'vpc-1' },
      { type: 'zone', id: 'eu-a' },
    ],
    supportedAPIExports: [{ workspace: { path: 'root:compute', exportName: 'kubernetes' } }],
  }
  const expected = {
    cells: { network: 'vpc-1', zone: 'eu-a' },
    supportedAPIExports: [{ path: 'root:compute', export: 'kubernetes' }],
  }
  t.hasStrict(
    (await hub.request('POST', `${TARGETS}?fieldValidation=Strict`, aTarget('created', spec))).body.spec,
    expected,
  )
  const asApply = { 'content-type': 'application/apply-patch+yaml' }
  t.hasStrict(
    (await hub.request('PATCH', `${TARGETS}/applied?fieldManager=me`, aTarget('applied', spec), asApply)).body.spec,
    expected,
  )

  const twice = await hub.request(
    'POST',
    TARGETS,
    aTarget('twice', { cells: [...spec.cells, { type: 'zone', id: 'eu-b' }] }),
  )
  t.strictSame(twice.body.details.causes, [
    { reason: 'FieldValueDuplicate', message: 'Duplicate value: "zone"', field: 'spec.cells[2].type' },
  ])
})

t.test('a preference or an export that the hub does not know shows in a condition', async (t) => {
  const versionPreferences = [
    { group: 'batch', resource: 'cronjob', versions: ['v1'] },
    { group: 'policy', resource: 'poddisruptionbudgets', versions: ['v2'] },
  ]
  await hub.request(
    'POST',
    TARGETS,
    aTarget('typos', { versionPreferences, supportedAPIExports: [{ export: 'kubernetes' }, { export: 'nope' }] }),
  )
  const target = await eventually('it has a status', async () => {
    const { body } = await hub.request('GET', `${TARGETS}/typos`)
    return body.status && body
  })
  t.equal(
    conditionOf(target, 'VersionPreferencesValid').message,
    'cronjob.batch is in none of the supported exports; the hub has no v2 of poddisruptionbudgets.policy, only v1, v1beta1',
  )
  t.match(conditionOf(target, 'ExportsValid'), { status: 'False', message: /nope/ })
  t.hasStrict(
    target.status.syncedResources.find(({ resource }) => resource === 'ingresses'),
    { versions: ['v1', 'v1beta1', 'extensions/v1beta1'], state: 'Pending' },
  )
})

t.test("a syncer's credential reaches its own endpoint and nothing else", async (t) => {
  const {
    workspace,
    syncers: [own, other],
  } = await placedWorkspace(t, 'own', 'other')
  const [mine, theirs] = await Promise.all([own, other].map((syncer) => syncer.orderFor('Secret', 'key')))
  t.equal(mine.body.object.data.a, Buffer.from('hunter2').toString('base64'))
  t.strictSame([...new Set((await own.orders()).map(({ spec }) => spec.target))], ['own'])
  t.strictSame(
    (await own.request('GET', syncerPaths.target)).body.items.map(({ metadata }) => metadata.name),
    ['own'],
  )
  t.equal((await own.report(theirs, { phase: 'Synced' })).code, 404)
  t.equal((await own.confirm(mine)).code, 409, 'only a Delete order can be confirmed')
  t.equal((await own.request('GET', '/clusters/*/api/v1/secrets')).code, 404)
  t.equal((await own.request('POST', syncerPaths.reports, { resources: 'all' })).code, 400)

  const { request, close } = requesterFor({ url: hub.url, ca: own.ca, token: own.token })
  t.teardown(close)
  const elsewhere = [
    `/clusters/${workspace.path}/api/v1/secrets`,
    '/clusters/*/api/v1/secrets',
    TARGETS,
    new URL(other.server).pathname + syncerPaths.orders,
  ]
  for (const path of elsewhere) t.equal((await request('GET', path)).code, 403, path)

  const seen = JSON.stringify((await workspace.request('GET', '/apis/cellplane.dev/v1alpha1/deliveries')).body)
  t.notMatch(seen, mine.body.object.data.a, 'users see Deliveries without bodies')
  t.equal((await workspace.request('GET', '/apis/cellplane.dev/v1alpha1/deliverybodies')).code, 404)

  await workspace.request('DELETE', `${TARGETS}/own`)
  await workspace.request('POST', TARGETS, aTarget('own'))
  t.equal((await own.heartbeat()).code, 401, 'it dies with its target, even if the name comes back')
})

t.test('a target is tied to the first cluster that it hears from', async (t) => {
  const syncer = await fakeSyncer(hub, 'tied')
  t.teardown(syncer.close)
  const from = (uid) => syncer.request('GET', syncerPaths.orders, undefined, { [CLUSTER_UID_HEADER]: uid })
  t.strictSame([(await from('first')).code, (await from('second')).code, (await from('first')).code], [200, 403, 200])
  t.equal((await syncer.target()).status.clusterUID, 'first')
})

t.test('a Delete order outlives its namespace, and its body does not', async (t) => {
  const {
    workspace,
    syncers: [syncer],
  } = await placedWorkspace(t, 'away')
  const applied = await syncer.orderFor('Secret', 'key')
  await syncer.request('POST', syncerPaths.reports, { problem: 'the cluster does not answer' })
  await eventually(
    'it is not Ready',
    async () => conditionOf(await syncer.target(), 'Ready').message === 'the cluster does not answer',
  )

  await workspace.request('DELETE', '/api/v1/namespaces/app')
  await eventually(
    'the namespace is gone',
    async () => (await workspace.request('GET', '/api/v1/namespaces/app')).code === 404,
  )
  const orders = [await syncer.orderFor('Secret', 'key', 'Delete'), await syncer.orderFor('Namespace', 'app', 'Delete')]
  t.strictSame(orders[0].spec.object, applied.spec.object)
  const { items } = (await workspace.request('POST', `${TARGETS}/away/deliveries`, {})).body
  t.hasStrict(
    items.find(({ kind }) => kind === 'Secret'),
    {
      workspace: workspace.path,
      phase: 'Deleting',
      message: 'the copy will be removed when away is back',
    },
  )
  t.equal((await syncer.report(applied, { phase: 'Synced' })).code, 409, 'an answer to the older order is refused')

  for (const order of orders) t.equal((await syncer.confirm(order)).code, 200)
  t.strictSame(await syncer.orders(), [])
  t.equal(await hub.client.registry.store.count(`cellplane.dev/deliverybodies//${workspace.id}/`), 0)
})

t.test('removing a target releases whatever waited for it', async (t) => {
  const {
    workspace,
    syncers: [syncer],
  } = await placedWorkspace(t, 'dead')
  await syncer.orderFor('Secret', 'key')
  const secret = '/api/v1/namespaces/app/secrets/key'
  t.equal((await workspace.request('GET', secret)).body.metadata.finalizers, undefined)
  t.strictSame((await workspace.request('DELETE', secret)).body.metadata.finalizers, ['cellplane.dev/copies'])
  await workspace.request('DELETE', `${TARGETS}/dead`)
  await eventually('the Secret is gone', async () => (await workspace.request('GET', secret)).code === 404)
  await eventually(
    'and every Delivery',
    async () => (await workspace.request('GET', '/apis/cellplane.dev/v1alpha1/deliveries')).body.items.length === 0,
  )
})

t.test('a silent target stops being Ready, and a heartbeat does not write the SyncTarget', async (t) => {
  const steady = await fakeSyncer(hub, 'steady')
  t.teardown(steady.close)
  await steady.join()
  const { resourceVersion } = (await steady.target()).metadata
  t.strictSame((await steady.heartbeat()).body, { intervalMs: 10_000 })
  t.equal((await steady.target()).metadata.resourceVersion, resourceVersion)

  const impatient = await startTestHub({ timers: { silenceMs: 500 } })
  const syncer = await fakeSyncer(impatient, 'quiet')
  t.teardown(() => syncer.close().then(impatient.stop))
  await syncer.heartbeat()
  const silent = await eventually('it is silent', async () => {
    const target = await syncer.target()
    return conditionOf(target, 'Ready').message === 'the syncer has fallen silent' && target
  })
  t.hasStrict(conditionOf(silent, 'HeartbeatHealthy'), { status: 'False', reason: 'ErrorHeartbeat' })
})

t.test('time for which the hub was frozen does not count as silence', async (t) => {
  let now = 0
  const liveness = new Liveness(40_000, () => now)
  liveness.hear('a')
  now = 39_000
  t.equal(liveness.remainingMs('a'), 1000)
  now = 600_000
  t.equal(liveness.remainingMs('a'), 40_000)
  now = 640_001
  t.equal(liveness.remainingMs('a'), 0)
})
