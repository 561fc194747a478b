import { SYSTEM_NAMESPACE } from '../../apis/cellplane/names.js'
import { CLUSTER_UID_HEADER, syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { subjectAt } from '../../src/controllers/deliveries/names.js'
import { readinessOn } from '../../src/controllers/deliveries/readiness.js'
import { reconcileObject } from '../../src/controllers/deliveries/reconcile.js'
import { Liveness } from '../../src/controllers/targets/health.js'
import { refOf } from '../../src/controllers/targets/read.js'
import { leaseKind } from '../../src/registry/kinds/coordination/lease.js'
import { configMapKind } from '../../src/registry/kinds/core/config-map.js'
import { eventually } from '../support/eventually.js'
import { aTarget, fakeSyncer, TARGETS } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { aWorkload, placeNamespace } from '../support/placed.js'
import { requesterFor } from '../support/requester.js'
import { succeeded } from '../support/synced-pair.js'
import t from '../support/tap.js'

const hub = await startTestHub()
t.teardown(hub.stop)

const ONE_READY = {
  generation: 1,
  replicas: 1,
  status: { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 },
}

const conditionOf = (target, type) => target.status?.conditions.find((it) => it.type === type)

async function placedWorkspace(t, ...names) {
  const workspace = await hub.workspace()
  const syncers = await Promise.all(names.map((name) => fakeSyncer(workspace, name)))
  t.teardown(() => Promise.all(syncers.map((syncer) => syncer.close())))
  await Promise.all(syncers.map((syncer) => syncer.join()))
  const app = await placeNamespace(workspace, 'app')
  await app.create('secrets', { metadata: { name: 'key' }, stringData: { a: 'hunter2' } })
  const patchTarget = async (spec) => succeeded(await workspace.request('PATCH', `${TARGETS}/${names[0]}`, { spec }))
  return { workspace, syncers, syncer: syncers[0], app, patchTarget }
}

const untilCondition = (syncer, type, reason) =>
  eventually(
    `${type} has the reason ${reason}`,
    async () => conditionOf(await syncer.target(), type)?.reason === reason,
  )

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
  const { items, total } = (await workspace.request('POST', `${TARGETS}/away/deliveries`, {})).body
  t.equal(total, 2)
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

t.test('a paused target says so, gives no stamp, and holds no deletion up', async (t) => {
  const { syncer, app, patchTarget } = await placedWorkspace(t, 'edge')
  await syncer.apply('Secret', 'key')
  await patchTarget({ paused: true })
  await app.deliveries('Secret/key', 'edge: Apply Synced TargetPaused')
  await untilCondition(syncer, 'Paused', 'Requested')
  t.strictSame((await syncer.request('POST', syncerPaths.stamps, { newest: 0 })).body, { refused: 'Paused' })
  t.equal((await syncer.orderFor('Secret', 'key')).status.reason, undefined, 'the syncer reads back its own word')
  t.equal((await app.delete('secrets/key')).status, 'Success')
  await app.deliveries('Secret/key', 'edge: Delete Deleting TargetPaused')
  await patchTarget({ paused: null })
  await app.deliveries('Secret/key', 'edge: Delete Deleting')
  await untilCondition(syncer, 'Paused', undefined)
})

t.test('a hub that is older than the copies gives no stamp until it is told to take over', async (t) => {
  const { syncer, patchTarget } = await placedWorkspace(t, 'edge')
  const ask = async (body) => (await syncer.request('POST', syncerPaths.stamps, body)).body
  t.strictSame([await ask({ newest: 0 }), await ask({ newest: 1 })], [{ stamp: 1 }, { stamp: 2 }])
  t.strictSame(await ask({ newest: 3 }), { refused: 'OlderHub' })
  t.strictSame(await ask({ newest: 3, takeOver: 'abc' }), { refused: 'OlderHub' })
  await syncer.request('POST', syncerPaths.reports, { takeover: { id: 'abc', reason: 'OlderHub' } })
  await untilCondition(syncer, 'Paused', 'OlderHub')
  await patchTarget({ takeOver: 'abc' })
  t.strictSame([await ask({ newest: 3, takeOver: 'abc' }), await ask({ newest: 4 })], [{ stamp: 4 }, { stamp: 5 }])
  await syncer.request('POST', syncerPaths.reports, { takeover: null })
  await untilCondition(syncer, 'Paused', undefined)
})

t.test('skip-sync releases a copy, and so does a removal that keeps workloads', async (t) => {
  const { syncer, app, patchTarget } = await placedWorkspace(t, 'edge')
  await app.create('configmaps', { metadata: { name: 'settings' } })
  await syncer.apply('ConfigMap', 'settings')
  await app.patch('configmaps/settings', { metadata: { annotations: { 'cellplane.dev/skip-sync': 'true' } } })
  t.equal((await syncer.confirm(await syncer.orderFor('ConfigMap', 'settings', 'Release'))).code, 200)

  await patchTarget({ removal: 'KeepWorkloads' })
  await untilCondition(syncer, 'Vacated', 'CopiesRemain')
  await syncer.confirm(await syncer.orderFor('Secret', 'key', 'Release'))
  await syncer.confirm(await syncer.orderFor('Namespace', 'app', 'Release'))
  await untilCondition(syncer, 'Vacated', 'NoCopies')
  t.strictSame(await syncer.orders(), [])
})

t.test('a Secret stays while a held-back copy refers to it, and Orphan reaches the target', async (t) => {
  const { workspace, syncer, app } = await placedWorkspace(t, 'edge')
  const ref = refOf(workspace.id, await syncer.target())
  const lack = async () => (await readinessOn(hub.client, workspace.id, 'app', ref)).waitingFor
  await syncer.apply('Secret', 'key')
  await app.create('deployments', aWorkload('web', 'v1', { imagePullSecrets: [{ name: 'key' }] }))
  await syncer.apply('Deployment', 'web', { generation: 1, replicas: 1, status: { observedGeneration: 1 } })
  t.equal(await lack(), 'Deployment/web on edge is not ready')
  await syncer.apply('Deployment', 'web', ONE_READY)
  t.equal(await lack(), undefined)

  await app.patch('deployments/web', { spec: { template: { spec: { imagePullSecrets: null } } } })
  await app.delete('secrets/key')
  const [held] = await app.deliveries('Secret/key', 'edge: Hold Deleting InUse')
  t.equal(held.status.message, 'the copy stays while that of Deployment/web refers to it')
  await syncer.apply('Deployment', 'web', {}, ({ body }) => !body.object.spec.template.spec.imagePullSecrets)
  await app.deliveries('Secret/key', 'edge: Delete Deleting')

  await app.delete('deployments/web?propagationPolicy=Orphan')
  t.equal((await syncer.orderFor('Deployment', 'web', 'Delete')).spec.orphan, true)
})

t.test('the terms of a deletion are in the store, however late its orders are written', async (t) => {
  const { workspace, syncer, app, patchTarget } = await placedWorkspace(t, 'edge')
  await app.create('deployments', aWorkload('web', 'v1'))
  await Promise.all([syncer.apply('Deployment', 'web'), syncer.apply('Secret', 'key')])
  await patchTarget({ paused: true })
  const { store } = hub.client.registry
  const put = store.put.bind(store)
  let isStalled = true
  t.capture(store, 'put', (key, ...rest) =>
    isStalled && key.startsWith(`cellplane.dev/deliveries//${workspace.id}/`)
      ? Promise.reject(new Error('no order can be written'))
      : put(key, ...rest),
  )
  await app.delete('deployments/web?propagationPolicy=Orphan')
  await app.patch('secrets/key', { metadata: { annotations: { 'cellplane.dev/skip-sync': 'true' } } })
  t.strictSame((await app.delete('secrets/key')).metadata.finalizers, ['cellplane.dev/copies'])
  await app.until('deployments/web', ({ metadata }) => String(metadata.finalizers) === 'cellplane.dev/orphan-copies')

  isStalled = false
  await Promise.all(['deployments/web', 'secrets/key'].map(app.untilGone))
  t.equal((await syncer.orderFor('Deployment', 'web', 'Delete')).spec.orphan, true)
  await syncer.orderFor('Secret', 'key', 'Release')
})

t.test("a Lease that claims another target's UID is no heartbeat of that target", async (t) => {
  const [workspace, other] = await Promise.all([hub.workspace(), hub.workspace()])
  const [silent, later] = await Promise.all(['edge', 'later'].map((name) => fakeSyncer(workspace, name)))
  t.teardown(() => Promise.all([silent.close(), later.close()]))
  const spec = { holderIdentity: (await silent.target()).metadata.uid }
  const metadata = { name: 'edge', namespace: SYSTEM_NAMESPACE }
  await other.request('POST', '/api/v1/namespaces', { metadata: { name: SYSTEM_NAMESPACE } })
  await hub.client.create(leaseKind, other.id, { metadata, spec })
  await later.join()
  await workspace.request('PATCH', `${TARGETS}/edge`, { spec: { paused: true } })
  await untilCondition(silent, 'Paused', 'Requested')
  t.not(conditionOf(await silent.target(), 'HeartbeatHealthy').status, 'True')
})

t.test('Roles go only where they are listed, and a chart says what is missing of it', async (t) => {
  const { workspace, syncer, app, patchTarget } = await placedWorkspace(t, 'edge')
  await app.create('roles', { metadata: { name: 'plain' } })
  await app.create('roles', { metadata: { name: 'chart', labels: { 'app.kubernetes.io/managed-by': 'Helm' } } })
  await app.until('deliveries', ({ items }) =>
    items.some(({ spec, status }) => spec.object.name === 'chart' && status.phase === 'Skipped'),
  )
  await app.deliveries('Role/plain')

  const extraResources = [
    { group: 'rbac.authorization.k8s.io', resource: 'roles' },
    { group: 'scheduling.k8s.io', resource: 'priorityclasses' },
  ]
  await workspace.request('POST', '/apis/scheduling.k8s.io/v1/priorityclasses', {
    metadata: { name: 'high' },
    value: 5,
  })
  await patchTarget({ extraResources })
  await eventually('they are offered', async () =>
    (await syncer.target()).status.syncedResources.some((it) => it.resource === 'roles'),
  )
  await syncer.join()
  await syncer.apply('Role', 'plain')
  const { metadata, spec } = await syncer.apply('PriorityClass', 'high')
  t.strictSame([metadata.namespace, spec.namespace], ['default', ''])
  await patchTarget({ extraResources: null })
  t.equal(
    (await syncer.orderFor('Role', 'plain', 'Hold')).status.phase,
    'Skipped',
    'taking it off the list deletes nothing',
  )
})

t.test('a report that the hub cannot store or read shows in the Delivery', async (t) => {
  const { syncer, app } = await placedWorkspace(t, 'edge')
  await app.create('deployments', aWorkload('web', 'v1'))
  await syncer.apply('Deployment', 'web', { status: { padding: 'x'.repeat(600_000) } })
  const [large] = await app.deliveries('Deployment/web', 'edge: Apply Failed InvalidReport')
  t.equal(large.status.message, "the hub cannot store the syncer's report: it is larger than 512 KiB")
  await syncer.apply('Deployment', 'web', { status: { replicas: 'many' } })
  await app.deliveries('Deployment/web', 'edge: Apply Synced InvalidStatus')
  await syncer.apply('Deployment', 'web', { generation: 'first' })
  await app.deliveries('Deployment/web', 'edge: Apply Failed InvalidReport')
  await syncer.apply('Deployment', 'web')
  await app.deliveries('Deployment/web', 'edge: Apply Synced')
})

t.test("a list of orders comes in pages, and reads no other target's", async (t) => {
  const { syncers, app } = await placedWorkspace(t, 'one', 'two')
  await app.create('configmaps', { metadata: { name: 'settings' } })
  await eventually('all are ordered', async () => (await app.get('deliveries')).items.length === 6)
  const { store } = hub.client.registry
  const [lists, gets] = [t.capture(store, 'list', store.list), t.capture(store, 'get', store.get)]
  const page = async (token = '') =>
    (await syncers[0].request('GET', `${syncerPaths.orders}?limit=2&continue=${token}`)).body
  const first = await page()
  const second = await page(first.metadata.continue)
  t.strictSame(
    [first, second].map(({ items }) => items.map(({ spec }) => spec.object.kind)),
    [['ConfigMap', 'Namespace'], ['Secret']],
  )
  t.strictSame(second.metadata, { resourceVersion: first.metadata.resourceVersion, continue: '' })
  // The controller takes a second look at every target's fresh orders, at a moment of its own.
  const byRequests = gets().filter(({ stack }) => !stack.includes('deliveries/roster'))
  const read = [...lists(), ...byRequests].map(({ args }) => args[0])
  t.strictSame(
    read.filter((key) => key.endsWith('/deliveries//') || key.includes('.two-')),
    [],
  )
})

t.test('a shape stays only while a target names it', async (t) => {
  const { workspace, syncer } = await placedWorkspace(t, 'edge')
  const stored = (resource = 'clustershapes') =>
    hub.client.registry.store.count(`cellplane.dev/${resource}//${workspace.id}/`)
  const answer = (resource, field) => {
    const shape = { fields: { [field]: {} } }
    return { group: '', resource, versions: ['v1'], state: 'Accepted', negotiatedVersion: 'v1', shape }
  }
  for (const field of ['a', 'b', 'c']) {
    await syncer.request('POST', syncerPaths.reports, {
      resources: [answer('pods', field), answer('nodes', 'unasked')],
    })
  }
  t.equal(await stored(), 1)
  await syncer.request('POST', syncerPaths.stamps, { newest: 0 })
  t.equal(await stored('stampcounters'), 1)
  await workspace.request('DELETE', `${TARGETS}/edge`)
  await eventually('both go with it', async () => (await stored()) + (await stored('stampcounters')) === 0)
})

t.test('rotating or revoking a token ends the earlier ones, and their watches', async (t) => {
  const { workspace, syncer } = await placedWorkspace(t, 'edge')
  const tokenAction = (body) => workspace.request('POST', `${TARGETS}/edge/token`, body)
  const { body: stream } = await syncer.open('GET', `${syncerPaths.orders}?watch=1`)
  const { server, token, certificateAuthority } = (await tokenAction({ action: 'Rotate' })).body
  await stream.text()
  const next = requesterFor({ url: server, ca: certificateAuthority, token })
  t.teardown(next.close)
  const beat = async () => (await next.request('POST', syncerPaths.heartbeats, {})).code
  t.strictSame([(await syncer.heartbeat()).code, await beat()], [401, 200])
  t.equal((await tokenAction({ action: 'Renew' })).code, 400)
  t.equal((await tokenAction({ action: 'Revoke' })).body.token, undefined)
  t.equal(await beat(), 401)
})

t.test('a body that is too large to store blocks its Delivery', async (t) => {
  const { workspace, syncer } = await placedWorkspace(t, 'edge')
  const target = await syncer.target()
  const subject = subjectAt(configMapKind, { cluster: workspace.id, namespace: 'unplaced', name: 'big' })
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'big', namespace: 'unplaced', uid: 'u' } }
  const body = { object: { ...object, data: { grown: 'x'.repeat(1_600_000) } }, defaulted: [], onFieldLoss: 'Block' }
  const wanted = [
    { ref: refOf(workspace.id, target), target, namespace: 'unplaced', rendering: { phase: 'Pending', body } },
  ]
  const facts = { kind: configMapKind, object, home: 'unplaced', wanted, deliveries: [], targets: new Map(), now: 0 }
  const { orders } = await reconcileObject(hub.client, subject, facts, () => 'hash')
  t.hasStrict(orders[0].delivery, { spec: { action: 'Hold' }, status: { phase: 'Blocked', reason: 'TooLarge' } })
})

t.test('a target that waits in a rollout keeps its version across a restart of the hub', async (t) => {
  let own = await startTestHub()
  const syncers = await Promise.all(['a', 'b'].map((zone) => fakeSyncer(own, zone, { cells: { zone } })))
  t.teardown(() => Promise.all(syncers.map((syncer) => syncer.close())).then(own.stop))
  await Promise.all(syncers.map((syncer) => syncer.join()))
  const app = await placeNamespace({ request: (...args) => own.request(...args) }, 'app', {
    rollout: { byCell: 'zone' },
  })
  const imageOf = ({ body }) => body.object.spec.template.spec.containers[0].image
  const run = (syncer, image) => syncer.apply('Deployment', 'web', ONE_READY, (order) => imageOf(order) === image)
  await app.create('deployments', aWorkload('web', 'v1'))
  await Promise.all(syncers.map((syncer) => run(syncer, 'v1')))
  await app.patch('deployments/web', aWorkload('web', 'v2'))
  await app.deliveries('Deployment/web', 'a: Apply Pending', 'b: Apply Pending RolloutWaiting')

  await own.stop()
  own = await startTestHub({ dataDir: own.dataDir, listen: { host: '127.0.0.1', port: own.port } })
  await app.create('configmaps', { metadata: { name: 'later' } })
  await syncers[1].orderFor('ConfigMap', 'later')
  t.equal(imageOf(await syncers[1].orderFor('Deployment', 'web')), 'v1')
  await run(syncers[0], 'v2')
  await run(syncers[1], 'v2')
  await app.until('deployments/web', ({ status }) => status.observedGeneration === 2)
})
