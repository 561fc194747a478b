/** Hubs, clusters and networks that fail. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { connectionFromKubeconfig } from '../../../src/runtime/kubeconfig-connection.js'
import { kubeconfigText } from '../../../src/runtime/kubeconfig.js'
import { widgetOf } from '../../support/crds.js'
import { eventually } from '../../support/eventually.js'
import { TARGETS } from '../../support/fake-syncer.js'
import { hubTimers, restartableHub } from '../../support/fleet.js'
import { answer, refuseWith } from '../../support/loopback.js'
import { scratchDir } from '../../support/process.js'
import { startSyncerProcess } from '../../support/programs.js'
import { succeeded, syncPair, withoutPassingTrouble } from '../../support/synced-pair.js'
import { claim, configMap, deployment, inPhase, widgetApi } from '../../support/workloads.js'

const kubeconfigFile = (document) => {
  const file = join(scratchDir('syncer'), 'kubeconfig')
  writeFileSync(file, document)
  return file
}

const plainKubeconfig = ({ connection }, token = undefined) =>
  JSON.stringify({
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster: { server: connection.server, 'insecure-skip-tls-verify': true } }],
    users: [{ name: 'a', user: { token } }],
  })

/** The pair's syncer as a process of its own, behind the same proxies. */
function startProgram(t, { toHub, toCluster }, nodeFlags = []) {
  const child = startSyncerProcess(
    ...[toHub, toCluster].map((proxy) => kubeconfigFile(plainKubeconfig(proxy))),
    nodeFlags,
  )
  t.teardown(() => child.kill())
  return child
}

const clockShift = (ms) => `const Real = Date
globalThis.Date = class extends Real {
  constructor(...given) { super(...(given.length ? given : [Real.now() + ${ms}])) }
  static now() { return Real.now() + ${ms} }
}`

const isOrderWatch = ({ url }) => url.includes('/deliveries?') && url.includes('watch=true')
const isOrderList = ({ url }) => url.includes('/deliveries?') && !url.includes('watch=true')

function breakWith(proxy, fault) {
  proxy.setFault(fault)
  proxy.cutConnections()
  const from = proxy.requests.length
  return () => proxy.requests.slice(from)
}

export default {
  async 'hub-unreachable'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const widgets = widgetApi(t, pair, `${fleet.unique('away')}.example.com`)
    await Promise.all([widgets.define(), widgets.offer()])
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace({ groupVersions: widgets.groupVersions })
    await onHub.create('deployments', deployment('web:1'))
    await onHub.create('secrets', { metadata: { name: 'a' }, stringData: { a: 'b' } })
    await onHub.create('persistentvolumeclaims', claim('a', { storageClassName: '' }))
    await eventually('Widgets are served', () => onHub.create('widgets', widgetOf(widgets.group, { size: 1 })))
    await Promise.all([
      delivered('Deployment', 'web'),
      ...['Secret', 'PersistentVolumeClaim', 'Widget'].map((kind) => delivered(kind, 'a')),
    ])
    const names = ['', 'deployments/web', 'secrets/a', 'persistentvolumeclaims/a', 'widgets/a']
    const identities = async () =>
      (await Promise.all(names.map(onCluster.get))).map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp])
    const before = await identities()

    const cut = (request) => Boolean(request.destroy())
    const hang = () => true
    const writes = await writesDuring(async () => {
      for (const fault of [cut, hang, ...[401, 403, 404, 410, 500].map((code) => refuseWith(code))]) {
        const since = breakWith(pair.toHub, fault)
        await pair.untilReady('False')
        const tries = () => since().filter(({ url }) => url.includes('/deliveries?')).length
        await eventually('the syncer has met the fault', () => tries() >= (fault === hang ? 1 : 3))
      }
      breakWith(pair.toHub)
      await pair.untilReady()
    })
    t.strictSame(writes, [])

    await pair.stop()
    const frozen = await writesDuringFreeze(startProgram(t, pair))
    t.strictSame(frozen, [], 'nor does a frozen syncer write when it wakes')
    t.strictSame(await identities(), before)

    function writesDuringFreeze({ pid }) {
      return writesDuring(async () => {
        process.kill(pid, 'SIGSTOP')
        await pair.untilReady('False')
        process.kill(pid, 'SIGCONT')
        await pair.untilReady()
      })
    }
  },

  async 'restart-cold-cache'(t, fleet) {
    const hub = await restartableHub(t)
    const pair = await syncPair(t, fleet, { hub })
    const spaces = await Promise.all(Array.from({ length: 5 }, () => pair.namespace()))
    const fill = (prefix, count) =>
      Promise.all(
        spaces.map(async ({ onHub }) => {
          for (let i = 0; i < count; i++) await onHub.create('configmaps', configMap(`${prefix}-${i}`))
        }),
      )
    const allSynced = (count) =>
      Promise.all(
        spaces.map(({ onHub }) =>
          onHub.until(
            'deliveries',
            ({ items }) => items.filter(({ status }) => status.phase === 'Synced').length === count + 1,
          ),
        ),
      )
    await fill('old', 40)
    await allSynced(40)
    await pair.stop()
    const from = pair.toCluster.requests.length
    const writes = () => pair.toCluster.requests.slice(from).filter(({ method }) => method !== 'GET')

    const held = []
    breakWith(pair.toHub, (request, _, forward) => isOrderList(request) && held.push(forward) > 0)
    pair.start()
    await fill('new', 1)
    const isWatching = () => pair.toCluster.requests.slice(from).some(({ url }) => /configmaps.*watch=true/.test(url))
    await eventually('the copies are known long before the orders', () => held.length > 0 && isWatching())
    pair.toHub.setFault(refuseWith(500, ({ url }) => url.includes('continue=')))
    for (const forward of held) forward()
    await fill('newer', 1)
    await pair.untilCondition('SyncerReady', /the hub cannot be watched/)
    t.strictSame(writes(), [], 'half a list causes no write')
    pair.toHub.setFault()
    await allSynced(42)

    await hub.restart()
    await fill('newest', 1)
    await allSynced(43)
    t.strictSame(
      writes().filter(({ method, url }) => method !== 'PATCH' || !url.includes('/configmaps/new')),
      [],
    )
    t.hasStrict((await pair.target()).status, { strayCount: undefined, takeover: undefined })
  },

  async 'cut-watch'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    const names = ['edited', 'a', 'b', 'c']
    for (const name of names) await onHub.create('configmaps', configMap(name))
    await Promise.all(names.map((name) => delivered('ConfigMap', name)))
    await pair.restart({ timings: { watchMs: 600, graceMs: 300 } })
    async function changesArriveAfter(name, fault, times) {
      let left = times
      const since = breakWith(
        pair.toHub,
        (request, ...rest) => isOrderWatch(request) && left-- > 0 && fault(request, ...rest),
      )
      await eventually('a watch has met the fault', () => left < times)
      await onHub.patch('configmaps/edited', { data: { a: name } })
      await onHub.delete(`configmaps/${name}`)
      await onCluster.until('configmaps/edited', ({ data }) => data.a === name)
      await onHub.untilGone(`configmaps/${name}`)
      t.equal(await onCluster.get(`configmaps/${name}`), undefined)
      return since()
    }

    await changesArriveAfter(
      'a',
      (_, response, forward) => {
        forward((reply) =>
          reply.once('data', (chunk) => response.end(chunk.subarray(0, 100))).on('end', () => response.end()),
        )
        return true
      },
      3,
    )
    const silent = await changesArriveAfter('b', (_, __, forward) => (forward(() => {}), true), 1)
    t.strictSame(silent.filter(isOrderList), [], 'a silent watch is resumed')
    const expired = await changesArriveAfter('c', refuseWith(410), 1)
    t.equal(expired.filter(isOrderList).length, 1, 'a forgotten revision costs one list')
  },

  async 'clock-skew'(t, fleet) {
    const pair = await syncPair(t, fleet)
    await pair.stop()
    for (const minutes of [-10, 10]) {
      await pair.untilReady('False')
      const syncer = startProgram(t, pair, [
        '--import',
        `data:text/javascript,${encodeURIComponent(clockShift(minutes * 60_000))}`,
      ])
      await pair.untilReady()
      const from = pair.toHub.requests.length
      const conditionsNow = async () => withoutPassingTrouble((await pair.target()).status).conditions
      const conditions = await conditionsNow()
      const beats = () => pair.toHub.requests.slice(from).filter(({ url }) => url.endsWith('/heartbeats')).length
      await eventually('a whole timeout has passed', () => beats() > hubTimers.silenceMs / hubTimers.heartbeatMs)
      t.strictSame(await conditionsNow(), conditions, `steadily Ready at ${minutes} minutes`)
      await syncer.kill()
    }
    await pair.untilReady('False')
  },

  async 'token-rotation'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    await onHub.create('configmaps', configMap('a'))
    const { copy } = await delivered('ConfigMap', 'a')
    const files = { hub: kubeconfigFile(''), cluster: kubeconfigFile('') }
    const tokens = async (action) =>
      succeeded(await pair.workspace.request('POST', `${TARGETS}/edge/token`, { action }))
    const acceptOnly = (token) =>
      breakWith(
        pair.toCluster,
        refuseWith(401, ({ headers }) => headers.authorization !== `Bearer ${token}`),
      )
    async function rotate(clusterToken) {
      const { server, certificateAuthority, token } = await tokens('Rotate')
      writeFileSync(files.hub, kubeconfigText({ name: 'edge', server, certificateAuthority, user: { token } }))
      writeFileSync(files.cluster, plainKubeconfig(pair.toCluster, clusterToken))
      acceptOnly(clusterToken)
    }
    async function editArrives(a) {
      await onHub.patch('configmaps/a', { data: { a } })
      await onCluster.until('configmaps/a', ({ data }) => data.a === a)
    }
    await rotate('first')
    await pair.restart({
      hub: await connectionFromKubeconfig({ file: files.hub }),
      cluster: await connectionFromKubeconfig({ file: files.cluster }),
    })
    await editArrives('2')
    await rotate('second')
    await editArrives('3')

    acceptOnly('none')
    t.equal((await pair.untilCondition('Ready', /the cluster cannot be watched/)).status, 'False')
    acceptOnly('second')
    await pair.untilReady()
    await tokens('Revoke')
    await pair.untilReady('False')
    t.hasStrict(await onCluster.get('configmaps/a'), { metadata: { uid: copy.uid }, data: { a: '3' } })
  },

  async 'a heartbeat does not hide dead watches, on either side'(t, fleet) {
    const pair = await syncPair(t, fleet)
    for (const [proxy, problem] of [
      [pair.toHub, /the hub cannot be watched/],
      [pair.toCluster, /the cluster cannot be watched/],
    ]) {
      breakWith(
        proxy,
        refuseWith(500, ({ url }) => url.includes('watch=true')),
      )
      t.equal((await pair.untilCondition('Ready', problem)).status, 'False')
      proxy.setFault()
      await pair.untilReady()
    }
  },

  async 'a cluster that is away at the start, or replaced later, is shown and receives nothing'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, delivered } = await pair.namespace()
    await onHub.create('configmaps', configMap('a'))
    await delivered('ConfigMap', 'a')
    pair.toCluster.setFault(refuseWith(502))
    await pair.restart()
    t.equal((await pair.untilCondition('Ready', /^the cluster cannot be reached: /)).reason, 'SyncerProblem')
    pair.toCluster.setFault()
    await pair.untilReady()
    await pair.roundTrip()

    const since = breakWith(pair.toCluster, ({ url }, response) => {
      if (url.endsWith('/kube-system')) answer(response, 200, { metadata: { uid: 'another' } })
      return response.headersSent
    })
    await pair.untilCondition('Ready', /another cluster answers at this address/)
    await onHub.patch('configmaps/a', { data: { a: '2' } })
    await delivered('ConfigMap', 'a', inPhase('Pending'))
    await eventually('it has asked again and again', () => since().filter(({ faulted }) => faulted).length > 10)
    t.strictSame(
      since().filter(({ method }) => method !== 'GET'),
      [],
    )
    pair.toCluster.setFault()
    await delivered('ConfigMap', 'a')
    await pair.untilReady()
  },
}
