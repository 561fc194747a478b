import { mirrorMarkOf } from '../../apis/cellplane/mirror.js'
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { Lineage, sight } from '../../syncer/mirrors/lineage.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { deployment, job, podSpec } from '../support/workloads.js'
import { aPod, mirroring } from './mirroring.js'

export const mirrorCases = {
  async 'a syncer writes only its own mirrors, in its own namespaces, and decides none of their ties'(t, hub) {
    const { workspace, syncer, app, order, put } = await mirroring(t, hub)
    const secret = await app.create('secrets', { metadata: { name: 'bait' } })
    const ties = {
      uid: secret.metadata.uid,
      finalizers: ['example.com/for-ever'],
      ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name: 'bait', uid: secret.metadata.uid }],
      labels: { 'cellplane.dev/target': 'other' },
    }
    t.equal((await put('pods', aPod('a', ties))).code, 200)
    const { metadata } = await app.get('pods/a')
    t.not(metadata.uid, secret.metadata.uid)
    t.strictSame([metadata.finalizers, metadata.labels['cellplane.dev/target']], [undefined, 'edge'])
    t.strictSame(metadata.ownerReferences, [{ ...order.spec.object, controller: true }])
    for (const bad of [
      aPod('b', { namespace: 'default' }),
      aPod('a/b'),
      { ...aPod('b'), spec: 7 },
      { ...aPod('b'), kind: 'Secret' },
    ])
      t.equal((await put('pods', bad)).code, 400)
    t.equal((await put('pods', aPod('B_'))).code, 422)
    t.equal((await put('secrets', aPod('b'))).code, 404)

    const own = await app.create('pods', { metadata: { name: 'own' }, spec: podSpec('mine') })
    await put('pods', aPod('own'))
    t.equal((await app.get('pods/own')).spec.containers[0].image, 'mine')
    t.ok(await app.get('pods/own-edge'), "a name that is taken gets the target's")

    const other = await fakeSyncer(workspace, 'other')
    t.teardown(other.close)
    const remove = async ({ request }, { name, uid }) =>
      (await request('DELETE', `${syncerPaths.mirror(workspace.id, 'app', 'pods', name)}?uid=${uid}`)).code
    const listed = async ({ request }) => (await request('GET', syncerPaths.mirrors('pods'))).body.items.length
    t.strictSame([(await put('pods', aPod('c'), { as: other })).code, await remove(other, metadata)], [404, 404])
    t.strictSame([await listed(other), await listed(syncer)], [0, 2])
    t.strictSame([await remove(syncer, own.metadata), await remove(syncer, metadata)], [404, 200])
  },

  async 'no client makes a mirror, not even by way of a template'(t, hub) {
    const { app, syncer, put } = await mirroring(t, hub)
    await put('pods', aPod('a'))
    const { labels, annotations } = (await app.get('pods/a')).metadata
    const marks = { 'cellplane.dev/mirror': labels['cellplane.dev/mirror'] }
    const { spec } = job('x', { manualSelector: true, selector: { matchLabels: marks } })
    spec.template.metadata = { labels: marks }
    await app.create('jobs', { metadata: { name: 'x', annotations }, spec })
    await syncer.apply('Job', 'x', { status: { active: 1 } })
    const { metadata } = await app.until('jobs/x', ({ status }) => status.active)
    t.strictSame([metadata.labels, metadata.annotations], [undefined, undefined])
  },

  async 'a mirror lasts as long as its source, and goes when its copy is released'(t, hub) {
    const { app, put } = await mirroring(t, hub)
    const long = '2020-01-01T00:00:00Z'
    const status = { conditions: [{ type: 'Complete', status: 'True', lastTransitionTime: long }] }
    await put('jobs', { ...job('done', { ttlSecondsAfterFinished: 0 }), metadata: aPod('done').metadata, status })
    await put('events', {
      metadata: aPod('old', { creationTimestamp: long }).metadata,
      involvedObject: { kind: 'Secret', name: 'x' },
    })
    // With a copy, its deletion would wait for a syncer that this test does not play.
    const metadata = { name: 'own', annotations: { 'cellplane.dev/skip-sync': 'true' } }
    await app.create('jobs', { ...job('own', { ttlSecondsAfterFinished: 0 }), metadata })
    await app.patch('jobs/own/status', {
      status: {
        startTime: long,
        conditions: ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True', lastTransitionTime: long })),
      },
    })
    await app.untilGone('jobs/own')
    t.ok(await app.get('jobs/done'))
    t.hasStrict((await app.get('events/old')).involvedObject, { kind: 'Deployment', name: 'web' })
    await t.rejects(app.delete('events/old'), /403: .*read-only mirror/)
    t.strictSame((await app.delete('events')).items, [])
    const deleted = await app.delete('jobs/done', { propagationPolicy: 'Orphan' })
    t.strictSame(mirrorMarkOf(deleted).deletion, { orphan: true })

    await app.patch('deployments/web', { metadata: { annotations: { 'cellplane.dev/skip-sync': 'true' } } })
    await Promise.all(['jobs/done', 'events/old'].map(app.untilGone))
  },

  async 'mirrors use up no quota'(t, hub) {
    const { app, put } = await mirroring(t, hub)
    await app.create('resourcequotas', { metadata: { name: 'one' }, spec: { hard: { pods: '1', 'count/pods': '1' } } })
    await app.until('resourcequotas/one', ({ status }) => status.used)
    for (const name of ['a', 'b']) t.equal((await put('pods', aPod(name))).code, 200)
    const create = (name) => app.create('pods', { metadata: { name }, spec: podSpec('web') })
    await create('first')
    await t.rejects(create('second'), /exceeded quota/)
  },

  async 'an Event that names no UID belongs to no copy'(t) {
    const lineage = new Lineage({ all: () => ({ listed: true, get() {} }) }, { inNamespace: () => [] }, {})
    for (const kind of ['Pod', 'Node', undefined]) {
      t.equal(lineage.descentOf(sight('events', { ...aPod('e'), involvedObject: { kind, name: 'x' } })), undefined)
    }
  },

  async 'workloads that are alike keep histories of their own'(t, hub) {
    const { app } = await mirroring(t, hub)
    const { replicas, ...spec } = deployment('web:1').spec
    for (const resource of ['statefulsets', 'daemonsets'])
      await app.create(resource, { metadata: { name: 'web' }, spec })
    const { items } = await app.until('controllerrevisions', ({ items }) => items.length === 2)
    const [first, second] = items.map(({ metadata }) => metadata)
    await app.patch(`controllerrevisions/${first.name}`, { metadata: { ownerReferences: second.ownerReferences } })
    const events = await app.until('events', ({ items }) => items.length > 0)
    t.hasStrict(events.items[0], { reason: 'RevisionNotKept', involvedObject: { uid: first.ownerReferences[0].uid } })
  },

  async 'a ReplicaSet of a stalled rollout does not pass for ready, and one left behind is replaced'(t, hub) {
    const { app, syncer } = await mirroring(t, hub)
    const counts = { observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 1, availableReplicas: 1 }
    const conditions = [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }]
    await syncer.apply('Deployment', 'web', { generation: 1, replicas: 2, status: { ...counts, conditions } })
    const [set] = (await app.until('replicasets', ({ items }) => items[0]?.status.readyReplicas === 1)).items
    t.not(set.status.observedGeneration, set.metadata.generation)

    const { spec } = await app.get('deployments/web')
    await app.delete('deployments/web', { propagationPolicy: 'Orphan' })
    await syncer.confirm(await syncer.orderFor('Deployment', 'web', 'Delete'))
    await app.untilGone('deployments/web')
    const { metadata } = await app.create('deployments', { metadata: { name: 'web' }, spec })
    await app.until(`replicasets/${set.metadata.name}`, (it) => it.metadata.ownerReferences?.[0].uid === metadata.uid)
    t.equal((await app.until('deployments/web', (it) => it.metadata.annotations)).metadata.generation, 1)
  },
}
