import { chmodSync } from 'node:fs'
import { examineTarget } from '../../../src/cli/doctor/target.js'
import { kubeconfigText } from '../../../src/runtime/kubeconfig.js'
import { cellplaneFor, rowsOf } from '../../support/cli.js'
import { eventually } from '../../support/eventually.js'
import { fakeSyncer } from '../../support/fake-syncer.js'
import { endpointOf } from '../../support/hub.js'
import { answer, failure, startLoopback } from '../../support/loopback.js'
import { placeNamespace } from '../../support/placed.js'
import { freePort } from '../../support/process.js'

/** The exit code, and each finding that is not ok. */
async function diagnose(kubeconfig, ...flags) {
  const { code, stdout } = await cellplaneFor(kubeconfig).attempt(['doctor', '-o', 'json', ...flags])
  const { healthy, findings } = JSON.parse(stdout)
  const troubles = findings.filter(({ severity }) => severity !== 'ok')
  if (healthy !== (code === 0) || troubles.some(({ advice }) => !advice)) throw new Error(stdout)
  return [code, ...troubles.map(({ severity, subject, reason }) => `${severity} ${subject} ${reason}`)]
}

const jwtExpiring = (seconds) => `e30.${btoa(JSON.stringify({ exp: Date.now() / 1000 + seconds }))}.x`

export default {
  async 'each fault of a kubeconfig or a hub is named'(t, { hub, clusters, saved, aWorkspace }) {
    const { kubeconfig, endpoint, cellplane, folder } = await aWorkspace()
    function variant({ server = endpoint.url, ca = endpoint.ca, user = endpoint.clientCertificate }) {
      const file = saved(kubeconfigText({ name: 'a', server, certificateAuthority: ca, user }))
      chmodSync(file, 0o600)
      return file
    }
    chmodSync(kubeconfig, 0o644)
    await cellplane(`target add edge --syncer-kubeconfig ${folder}/edge`)
    const other = await startLoopback((_, response) => answer(response, 200, { gitVersion: 'v1.34.0' }))
    const silent = await startLoopback(() => {})
    const starting = await startLoopback(({ url }, response) =>
      url === '/version'
        ? answer(response, 200, { gitVersion: 'v1.34.0+cellplane' })
        : answer(response, 503, failure(503)),
    )
    t.teardown(() => Promise.all([other, silent, starting].map(({ stop }) => stop())))

    for (const [file, ...expected] of [
      [`${folder}/absent`, 'error kubeconfig Unusable'],
      [saved('{'), 'error kubeconfig Unusable'],
      [variant({ user: { certificate: 'damaged', key: 'too' } }), 'error kubeconfig Unusable'],
      [`${folder}/edge`, 'error kubeconfig SyncerKubeconfig'],
      [variant({ user: { token: jwtExpiring(-60) } }), 'error kubeconfig Expired'],
      [variant({ user: { token: jwtExpiring(3600) } }), 'warning kubeconfig ExpiresSoon', 'error hub Unauthorized'],
      [variant({ server: `https://127.0.0.1:${await freePort()}` }), 'error hub Unreachable'],
      [variant({ ca: endpointOf(clusters['1.34'].kubeconfigPath).ca }), 'error hub Untrusted'],
      [variant({ server: other.url }), 'error hub NotAHub'],
      [variant({ server: starting.url }), 'error hub NotReady'],
      [variant({ server: `${hub.url}/clusters/root:absent` }), 'error hub NoWorkspace'],
      [variant({ user: { token: 'token-of-tenant' } }), 'error hub NoWorkspace'],
      [kubeconfig, 'warning kubeconfig OpenFile', 'error target/edge NoSyncer'],
    ]) {
      t.strictSame(await diagnose(file), [1, ...expected], expected.join())
    }
    t.strictSame(await diagnose(variant({ server: silent.url }), '--timeout', '50ms'), [1, 'error hub Unreachable'])
    t.strictSame(await diagnose(variant({ server: hub.url, user: { token: 'token-of-tenant' } })), [0])
  },

  async "a target's troubles come with the next step"(t, { aWorkspace }) {
    const workspace = await aWorkspace()
    const { kubeconfig, cellplane, path } = workspace
    chmodSync(kubeconfig, 0o600)
    const until = (...expected) =>
      eventually(`doctor finds ${expected}`, async () => {
        const found = await diagnose(kubeconfig)
        if (String(found) !== String(expected)) throw new Error(String(found))
        return true
      })
    t.strictSame(await diagnose(kubeconfig), [0, 'warning targets NoTargets'])
    const syncer = await fakeSyncer(workspace, 'edge')
    t.teardown(syncer.close)
    await syncer.join()
    t.strictSame(rowsOf(await cellplane('doctor')).slice(2), [
      ['ok', 'hub', `you are cellplane-admin in ${path}`],
      ['ok', 'target/edge', 'Ready, on Kubernetes v1.34.0'],
    ])

    const app = await placeNamespace(workspace, 'app')
    await app.create('configmaps', { metadata: { name: 'a' } })
    await syncer.report(await syncer.orderFor('ConfigMap', 'a'), { phase: 'Failed', message: 'denied\x1b[2J' })
    const { stdout, stderr } = await cellplane.attempt('doctor')
    t.strictSame(rowsOf(stdout).slice(3), [
      ['ERROR', 'target/edge', '1 Delivery is Failed, ConfigMap app/a: denied\\u001b[2J'],
      [`→ In ${path}: cellplane status configmap/a -n app`],
    ])
    t.equal(stderr, 'error: 1 check failed\n')
    await syncer.apply('ConfigMap', 'a')

    await cellplane('target cordon edge')
    await cellplane('target pause edge')
    const warnings = ['warning target/edge Paused', 'warning target/edge Cordoned']
    await until(0, ...warnings)
    await syncer.join({ missingRights: ['list nodes'] })
    await until(1, 'error target/edge MissingRights', ...warnings)
  },

  async 'a syncer that has fallen silent, or is in trouble'(t) {
    const found = (conditions, status = {}) => {
      const target = { metadata: { name: 'a' }, spec: {}, status: { conditions, ...status } }
      return examineTarget(target as never, [], 600_000).map(({ reason, message }) => `${reason}: ${message}`)
    }
    const [heard, ready] = ['HeartbeatHealthy', 'Ready'].map((type) => ({ type, status: 'True' }))
    t.strictSame(found([], { lastSyncerHeartbeatTime: '1970-01-01T00:00:00Z' }), [
      'Silent: its syncer was last heard 10m ago',
    ])
    t.strictSame(found([heard, { type: 'SyncerReady', status: 'False', message: 'm' }]), ['NotReady: m'])
    const conditions = [
      { type: 'SyncerReady', status: 'True', reason: 'Degraded', message: 'm' },
      { type: 'ExportsValid', status: 'False', reason: 'NotFound', message: 'e' },
      { type: 'Vacated', status: 'False' },
    ]
    const syncedResources = [{ group: 'batch', resource: 'jobs', state: 'Incompatible' }]
    t.strictSame(found([heard, ready, ...conditions], { syncedResources, strayCount: 2 }), [
      'Degraded: m',
      'NotFound: e',
      'Incompatible: no version is agreed for jobs.batch',
      'Strays: its cluster has 2 copies that no Delivery accounts for',
    ])
  },
}
