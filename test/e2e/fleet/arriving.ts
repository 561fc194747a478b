/** Adopting, releasing, pausing and pruning. */
import { cpSync } from 'node:fs'
import { RELEASES, restartableHub } from '../../support/fleet.js'
import { scratchDir } from '../../support/process.js'
import { syncPair } from '../../support/synced-pair.js'
import { configMap, deployment, withImage, withReason } from '../../support/workloads.js'

const ADOPT = 'cellplane.dev/adopt'
const withEnv = (env) => ({ spec: { template: { spec: { containers: [{ name: 'web', image: 'web:1', env }] } } } })
const ourKeys = ({ metadata }) =>
  Object.keys({ ...metadata.labels, ...metadata.annotations }).filter((key) => key.startsWith('cellplane.dev/'))
const podsOf = async (onCluster) =>
  (await onCluster.until('pods', ({ items }) => items.length === 2)).items.map(({ metadata }) => metadata.uid)

export default {
  async 'a running app is adopted in place, and released again'(t, fleet) {
    for (const release of RELEASES) {
      const pair = await syncPair(t, fleet, { release })
      const { onHub, onCluster, delivered, writesDuring } = await pair.namespace({
        existing: true,
        annotations: { [ADOPT]: 'true' },
      })
      const secret = (key) => ({ metadata: { name: 'a' }, stringData: { key } })
      const app = deployment('web:1')
      app.spec.template.spec = withEnv([{ name: 'A', value: '1' }]).spec.template.spec
      const running = await onCluster.create('deployments', app)
      await onCluster.create('secrets', secret('theirs'))
      await onCluster.create('configmaps', configMap('a', { a: '1', b: '2', theirs: '3' }))
      const pods = await podsOf(onCluster)

      await onHub.create('deployments', { ...app, spec: { ...deployment('web:2').spec, replicas: 3 } })
      await onHub.create('secrets', secret('ours'))
      await onHub.create('configmaps', configMap('a', { a: 'new', b: '2' }))
      const why = async (kind, name) =>
        (await delivered(kind, name, withReason('AdoptionWouldChange'))).message.split(';')[0]
      t.equal(
        await why('Deployment', 'web'),
        'adopting it would change spec.replicas, spec.template.spec.containers[0].image',
      )
      t.equal(await why('Secret', 'a'), 'adopting it would change data.key')
      t.strictSame(ourKeys(await onCluster.get('deployments/web')), [])

      await onHub.patch('deployments/web', app)
      await onHub.patch('secrets/a', { metadata: { annotations: { [ADOPT]: 'overwrite' } } })
      const [{ copy }] = await Promise.all([
        delivered('Deployment', 'web'),
        delivered('Secret', 'a'),
        delivered('ConfigMap', 'a'),
      ])
      await delivered('Deployment', 'web', (status) => status.copy.status.observedGeneration === status.copy.generation)
      t.strictSame(
        [copy.uid, (await onCluster.get('deployments/web')).spec, await podsOf(onCluster)],
        [running.metadata.uid, running.spec, pods],
      )
      t.equal((await onCluster.get('secrets/a')).data.key, btoa('ours'))
      t.strictSame(await writesDuring(), [])

      await onHub.patch('configmaps/a', { data: { b: null } })
      await onHub.patch('deployments/web', withImage('web:1'))
      t.strictSame((await onCluster.until('configmaps/a', ({ data }) => !data.b)).data, { a: 'new', theirs: '3' })
      const { spec } = await onCluster.until('deployments/web', (found) => !found.spec.template.spec.containers[0].env)

      await onHub.patch('deployments/web', { metadata: { annotations: { 'cellplane.dev/skip-sync': 'true' } } })
      const released = await onCluster.until('deployments/web', (found) => ourKeys(found).length === 0)
      t.strictSame([released.metadata.uid, released.spec], [running.metadata.uid, spec])
      t.notMatch(JSON.stringify(released.metadata.managedFields), /cellplane-syncer/)
    }
  },

  async 'a released copy outlives its namespace on the hub'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    for (const name of ['released', 'deleted']) await onHub.create('configmaps', configMap(name))
    await Promise.all(['released', 'deleted'].map((name) => delivered('ConfigMap', name)))
    await onHub.patch('configmaps/released', { metadata: { annotations: { 'cellplane.dev/skip-sync': 'true' } } })
    const released = await onCluster.until('configmaps/released', (found) => ourKeys(found).length === 0)
    await onHub.delete('')
    await onHub.untilGone('')
    t.equal((await onCluster.until('', (found) => ourKeys(found).length === 0)).status.phase, 'Active')
    t.strictSame(await Promise.all(['configmaps/released', 'configmaps/deleted'].map(onCluster.get)), [
      released,
      undefined,
    ])
  },

  async 'a paused target is only watched'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    const names = ['drifted', 'edited', 'deleted']
    for (const name of names) await onHub.create('configmaps', configMap(name))
    await onHub.create('deployments', deployment('web:1'))
    await Promise.all([...names.map((name) => delivered('ConfigMap', name)), delivered('Deployment', 'web')])
    await pair.setSpec({ paused: true })
    await pair.restart()
    const from = pair.toCluster.requests.length
    await onHub.patch('configmaps/edited', { data: { a: '2' } })
    await onHub.delete('configmaps/deleted')
    await onCluster.delete('configmaps/drifted')
    await onCluster.patch('deployments/web/scale', { spec: { replicas: 3 } })
    await Promise.all(names.map((name) => delivered('ConfigMap', name, withReason('TargetPaused'))))
    await delivered('Deployment', 'web', ({ copy }) => copy.status.replicas === 3)
    t.strictSame(
      pair.toCluster.requests.slice(from).filter(({ method }) => method !== 'GET'),
      [],
    )

    await pair.setSpec({ paused: null })
    await onCluster.until('configmaps/edited', ({ data }) => data.a === '2')
    await onCluster.until('deployments/web', ({ spec }) => spec.replicas === 2)
    await Promise.all([onCluster.until('configmaps/drifted'), onCluster.untilGone('configmaps/deleted')])
  },

  async 'a restored hub rolls nothing back unasked, and strays go only by name'(t, fleet) {
    const hub = await restartableHub(t)
    const pair = await syncPair(t, fleet, { hub })
    const { name, onHub, onCluster, delivered } = await pair.namespace()
    for (const one of ['edited', 'same']) await onHub.create('configmaps', configMap(one))
    await Promise.all(['edited', 'same'].map((one) => delivered('ConfigMap', one)))
    const backup = scratchDir('backup')
    await hub.restart((dataDir) => cpSync(dataDir, backup, { recursive: true }))
    await onHub.patch('configmaps/edited', { data: { a: '2' } })
    for (const one of ['later', 'spared']) await onHub.create('configmaps', configMap(one))
    const [{ copy }] = await Promise.all(['later', 'spared', 'edited'].map((one) => delivered('ConfigMap', one)))

    await pair.stop()
    const before = await onCluster.get('configmaps')
    await hub.restart(() => backup)
    pair.start()
    const { takeover } = await pair.untilStatus((status) => status.takeover)
    const place = { group: '', resource: 'configmaps', namespace: name }
    t.strictSame(
      [takeover.reason, takeover.changes],
      [
        'OlderHub',
        [
          { ...place, name: 'edited', action: 'Update', fields: ['data.a'] },
          { ...place, name: 'later', action: 'Stray' },
          { ...place, name: 'spared', action: 'Stray' },
        ],
      ],
    )
    t.strictSame((await onCluster.get('configmaps')).items, before.items)

    await pair.setSpec({ takeOver: takeover.id })
    await onCluster.until('configmaps/edited', ({ data }) => data.a === '1')
    const { strays } = await pair.untilStatus((status) => status.strayCount === 2 && !status.takeover)
    t.strictSame(strays[0], { ...place, name: 'later', uid: copy.uid })
    const same = await onCluster.get('configmaps/same')
    t.strictSame(same.metadata, before.items.find(({ metadata }) => metadata.name === 'same').metadata)
    await pair.setSpec({ prune: [copy.uid, same.metadata.uid] })
    await pair.untilStatus((status) => status.strayCount === 1)
    const { items } = await onCluster.get('configmaps?labelSelector=cellplane.dev/target-uid')
    t.strictSame(
      items.map(({ metadata }) => metadata.name),
      ['edited', 'same', 'spared'],
    )
  },
}
