import { eventually } from '../../support/eventually.js'
import { fakeSyncer, TARGETS } from '../../support/fake-syncer.js'
import { restartableHub } from '../../support/fleet.js'
import { inNamespace, place } from '../../support/placed.js'
import { PLACEMENTS, succeeded } from '../../support/synced-pair.js'
import { configMap, deployment } from '../../support/workloads.js'

const failover = { afterSeconds: 1 }

/** A Deployment that runs on the target `a`, and `b` on the other cluster, which joins once it does. */
async function running(t, { hub, unique, join }, placement, options = {}) {
  const workspace = await hub.workspace()
  const namespace = unique('moves')
  const a = await join(t, workspace, 'a', '1.20', options)
  const app = await place(workspace, namespace, placement)
  const path = `${app.deployments}/web`
  await app.call('POST', app.deployments, deployment('web:1'))

  const copyOn = async ({ cluster }, at = path) => {
    const { code, body } = await cluster.request('GET', at)
    return code === 404 ? undefined : succeeded({ code, body })
  }
  const arrivesOn = (target) => eventually(`${target.name} has the copy`, () => copyOn(target))
  const leaves = (target) => eventually(`${target.name} has no copy`, async () => !(await copyOn(target)))
  /** Does a kubelet's part for all the Pods. */
  const startOn = (target) =>
    eventually(`the Pods on ${target.name} are ready`, async () => {
      const pods = `/api/v1/namespaces/${namespace}/pods`
      const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] }
      for (const pod of (await copyOn(target, pods)).items) {
        if (pod.status.phase !== 'Running')
          await target.cluster.request('PATCH', `${pods}/${pod.metadata.name}/status`, { status })
      }
      return (await copyOn(target, pods)).items.filter((pod) => pod.status.phase === 'Running').length >= 2
    })
  const waitsFor = (target) =>
    app.assignment(({ waitingFor }) => waitingFor?.endsWith(`Deployment/web on ${target.name} is not ready`))

  const { uid } = (await arrivesOn(a)).metadata
  await startOn(a)
  const isUntouched = async () => (await copyOn(a))?.metadata.uid === uid
  const joinB = (its = options) => join(t, workspace, 'b', '1.34', its)
  return { ...app, workspace, namespace, path, a, joinB, copyOn, arrivesOn, leaves, startOn, waitsFor, isUntouched }
}

export default {
  async 'a lost target fails over within its network cell, and is cleaned up when it returns'(t, fleet) {
    const app = await running(t, fleet, { cellAffinity: ['network'], failover }, { spec: { cells: { network: 'x' } } })
    const { a } = app
    const b = await app.joinB()
    const elsewhere = await fakeSyncer(app.workspace, 'elsewhere', { cells: { network: 'y' } })
    const beat = setInterval(() => elsewhere.heartbeat().catch(() => {}), 500)
    t.teardown(() => (clearInterval(beat), elsewhere.close()))
    await elsewhere.join({ allocatable: { cpu: '1000' } })

    await a.stop()
    t.hasStrict(await app.waitsFor(b), {
      targets: ['a', 'b'],
      rejected: [{ reason: 'FailedOver' }, { reason: 'CellAffinity' }],
    })
    await app.startOn(b)
    await app.runsOn('b')
    const { status } = await eventually('the hub counts the new Pods', async () => {
      const found = await app.call('GET', app.path)
      return found.status.readyReplicas === 2 && found
    })
    t.equal(status.replicas, 2)
    t.ok(await app.isUntouched())

    a.start()
    await app.leaves(a)
    await a.untilReady()
    t.strictSame((await app.assignment(Boolean)).targets, ['b'])
    t.strictSame(await elsewhere.orders(), [])
  },

  async 'return-after-failover: a target that is back early keeps its copy until the new one is ready'(t, fleet) {
    const app = await running(t, fleet, { failover: { afterSeconds: 3600 } })
    const b = await app.joinB()
    await app.a.stop()
    await app.assignment(({ targetRefs }) => targetRefs[0].notReady)
    await app.call('PATCH', app.path, { metadata: { labels: { silent: 'yes' } } })
    await app.deliveries('Deployment/web', 'a: Apply Pending')
    t.strictSame((await app.assignment(Boolean)).targets, ['a'], 'an edit during a short silence moves nothing')

    await app.call('PATCH', `${PLACEMENTS}/p`, { spec: { failover } })
    await app.waitsFor(b)
    app.a.start()
    await app.a.untilReady()
    await app.call('PATCH', app.path, { metadata: { labels: { edited: 'yes' } } })
    await eventually('it takes edits', async () => (await app.copyOn(app.a)).metadata.labels.edited)
    t.ok(await app.isUntouched())
    await app.startOn(b)
    await app.leaves(app.a)
    t.strictSame((await app.assignment(Boolean)).targets, ['b'])
  },

  async 'no-replacement: targets stay assigned through an outage, their own or that of all'(t, fleet) {
    const app = await running(t, fleet, { failover })
    await app.create('configmaps', configMap('cfg'))
    const onA = inNamespace(app.a.cluster, app.namespace)
    const { metadata } = await onA.until('configmaps/cfg')
    async function returnsTo(replicas) {
      await app.call('PATCH', app.path, { spec: { replicas } })
      app.a.start()
      await onA.until('deployments/web', ({ spec }) => spec.replicas === replicas)
      const isCalm = ({ waitingFor, targetRefs }) => !waitingFor && !targetRefs[0].notReady
      t.hasStrict(await app.assignment(isCalm), { targetRefs: [{ name: 'a', role: 'Chosen' }] })
      t.strictSame([await app.isUntouched(), (await onA.get('configmaps/cfg')).metadata], [true, metadata])
    }
    await app.a.stop()
    t.hasStrict(await app.assignment(({ waitingFor }) => waitingFor), {
      targets: ['a'],
      waitingFor: 'a replacement for a',
      conditions: [{ reason: 'NoValidTarget' }, { reason: 'TargetNotReady' }],
    })
    await returnsTo(3)

    const b = await app.joinB()
    await Promise.all([app.a.stop(), b.stop()])
    const { targets } = await app.assignment(({ conditions }) => conditions[1].reason === 'MassSilence')
    t.strictSame(targets, ['a'])
    await returnsTo(4)
  },

  async 'deselected: copies follow a label, its removal, and the Placement'(t, fleet) {
    const hub = await restartableHub(t)
    const app = await running(t, { ...fleet, hub }, {}, { labels: { tier: 'edge' } })
    const [a, b] = [app.a, await app.joinB()]
    const label = ({ name }, tier) => app.call('PATCH', `${TARGETS}/${name}`, { metadata: { labels: { tier } } })
    const select = (tier) =>
      app.call('PATCH', `${PLACEMENTS}/p`, { spec: { locationSelectors: [{ matchLabels: { tier } }] } })
    for (const tier of ['edge', 'core']) {
      const location = {
        metadata: { name: tier, labels: { tier } },
        spec: { instanceSelector: { matchLabels: { tier } } },
      }
      await app.call('POST', '/apis/scheduling.kcp.io/v1alpha1/locations', {
        apiVersion: 'scheduling.kcp.io/v1alpha1',
        kind: 'Location',
        ...location,
      })
    }
    async function moves(from, to) {
      await app.arrivesOn(to)
      t.ok(await app.copyOn(from), `${from.name} keeps its copy meanwhile`)
      await app.startOn(to)
      await app.leaves(from)
      await app.runsOn(to.name)
    }
    await select('edge')
    await label(a, 'core')
    await moves(a, b)
    await label(a, 'edge')
    await label(b, null)
    await hub.restart()
    await moves(b, a)
    await label(b, 'core')
    await select('core')
    await moves(a, b)
  },

  async 'a drain waits for a replacement, and then for its Pods'(t, fleet) {
    const app = await running(t, fleet, {})
    await app.drain('a')
    await app.assignment(({ waitingFor }) => waitingFor === 'a replacement for a')
    const b = await app.joinB()
    await app.waitsFor(b)
    t.ok(await app.isUntouched())
    await app.startOn(b)
    await app.leaves(app.a)
    await eventually(
      'the namespace goes too',
      async () => !(await app.copyOn(app.a, `/api/v1/namespaces/${app.namespace}`)),
    )
  },
}
