/** Fields that a cluster decides, and fields that must not start a fight. */
import { randomBytes } from 'node:crypto'
import { cellplaneFor } from '../../support/cli.js'
import { objectsIn, PLACEMENTS, succeeded, syncPair } from '../../support/synced-pair.js'
import { claim, configMap, deployment, imageOf, inPhase, job, withImage } from '../../support/workloads.js'

const service = (name, spec, port = {}) => ({
  metadata: { name },
  spec: { selector: { app: 'a' }, ports: [{ port: 80, ...port }], ...spec },
})
const isRolledOut = ({ copy }) =>
  copy?.status.observedGeneration === copy?.generation && copy?.status.updatedReplicas === copy?.replicas

export default {
  async 'service-allocations'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { name, onHub, onCluster, delivered, writesDuring } = await pair.namespace()
    await onHub.create('services', service('open', { type: 'NodePort' }))
    await delivered('Service', 'open')
    const [{ nodePort }] = (await onCluster.create('services', service('theirs', { type: 'NodePort' }))).spec.ports
    await onHub.create('services', service('chosen', { type: 'NodePort' }, { nodePort }))
    t.match((await delivered('Service', 'chosen', inPhase('Failed'))).message, /port is already allocated/)
    await onCluster.delete('services/theirs')
    t.equal((await onCluster.until('services/chosen')).spec.ports[0].nodePort, nodePort)

    const { spec } = await onCluster.until('services/open')
    await onHub.patch('services/open', { metadata: { labels: { edited: 'yes' } } })
    t.strictSame((await onCluster.until('services/open', ({ metadata }) => metadata.labels.edited)).spec, spec)
    const { allocations } = (await delivered('Service', 'open')).copy
    t.strictSame([allocations.clusterIP, allocations.ports[0].nodePort], [spec.clusterIP, spec.ports[0].nodePort])
    t.strictSame(await writesDuring(pair.restart), [])
    const status = await cellplaneFor(pair.workspace.kubeconfig)(`status service/open -n ${name}`)
    t.match(status, new RegExp(`NODE PORTS.*\\nedge .* 80:${spec.ports[0].nodePort}/TCP`))

    await onHub.patch('services/open', { spec: { type: 'LoadBalancer' } })
    await onCluster.until('services/open', (copy) => copy.spec.type === 'LoadBalancer')
    await onCluster.patch('services/open/status', { status: { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } } })
    const shown = await onHub.until('services/open', (it) => it.status.loadBalancer.ingress)
    t.equal(shown.status.loadBalancer.ingress[0].ip, '192.0.2.7')
  },

  async 'headless-service'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster } = await pair.namespace()
    await onHub.create('services', service('headless', { clusterIP: 'None' }))
    t.equal((await onCluster.until('services/headless')).spec.clusterIP, 'None')
    await onHub.patch('services/headless', { spec: { selector: { app: null, other: 'b' } } })
    const { spec } = await onCluster.until('services/headless', (copy) => copy.spec.selector.other)
    t.strictSame([spec.clusterIP, spec.selector], ['None', { other: 'b' }])
  },

  async 'pvc-binding'(t, fleet) {
    const pair = await syncPair(t, fleet, { release: '1.34' })
    const name = fleet.unique('volume')
    const create = async (path, body) => {
      succeeded(await pair.cluster.request('POST', path, body))
      t.teardown(() => pair.cluster.request('DELETE', `${path}/${name}`))
    }
    await create('/apis/storage.k8s.io/v1/storageclasses', {
      metadata: { name },
      provisioner: 'example.com/none',
      allowVolumeExpansion: true,
    })
    const volume = {
      storageClassName: name,
      capacity: { storage: '1Gi' },
      accessModes: ['ReadWriteOnce'],
      csi: { driver: 'none.example.com', volumeHandle: name },
    }
    await create('/api/v1/persistentvolumes', { metadata: { name }, spec: volume })
    const { name: namespace, onHub, onCluster, delivered } = await pair.namespace()
    await onHub.create('persistentvolumeclaims', claim('data'))
    const { copy } = await delivered('PersistentVolumeClaim', 'data')
    // A default class would reach every claim on the cluster, so this one gets it as if it had become the default later.
    await onCluster.patch('persistentvolumeclaims/data', { spec: { storageClassName: name } })
    await onHub.until('persistentvolumeclaims/data', ({ status }) => status.phase === 'Bound')

    await onHub.patch('persistentvolumeclaims/data', { metadata: { labels: { edited: 'yes' } } })
    await onCluster.until('persistentvolumeclaims/data', ({ metadata }) => metadata.labels.edited)
    await onHub.patch('persistentvolumeclaims/data', { spec: { resources: { requests: { storage: '2Gi' } } } })
    t.hasStrict(
      await onCluster.until('persistentvolumeclaims/data', ({ spec }) => spec.resources.requests.storage === '2Gi'),
      {
        metadata: { uid: copy.uid, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
        spec: { volumeName: name, storageClassName: name },
      },
    )

    const other = await fleet.join(t, pair.workspace, 'other', '1.20')
    succeeded(await pair.workspace.request('PATCH', `${PLACEMENTS}/all`, { spec: { numberOfTargets: 'All' } }))
    const { metadata, spec } = await objectsIn(other.cluster.request, namespace).until('persistentvolumeclaims/data')
    t.strictSame(
      [spec.volumeName, spec.storageClassName, metadata.annotations['pv.kubernetes.io/bind-completed']],
      [undefined, undefined, undefined],
    )
  },

  async 'job-selector'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster } = await pair.namespace()
    const selector = { matchLabels: { app: 'web' } }
    await onHub.create('jobs', job('plain'))
    await onHub.create('jobs', job('manual', { manualSelector: true, selector }))
    const [plain, manual] = await Promise.all(
      ['jobs/plain', 'jobs/manual'].map(async (name) => {
        await onCluster.until(name)
        await onHub.patch(name, { metadata: { annotations: { edited: 'yes' } } })
        return onCluster.until(name, ({ metadata }) => metadata.annotations.edited)
      }),
    )
    t.strictSame(Object.values(plain.spec.selector.matchLabels), [plain.metadata.uid])
    t.strictSame(manual.spec.selector, selector)
  },

  async 'metadata-keys'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace()
    const revision = 'deployment.kubernetes.io/revision'
    await onHub.create(
      'configmaps',
      configMap('a', { a: '1', b: '2' }, { labels: { hub: '1' }, annotations: { hub: '1' } }),
    )
    await onHub.create('deployments', deployment('web:1', { annotations: { [revision]: '7' } }))
    await Promise.all([delivered('Deployment', 'web', isRolledOut), delivered('ConfigMap', 'a')])
    const writes = await writesDuring(async () => {
      for (const name of ['', 'configmaps/a']) await onCluster.patch(name, { metadata: { labels: { local: '1' } } })
    })
    t.strictSame(writes, [])
    const { metadata: before } = await onCluster.get('deployments/web')
    t.equal(before.annotations[revision], '1')

    await onHub.patch('configmaps/a', { metadata: { labels: null, annotations: null }, data: { b: null } })
    const { metadata, data } = await onCluster.until('configmaps/a', (copy) => !copy.data.b)
    t.strictSame(
      [metadata.labels.hub, metadata.annotations.hub, metadata.labels.local, data],
      [undefined, undefined, '1', { a: '1' }],
    )
    await pair.roundTrip()
    t.equal((await onCluster.get('deployments/web')).metadata.generation, before.generation)
    t.equal((await onCluster.get('')).metadata.labels.local, '1')
  },

  async 'hpa-fight'(t, fleet) {
    const pair = await syncPair(t, fleet)
    for (const replicas of [2, undefined]) {
      const { onHub, onCluster, delivered, writesDuring } = await pair.namespace()
      const app = deployment('web:1')
      await onHub.create('deployments', { ...app, spec: { ...app.spec, replicas, paused: true } })
      await delivered('Deployment', 'web')
      const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }
      await onCluster.create('horizontalpodautoscalers', {
        metadata: { name: 'theirs' },
        spec: { scaleTargetRef, minReplicas: 5, maxReplicas: 9 },
      })
      // As the autoscaler does within 15 seconds.
      await onCluster.patch('deployments/web/scale', { spec: { replicas: 5 } })
      const { copy } = await delivered('Deployment', 'web', (status) => status.copy.replicas === 5)

      await onHub.patch('deployments/web', withImage('web:2'))
      const { spec, metadata } = await onCluster.until('deployments/web', (found) => imageOf(found) === 'web:2')
      t.strictSame([spec.replicas, metadata.generation], [5, copy.generation + 1], 'in one step, so with no dip')
      t.strictSame(await writesDuring(pair.restart), [])

      await onCluster.delete('horizontalpodautoscalers/theirs')
      await onCluster.until('deployments/web', (found) => found.spec.replicas === (replicas ?? 1))
    }
  },

  async 'an autoscaler does not keep a copy at the 0 that the hub has set, but keeps its own'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }
    await onHub.create('horizontalpodautoscalers', {
      metadata: { name: 'web' },
      spec: { scaleTargetRef, maxReplicas: 9 },
    })
    await onHub.create('deployments', deployment('web:1', {}, 0))
    await Promise.all([delivered('HorizontalPodAutoscaler', 'web'), delivered('Deployment', 'web')])
    await pair.restart()
    await onHub.patch('deployments/web', { spec: { replicas: 1 } })
    await delivered('Deployment', 'web', ({ copy }) => copy.replicas === 1)

    await onCluster.patch('deployments/web/scale', { spec: { replicas: 0 } })
    await onHub.patch('deployments/web', withImage('web:2'))
    t.equal((await onCluster.until('deployments/web', (found) => imageOf(found) === 'web:2')).spec.replicas, 0)
  },

  async 'big-secret'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    const objects = [['ConfigMap', 'binaryData'], ...Array(11).fill(['Secret', 'data'])].map(([kind, field], i) => {
      return { kind, field, name: `big-${i}`, resource: `${kind.toLowerCase()}s`, value: randomBytes(1000 * 1024) }
    })
    const contentOf = ({ field, value }) => ({ [field]: { key: value.toString('base64') } })
    for (const one of objects) await onHub.create(one.resource, { metadata: { name: one.name }, ...contentOf(one) })
    for (const { kind, name } of objects) await delivered(kind, name)
    await pair.restart()
    for (const one of objects.slice(0, 2)) {
      one.value[0] ^= 1
      await onHub.patch(`${one.resource}/${one.name}`, contentOf(one))
    }
    for (const { resource, name, field, value } of objects) {
      const { metadata } = await onCluster.until(
        `${resource}/${name}`,
        (copy) => copy[field].key === value.toString('base64'),
      )
      t.ok(JSON.stringify(metadata).length < 2000)
    }
    const told = JSON.stringify([await onHub.get('deliveries'), await onHub.get('events'), pair.logs])
    t.strictSame(
      objects.filter(({ value }) => told.includes(value.toString('base64', 30, 60))),
      [],
    )
    await onHub.delete('')
    await onHub.untilGone('')
  },
}
