import { crdOf, versionOf } from '../../support/crds.js'
import { DATABASE_SPEC, databasesIn, holds, ownedBy, password, passwordOf } from '../../support/databases.js'
import { eventually } from '../../support/eventually.js'
import { bindWidgets, exportWidgets, schemaVersion, widgetSchema } from '../../support/exports.js'
import { startKubelet } from '../../support/kubelet/index.js'
import { isRunning, kubectlIn } from '../../support/living.js'
import { PLACEMENTS } from '../../support/synced-pair.js'
import { must } from '../../support/users.js'
import { deployment, podSpec } from '../../support/workloads.js'

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const NAMESPACES = '/api/v1/namespaces'
const BOTH = [{ export: 'kubernetes' }, { export: 'widgets' }]

/** A workspace that exports databases, with a target for each entry of `exportsByRelease`. */
async function setUp(t, fleet, exportsByRelease) {
  const [workspace, group] = [await fleet.hub.workspace(), `${fleet.unique('g')}.example.com`]
  await exportWidgets(workspace.request, widgetSchema(group, [schemaVersion('v1', DATABASE_SPEC)]))
  const targets = {}
  const join = async ([release, supportedAPIExports]) => {
    const { request } = fleet.clusters[release]
    await must(request, 'POST', CRDS, crdOf(group, [versionOf(DATABASE_SPEC, { subresources: { status: {} } })]))
    t.teardown(() => request('DELETE', `${CRDS}/widgets.${group}`))
    const name = `edge-${release.slice(2)}`
    targets[release] = await fleet.join(t, workspace, name, release, { spec: { supportedAPIExports } })
  }
  await Promise.all(Object.entries(exportsByRelease).map(join))

  async function admit({ request }) {
    await bindWidgets(request, workspace.path)
    await must(request, 'POST', PLACEMENTS, {
      apiVersion: 'scheduling.kcp.io/v1alpha1',
      kind: 'Placement',
      metadata: { name: 'all' },
      spec: { numberOfTargets: 'All', locationWorkspace: workspace.path },
    })
  }
  await admit(workspace)
  async function namespaceIn({ request }, name = fleet.unique('db')) {
    await must(request, 'POST', NAMESPACES, { metadata: { name } })
    return databasesIn(request, group, name)
  }
  const on = (release, namespace) => databasesIn(fleet.clusters[release].request, group, namespace)
  return { workspace, targets, admit, namespaceIn, on }
}

/** Does what an operator does for a new database: writes the Secret where the reference says. */
async function provision(place, name, value, { isOwned = true } = {}) {
  const database = await place.until(`widgets/${name}`)
  const metadata = { name: database.spec.writeConnectionSecretToRef.name }
  const owned = { ...metadata, ownerReferences: isOwned ? ownedBy(database) : undefined }
  return place.create('secrets', { metadata: owned, type: 'connection.crossplane.io/v1alpha1', data: password(value) })
}

const spreads = (from, to) =>
  async function (t, fleet) {
    const { workspace, targets, namespaceIn, on } = await setUp(t, fleet, { [from]: BOTH, [to]: BOTH })
    const hub = await namespaceIn(workspace)
    const [source, reader] = [on(from, hub.namespace), on(to, hub.namespace)]
    const pinned = { 'cellplane.dev/targets': targets[from].name }
    await hub.order('db', { name: 'db-conn', namespace: 'only-on-the-hub' }, pinned)
    t.strictSame((await source.until('widgets/db')).spec.writeConnectionSecretToRef, {
      name: 'db-conn',
      namespace: hub.namespace,
    })

    const original = await provision(source, 'db', 'one')
    t.equal((await reader.until('secrets/db-conn', holds('one'))).type, original.type)
    t.equal(passwordOf(await hub.get('secrets/db-conn')), 'one')
    t.equal(passwordOf(await hub.canonicals.get(hub.canonical('db'))), 'one')
    await source.patch('secrets/db-conn', { data: password('two') })
    await reader.until('secrets/db-conn', holds('two'))

    await targets[from].stop()
    const rotated = await source.patch('secrets/db-conn', { data: password('three') })
    targets[from].start()
    await reader.until('secrets/db-conn', holds('three'))
    t.strictSame(await source.get('secrets/db-conn'), rotated, "the operator's Secret is untouched")
    const writes = targets[from].toCluster.requests.filter(({ method, url }) => method !== 'GET' && /secrets/.test(url))
    t.strictSame(writes, [])

    await hub.patch('widgets/db', { spec: { writeConnectionSecretToRef: { name: 'renamed' } } })
    await reader.until('secrets/renamed', holds('three'))
    await Promise.all([reader, hub].map((place) => place.untilGone('secrets/db-conn')))
    await source.until('widgets/db', ({ spec }) => spec.writeConnectionSecretToRef.name === 'renamed')
    await provision(source, 'db', 'four', { isOwned: false })
    await reader.until('secrets/renamed', holds('four'))

    await hub.delete('widgets/db')
    await Promise.all([reader, hub].map((place) => place.untilGone('secrets/renamed')))
    await hub.canonicals.untilGone(hub.canonical('db'))
    const told = JSON.stringify([
      fleet.hub.logs,
      targets[from].logs,
      await hub.get('deliveries'),
      await hub.get('events'),
    ])
    t.notMatch(told, password('three').password)
  }

export default {
  "an operator's Secret on 1.20 is read on 1.34, through rotations, a new name and deletion": spreads('1.20', '1.34'),
  "an operator's Secret on 1.34 is read on 1.20, through rotations, a new name and deletion": spreads('1.34', '1.20'),

  async 'a copy makes way for an operator that comes late, whose Secret becomes the source in a move'(t, fleet) {
    const onlyDatabases = [{ export: 'widgets' }]
    const { workspace, namespaceIn, on } = await setUp(t, fleet, { '1.20': onlyDatabases, '1.34': BOTH })
    const hub = await namespaceIn(workspace)
    const [first, late] = [on('1.20', hub.namespace), on('1.34', hub.namespace)]
    await hub.order('db', { name: 'conn' })
    await provision(first, 'db', 'first')
    await late.until('secrets/conn', holds('first'))
    const volumes = [{ name: 'conn', secret: { secretName: 'conn' } }]
    await hub.create('pods', {
      metadata: { name: 'app' },
      spec: { containers: [{ name: 'app', image: 'app' }], volumes },
    })
    await late.until('pods/app')

    await late.patch('widgets/db/status', { status: { state: 'Creating' } })
    await late.untilGone('secrets/conn')
    t.match(await hub.warning('db', 'ConnectionSecretAwaited'), /^edge-34 gets no copy/)
    const own = await provision(late, 'db', 'late')
    await first.patch('secrets/conn', { data: password('second') })
    await hub.until('secrets/conn', holds('second'))

    await hub.patch('widgets/db', { metadata: { annotations: { 'cellplane.dev/targets': 'edge-34' } } })
    await hub.until('secrets/conn', holds('late'))
    t.strictSame(await late.get('secrets/conn'), own)
  },

  async "an operator's Pods are mirrored, and a tenant enters only those that it could have run itself"(t, fleet) {
    const { admit, namespaceIn, on } = await setUp(t, fleet, { '1.34': BOTH })
    const tenant = await fleet.hub.workspace()
    await admit(tenant)
    const hub = await namespaceIn(tenant)
    await startKubelet(t, fleet.clusters['1.34'], [hub.namespace])
    await hub.order('db', { name: 'conn' })
    const { items } = await hub.until('deliveries', ({ items }) => items.length > 0)
    const there = on('1.34', items[0].spec.namespace)
    const ownerReferences = ownedBy(await there.until('widgets/db'))
    const { spec } = deployment('db', {}, 1)
    await there.create('statefulsets', { metadata: { name: 'db', ownerReferences }, spec })
    await there.create('pods', {
      metadata: { name: 'agent', ownerReferences },
      spec: { ...podSpec('agent'), hostPID: true },
    })
    for (const name of ['db-0', 'agent']) {
      t.hasStrict((await hub.until(`pods/${name}`, isRunning)).metadata.ownerReferences, [
        { kind: 'Widget', name: 'db' },
      ])
    }
    const kubectl = await kubectlIn(tenant.kubeconfig, hub.namespace)
    t.equal(await kubectl('exec db-0 -- echo in'), 'in\n')
    t.match(await kubectl.attempt('exec agent -- echo in'), {
      code: 1,
      stderr: /its operator has given it more.*hostPID/,
    })
    t.match(await kubectl('logs agent'), /^log of/)
  },

  async 'a reference reaches no Secret of another tenant, of another namespace, or of the cluster'(t, fleet) {
    const { workspace, admit, namespaceIn, on } = await setUp(t, fleet, { '1.34': BOTH })
    const cluster = fleet.clusters['1.34']
    const victim = await namespaceIn(workspace)
    await victim.order('db', { name: 'conn' })
    const theirs = await provision(on('1.34', victim.namespace), 'db', 'private')
    await victim.until('secrets/conn')

    const other = await fleet.hub.workspace()
    await admit(other)
    const tenant = await namespaceIn(other, victim.namespace)
    const neighbour = await namespaceIn(workspace)
    const reference = { name: 'conn', namespace: victim.namespace }
    await tenant.order('db', reference)
    await tenant.order('opted-out', reference, { 'cellplane.dev/ignore-connection-details': '' })
    await neighbour.order('db', reference)
    const isolated = await eventually('the tenant has a namespace on the cluster', async () => {
      const selector = `labelSelector=cellplane.dev/workspace=${other.id},cellplane.dev/namespace=${tenant.namespace}`
      return (await must(cluster.request, 'GET', `${NAMESPACES}?${selector}`)).items[0]?.metadata.name
    })
    for (const [onHub, namespace] of [
      [tenant, isolated],
      [neighbour, neighbour.namespace],
    ]) {
      const there = on('1.34', namespace)
      t.equal((await there.until('widgets/db')).spec.writeConnectionSecretToRef.namespace, namespace)
      t.equal(await onHub.get('secrets/conn'), undefined)
      await provision(there, 'db', namespace)
      t.equal(passwordOf(await onHub.until('secrets/conn')), namespace)
    }
    const optedOut = await on('1.34', isolated).until('widgets/opted-out')
    t.equal(optedOut.spec.writeConnectionSecretToRef.namespace, isolated, 'an opt-out is no way out of the workspace')
    t.equal((await tenant.canonicals.get('secrets')).items.length, 1)
    t.equal(passwordOf(await victim.get('secrets/conn')), 'private')
    t.strictSame(await on('1.34', victim.namespace).get('secrets/conn'), theirs)

    const name = fleet.unique('shared')
    await must(cluster.request, 'POST', NAMESPACES, { metadata: { name } })
    const [entered, shared] = [await namespaceIn(workspace, name), on('1.34', name)]
    await entered.order('curious', { name: 'admin' })
    await provision(shared, 'curious', "the admin's", { isOwned: false })
    t.match(
      await entered.warning('curious', 'ConnectionSecretNotPulled'),
      /^edge-34: .*"admin" does not name the object/,
    )
    t.equal(await entered.canonicals.get(entered.canonical('curious')), undefined)
    await shared.patch('secrets/admin', { metadata: { ownerReferences: ownedBy(await shared.get('widgets/curious')) } })
    await entered.until('secrets/admin', holds("the admin's"))
  },
}
