/** Whose an object on a cluster is. */
import { createLogger } from '../../../src/runtime/log.js'
import { syncerManifest } from '../../../src/runtime/syncer-manifest.js'
import { startSyncer } from '../../../syncer/syncer.js'
import { eventually } from '../../support/eventually.js'
import { TARGETS } from '../../support/fake-syncer.js'
import { hubTimers, RELEASES } from '../../support/fleet.js'
import { startTestHub } from '../../support/hub.js'
import { startProxy } from '../../support/loopback.js'
import { succeeded, syncPair, withoutPassingTrouble } from '../../support/synced-pair.js'
import { configMap, deployment, inPhase, withReason } from '../../support/workloads.js'

const writesTo = ({ requests }, name) => requests.filter(({ method, url }) => method !== 'GET' && url.includes(name))

/** Applies a syncer's manifest, and gives the token of its ServiceAccount. */
async function install(t, cluster, target) {
  const manifest = syncerManifest({ target, hubKubeconfigText: 'none', image: 'cellplane:test' })
  const paths = manifest.map(({ apiVersion, kind, metadata: { namespace, name } }) => {
    const scope = namespace ? `/namespaces/${namespace}` : ''
    return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${kind.toLowerCase()}s/${name}`
  })
  for (const [i, path] of paths.entries()) {
    const headers = { 'content-type': 'application/apply-patch+yaml' }
    succeeded(await cluster.request('PATCH', `${path}?fieldManager=test`, manifest[i], headers))
  }
  const uninstall = () => Promise.all(paths.map((path) => cluster.request('DELETE', path)))
  t.teardown(uninstall)
  const account = paths.find((path) => path.includes('/serviceaccounts/'))
  const { token } = succeeded(await cluster.request('POST', `${account}/token`, { spec: {} })).status
  const connection = {
    server: cluster.url,
    credentials: async () => ({ ca: cluster.ca, headers: { authorization: `Bearer ${token}` } }),
  }
  return { namespace: manifest[0].metadata.name, connection, uninstall }
}

export default {
  async 'pre-existing'(t, fleet) {
    const ownNamespace = fleet.unique('agent')
    const pair = await syncPair(t, fleet, { ownNamespace })
    const { name, onHub, onCluster, delivered } = await pair.namespace({ existing: true })
    const theirs = await onCluster.create('configmaps', configMap('a', { theirs: '1' }))
    await onHub.create('configmaps', configMap('a'))
    t.match(await delivered('ConfigMap', 'a', inPhase('Blocked')), { reason: 'Conflict', copy: undefined })
    await onHub.patch('configmaps/a', { data: { a: '2' } })
    await onHub.delete('configmaps/a')
    await onHub.untilGone('configmaps/a')
    await onHub.create('configmaps', configMap('a'))
    await delivered('ConfigMap', 'a', inPhase('Blocked'))
    t.strictSame(await onCluster.get('configmaps/a'), theirs)
    t.strictSame(writesTo(pair.toCluster, name), [])
    await onCluster.delete('configmaps/a')
    await delivered('ConfigMap', 'a')
    t.strictSame((await onCluster.get('configmaps/a')).data, { a: '1' }, 'the clash clears by itself')

    const own = await pair.namespace({
      name: ownNamespace,
      existing: true,
      annotations: { 'cellplane.dev/adopt': 'overwrite' },
    })
    await own.onCluster.create('deployments', deployment('syncer'))
    await own.onHub.create('deployments', deployment('other'))
    const { message } = await own.delivered('Deployment', 'web', inPhase('Blocked'))
    t.equal(message, `the namespace "${ownNamespace}" on the cluster is the syncer's own`)
    await own.onHub.delete('')
    await own.onHub.untilGone('')
    t.strictSame(writesTo(pair.toCluster, ownNamespace), [])
  },

  async 'an object that appears just before the first apply is not taken over'(t, fleet) {
    for (const release of RELEASES) {
      const pair = await syncPair(t, fleet, { release })
      const { onHub, onCluster, delivered } = await pair.namespace()
      const service = (port) => ({ metadata: { name: 'a' }, spec: { ports: [{ port }] } })
      const races = [
        ['ConfigMap', 'configmaps', configMap('a'), configMap('a', { theirs: '1' })],
        ['Service', 'services', service(80), service(81)],
      ]
      for (const [kind, resource, ours, other] of races) {
        let theirs
        pair.toCluster.setFault(({ method, url }, _, forward) => {
          if (theirs || method !== 'PATCH' || !url.includes(`/${resource}/a?`) || url.includes('dryRun')) return false
          theirs = onCluster.create(resource, other).finally(() => forward())
          return true
        })
        await onHub.create(resource, ours)
        await delivered(kind, 'a', withReason('Conflict'))
        t.strictSame(await onCluster.get(`${resource}/a`), await theirs, `a ${kind} on ${release}`)
      }
    }
  },

  async 'two-targets-one-cluster'(t, fleet) {
    const otherHub = await startTestHub({ timers: hubTimers })
    t.teardown(otherHub.stop)
    const [first, ...others] = await Promise.all(
      [fleet.hub, fleet.hub, otherHub].map((hub) => syncPair(t, fleet, { hub })),
    )
    const kept = await first.namespace()
    await kept.onHub.create('configmaps', configMap('a'))
    await kept.delivered('ConfigMap', 'a')
    await first.restart({ cluster: (await install(t, first.cluster, await first.target())).connection })
    await first.roundTrip()
    const before = await kept.onCluster.get('configmaps/a')

    for (const other of others) {
      const { uninstall } = await install(t, other.cluster, await other.target())
      const [clashing, apart] = await Promise.all([other.namespace({ name: kept.name }), other.namespace()])
      for (const { onHub } of [clashing, apart]) await onHub.create('configmaps', configMap('a', { a: 'other' }))
      t.match((await clashing.delivered('ConfigMap', 'a', inPhase('Blocked'))).message, /was made for another target$/)
      await apart.delivered('ConfigMap', 'a')
      await other.setSpec({ removal: 'DeleteWorkloads' })
      await apart.onCluster.untilGone('configmaps/a')
      succeeded(await other.workspace.request('DELETE', `${TARGETS}/edge`))
      await Promise.all([other.stop(), uninstall()])
      t.strictSame(writesTo(other.toCluster, kept.name), [])
    }
    await first.roundTrip()
    t.strictSame(await kept.onCluster.get('configmaps/a'), before)
  },

  async 'one-target-two-clusters'(t, fleet) {
    const pair = await syncPair(t, fleet)
    await pair.roundTrip()
    const other = await startProxy(fleet.clusters['1.34'])
    const logs = []
    const { status } = await pair.target()
    const second = startSyncer({
      ...pair.options,
      cluster: other.connection,
      log: createLogger((line) => logs.push(line)),
    })
    await eventually('it is told why', () => logs.some((line) => /heartbeats fails.*tied to the cluster/.test(line)))
    await pair.roundTrip()
    await Promise.all([second.stop(), other.stop()])
    t.strictSame(
      other.requests.map(({ url }) => url),
      ['/api/v1/namespaces/kube-system'],
    )
    t.strictSame(withoutPassingTrouble((await pair.target()).status), withoutPassingTrouble(status))

    const {
      server,
      token,
      certificateAuthority: ca,
    } = succeeded(await pair.workspace.request('POST', `${TARGETS}/edge/token`, {}))
    await pair.restart({
      hub: { server, credentials: async () => ({ ca, headers: { authorization: `Bearer ${token}` } }) },
    })
    await t.resolves(pair.roundTrip(), 'the same cluster may join again')
  },

  async 'service-account-tokens'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace()
    const { metadata } = await onHub.create('serviceaccounts', { metadata: { name: 'app' } })
    const annotations = {
      'kubernetes.io/service-account.name': 'app',
      'kubernetes.io/service-account.uid': metadata.uid,
    }
    await onHub.create('secrets', {
      metadata: { name: 'app-token', annotations },
      type: 'kubernetes.io/service-account-token',
      stringData: { token: 'of-the-hub' },
    })
    await Promise.all([delivered('ServiceAccount', 'app'), delivered('Secret', 'app-token', inPhase('Skipped'))])
    const [account] = await Promise.all(
      ['app', 'default'].map((name) => onCluster.until(`serviceaccounts/${name}`, ({ secrets }) => secrets)),
    )
    const ca = await onCluster.until('configmaps/kube-root-ca.crt')
    const secrets = [...account.secrets, { name: 'added' }]
    t.strictSame(await writesDuring(() => onCluster.patch('serviceaccounts/app', { secrets })), [])

    await onHub.patch('serviceaccounts/app', { metadata: { labels: { edited: 'yes' } } })
    t.strictSame((await onCluster.until('serviceaccounts/app', (copy) => copy.metadata.labels.edited)).secrets, secrets)
    const { items } = await onCluster.get('secrets')
    t.strictSame(
      items.map((one) => one.metadata.name.replace(/\w+$/, '')),
      ['app-token-', 'default-token-'],
    )
    t.notMatch(JSON.stringify(items), new RegExp(`${metadata.uid}|${btoa('of-the-hub')}`))
    t.strictSame(await onCluster.get('configmaps/kube-root-ca.crt'), ca)
  },

  async 'a manifest installs on each release, and its ServiceAccount can do the work'(t, fleet) {
    for (const release of RELEASES) {
      const pair = await syncPair(t, fleet, { release })
      const { namespace, connection } = await install(t, pair.cluster, await pair.target())
      await pair.restart({ cluster: connection, namespace })
      await pair.roundTrip()
      const pods = await eventually('its Pod is admitted', async () => {
        return succeeded(await pair.cluster.request('GET', `/api/v1/namespaces/${namespace}/pods`)).items.length
      })
      t.equal(pods, 1)
      t.equal((await pair.untilCondition('SyncerAuthorized', /^$/)).status, 'True', release)
    }
  },
}
