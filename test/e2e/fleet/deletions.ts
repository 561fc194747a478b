/** What has to go goes, and nothing else does. */
import { eventually } from '../../support/eventually.js'
import { refuseWith } from '../../support/loopback.js'
import { succeeded, syncPair } from '../../support/synced-pair.js'
import { claim, configMap, deployment, imageOf, job, withReason } from '../../support/workloads.js'

export default {
  async 'recreate-same-name'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace()
    await onHub.create('deployments', deployment('web:0'))
    const first = await onCluster.until('deployments/web')
    await onHub.patch('deployments/web', { spec: { replicas: 3 } })
    await delivered('Deployment', 'web', ({ copy }) => copy?.status.replicas === 3)
    async function replace(image) {
      await onHub.delete('deployments/web')
      await onHub.untilGone('deployments/web')
      await onHub.create('deployments', { ...deployment(image), spec: { ...deployment(image).spec, replicas: 0 } })
    }
    let failures = 2
    pair.toCluster.setFault(refuseWith(503, ({ method }) => method === 'DELETE' && failures-- > 0))
    for (let i = 1; i <= 20; i++) await replace(`web:${i}`)
    pair.toCluster.setFault()

    const { copy } = await delivered('Deployment', 'web', (status) =>
      status.copy?.status.conditions?.some(({ reason }) => reason === 'NewReplicaSetAvailable'),
    )
    const last = await onCluster.get('deployments/web')
    t.strictSame([imageOf(last), last.metadata.uid, copy.status.replicas], ['web:20', copy.uid, undefined])
    t.not(last.metadata.uid, first.metadata.uid)
    t.strictSame(await writesDuring(), [])
  },

  async 'a successor waits for the copy of the object that it replaces'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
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
  },

  async 'a late delete does not hit what has taken the place of the copy'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    await onHub.create('configmaps', configMap('a'))
    await delivered('ConfigMap', 'a')
    let successor
    pair.toCluster.setFault(({ method }, _, forward) => {
      if (successor || method !== 'DELETE') return false
      successor = onCluster
        .delete('configmaps/a')
        .then(() => onCluster.create('configmaps', configMap('a')))
        .finally(() => forward())
      return true
    })
    await onHub.delete('configmaps/a')
    await onHub.untilGone('configmaps/a')
    t.strictSame(await onCluster.get('configmaps/a'), await successor)
  },

  async 'the account default is emptied and not deleted, so that its tokens stay good'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace()
    await onHub.create('configmaps', configMap('a'))
    const before = await onCluster.until('serviceaccounts/default', ({ secrets }) => secrets)
    await onHub.until('serviceaccounts/default')
    for (const turn of ['first', 'again']) {
      await onHub.patch('serviceaccounts/default', { imagePullSecrets: [{ name: turn }] })
      await delivered('ServiceAccount', 'default')
      t.strictSame((await onCluster.get('serviceaccounts/default')).imagePullSecrets, [{ name: turn }])
      await onHub.patch('serviceaccounts/default', { imagePullSecrets: null })
      await onHub.until('deliveries', ({ items }) => items.length === 2)
    }
    const { metadata, secrets, imagePullSecrets } = await onCluster.get('serviceaccounts/default')
    t.strictSame(
      [metadata.uid, metadata.labels, secrets, imagePullSecrets],
      [before.metadata.uid, undefined, before.secrets, undefined],
    )
    t.strictSame(await writesDuring(), [])
  },

  async 'delete-while-away'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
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
    const { items } = await onCluster.get('configmaps?labelSelector=cellplane.dev/target-uid')
    t.strictSame(Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, data.a])), { b: '2', c: '1' })
  },

  async 'finalizers-and-owners'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace()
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
    t.strictSame(await writesDuring(), [])

    await onCluster.patch('configmaps/held', { metadata: { finalizers: null } })
    await onHub.untilGone('configmaps/held')
  },

  async 'namespace-delete'(t, fleet) {
    const pair = await syncPair(t, fleet)
    async function filled(existing, namespace = pair.namespace, name = undefined) {
      const space = await namespace({ existing, name })
      if (existing) await space.onCluster.create('configmaps', configMap('theirs'))
      await space.onHub.create('deployments', deployment('web:1'))
      await space.onHub.create('secrets', { metadata: { name: 'key' } })
      await Promise.all([space.delivered('Deployment', 'web'), space.delivered('Secret', 'key')])
      return space
    }
    async function onlyOursWent(made, entered) {
      await Promise.all([
        made.onCluster.untilGone(''),
        ...['deployments/web', 'secrets/key'].map(entered.onCluster.untilGone),
      ])
      t.strictSame((await entered.onCluster.get('configmaps/theirs')).data, { a: '1' })
      t.strictSame((await entered.onCluster.get('')).status, { phase: 'Active' })
    }
    const [made, entered, lastMade] = await Promise.all([false, true, false].map((existing) => filled(existing)))
    const { metadata } = await lastMade.onCluster.get('')

    await Promise.all([made.onHub, entered.onHub, lastMade.onCluster].map((side) => side.delete('')))
    await Promise.all([made.onHub.untilGone(''), entered.onHub.untilGone(''), onlyOursWent(made, entered)])
    await lastMade.onCluster.until('', (found) => found.metadata.uid !== metadata.uid)
    await lastMade.onCluster.until('secrets/key')

    // A workspace's own targets go with it and keep their workloads, so the one to delete is a tenant's.
    const tenant = await fleet.hub.workspace()
    const names = [fleet.unique('made'), fleet.unique('entered')]
    await pair.setSpec({ namespaceGrants: [{ workspace: tenant.path, namespaces: names }] })
    const ofTenant = await pair.admit(tenant)
    const spaces = await Promise.all(names.map((name, i) => filled(i === 1, ofTenant, name)))
    const path = `/apis/tenancy.kcp.io/v1alpha1/workspaces/${tenant.path.split(':')[1]}`
    succeeded(await fleet.hub.request('DELETE', path))
    await onlyOursWent(...spaces)
    await eventually('the workspace is gone', async () => (await fleet.hub.request('GET', path)).code === 404)
  },

  async 'a copy goes although its marks were stripped, and what it owns stays if asked'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    await onHub.create('configmaps', configMap('stays'))
    await onHub.create('configmaps', configMap('stripped'))
    await onHub.create('deployments', deployment('web:1'))
    await Promise.all([
      delivered('ConfigMap', 'stripped'),
      delivered('Deployment', 'web', ({ copy }) => copy?.status.replicas),
    ])
    await pair.stop()
    await onCluster.patch('configmaps/stripped', { metadata: { labels: null, annotations: null } })
    await onHub.delete('configmaps/stripped')
    await onHub.delete('deployments/web', { propagationPolicy: 'Orphan' })
    await onHub.until('deliveries', ({ items }) => items.filter(({ spec }) => spec.action === 'Delete').length === 2)
    pair.start()
    await Promise.all(['configmaps/stripped', 'deployments/web'].map(onCluster.untilGone))
    const { items } = await onCluster.get('replicasets')
    t.strictSame(
      items.map(({ metadata }) => [metadata.ownerReferences, metadata.deletionTimestamp]),
      [[undefined, undefined]],
    )
  },

  async 'a Job that may have finished does not run again'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { onHub, onCluster, delivered } = await pair.namespace()
    const names = ['unfinished', 'unheard', 'unseen']
    for (const name of names) await onHub.create('jobs', job(name))
    const [first] = await Promise.all(names.map((name) => delivered('Job', name, ({ copy }) => copy?.status.active)))
    const remove = (name) => onCluster.delete(`jobs/${name}`, { propagationPolicy: 'Background' })
    await remove('unfinished')
    await onCluster.until('jobs/unfinished', ({ metadata }) => metadata.uid !== first.copy.uid)

    pair.toHub.setFault(refuseWith(503, ({ method }) => method === 'PUT'))
    const { items } = await onCluster.get('pods?labelSelector=job-name=unheard')
    await onCluster.patch(`pods/${items[0].metadata.name}/status`, { status: { phase: 'Succeeded' } })
    await onCluster.until('jobs/unheard', ({ status }) => status.completionTime)
    await remove('unheard')
    pair.toHub.setFault()
    t.equal((await onHub.until('jobs/unheard', ({ status }) => status.completionTime)).status.succeeded, 1)

    await pair.stop()
    await remove('unseen')
    pair.start()
    await delivered('Job', 'unseen', withReason('ResultUnknown'))
    await pair.restart()
    await pair.roundTrip()
    t.strictSame(
      (await onCluster.get('jobs')).items.map(({ metadata }) => metadata.name),
      ['unfinished'],
    )
  },

  async 'a move deletes no namespace in which the cluster has made a claim'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const { name, onHub, onCluster, delivered } = await pair.namespace()
    await onHub.create('configmaps', configMap('a'))
    await delivered('ConfigMap', 'a')
    await onCluster.create('persistentvolumeclaims', claim('data-0', { storageClassName: '' }))
    await fleet.join(t, pair.workspace, 'next', '1.34')
    await pair.setSpec({ unschedulable: true, evictAfter: new Date().toISOString().replace(/\.\d+/, '') })
    const held = ({ items }) => items.find(({ status }) => status.reason === 'HoldsClaims')
    t.match(held(await onHub.until('deliveries', held)), {
      spec: { target: 'edge', object: { name } },
      status: { phase: 'Blocked', message: /the claims data-0$/ },
    })
    t.equal((await onCluster.get('')).status.phase, 'Active')
    await onCluster.delete('persistentvolumeclaims/data-0')
    await onCluster.untilGone('')
  },
}
