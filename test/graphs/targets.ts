import { ANSWERS_PATH, digestOf } from '../../apis/cellplane/lookups.js'
import { overrideFor } from '../../src/controllers/graphs/sites/fan-out.js'
import { answerWith } from '../../syncer/lookups/answer.js'
import { crdOf, versionOf } from '../support/crds.js'
import { DATABASE_SPEC, databasesIn } from '../support/databases.js'
import { eventually } from '../support/eventually.js'
import { fakeSyncer, TARGETS } from '../support/fake-syncer.js'
import { aWorkload, place } from '../support/placed.js'
import { must } from '../support/users.js'
import { anApp, configMap, external, graphsIn } from './support.js'

/** `regions` are by target. The Placement can choose all but the one named `closed`. */
async function setUp(t, hub, regions: object = { a: 'eu', c: 'us' }) {
  const workspace = await hub.workspace()
  const syncers = {}
  for (const [name, region] of Object.entries(regions)) {
    const cells = { region, ...(name !== 'closed' && { open: 'yes' }) }
    syncers[name] = await fakeSyncer(workspace, name, { cells }, { region })
    t.teardown(syncers[name].close)
    await syncers[name].join()
  }
  await place(workspace, 'shop', { cellSelector: { open: 'yes' } })
  return { ...syncers, workspace, graphs: graphsIn(workspace.request, 'shop') } as Record<
    string,
    ReturnType<typeof JSON.parse>
  >
}

const pinsOf = ({ metadata }) => metadata.annotations['cellplane.dev/targets']

export default {
  async "a target is chosen among the Placements' own, and kept"(t, hub) {
    const { workspace, graphs, ...syncers } = await setUp(t, hub, { a: 'eu', b: 'eu', c: 'us', closed: 'eu' })
    await must(workspace.request, 'POST', '/apis/scheduling.kcp.io/v1alpha1/locations', {
      apiVersion: 'scheduling.kcp.io/v1alpha1',
      kind: 'Location',
      metadata: { name: 'america' },
      spec: {
        instanceSelector: { matchLabels: { region: 'us' } },
        resource: { group: 'workload.kcp.io', version: 'v1alpha1', resource: 'synctargets' },
      },
    })
    const resources = [
      configMap('near'),
      configMap('far', {}, { target: { location: 'america' } }),
      configMap('named', {}, { target: { syncTarget: '${schema.spec.name}' } }),
      configMap('plain', {}, { target: {} }),
    ]
    const spec = { name: 'string', cells: 'map[string]string' }
    await graphs.define(resources, { spec }, { target: { cells: '${schema.spec.cells}' } })
    await graphs.create('apps', anApp({ name: 'closed', cells: { region: 'eu' } }))
    await graphs.app('IN_PROGRESS', /far on c is Pending; named: no target that matches {"syncTarget":"closed"}/)
    t.equal(await graphs.get('configmaps/named'), undefined)
    t.equal(pinsOf(await graphs.get('configmaps/plain')), undefined)
    const chosen = pinsOf(await graphs.get('configmaps/near'))
    t.match(chosen, /^[ab]$/)

    await syncers[chosen].apply('ConfigMap', 'near')
    await must(workspace.request, 'PATCH', `${TARGETS}/${chosen}`, { spec: { unschedulable: true } })
    await graphs.patch('apps/a', { spec: { name: 'c' } })
    await syncers.c.apply('ConfigMap', 'far')
    await syncers.c.report(await syncers.c.orderFor('ConfigMap', 'named'), {
      phase: 'Failed',
      reason: 'Refused',
      message: 'no room',
    })
    await graphs.app('ERROR', /^named: ConfigMap named on c is Failed: no room$/)
    t.equal(pinsOf(await graphs.get('configmaps/near')), chosen)
    await must(workspace.request, 'PATCH', `${TARGETS}/${chosen}`, { spec: { cells: { region: 'us' } } })
    await graphs.until('configmaps/near', (it) => pinsOf(it) === (chosen === 'a' ? 'b' : 'a'))
  },

  async 'one name fans out to several targets, each with its own values and status'(t, hub) {
    const { graphs, a, c } = await setUp(t, hub)
    const workload = aWorkload('web', 'web:${at}', {}, { paused: '${at == "a" ? omit() : true}' })
    const web = {
      id: 'web',
      forEach: [{ at: '${schema.spec.targets}' }],
      target: { syncTarget: '${at}' },
      template: { apiVersion: 'apps/v1', kind: 'Deployment', ...workload },
    }
    const status = {
      seen: '${web.map(it, it.spec.template.spec.containers[0].image + "=" + string(it.status.replicas))}',
    }
    await graphs.define([web], { spec: { targets: '[]string' }, status })
    await graphs.create('apps', anApp({ targets: ['c', 'a'] }))
    const orders = [
      await a.apply('Deployment', 'web', { status: { replicas: 1 } }),
      await c.apply('Deployment', 'web', { status: { replicas: 3 } }),
    ]
    t.strictSame(
      orders.map(({ body: { object } }) => [object.spec.template.spec.containers[0].image, object.spec.paused]),
      [
        ['web:a', undefined],
        ['web:c', true],
      ],
    )
    t.strictSame((await graphs.app('ACTIVE')).status.seen, ['web:c=3', 'web:a=1'])
    await graphs.patch('apps/a', { spec: { targets: ['a'] } })
    await graphs.until('overrides', ({ items }) => items.length === 0)
    const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 }
    await a.apply('Deployment', 'web', { generation: 1, status: { observedGeneration: 1, ...counts } })
    await c.orderFor('Deployment', 'web', 'Delete')
  },

  async 'differences that no Override could hold are refused before they are worked out'(t) {
    const variants = (targets, fields) =>
      Array.from({ length: targets }, (_, i) => {
        const data = Object.fromEntries(Array.from({ length: fields }, (_, key) => [key, String(i)]))
        return { target: `t${i}`, object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data } }
      })
    t.equal(overrideFor(variants(251, 0)), undefined)
    t.match(overrideFor(variants(2, 100)), { spec: { rules: [{ jsonPatch: { length: 100 } }] } })
    t.throws(() => overrideFor(variants(2, 101)), /at most 100 fields/)
    t.throws(() => overrideFor(variants(251, 1)), /at most 250 targets/)
  },

  async 'a lookup takes an answer only from its own target, and to its own question'(t, hub) {
    const { workspace, graphs, a, c } = await setUp(t, hub)
    const there = external('there', 'ConfigMap', { name: 'facts' }, { target: { syncTarget: 'c' } })
    await graphs.define([there], { status: { fact: '${there.data.a} in ${there.metadata.namespace}' } })
    await graphs.create('apps', anApp())
    const name = await eventually('the question is there', async () => (await graphs.names('configmaps'))[0])
    const { metadata, body } = await c.apply('ConfigMap', name)
    const order = { workspace: workspace.id, namespace: 'shop', name: metadata.name, uid: metadata.uid }
    const items = [
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'facts', namespace: 'x' }, data: { a: 'b' } },
    ]
    const answer = { order, question: digestOf(body.object.data.question), items }
    t.equal((await a.request('PUT', ANSWERS_PATH, answer)).code, 404)
    t.equal((await c.request('PUT', ANSWERS_PATH, { ...answer, items: [1] })).code, 400)
    await must(c.request, 'PUT', ANSWERS_PATH, { ...answer, question: 'another' })
    await graphs.app('ERROR', /an Override changes/)
    await must(c.request, 'PUT', ANSWERS_PATH, answer)
    t.equal((await graphs.app('ACTIVE')).status.fact, 'b in shop')

    const secrets = ['Opaque', 'kubernetes.io/service-account-token'].map((type) => ({ type, metadata: { name: 's' } }))
    t.strictSame(
      answerWith(secrets, { apiVersion: 'v1', kind: 'Secret' }).items.map(({ type }) => type),
      ['Opaque'],
    )
  },

  async 'a reference leads to cellplane-connections, and details are published once all are there'(t, hub) {
    const { request } = await hub.workspace()
    const [graphs, databases] = [graphsIn(request), databasesIn(request, 'db.example.com', 'default')]
    const crd = crdOf('db.example.com', [versionOf(DATABASE_SPEC, { subresources: { status: {} } })])
    await must(request, 'POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crd)
    const connectionDetails = [
      { fieldPath: 'status.ports[0]', toConnectionSecretKey: 'port' },
      {
        apiVersion: 'v1',
        kind: 'Secret',
        name: 'admin',
        fieldPath: 'data[pass.word]',
        toConnectionSecretKey: 'password',
      },
    ]
    const db = {
      id: 'db',
      template: databases.manifest('db', { name: 'conn', namespace: 'only-on-a-target' }),
      connectionDetails,
    }
    const plain = configMap(
      'plain',
      { a: 'b' },
      { connectionDetails: [{ fieldPath: 'data.a', toConnectionSecretKey: 'a' }] },
    )
    await graphs.define([db, plain])
    await graphs.create('apps', anApp())
    await graphs.app('IN_PROGRESS', /^db: Widget db has no status.ports\[0\] yet$/)
    t.strictSame((await databases.get('widgets/db')).spec.writeConnectionSecretToRef, {
      name: databases.canonicalName('db'),
      namespace: 'cellplane-connections',
    })
    await databases.patch('widgets/db/status', { status: { ports: [5432] } })
    await graphs.app('IN_PROGRESS', /Secret admin does not exist/)
    t.strictSame(await graphs.names('secrets'), ['plain-cd'])

    await graphs.create('secrets', { metadata: { name: 'admin' }, stringData: { 'pass.word': 'one' } })
    const data = { port: btoa('5432'), password: btoa('one') }
    t.strictSame((await graphs.until('secrets/conn')).data, data)
    t.strictSame(
      (await databases.canonicals.get('secrets')).items.map((it) => it.data),
      [data, { a: btoa('b') }],
    )
    // Who may edit the ConfigMap does not get to choose which Secret the graph overwrites, and later deletes.
    await graphs.patch('configmaps/plain', {
      metadata: { annotations: { 'cellplane.dev/connection-secret': 'admin' } },
    })
    await graphs.patch('secrets/admin', { stringData: { 'pass.word': 'two' } })
    await graphs.until('secrets/conn', (it) => it.data.password === btoa('two'))
    t.strictSame((await graphs.get('secrets/admin')).data, { 'pass.word': btoa('two') })
    await graphs.delete('apps/a')
    await databases.canonicals.until('secrets', ({ items }) => items.length === 0)
    await graphs.until('secrets', ({ items }) => items.length === 1)
  },
}
