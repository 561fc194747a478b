import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { eventually } from '../support/eventually.js'
import { fakeSyncer, TARGETS } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { place } from '../support/placed.js'
import { aPlacement, PLACEMENTS, succeeded } from '../support/synced-pair.js'
import { grant } from '../support/users.js'
import { deployment, podSpec, template } from '../support/workloads.js'
import t from '../support/tap.js'

const hub = await startTestHub({ timers: { heartbeatMs: 100, silenceMs: 600_000 } })
t.teardown(hub.stop)

const BIND = { apiGroups: ['apis.kcp.io'], resources: ['apiexports'], resourceNames: ['kubernetes'], verbs: ['bind'] }
const aDeployment = (replicas = 1, metadata = {}) => deployment('nginx', metadata, replicas)
const conditionOf = (status, type) => status?.conditions.find((it) => it.type === type)

/** A workspace with Ready targets, of which the earlier have more room. */
async function withTargets(t, specs) {
  const workspace = await hub.workspace()
  const syncers = {}
  for (const [i, [name, spec]] of Object.entries(specs).entries()) {
    syncers[name] = await fakeSyncer(workspace, name, spec)
    t.teardown(syncers[name].close)
    const room = { cpu: String(8 - i), memory: '1Gi' }
    await syncers[name].join({ capacity: room, allocatable: room })
  }
  return { workspace, ...syncers }
}

/** Reports the order as applied, once it passes the check, with all its replicas ready. */
const serve = (syncer, kind, name, check: (object) => boolean = () => true) =>
  eventually(`${syncer.name} serves ${name}`, async () => {
    const order = await syncer.orderFor(kind, name)
    const { apiVersion, spec } = order.body.object
    const replicas = spec?.replicas
    const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas }
    const copy = {
      apiVersion,
      uid: 'u',
      generation: 1,
      replicas,
      status: replicas && { observedGeneration: 1, ...counts },
    }
    return check(order.body.object) && succeeded(await syncer.report(order, { phase: 'Synced', copy }))
  })

const as = (user, workspace) => ({
  request: (method, path, body) => workspace.request(method, path, body, { 'impersonate-user': user }),
})

async function tenantOf(infra, user) {
  const workspace = await hub.workspace(user, infra.path)
  await grant(workspace.request, user, 'cluster-admin')
  return { ...workspace, ...as(user, workspace) }
}

t.test('Cells follow their targets, and are read-only', async (t) => {
  const { workspace } = await withTargets(t, { a: { cells: { zone: 'eu', net: 'x' } }, b: { cells: { zone: 'eu' } } })
  const path = '/apis/cellplane.dev/v1alpha1/cells'
  const cells = async () => (await workspace.request('GET', path)).body.items
  const [, zone] = await eventually('both are Ready', async () => (await cells())[1].status.ready === 2 && cells())
  const room = { cpu: '15', memory: '2Gi' }
  t.strictSame(
    [zone.metadata.name, zone.spec, zone.status],
    ['zone.eu', { type: 'zone', id: 'eu' }, { targets: ['a', 'b'], ready: 2, capacity: room, allocatable: room }],
  )
  t.ok((await workspace.request('DELETE', `${path}/zone.eu`)).code >= 400)
  await workspace.request('DELETE', `${TARGETS}/a`)
  await eventually('an empty cell goes', async () => (await cells()).length === 1)
})

t.test('a Placement that contradicts itself is refused', async (t) => {
  const spec = { cellAffinity: ['zone'], spreadAcrossCells: ['zone', 'Bad'], weights: [{ selector: {}, weight: 1 }] }
  const { body } = await hub.request('POST', PLACEMENTS, aPlacement('p', spec))
  t.strictSame(
    body.details.causes.map(({ field }) => field),
    ['spec.spreadAcrossCells[0]', 'spec.spreadAcrossCells[1]', 'spec.weights'],
  )
})

t.test('a target that would lose a field is passed over, however much room it has', async (t) => {
  const old = { versionPreferences: [{ group: 'autoscaling', resource: 'horizontalpodautoscalers', versions: ['v1'] }] }
  const { workspace } = await withTargets(t, { big: old, small: {}, tiny: {} })
  const app = await place(workspace, 'app', {})
  const metric = {
    type: 'Resource',
    resource: { name: 'memory', target: { type: 'Utilization', averageUtilization: 60 } },
  }
  const spec = {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    maxReplicas: 3,
    metrics: [metric],
  }
  await app.call('POST', '/apis/autoscaling/v2/namespaces/app/horizontalpodautoscalers', {
    metadata: { name: 'web' },
    spec,
  })
  const { targets, rejected } = await app.assignment(Boolean)
  t.strictSame([targets, rejected.map(({ reason }) => reason)], [['small'], ['WouldLoseFields', 'NotNeeded']])
})

t.test('a drain brings divided replicas up before it takes any away, and says what it waits for', async (t) => {
  const { workspace, a, b, c } = await withTargets(t, { a: {}, b: {}, c: {} })
  const app = await place(workspace, 'app', { numberOfTargets: 2, replicaScheduling: 'Divide' })
  await app.call('POST', app.deployments, aDeployment(6))
  for (const syncer of [a, b]) await serve(syncer, 'Deployment', 'web', ({ spec }) => spec.replicas === 3)
  const evictAfter = new Date(Date.now() + 1500).toISOString()
  await app.call('PATCH', `${TARGETS}/a`, { spec: { evictAfter } })
  await app.assignment(({ waitingFor }) => /^c to be ready: Deployment\/web .*Pending/.test(waitingFor))
  t.ok(Date.now() >= Date.parse(evictAfter))
  t.match((await app.call('POST', `${TARGETS}/a/assignments`, {})).items, [
    { workspace: workspace.path, namespace: 'app', placement: 'p', role: 'Leaving', waitingFor: /^c to be ready/ },
  ])
  t.equal((await a.orderFor('Deployment', 'web')).body.object.spec.replicas, 3)
  await serve(c, 'Deployment', 'web', ({ spec }) => spec.replicas === 3)
  await a.orderFor('Deployment', 'web', 'Delete')
  t.strictSame((await app.call('POST', `${TARGETS}/a/assignments`, {})).items, [])
})

t.test('a claim holds a drain until the Placement allows its loss', async (t) => {
  const { workspace, a, b } = await withTargets(t, { a: {}, b: {} })
  const app = await place(workspace, 'app', {})
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
  await app.call('POST', '/api/v1/namespaces/app/persistentvolumeclaims', { metadata: { name: 'data' }, spec: claim })
  await serve(a, 'PersistentVolumeClaim', 'data')
  await app.drain('a')
  await serve(b, 'PersistentVolumeClaim', 'data')
  t.strictSame((await app.assignment(({ waitingFor }) => waitingFor?.includes('allowDataLoss'))).targets, ['a', 'b'])
  await app.call('PATCH', `${PLACEMENTS}/p`, { spec: { allowDataLoss: true } })
  await a.orderFor('PersistentVolumeClaim', 'data', 'Delete')
})

t.test('an Assignment stays until its copies have gone, to say whether claims may go with them', async (t) => {
  const { workspace, a } = await withTargets(t, { a: {} })
  const app = await place(workspace, 'app', {})
  await app.call('POST', app.configMaps, { metadata: { name: 'cfg' } })
  await Promise.all([serve(a, 'ConfigMap', 'cfg'), serve(a, 'Namespace', 'app')])
  await app.call('DELETE', `${PLACEMENTS}/p`)
  t.strictSame((await app.assignment(({ waitingFor }) => waitingFor === 'the copies to go')).targets, [])
  t.equal((await a.orderFor('Namespace', 'app', 'Delete')).spec.keepClaims, true)

  const namespaceSelector = { matchLabels: { no: 'such' } }
  await app.call('POST', PLACEMENTS, aPlacement('p', { namespaceSelector, allowDataLoss: true }))
  await eventually('claims may go', async () => (await a.orders()).every(({ spec }) => spec.keepClaims === false))
  for (const order of await a.orders()) succeeded(await a.confirm(order))
  const assignments = () => app.call('GET', '/apis/cellplane.dev/v1alpha1/assignments')
  await eventually('the Assignment goes', async () => (await assignments()).items.length === 0)
})

t.test('an edit of the targets annotation takes nothing from the old target until the new one serves', async (t) => {
  const { workspace, a, b, c } = await withTargets(t, { a: {}, b: {}, c: {} })
  const app = await place(workspace, 'app', {})
  const naming = (targets) => ({ annotations: { 'cellplane.dev/targets': targets } })
  const web = aDeployment(1, naming('b'))
  web.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'cfg' } }]
  await app.call('POST', app.configMaps, { metadata: { name: 'cfg' } })
  await app.call('POST', app.deployments, web)
  await Promise.all([serve(a, 'ConfigMap', 'cfg'), serve(b, 'ConfigMap', 'cfg'), serve(b, 'Deployment', 'web')])
  await app.call('PATCH', `${app.deployments}/web`, { metadata: naming('c') })
  await c.orderFor('Deployment', 'web')
  const reasonOnB = async (kind, name) => (await b.orderFor(kind, name, 'Hold')).status.reason
  await eventually('it waits', async () => (await reasonOnB('Deployment', 'web')) === 'AwaitsSuccessor')
  t.equal(await reasonOnB('ConfigMap', 'cfg'), 'InUse')
  await serve(c, 'Deployment', 'web')
  await Promise.all([b.orderFor('Deployment', 'web', 'Delete'), b.orderFor('ConfigMap', 'cfg', 'Delete')])
  t.strictSame(
    (await app.call('GET', '/api/v1/events')).items,
    [],
    'and a target that is named rightly raises no alarm',
  )
})

t.test('namespaces share an affinity cell, whatever joins later, and a target fails over inside it', async (t) => {
  const [x, y] = ['x', 'y'].map((network) => ({ cells: { network } }))
  const { workspace, a, b } = await withTargets(t, { a: x, other: y, b: x })
  const app = await place(workspace, 'app', { cellAffinity: ['network'], failover: { afterSeconds: 0 } })
  await app.call('POST', app.configMaps, { metadata: { name: 'cfg' } })
  await app.runsOn('a')
  const huge = await fakeSyncer(workspace, 'huge', y)
  t.teardown(huge.close)
  await huge.join({ allocatable: { cpu: '100' } })
  await a.request('POST', syncerPaths.reports, { problem: 'the cluster does not answer' })
  await serve(b, 'ConfigMap', 'cfg')
  await app.runsOn('b')
  await app.call('POST', '/api/v1/namespaces/default/configmaps', { metadata: { name: 'later' } })
  await b.orderFor('ConfigMap', 'later')
  t.strictSame((await app.placement(Boolean)).cells, { network: 'x' })
})

t.test('annotations choose targets, and doubtful ones are warned of', async (t) => {
  const { workspace, a, b } = await withTargets(t, { a: {}, b: {} })
  const app = await place(workspace, 'app', {})
  const warning = async (path, object) => (await workspace.request('POST', path, object)).headers.warning
  const naming = (name, targets) => aDeployment(1, { name, annotations: { 'cellplane.dev/targets': targets } })
  const job = (name, annotations = {}) => ({
    metadata: { name, annotations },
    spec: { template: template({ ...podSpec('job'), restartPolicy: 'Never' }) },
  })
  const jobs = '/apis/batch/v1/namespaces/app/jobs'
  await app.placement((status) => status?.phase === 'Unbound')
  t.equal(await warning(jobs, job('alone')), undefined)
  await app.runsOn('a')
  t.equal(await warning(app.deployments, naming('pinned', 'b')), undefined)
  await b.orderFor('Deployment', 'pinned')
  t.notOk((await a.orders()).some(({ spec }) => spec.object.name === 'pinned' && spec.action === 'Apply'))
  t.match(await warning(app.deployments, naming('typo', 'a,nope')), 'names nope, which')

  await app.call('PATCH', `${PLACEMENTS}/p`, { spec: { numberOfTargets: 'All' } })
  await b.orderFor('Job', 'alone')
  t.match(await warning(jobs, job('each')), 'this will run on each of 2 targets')
  t.match(await warning(jobs, job('odd', { 'cellplane.dev/run-on': 'one' })), 'must be One or All')
  t.equal(await warning(jobs, job('once', { 'cellplane.dev/run-on': 'One' })), undefined)
})

t.test("another workspace's targets need the right to bind, and go on needing it", async (t) => {
  const { workspace: infra, a } = await withTargets(t, { a: {}, spare: {} })
  const team = await tenantOf(infra, 'ann')
  const tried = async (locationWorkspace) => {
    const { code, body } = await team.request('POST', PLACEMENTS, aPlacement('p', { locationWorkspace }))
    return [code, body.message.replace(locationWorkspace, 'PATH')]
  }
  const unplaced = async () =>
    (await team.request('POST', '/apis/apps/v1/namespaces/default/deployments?dryRun=All', aDeployment())).headers
      .warning
  t.match(await tried(infra.path), [403, /cannot bind/])
  t.strictSame(await tried(infra.path), await tried('root:absent'))
  t.equal(await unplaced(), undefined)

  const binding = await grant(infra.request, 'ann', [BIND])
  t.match(await unplaced(), `cellplane bind compute ${infra.path}`)
  const app = await place(team, 'app', { locationWorkspace: infra.path })
  await app.call('POST', app.configMaps, { metadata: { name: 'cfg' }, data: { v: '1' } })
  await serve(a, 'ConfigMap', 'cfg')

  await infra.request('DELETE', binding)
  const status = await app.placement((status) => conditionOf(status, 'Ready').reason === 'BindForbidden')
  const assignment = await app.assignment(({ targetRefs }) => targetRefs[0].held)
  t.notMatch(JSON.stringify([status, assignment]), /spare|selectedLocation/)
  await a.orderFor('ConfigMap', 'cfg', 'Hold')
  await app.call('PATCH', `${app.configMaps}/cfg`, { data: { v: '2' } })
  await app.call('POST', app.configMaps, { metadata: { name: 'new' } })
  await a.orderFor('ConfigMap', 'new', 'Hold')
  t.strictSame([...new Set((await a.orders()).map(({ spec }) => spec.action))], ['Hold'])

  await grant(infra.request, 'ann', [BIND])
  t.strictSame((await a.orderFor('ConfigMap', 'cfg')).body.object.data, { v: '2' })
})

t.test('a preview shows what would move, and to each caller no more than is theirs to know', async (t) => {
  const { workspace: infra } = await withTargets(t, { a: { cells: { zone: 'eu' } }, b: { cells: { zone: 'eu' } } })
  const team = await tenantOf(infra, 'bob')
  await grant(infra.request, 'bob', [BIND])
  const app = await place(team, 'app', { locationWorkspace: infra.path, cellSelector: { zone: 'eu' } })
  await app.call('POST', app.configMaps, { metadata: { name: 'cfg' } })
  await app.runsOn('a')
  await grant(infra.request, 'zones', [
    { apiGroups: ['workload.kcp.io'], resources: ['synctargets/cells'], resourceNames: ['zone'], verbs: ['patch'] },
    { apiGroups: ['scheduling.kcp.io'], resources: ['placements/preview'], verbs: ['create'] },
  ])
  const preview = async (caller, cells) => (await caller.request('POST', `${PLACEMENTS}/-/preview`, { cells })).body
  const move = { from: ['a'], to: ['b'] }
  t.strictSame((await preview(infra, { a: { zone: 'us' } })).moves, [
    { workspace: team.path, namespace: 'app', placement: 'p', ...move },
  ])
  t.strictSame((await preview(infra, { a: {}, b: {} })).moves, [], 'with no replacement nothing moves')
  const provider = as('zones', infra)
  t.strictSame((await preview(provider, { a: { zone: 'us' } })).moves, [
    { workspace: '(hidden)', namespace: '(hidden)', placement: '(hidden)', ...move },
  ])
  t.equal((await preview(provider, { a: { zone: 'eu', network: 'x' } })).code, 403)
  t.equal((await as('bob', infra).request('POST', `${TARGETS}/a/assignments`, {})).code, 403)
})

t.test('when most targets fall silent at once nothing moves, also after a restart', async (t) => {
  const timers = { heartbeatMs: 1000, silenceMs: 1500 }
  let own = await startTestHub({ timers })
  const syncers = await Promise.all(['a', 'b', 'c'].map((name) => fakeSyncer(own, name)))
  let heard = syncers
  const beat = setInterval(() => heard.forEach((syncer) => syncer.heartbeat().catch(() => {})), 200)
  t.teardown(async () => {
    clearInterval(beat)
    await Promise.all([...syncers.map((syncer) => syncer.close()), own.stop()])
  })
  await Promise.all(syncers.map((syncer, i) => syncer.join({ allocatable: { cpu: String(8 - i) } })))
  const app = await place({ request: (...args) => own.request(...args) }, 'app', { failover: { afterSeconds: 0 } })
  await app.call('POST', app.configMaps, { metadata: { name: 'cfg' } })
  await app.runsOn('a')

  heard = syncers.slice(2)
  const inDoubt = () => app.assignment((status) => conditionOf(status, 'TargetsReady').reason === 'MassSilence')
  t.strictSame((await inDoubt()).targets, ['a'])
  await app.placement((status) => conditionOf(status, 'FailoverSuspended'))
  await own.stop()
  own = await startTestHub({ timers, dataDir: own.dataDir, listen: { host: '127.0.0.1', port: own.port } })
  t.strictSame((await inDoubt()).targets, ['a'])

  heard = syncers.slice(1)
  await app.runsOn('a', 'b')
  await app.placement((status) => !conditionOf(status, 'FailoverSuspended'))
})
