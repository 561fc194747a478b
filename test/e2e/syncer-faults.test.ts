/** The faults that would disturb every other user of a cluster, and so need one of their own. */
import t from 'tap'
import { defaultTimings } from '../../syncer/timings.js'
import { startControlPlane } from '../support/control-plane.js'
import { fleetOf } from '../support/fleet.js'
import { startTestHub } from '../support/hub.js'
import { refuseWith } from '../support/loopback.js'
import { succeeded, syncPair } from '../support/synced-pair.js'
import { controlPlaneTools, skipWithout } from '../support/tools.js'
import { configMap, deployment, imageOf, withImage } from '../support/workloads.js'

const release = '1.20'
const skip = await skipWithout(...controlPlaneTools(release))

t.test('a syncer on a cluster of its own', { skip }, async (t) => {
  const [hub, cluster] = await Promise.all([startTestHub(), startControlPlane({ release })])
  t.teardown(() => Promise.all([hub.stop(), cluster.stop()]))
  const pair = await syncPair(t, fleetOf(hub, { [release]: cluster }), { release })

  await t.test('drift', async (t) => {
    // An API server that starts forbids everything for a while, which the fleet's short patience may not outlast.
    await pair.restart({ timings: { patienceMs: defaultTimings.patienceMs } })
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace()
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
    t.strictSame(await writesDuring(pair.cluster.restart), [])
    t.equal(await disturb(), copy.uid)
  })

  await t.test('discovery-blip', async (t) => {
    const { onHub, onCluster, delivered } = await pair.namespace()
    await onHub.create('deployments', deployment('web:1'))
    const { copy } = await delivered('Deployment', 'web')
    const { syncedResources } = (await pair.target()).status
    await pair.restart({ timings: { discoveryMs: 200 } })
    async function editArrives(image) {
      await onHub.patch('deployments/web', withImage(image))
      t.equal((await onCluster.until('deployments/web', (found) => imageOf(found) === image)).metadata.uid, copy.uid)
      const { status } = await pair.target()
      t.strictSame(status.syncedResources, syncedResources)
      t.equal(status.conditions.find(({ type }) => type === 'Ready').status, 'True')
    }

    const service = { namespace: 'default', name: 'missing' }
    const apiService = {
      metadata: { name: 'v1.broken.example.com' },
      spec: { group: 'broken.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1, service },
    }
    succeeded(await cluster.request('POST', '/apis/apiregistration.k8s.io/v1/apiservices', apiService))
    await pair.untilCondition('SyncerReady', /^discovery fails for broken.example.com\/v1$/)
    await editArrives('web:2')

    pair.toCluster.setFault(refuseWith(503, ({ url }) => url === '/apis/apps/v1'))
    await pair.untilCondition('SyncerReady', /discovery fails for apps\/v1/)
    await editArrives('web:3')

    pair.toCluster.setFault(refuseWith(503, ({ url }) => /^\/(apis?|version|openapi\/.*)$/.test(url)))
    await pair.untilCondition('SyncerReady', /discovery fails: /)
    await editArrives('web:4')
  })
})
