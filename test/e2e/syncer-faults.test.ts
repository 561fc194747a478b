import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:https'
import { json } from 'node:stream/consumers'
import t from 'tap'
import { createAuthority, issueServingCertificate } from '../../src/auth/pki/index.js'
import { createLogger } from '../../src/runtime/log.js'
import { startSyncer } from '../../syncer/syncer.js'
import { startControlPlane } from '../support/control-plane.js'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { answer, failure, startProxy } from '../support/loopback.js'
import { succeeded, syncPair } from '../support/synced-pair.js'
import { controlPlaneTools, skipWithout } from '../support/tools.js'

// The oldest release has the most habits of its own.
const release = '1.20'
const skip = await skipWithout(...controlPlaneTools(release), `kube-controller-manager-${release}`)

const configMap = (name, data = { a: '1' }, metadata = {}) => ({ metadata: { name, ...metadata }, data })
const podSpec = (image) => ({ containers: [{ name: 'web', image }] })
const template = (spec) => ({ metadata: { labels: { app: 'web' } }, spec })
const deployment = (image, metadata = {}) => ({
  metadata: { name: 'web', ...metadata },
  spec: { replicas: 2, selector: { matchLabels: { app: 'web' } }, template: template(podSpec(image)) },
})
const withImage = (image) => ({ spec: { template: { spec: podSpec(image) } } })
const imageOf = (object) => object.spec.template.spec.containers.find(({ name }) => name === 'web').image
const inPhase = (phase) => (status) => status.phase === phase
const refuseWith =
  (code, applies = (request): unknown => request) =>
  (request, response) => {
    if (applies(request)) answer(response, code, failure(code))
    return response.headersSent
  }

t.test('a syncer between a hub and a real cluster', { skip }, async (t) => {
  const [hub, cluster] = await Promise.all([startTestHub(), startControlPlane({ release, controllers: ['namespace'] })])
  t.teardown(() => Promise.all([hub.stop(), cluster.stop()]))
  const pair = await syncPair(hub, cluster)
  const { toHub, toCluster, namespace, writesDuring } = pair
  t.teardown(pair.close)
  await pair.roundTrip()

  const onClusterCreate = async (path, object) => succeeded(await cluster.request('POST', path, object))
  const conditionsSay = (pattern, holds = true) =>
    eventually(`conditions ${holds ? 'say' : 'stop saying'} ${pattern}`, async () => {
      return pattern.test(JSON.stringify((await pair.target()).status.conditions)) === holds
    })

  /** Puts `review` in the way of writes to a namespace's Deployments and Secrets, and waits until it is asked. */
  async function admitWith(t, name, review) {
    const authority = await createAuthority()
    const { certificate: cert, key } = await issueServingCertificate(authority, ['127.0.0.1'])
    let asked = false
    const server = createServer({ cert, key }, async (incoming, response) => {
      const { request, ...envelope } = await json(incoming)
      const verdict = request.namespace === name && review(request.object)
      asked = true
      answer(response, 200, { ...envelope, response: { uid: request.uid, allowed: true, ...verdict } })
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const path = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations'
    const webhook = {
      name: 'test.example.com',
      clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(authority.certificate) },
      rules: [
        {
          operations: ['CREATE', 'UPDATE'],
          apiGroups: ['*'],
          apiVersions: ['*'],
          resources: ['deployments', 'secrets'],
        },
      ],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      failurePolicy: 'Ignore',
    }
    await onClusterCreate(path, { metadata: { name }, webhooks: [webhook] })
    t.teardown(() => cluster.request('DELETE', `${path}/${name}`).then(() => server.close().closeAllConnections()))
    const probe = () =>
      onClusterCreate('/api/v1/namespaces/default/secrets?dryRun=All', { metadata: { name: 'probe' } })
    await eventually('the webhook is asked', () => probe().then(() => asked))
  }

  await t.test('a hub that fails in any way causes no write', async (t) => {
    const { onHub, delivered } = await namespace('away')
    await onHub.create('deployments', deployment('web:1'))
    await onHub.create('secrets', { metadata: { name: 'key' }, stringData: { a: 'b' } })
    await Promise.all([delivered('Deployment', 'web'), delivered('Secret', 'key')])
    const cut = (request) => Boolean(request.destroy())
    const hang = () => true
    const writes = await writesDuring('away', async () => {
      for (const fault of [cut, hang, ...[401, 403, 404, 410, 500].map((code) => refuseWith(code))]) {
        const before = toHub.requests.length
        toHub.setFault(fault)
        toHub.cutConnections()
        const tries = () => toHub.requests.slice(before).filter(({ url }) => url.includes('/deliveries?')).length
        await eventually('the syncer has met the fault', () => tries() >= (fault === hang ? 1 : 3))
      }
      toHub.setFault()
      toHub.cutConnections()
    })
    t.strictSame(writes, [])
    t.strictSame(await writesDuring('away', pair.restart), [], 'nor does a restart of the syncer')
  })

  await t.test('a heartbeat does not hide dead watches, on either side', async (t) => {
    for (const [proxy, problem] of [
      [toHub, /the hub cannot be watched/],
      [toCluster, /the cluster cannot be watched/],
    ]) {
      proxy.setFault(refuseWith(500, ({ url }) => url.includes('watch=true')))
      proxy.cutConnections()
      await conditionsSay(problem)
      t.match(
        (await pair.target()).status.conditions.find(({ type }) => type === 'Ready'),
        { status: 'False' },
      )
      proxy.setFault()
      await conditionsSay(problem, false)
    }
  })

  await t.test('an object that is created again gets one fresh copy', async (t) => {
    const { onHub, onCluster, delivered } = await namespace('recreate')
    await onHub.create('deployments', deployment('web:0'))
    const first = await onCluster.until('deployments/web')
    await onCluster.patch('deployments/web/status', { status: { replicas: 7 } })
    await delivered('Deployment', 'web', ({ copy }) => copy?.status.replicas === 7)
    async function replace(image) {
      await onHub.delete('deployments/web')
      await onHub.untilGone('deployments/web')
      await onHub.create('deployments', deployment(image))
    }
    let failures = 2
    toCluster.setFault(refuseWith(503, ({ method }) => method === 'DELETE' && failures-- > 0))
    for (let i = 1; i <= 20; i++) await replace(`web:${i}`)
    toCluster.setFault()

    const { copy } = await delivered('Deployment', 'web')
    const last = await onCluster.get('deployments/web')
    t.strictSame([imageOf(last), last.metadata.uid, copy.status], ['web:20', copy.uid, {}])
    t.not(last.metadata.uid, first.metadata.uid)
    t.strictSame(await writesDuring('recreate'), [])
  })

  await t.test('a successor waits for the copy of the object that it replaces', async (t) => {
    const { onHub, onCluster, delivered } = await namespace('successor')
    await onHub.create('configmaps', configMap('a'))
    const { copy } = await delivered('ConfigMap', 'a')
    await onCluster.patch('configmaps/a', { metadata: { finalizers: ['example.com/local'] } })
    await onHub.delete('configmaps/a')
    await onHub.patch('configmaps/a', { metadata: { finalizers: null } })
    await onHub.create('configmaps', configMap('a', { a: '2' }))
    await onHub.until('deliveries', ({ items }) => items.some(({ status }) => status.reason === 'Replacing'))
    t.strictSame((await onCluster.get('configmaps/a')).data, { a: '1' })

    await onCluster.patch('configmaps/a', { metadata: { finalizers: null } })
    t.not((await delivered('ConfigMap', 'a')).copy.uid, copy.uid)
    t.strictSame((await onCluster.get('configmaps/a')).data, { a: '2' })
  })

  await t.test('a resource that may not be watched is shown, and stalls no other', async (t) => {
    const { onHub, delivered } = await namespace('rights')
    toCluster.setFault(({ url }, response) => {
      if (url.startsWith('/api/v1/serviceaccounts?')) answer(response, 403, failure(403, 'Forbidden', 'cannot list'))
      return response.headersSent
    })
    await onHub.create('serviceaccounts', { metadata: { name: 'app' } })
    t.match(await delivered('ServiceAccount', 'app', inPhase('Failed')), {
      reason: 'Forbidden',
      message: 'cannot list',
    })
    await conditionsSay(/serviceaccounts cannot be watched: cannot list/)
    await pair.roundTrip()
    toCluster.setFault()
    await delivered('ServiceAccount', 'app')
    await conditionsSay(/cannot be watched/, false)
  })

  await t.test('what happens while the syncer is away is caught up with', async (t) => {
    const { onHub, onCluster, delivered } = await namespace('absent')
    for (const name of ['a', 'b']) await onHub.create('configmaps', configMap(name))
    await Promise.all([delivered('ConfigMap', 'a'), delivered('ConfigMap', 'b')])
    await pair.stop()
    await onHub.delete('configmaps/a')
    await onHub.patch('configmaps/b', { data: { a: '2' } })
    await onHub.create('configmaps', configMap('c'))
    pair.start()
    for (let i = 0; i < 50; i++) {
      await onHub.create('configmaps', configMap(`brief-${i}`))
      if (i % 25 === 5) await onCluster.until(`configmaps/brief-${i}`).then(() => pair.restart())
      await onHub.delete(`configmaps/brief-${i}`)
    }
    await onHub.until(
      'deliveries',
      ({ items }) => items.length === 3 && items.every((one) => one.status.phase === 'Synced'),
    )
    const { items } = await onCluster.get('configmaps')
    t.strictSame(Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, data.a])), { b: '2', c: '1' })
  })

  await t.test("the hub's finalizers and owners stay there, and the cluster's finalizer is respected", async (t) => {
    const { onHub, onCluster, delivered } = await namespace('finalizers')
    const { metadata: owner } = await onHub.create('configmaps', configMap('owner'))
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: owner.uid }]
    await onHub.create(
      'configmaps',
      configMap('held', { a: '1' }, { finalizers: ['example.com/hub'], ownerReferences }),
    )
    const { metadata } = await onCluster.until('configmaps/held')
    t.strictSame([metadata.finalizers, metadata.ownerReferences], [undefined, undefined])

    await onCluster.patch('configmaps/held', { metadata: { finalizers: ['example.com/local'] } })
    await onHub.patch('configmaps/held', { data: { a: '2' } })
    await onCluster.until('configmaps/held', ({ data }) => data.a === '2')
    const { finalizers } = (await onHub.delete('configmaps/held')).metadata
    await onHub.patch('configmaps/held', {
      metadata: { finalizers: finalizers.filter((one) => one !== 'example.com/hub') },
    })
    const { message } = await delivered('ConfigMap', 'held', ({ reason }) => reason === 'Finalizers')
    t.equal(message, 'the copy is held by the finalizers example.com/local')
    t.strictSame(await writesDuring('finalizers'), [])

    await onCluster.patch('configmaps/held', { metadata: { finalizers: null } })
    await onHub.untilGone('configmaps/held')
  })

  await t.test("someone else's object is left alone", async (t) => {
    await onClusterCreate('/api/v1/namespaces', { metadata: { name: 'shared' } })
    const { onHub, onCluster, delivered } = await namespace('shared')
    const theirs = await onCluster.create('configmaps', configMap('a', { theirs: '1' }))
    const before = toCluster.requests.length
    await onHub.create('configmaps', configMap('a'))
    t.match(await delivered('ConfigMap', 'a', inPhase('Blocked')), { reason: 'Conflict', copy: undefined })
    await onHub.patch('configmaps/a', { data: { a: '2' } })
    await onHub.delete('configmaps/a')
    await onHub.untilGone('configmaps/a')
    await onHub.create('configmaps', configMap('a'))
    await delivered('ConfigMap', 'a', inPhase('Blocked'))
    t.strictSame(await onCluster.get('configmaps/a'), theirs)
    t.strictSame(
      toCluster.requests.slice(before).filter(({ method, url }) => method !== 'GET' && url.includes('/shared')),
      [],
    )

    await onCluster.delete('configmaps/a')
    await delivered('ConfigMap', 'a')
    t.strictSame((await onCluster.get('configmaps/a')).data, { a: '1' }, 'the clash clears by itself')
  })

  await t.test("the syncer's own namespace is not entered", async (t) => {
    await onClusterCreate('/api/v1/namespaces', { metadata: { name: 'agent' } })
    const { onHub, onCluster, delivered } = await namespace('agent')
    await onHub.create('configmaps', configMap('a'))
    const { message } = await delivered('ConfigMap', 'a', inPhase('Blocked'))
    t.equal(message, `the namespace "agent" on the cluster is the syncer's own`)
    t.equal(await onCluster.get('configmaps/a'), undefined)
  })

  await t.test(
    'only a namespace that the syncer made is deleted, and one that is deleted there comes back',
    async (t) => {
      await onClusterCreate('/api/v1/namespaces', { metadata: { name: 'entered' } })
      const [made, entered, kept] = await Promise.all(['made', 'entered', 'kept'].map(namespace))
      await entered.onCluster.create('configmaps', configMap('theirs'))
      for (const { onHub } of [made, entered, kept]) await onHub.create('deployments', deployment('web:1'))
      const [, , { copy }] = await Promise.all(
        [made, entered, kept].map(({ delivered }) => delivered('Deployment', 'web')),
      )

      for (const name of ['made', 'entered']) succeeded(await hub.request('DELETE', `/api/v1/namespaces/${name}`))
      succeeded(await cluster.request('DELETE', '/api/v1/namespaces/kept'))
      await Promise.all([made.onHub, entered.onHub, made.onCluster].map((side) => side.untilGone('')))
      await kept.delivered('Deployment', 'web', (status) => status.phase === 'Synced' && status.copy.uid !== copy.uid)
      t.equal(await entered.onCluster.get('deployments/web'), undefined)
      t.strictSame((await entered.onCluster.get('configmaps/theirs')).data, { a: '1' })
      t.strictSame((await entered.onCluster.get('')).status, { phase: 'Active' })
    },
  )

  await t.test('a second cluster is refused', async (t) => {
    const other = await startProxy(cluster)
    other.setFault(({ url }, response) => {
      if (url.endsWith('/kube-system')) answer(response, 200, { metadata: { uid: 'another' } })
      return response.headersSent
    })
    const logs = []
    const { status } = await pair.target()
    const second = startSyncer({
      ...pair.options,
      cluster: other.connection,
      log: createLogger((line) => logs.push(line)),
    })
    await eventually('it is told why', () => logs.some((line) => /heartbeats fails.*forbidden/i.test(line)))
    await pair.roundTrip()
    await Promise.all([second.stop(), other.stop()])
    t.strictSame(
      other.requests.filter(({ faulted }) => !faulted),
      [],
    )
    t.strictSame((await pair.target()).status, status)
  })

  await t.test("another cluster at this one's address receives nothing", async (t) => {
    const { onHub, delivered } = await namespace('replaced')
    toCluster.setFault(({ url }, response) => {
      if (url.endsWith('/kube-system')) answer(response, 200, { metadata: { uid: 'another' } })
      return response.headersSent
    })
    await onHub.create('configmaps', configMap('a'))
    await delivered('ConfigMap', 'a')
    toCluster.cutConnections()
    await conditionsSay(/another cluster answers at this address/)

    const before = toCluster.requests.length
    const since = () => toCluster.requests.slice(before)
    await onHub.patch('configmaps/a', { data: { a: '2' } })
    await delivered('ConfigMap', 'a', inPhase('Pending'))
    await eventually('it has asked again and again', () => since().filter(({ faulted }) => faulted).length > 10)
    t.strictSame(
      since().filter(({ method }) => method !== 'GET'),
      [],
    )
    toCluster.setFault()
    await delivered('ConfigMap', 'a')
    await conditionsSay(/another cluster/, false)
  })

  await t.test("a Service keeps the cluster's allocations and the user's choices", async (t) => {
    const { onHub, onCluster, delivered } = await namespace('services')
    const service = (name, spec, port = {}) => ({
      metadata: { name },
      spec: { selector: { app: 'a' }, ports: [{ port: 80, ...port }], ...spec },
    })
    await onHub.create('services', service('chosen', { type: 'NodePort' }, { nodePort: 30080 }))
    t.equal((await onCluster.until('services/chosen')).spec.ports[0].nodePort, 30080)
    await onCluster.create('services', service('theirs', { type: 'NodePort' }, { nodePort: 30081 }))
    await onHub.create('services', service('clashing', { type: 'NodePort' }, { nodePort: 30081 }))
    await onHub.create('services', service('open', { type: 'NodePort' }))
    await onHub.create('services', service('headless', { clusterIP: 'None' }))
    t.match((await delivered('Service', 'clashing', inPhase('Failed'))).message, /port is already allocated/)
    await onHub.delete('services/clashing')

    const { spec } = await onCluster.until('services/open')
    await onHub.patch('services/open', { metadata: { labels: { edited: 'yes' } } })
    t.strictSame((await onCluster.until('services/open', ({ metadata }) => metadata.labels.edited)).spec, spec)
    const { allocations } = (await delivered('Service', 'open')).copy
    t.strictSame([allocations.clusterIP, allocations.ports[0].nodePort], [spec.clusterIP, spec.ports[0].nodePort])

    t.equal((await onCluster.until('services/headless')).spec.clusterIP, 'None')
    await onHub.patch('services/headless', { spec: { selector: { app: 'b' } } })
    t.equal(
      (await onCluster.until('services/headless', (copy) => copy.spec.selector.app === 'b')).spec.clusterIP,
      'None',
    )
  })

  await t.test("a Job gets the cluster's selector, unless it has its own", async (t) => {
    const { onHub, onCluster } = await namespace('jobs')
    const spec = { template: template({ ...podSpec('job'), restartPolicy: 'Never' }) }
    const selector = { matchLabels: { app: 'web' } }
    await onHub.create('jobs', { metadata: { name: 'plain' }, spec })
    await onHub.create('jobs', { metadata: { name: 'manual' }, spec: { ...spec, manualSelector: true, selector } })
    const [plain, manual] = await Promise.all(
      ['jobs/plain', 'jobs/manual'].map(async (name) => {
        await onCluster.until(name)
        await onHub.patch(name, { metadata: { annotations: { edited: 'yes' } } })
        return onCluster.until(name, ({ metadata }) => metadata.annotations.edited)
      }),
    )
    t.strictSame(Object.values(plain.spec.selector.matchLabels), [plain.metadata.uid])
    t.strictSame(manual.spec.selector, selector)
  })

  await t.test('drift is repaired, also after a restart of the API server, which itself causes no write', async (t) => {
    const { onHub, onCluster, delivered } = await namespace('drift')
    await onHub.create('deployments', deployment('web:1'))
    await onHub.create('configmaps', configMap('a'))
    const [{ copy }] = await Promise.all([delivered('Deployment', 'web'), delivered('ConfigMap', 'a')])
    async function disturb() {
      await onCluster.patch('deployments/web/scale', { spec: { replicas: 9 } })
      await onCluster.until('deployments/web', ({ spec }) => spec.replicas === 2)
      await onCluster.patch('deployments/web', withImage('other'))
      await onCluster.until('deployments/web', (found) => imageOf(found) === 'web:1')
      await onCluster.patch('deployments/web', { metadata: { labels: null, annotations: null } })
      await onCluster.delete('configmaps/a')
      await onCluster.until('configmaps/a')
      await onCluster.patch('configmaps/a', { data: { a: 'edited' } })
      await onCluster.until('configmaps/a', ({ data }) => data.a === '1')
      return (await onCluster.until('deployments/web', ({ metadata }) => metadata.labels)).metadata.uid
    }
    t.equal(await disturb(), copy.uid)
    t.strictSame(await writesDuring('drift', cluster.restart), [])
    t.equal(await disturb(), copy.uid)
  })

  await t.test('keys removed on the hub go, and keys added on the cluster stay', async (t) => {
    const { onHub, onCluster, delivered } = await namespace('keys')
    const revision = 'deployment.kubernetes.io/revision'
    await onHub.create(
      'configmaps',
      configMap('a', { a: '1', b: '2' }, { labels: { hub: '1' }, annotations: { hub: '1' } }),
    )
    await onHub.create('deployments', deployment('web:1', { annotations: { [revision]: '7' } }))
    await Promise.all([delivered('Deployment', 'web'), delivered('ConfigMap', 'a')])
    const writes = await writesDuring('keys', async () => {
      for (const name of ['', 'configmaps/a']) await onCluster.patch(name, { metadata: { labels: { local: '1' } } })
    })
    t.strictSame(writes, [])
    const { metadata: before } = await onCluster.patch('deployments/web', {
      metadata: { annotations: { [revision]: '1' } },
    })

    await onHub.patch('configmaps/a', { metadata: { labels: null, annotations: null }, data: { b: null } })
    const { metadata, data } = await onCluster.until('configmaps/a', (copy) => !copy.data.b)
    t.strictSame(
      [metadata.labels.hub, metadata.annotations.hub, metadata.labels.local, data],
      [undefined, undefined, '1', { a: '1' }],
    )
    await pair.roundTrip()
    t.strictSame((await onCluster.get('deployments/web')).metadata, before)
  })

  await t.test("an autoscaler's count stands until the autoscaler goes", async (t) => {
    const { onHub, onCluster, delivered } = await namespace('scaled')
    await onHub.create('deployments', deployment('web:1'))
    await delivered('Deployment', 'web')
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }
    await onCluster.create('horizontalpodautoscalers', {
      metadata: { name: 'theirs' },
      spec: { scaleTargetRef, maxReplicas: 9 },
    })
    await onCluster.patch('deployments/web/scale', { spec: { replicas: 5 } })
    const { copy } = await delivered('Deployment', 'web', (status) => status.copy.replicas === 5)

    await onHub.patch('deployments/web', withImage('web:2'))
    const { spec, metadata } = await onCluster.until('deployments/web', (found) => imageOf(found) === 'web:2')
    t.strictSame([spec.replicas, metadata.generation], [5, copy.generation + 1], 'in one step, so with no dip')
    t.strictSame(await writesDuring('scaled', pair.restart), [])

    await onCluster.delete('horizontalpodautoscalers/theirs')
    await onCluster.until('deployments/web', (found) => found.spec.replicas === 2)
  })

  await t.test('a copy that admission rewrites is in sync', async (t) => {
    await admitWith(t, 'mutated', (object) => {
      const containers = [
        { name: 'mesh', image: 'mesh' },
        { name: 'web', image: imageOf(object).replace(/^web/, 'mirror/web') },
      ]
      const patch = [
        { op: 'add', path: '/spec/template/spec/containers', value: containers },
        { op: 'add', path: '/metadata/annotations/stamp', value: String(performance.now()) },
      ]
      return { patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) }
    })
    const { onHub, onCluster, delivered } = await namespace('mutated')
    await onHub.create('deployments', deployment('web:1'))
    await onCluster.until('deployments/web', (copy) => imageOf(copy) === 'mirror/web:1')
    await delivered('Deployment', 'web')
    t.strictSame(await writesDuring('mutated', pair.restart), [])
    await onHub.patch('deployments/web', withImage('web:2'))
    await onCluster.until('deployments/web', (copy) => imageOf(copy) === 'mirror/web:2')
  })

  await t.test("a refusal is shown without a Secret's values, and retried until it ends", async (t) => {
    let refusing = false
    await admitWith(
      t,
      'refused',
      ({ data }) => refusing && { allowed: false, status: { message: `no ${atob(data.key)}` } },
    )
    const { onHub, onCluster, delivered } = await namespace('refused')
    const secret = (name) => ({ metadata: { name }, stringData: { key: 'hunter2' } })
    for (const name of ['edited', 'deleted']) await onHub.create('secrets', secret(name))
    const [{ copy }] = await Promise.all([delivered('Secret', 'edited'), delivered('Secret', 'deleted')])

    refusing = true
    for (const name of ['new', 'never']) await onHub.create('secrets', secret(name))
    await onHub.patch('secrets/edited', { stringData: { key: 'hunter3' } })
    await onCluster.delete('secrets/deleted')
    for (const name of ['new', 'never', 'edited', 'deleted']) {
      const { message } = await delivered('Secret', name, inPhase('Failed'))
      t.equal(message, 'admission webhook "test.example.com" denied the request: no [redacted]', name)
    }
    await pair.roundTrip()
    await onHub.delete('secrets/never')
    await onHub.untilGone('secrets/never')

    refusing = false
    const [edited] = await Promise.all(['edited', 'new', 'deleted'].map((name) => delivered('Secret', name)))
    t.equal(edited.copy.uid, copy.uid)
    t.notMatch(pair.logs.join(''), /hunter/)
  })

  await t.test('large Secrets arrive whole', async (t) => {
    const { onHub, onCluster, delivered } = await namespace('large')
    const values = Array.from({ length: 6 }, () => randomBytes(1000 * 1024))
    for (const [i, value] of values.entries()) {
      await onHub.create('secrets', { metadata: { name: `s${i}` }, data: { key: value.toString('base64') } })
    }
    for (const i of values.keys()) await delivered('Secret', `s${i}`)
    await pair.restart()
    values[0][0] ^= 1
    const key = values[0].toString('base64')
    await onHub.patch('secrets/s0', { data: { key } })
    await onCluster.until('secrets/s0', ({ data }) => data.key === key)
    const { items } = await onCluster.get('secrets')
    t.strictSame(
      items.map(({ data }, i) => data.key === values[i].toString('base64')),
      values.map(() => true),
    )
  })

  await t.test('discovery that fails, in part or whole, changes nothing', async (t) => {
    const { onHub, onCluster, delivered } = await namespace('blip')
    await onHub.create('deployments', deployment('web:1'))
    const { copy } = await delivered('Deployment', 'web')
    const { syncedResources } = (await pair.target()).status
    await pair.restart({ discoveryMs: 200 })
    async function editArrives(image) {
      await onHub.patch('deployments/web', withImage(image))
      t.equal((await onCluster.until('deployments/web', (found) => imageOf(found) === image)).metadata.uid, copy.uid)
      const { status } = await pair.target()
      t.strictSame(status.syncedResources, syncedResources)
      t.equal(status.conditions.find(({ type }) => type === 'Ready').status, 'True')
    }

    const service = { namespace: 'default', name: 'missing' }
    await onClusterCreate('/apis/apiregistration.k8s.io/v1/apiservices', {
      metadata: { name: 'v1.broken.example.com' },
      spec: { group: 'broken.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1, service },
    })
    await conditionsSay(/"discovery fails for broken.example.com\/v1"/)
    await editArrives('web:2')

    toCluster.setFault(refuseWith(503, ({ url }) => url === '/apis/apps/v1'))
    await conditionsSay(/discovery fails for apps\/v1/)
    await editArrives('web:3')

    toCluster.setFault(refuseWith(503, ({ url }) => /^\/(apis?|version|openapi\/.*)$/.test(url)))
    await conditionsSay(/discovery fails: /)
    await editArrives('web:4')
  })
})
