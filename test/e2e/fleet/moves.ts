import { eventually } from '../../support/eventually.js'
import { fakeSyncer, TARGETS } from '../../support/fake-syncer.js'
import { aDeployment, place, PLACEMENTS } from '../../support/placing.js'
import { succeeded } from '../../support/synced-pair.js'

const failover = { afterSeconds: 1 }

/** A Deployment that runs on the target `a`, and `b` on the other cluster, which joins once it does. */
async function running(t, { hub, unique, join }, placement, options = {}) {
  const workspace = await hub.workspace()
  const namespace = unique('moves')
  const a = await join(t, workspace, 'a', '1.20', options)
  const app = await place(workspace, namespace, placement)
  const path = `${app.deployments}/web`
  await app.call('POST', app.deployments, aDeployment(2))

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
      const deployment = await app.call('GET', app.path)
      return deployment.status.readyReplicas === 2 && deployment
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
    const app = await running(t, fleet, { failover })
    const b = await app.joinB()
    await app.a.stop()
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

  async 'no-replacement: the only target stays assigned through an outage'(t, fleet) {
    const app = await running(t, fleet, { failover })
    await app.a.stop()
    t.hasStrict(await app.assignment(({ waitingFor }) => waitingFor), {
      targets: ['a'],
      waitingFor: 'a replacement for a',
      conditions: [{ reason: 'NoValidTarget' }, { reason: 'TargetNotReady' }],
    })
    await app.call('PATCH', app.path, { spec: { replicas: 3 } })
    app.a.start()
    await eventually('the scale applies', async () => (await app.copyOn(app.a)).spec.replicas === 3)
    t.hasStrict(await app.assignment(({ waitingFor }) => !waitingFor), { targetRefs: [{ name: 'a', role: 'Chosen' }] })
    t.ok(await app.isUntouched())
  },

  async 'deselected: copies follow a label, its removal, and the Placement'(t, fleet) {
    const app = await running(t, fleet, {}, { labels: { tier: 'edge' } })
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
