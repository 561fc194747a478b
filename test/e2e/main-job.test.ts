/** Real kubectl against the hub, with a syncer process on each of three real API servers of different ages. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { cellplaneFor } from '../support/cli.js'
import { startControlPlane } from '../support/control-plane.js'
import { eventually } from '../support/eventually.js'
import { kubectlFor } from '../support/kubectl.js'
import { startHubProcess, startSyncerProcess } from '../support/programs.js'
import { controlPlaneTools, skipWithout } from '../support/tools.js'

const skip = await skipWithout(...controlPlaneTools('1.20', '1.24', '1.34'), 'kubectl-1.34')
const example = (name) => ({ input: readFileSync(new URL(`../../examples/${name}.yaml`, import.meta.url), 'utf8') })
const asInput = (object) => ({ input: JSON.stringify(object) })

const RELEASES = { old: '1.20', mid: '1.24', new: '1.34' }
const NAMES = Object.keys(RELEASES)
const CELLS = { old: 'network=a', mid: 'network=a', new: 'network=b' }
const DEPLOYMENT = '/apis/apps/v1/namespaces/shop/deployments/web'
const configMap = (name, namespace = 'shop') => `/api/v1/namespaces/${namespace}/configmaps/${name}`

/** Where each object of the example is, given the versions that a cluster negotiated. */
const copyPaths = ({ cronjobs, poddisruptionbudgets, horizontalpodautoscalers }) => [
  DEPLOYMENT,
  '/api/v1/namespaces/shop/services/web',
  configMap('web'),
  '/api/v1/namespaces/shop/secrets/web',
  '/apis/networking.k8s.io/v1/namespaces/shop/ingresses/web',
  `/apis/batch/${cronjobs}/namespaces/shop/cronjobs/report`,
  `/apis/policy/${poddisruptionbudgets}/namespaces/shop/poddisruptionbudgets/web`,
  `/apis/autoscaling/${horizontalpodautoscalers}/namespaces/shop/horizontalpodautoscalers/web`,
]

t.test('one hub in front of three clusters', { skip }, async (t) => {
  const hub = await startHubProcess()
  const kubectl = await kubectlFor(hub.kubeconfig)
  const cellplane = cellplaneFor(hub.kubeconfig)
  const clusters = {}
  const syncers = {}
  t.teardown(() => Promise.all([hub, ...Object.values(syncers), ...Object.values(clusters)].map((it) => it.stop())))

  const credentialOf = (name) => join(hub.dataDir, `${name}.kubeconfig`)
  const startSyncer = (name) =>
    (syncers[name] = startSyncerProcess(credentialOf(name), clusters[name].syncerKubeconfig))
  await Promise.all(
    NAMES.map(async (name) => {
      clusters[name] = await startControlPlane({ release: RELEASES[name], audit: true })
      await cellplane(`target add ${name} --cell ${CELLS[name]} --syncer-kubeconfig ${credentialOf(name)}`)
      startSyncer(name)
    }),
  )
  await kubectl('wait synctarget --all --for=condition=Ready --timeout=120s')

  const onHub = async (path) => (await hub.request('GET', path)).body
  const read = async (name, path) => {
    const { code, body } = await clusters[name].request('GET', path)
    if (code !== 200 && code !== 404) throw new Error(`${name} answered ${code} for ${path}`)
    return code === 200 ? body : undefined
  }
  const onAll = (what, check) => Promise.all(NAMES.map((name) => eventually(`${what} on ${name}`, () => check(name))))
  const syncedResources = async (name) =>
    (await onHub(`/apis/workload.kcp.io/v1alpha1/synctargets/${name}`)).status.syncedResources
  const synced = async (name, resource) => (await syncedResources(name)).find((it) => it.resource === resource)
  const versionsOf = (resources) => Object.fromEntries(resources.map((it) => [it.resource, it.negotiatedVersion]))
  const deliveries = async (namespace = 'shop') =>
    (await onHub(`/apis/cellplane.dev/v1alpha1/namespaces/${namespace}/deliveries`)).items
  const delivered = (kind, name, target, expected) =>
    eventually(`the Delivery of ${kind} ${name} to ${target} has ${JSON.stringify(expected)}`, async () => {
      const found = (await deliveries()).find(
        ({ spec }) => spec.object.kind === kind && spec.object.name === name && spec.target === target,
      )
      if (Object.entries(expected).every(([key, value]) => found.status[key] === value)) return found.status
      throw new Error(JSON.stringify(found.status))
    })
  const allSynced = () =>
    eventually('every Delivery is Synced', async () => {
      const unsettled = (await deliveries()).filter(({ status }) => status.phase !== 'Synced')
      if (unsettled.length > 0)
        throw new Error(JSON.stringify(unsettled.map(({ metadata, status }) => [metadata.name, status])))
      return true
    })
  const copiesOn = async (name) =>
    Promise.all(copyPaths(versionsOf(await syncedResources(name))).map((path) => read(name, path)))
  const uidsOn = async (name) => (await copiesOn(name)).map((copy) => copy.metadata.uid)
  const prefer = (versionPreferences) => [
    'patch',
    'synctarget',
    'mid',
    '--type=merge',
    '-p',
    JSON.stringify({ spec: { versionPreferences } }),
  ]
  const preferForAutoscalers = (versions) =>
    prefer([{ group: 'autoscaling', resource: 'horizontalpodautoscalers', versions }])
  const setConfig = (value) =>
    kubectl(['patch', 'configmap/web', '-n', 'shop', '-p', JSON.stringify({ data: { value } })])
  const configArrives = (value) =>
    onAll(`the value ${value}`, async (name) => (await read(name, configMap('web'))).data.value === value)

  await t.test('one file lands on all three, each in the version that it negotiated', async (t) => {
    const unplaced = await kubectl.attempt('create deployment early --image=nginx --dry-run=server')
    t.match(unplaced.stderr, /no Placement selects the namespace default.*cellplane bind compute/)

    await cellplane('bind compute --targets All --namespace-selector app=shop')
    await kubectl('apply -f -', example('shop'))
    await onAll('the example', async (name) => (await copiesOn(name)).every(Boolean))
    await allSynced()

    const stable = { cronjobs: 'v1', poddisruptionbudgets: 'v1', horizontalpodautoscalers: 'v2', ingresses: 'v1' }
    const beta = {
      cronjobs: 'v1beta1',
      poddisruptionbudgets: 'v1beta1',
      horizontalpodautoscalers: 'v2beta2',
      ingresses: 'v1',
    }
    for (const [name, expected] of Object.entries({ old: beta, mid: stable, new: stable })) {
      const { status } = await kubectl.json(`get synctarget ${name}`)
      t.hasStrict(versionsOf(status.syncedResources), expected, `${name}: the SyncTarget names the versions`)
      t.strictSame([...new Set(status.syncedResources.map(({ state }) => state))], ['Accepted'])
      t.match(status.kubernetesVersion, `v${RELEASES[name]}.`)
      const applied = clusters[name]
        .writesBy('syncer')
        .filter(({ resource, dryRun }) => resource in expected && !dryRun)
      const used = Object.fromEntries(
        applied.map(({ resource, apiVersion }) => [resource, apiVersion.split('/').at(-1)]),
      )
      t.strictSame(used, expected, `${name}: and the cluster saw them used`)

      const [, service, , secret, , cronJob, budget, autoscaler] = await copiesOn(name)
      t.match(service.spec.clusterIP, /^10\.96\./)
      t.strictSame(secret.data, { PAYMENT_KEY: Buffer.from('only-an-example').toString('base64') })
      t.equal(cronJob.spec.schedule, '0 3 * * *')
      t.strictSame(budget.spec, { minAvailable: 1, selector: { matchLabels: { app: 'web' } } })
      t.equal(autoscaler.spec.metrics[0].resource.target.averageUtilization, 70)
    }
    t.match(
      await kubectl('get synctarget old -o yaml'),
      /message: the cluster does not serve v1\n\s+negotiatedVersion: v1beta1\n\s+resource: cronjobs/,
    )
    t.match(await cellplane('status cronjob/report -n shop'), /old\s+Synced\s+v1beta1/)
  })

  await t.test('versionPreferences choose the version', async (t) => {
    const before = await uidsOn('mid')
    await kubectl(preferForAutoscalers(['v2beta2', 'v2']))
    await delivered('HorizontalPodAutoscaler', 'web', 'mid', { phase: 'Synced', version: 'v2beta2' })
    t.match(clusters.mid.writesBy('syncer').at(-1), {
      resource: 'horizontalpodautoscalers',
      apiVersion: /v2beta2$/,
      dryRun: false,
    })
    await kubectl(preferForAutoscalers(['v2', 'v2beta2']))
    await delivered('HorizontalPodAutoscaler', 'web', 'mid', { phase: 'Synced', version: 'v2' })

    await kubectl(prefer([{ group: 'networking.k8s.io', resource: 'ingresses', versions: ['v1beta1'] }]))
    await delivered('Ingress', 'web', 'mid', { phase: 'Blocked', reason: 'Incompatible' })
    t.hasStrict(await synced('mid', 'ingresses'), {
      state: 'Incompatible',
      message: 'the hub offers v1beta1; the cluster serves v1',
    })
    await setConfig('while-incompatible')
    await configArrives('while-incompatible')

    const empty = await kubectl.attempt(preferForAutoscalers([]))
    t.equal(empty.code, 1)
    t.match(empty.stderr, /spec\.versionPreferences\[0\]\.versions.*at least 1/)

    await kubectl(prefer(null))
    await allSynced()
    t.strictSame(await uidsOn('mid'), before, 'no copy was made anew')
  })

  await t.test('a field that a cluster lacks is never lost in silence', async (t) => {
    const sidecar = 'spec.template.spec.initContainers[0].restartPolicy'
    const search = '/apis/apps/v1/namespaces/shop/deployments/search'
    await kubectl('apply -f -', example('sidecar'))
    await delivered('Deployment', 'search', 'new', { phase: 'Synced' })
    t.equal((await read('new', search)).spec.template.spec.initContainers[0].restartPolicy, 'Always')
    for (const name of ['old', 'mid']) {
      t.strictSame((await delivered('Deployment', 'search', name, { phase: 'Blocked' })).lostFields, [sidecar])
      t.equal(await read(name, search), undefined, `${name} has no copy`)
    }
    t.match(
      await kubectl('describe deployment search -n shop'),
      /Warning\s+FieldLoss.*Blocked on target old.*restartPolicy/,
    )
    await kubectl('delete deployment search -n shop')

    // 1.24 has timeZone in its schema, and drops it behind a feature gate.
    const cronJob = '/apis/batch/v1/namespaces/shop/cronjobs/report'
    await kubectl([
      'patch',
      'cronjob/report',
      '-n',
      'shop',
      '-p',
      '{"spec":{"timeZone":"Europe/Oslo","schedule":"0 4 * * *"}}',
    ])
    t.strictSame((await delivered('CronJob', 'report', 'mid', { phase: 'Blocked' })).lostFields, ['spec.timeZone'])
    await delivered('CronJob', 'report', 'new', { phase: 'Synced' })
    t.equal((await read('mid', cronJob)).spec.schedule, '0 3 * * *', 'Block leaves the copy as it was')
    t.equal((await read('new', cronJob)).spec.timeZone, 'Europe/Oslo')

    await kubectl('annotate cronjob/report -n shop cellplane.dev/on-field-loss=Drop')
    for (const name of ['old', 'mid']) {
      t.strictSame((await delivered('CronJob', 'report', name, { phase: 'Synced' })).lostFields, ['spec.timeZone'])
    }
    t.hasStrict(
      (await read('mid', cronJob)).spec,
      { schedule: '0 4 * * *', timeZone: undefined },
      'Drop applies the rest',
    )
    await eventually('an Event tells of the dropped field', async () =>
      /Fields dropped on target mid.*spec\.timeZone/.test(
        await kubectl('get events -n shop --field-selector type=Warning'),
      ),
    )
    await kubectl(['patch', 'cronjob/report', '-n', 'shop', '-p', '{"spec":{"timeZone":null}}'])
    await delivered('CronJob', 'report', 'mid', { phase: 'Synced', lostFields: undefined })
  })

  await t.test('a cellSelector reaches only its cell, and follows a target that changes cell', async (t) => {
    const spec = {
      numberOfTargets: 'All',
      cellSelector: { network: 'a' },
      namespaceSelector: { matchLabels: { app: 'local' } },
    }
    const items = [
      { apiVersion: 'scheduling.kcp.io/v1alpha1', kind: 'Placement', metadata: { name: 'network-a' }, spec },
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'local', labels: { app: 'local' } } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings', namespace: 'local' } },
    ]
    await kubectl('apply -f -', asInput({ apiVersion: 'v1', kind: 'List', items }))
    const holders = (...expected) =>
      onAll(
        'the ConfigMap is only where it belongs',
        async (name) => Boolean(await read(name, configMap('settings', 'local'))) === expected.includes(name),
      )
    await holders('old', 'mid')
    t.hasStrict((await kubectl.json('get assignment network-a -n local')).status, {
      targets: ['mid', 'old'],
      rejected: [{ target: 'new', reason: 'CellMismatch' }],
    })
    t.equal(await read('new', '/api/v1/namespaces/local'), undefined)

    t.match(await cellplane('cell add network=a new --dry-run'), /local\s+network-a\s+mid,\s?old\s+mid,\s?new,\s?old/)
    await cellplane('cell add network=a new')
    await cellplane('cell add network=b old')
    await holders('mid', 'new')
    t.strictSame((await kubectl.json('get assignment network-a -n local')).status.targets, ['mid', 'new'])
  })

  await t.test('status comes back, converted and added up', async (t) => {
    const report = async (name) => {
      const { generation } = (await read(name, DEPLOYMENT)).metadata
      const counts = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 }
      const status = { observedGeneration: generation, ...counts, conditions: [{ type: 'Available', status: 'True' }] }
      t.equal((await clusters[name].request('PATCH', `${DEPLOYMENT}/status`, { status })).code, 200)
    }
    await Promise.all([report('old'), report('mid')])
    await eventually(
      'the hub has heard two targets',
      async () => (await deliveries()).filter(({ status }) => status.copy?.status?.readyReplicas === 2).length === 2,
    )
    t.notMatch(
      await kubectl('rollout status deployment/web -n shop --watch=false'),
      /successfully/,
      'one target still lags',
    )
    await report('new')
    t.match(await kubectl('rollout status deployment/web -n shop --timeout=60s'), /successfully rolled out/)
    await kubectl('wait deployment/web -n shop --for=condition=Available --timeout=60s')
    t.hasStrict((await onHub(DEPLOYMENT)).status, { replicas: 2, availableReplicas: 2, observedGeneration: 1 })

    const lastScheduleTime = '2026-01-02T03:00:00Z'
    await clusters.old.request('PATCH', '/apis/batch/v1beta1/namespaces/shop/cronjobs/report/status', {
      status: { lastScheduleTime },
    })
    await kubectl([
      'wait',
      'cronjob/report',
      '-n',
      'shop',
      `--for=jsonpath={.status.lastScheduleTime}=${lastScheduleTime}`,
    ])
  })

  await t.test('an edit or a delete on a cluster is undone', async (t) => {
    for (const name of NAMES) {
      const image = [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'meddled' }]
      t.equal(
        (await clusters[name].request('PATCH', DEPLOYMENT, image, { 'content-type': 'application/json-patch+json' }))
          .code,
        200,
      )
      t.equal((await clusters[name].request('DELETE', configMap('web'))).code, 200)
    }
    await onAll(
      'the image is back',
      async (name) => (await read(name, DEPLOYMENT)).spec.template.spec.containers[0].image === 'nginx:1.27-alpine',
    )
    await configArrives('while-incompatible')
  })

  await t.test(
    'after kill -9 everything converges, no copy is made anew, and the clusters see no writes',
    async (t) => {
      await allSynced()
      const uids = await Promise.all(NAMES.map(uidsOn))
      const counts = NAMES.map((name) => clusters[name].writesBy('syncer').length)

      await hub.kill()
      await hub.start()
      await setConfig('after-the-hub')
      await configArrives('after-the-hub')
      await Promise.all(NAMES.map((name) => syncers[name].kill()))
      await setConfig('after-the-syncers')
      NAMES.forEach(startSyncer)
      await configArrives('after-the-syncers')
      await allSynced()

      // A whole heartbeat period of rest, measured by the syncers' own Leases.
      const renewals = async () =>
        (await onHub('/apis/coordination.k8s.io/v1/namespaces/cellplane-system/leases')).items.map(
          ({ spec }) => spec.renewTime,
        )
      const revisions = async () => (await deliveries()).map(({ metadata }) => metadata.resourceVersion)
      const [first, settled] = [await renewals(), await revisions()]
      await eventually('each syncer has renewed its Lease', async () =>
        (await renewals()).every((time, i) => time > first[i]),
      )

      t.strictSame(await revisions(), settled, 'no Delivery is written at rest')
      t.strictSame(await Promise.all(NAMES.map(uidsOn)), uids)
      NAMES.forEach((name, i) => {
        const writes = clusters[name].writesBy('syncer').slice(counts[i])
        t.strictSame(
          [...new Set(writes.map((it) => `${it.resource}/${it.name}`))],
          ['configmaps/web'],
          `${name} saw only the edited object`,
        )
        t.equal(writes.filter(({ dryRun }) => !dryRun).length, 2, 'once for each edit')
      })
    },
  )

  await t.test('an upgrade of the cluster moves CronJobs to v1 in place', async (t) => {
    const before = await uidsOn('old')
    const { pid } = syncers.old
    await clusters.old.restart({ release: '1.24' })
    await delivered('CronJob', 'report', 'old', { phase: 'Synced', version: 'v1' })
    await allSynced()
    t.hasStrict(await synced('old', 'cronjobs'), { state: 'Accepted', negotiatedVersion: 'v1', message: undefined })
    t.match((await kubectl.json('get synctarget old')).status.kubernetesVersion, /^v1\.24\./)
    t.strictSame(await uidsOn('old'), before)
    t.doesNotThrow(() => process.kill(pid, 0), 'by the syncer that ran before')
  })

  await t.test('a delete on the hub removes every copy, also where the syncer was down', async (t) => {
    await kubectl('delete ingress web -n shop')
    for (const name of NAMES) t.equal((await copiesOn(name))[4], undefined, `gone from ${name} when kubectl returns`)

    await syncers.mid.kill()
    await kubectl('delete configmap web -n shop --wait=false')
    for (const name of ['old', 'new'])
      await eventually(`gone from ${name}`, async () => !(await read(name, configMap('web'))))
    t.ok(await read('mid', configMap('web')))
    t.strictSame((await onHub(configMap('web'))).metadata.finalizers, ['cellplane.dev/copies'])
    startSyncer('mid')
    await kubectl('wait configmap/web -n shop --for=delete --timeout=60s')
    t.equal(await read('mid', configMap('web')), undefined)
  })

  t.notMatch(hub.output(), /ERROR|WARN/, 'the hub had nothing to complain of')
})
