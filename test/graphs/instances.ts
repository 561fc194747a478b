import { Redactor } from '../../src/controllers/graphs/instance/redactor.js'
import { graphInventoryKind } from '../../src/registry/kinds/graphs/index.js'
import { excerpt } from '../../src/runtime/excerpt.js'
import { eventually } from '../support/eventually.js'
import { restartableHub } from '../support/fleet.js'
import { grant, must, WORKSPACES } from '../support/users.js'
import { aDefinition, anApp, conditionOf, configMap, DEFINITIONS, external, graphsIn } from './support.js'

const HOLD = { metadata: { finalizers: ['example.com/hold'] } }
const RELEASE = { metadata: { finalizers: null } }
const isDeleting = ({ metadata }) => metadata.deletionTimestamp

export default {
  async 'branches go side by side, wait for what they need, undo drift, and then write nothing'(t, hub) {
    const { request, id } = await hub.workspace()
    const graphs = graphsIn(request)
    await graphs.define(
      [
        external('input', 'ConfigMap', { name: 'input' }, { readyWhen: ['${input.data.state == "done"}'] }),
        configMap('after', { from: '${input.data.state}', no: '${omit()}', none: '${schema.spec.?note}' }),
        configMap('apart', { n: '${string(schema.spec.n)}' }),
        external('peers', 'Secret', { selector: { matchLabels: { peer: '${schema.metadata.name}' } } }),
      ],
      {
        spec: { n: 'integer | default=2', note: 'string' },
        status: { a: { state: '${input.data.state}' }, peers: '${peers.map(it, it.metadata.namespace)}' },
      },
    )
    const { metadata } = await graphs.create('apps', anApp())
    t.equal((await graphs.app('IN_PROGRESS', /^input: ConfigMap input does not exist$/)).status.a, undefined)
    t.match(await graphs.get('configmaps/apart'), {
      data: { n: '2' },
      metadata: { labels: { 'kro.run/instance-id': metadata.uid, 'kro.run/node-id': 'apart' } },
    })
    await graphs.create('configmaps', { metadata: { name: 'input' }, data: { state: 'busy' } })
    t.strictSame((await graphs.app('IN_PROGRESS', /fails readyWhen\[0\]/)).status.a, { state: 'busy' })
    t.equal(await graphs.get('configmaps/after'), undefined)
    await graphs.patch('configmaps/input', { data: { state: 'done' } })
    await graphs.app('ACTIVE')
    t.match((await graphs.get('configmaps/after')).data, { from: 'done', no: undefined })

    await must(request, 'POST', '/api/v1/namespaces', { metadata: { name: 'other' } })
    await graphsIn(request, 'other').create('secrets', { metadata: { name: 's', labels: { peer: 'a' } } })
    await graphs.until('apps/a', ({ status }) => String(status.peers) === 'other')
    await graphs.patch('configmaps/apart', { data: { n: 'drifted' } })
    await graphs.until('configmaps/apart', ({ data }) => data.n === '2')

    const versions = async () => [
      (await graphs.get('apps/a')).metadata.resourceVersion,
      (await graphs.get('configmaps/after')).metadata.resourceVersion,
      (await hub.client.list(graphInventoryKind, { cluster: id }))[0].metadata.resourceVersion,
    ]
    const before = await versions()
    for (let i = 0; i < 2; i++) {
      await graphs.delete('configmaps/apart')
      await graphs.until('configmaps/apart')
    }
    t.strictSame(await versions(), before)

    await graphs.patch('apps/a', { metadata: { annotations: { 'kro.run/reconcile': 'Suspended' } }, spec: { n: 3 } })
    t.equal(conditionOf(await graphs.app('IN_PROGRESS', /suspends/)).reason, 'ReconciliationSuspended')
    t.equal((await graphs.get('configmaps/apart')).data.n, '2')
    await graphs.delete('apps/a')
    await graphs.untilGone('apps/a')
    t.strictSame(await graphs.names('configmaps'), ['input'])
    await eventually(
      'no inventory is left',
      async () => !(await hub.client.list(graphInventoryKind, { cluster: id }))[0],
    )
  },

  async 'forEach and includeWhen add and prune, but not while anything is in doubt'(t, hub) {
    const graphs = graphsIn((await hub.workspace()).request)
    const forEach = [{ zone: '${schema.spec.zones}' }, { n: '${lists.range(2)}' }]
    await graphs.define(
      [
        configMap(
          'cells',
          { zone: '${zone}' },
          { forEach, readyWhen: ['${each.data.zone != "slow"}'] },
          '${zone}-${string(n)}',
        ),
        configMap('extra', {}, { includeWhen: ['${schema.spec.extra}'] }),
        configMap('rider', { on: '${extra.metadata.name}' }),
        configMap('sum', { all: '${cells.map(it, it.metadata.name).join(",")}' }),
      ],
      { spec: { zones: '[]string', extra: 'boolean' } },
    )
    await graphs.create('apps', anApp({ zones: ['x', 'y'], extra: true }))
    await graphs.app('ACTIVE')
    t.equal((await graphs.get('configmaps/sum')).data.all, 'x-0,x-1,y-0,y-1')
    t.match((await graphs.get('configmaps/y-0')).metadata.labels, { 'kro.run/collection-index': '2' })

    const change = (spec) => graphs.patch('apps/a', { spec })
    await change({ zones: ['slow'], extra: false })
    await graphs.app('IN_PROGRESS', /ConfigMap slow-0 fails/)
    await change({ zones: ['x', 'x'] })
    await graphs.app('ERROR', /x-0 is rendered twice/)
    await change({ zones: [], extra: null })
    await graphs.app('ERROR', /extra: .*no such key: extra/)
    t.equal((await graphs.names('configmaps')).length, 9)
    await change({ extra: false })
    await graphs.app('ACTIVE')
    t.strictSame(await graphs.names('configmaps'), ['sum'])

    await graphs.create('apps', anApp({ zones: [], extra: false }, 'b'))
    await graphs.app('ERROR', /sum belongs to another instance/, 'b')
    await graphs.delete('apps/b')
    await graphs.untilGone('apps/b')
    t.strictSame(await graphs.names('configmaps'), ['sum'])
  },

  async 'pruning and deletion go in reverse order, through an edit and a restart'(t) {
    const hub = await restartableHub(t)
    const graphs = graphsIn((await hub.workspace()).request)
    const chain = [configMap('one'), configMap('two', { a: '${one.kind}' }), configMap('three', { a: '${two.kind}' })]
    await graphs.define([...chain, configMap('old'), configMap('older', { a: '${old.kind}' })])
    await graphs.create('apps', anApp())
    await graphs.app('ACTIVE')
    for (const name of ['older', 'two', 'three']) await graphs.patch(`configmaps/${name}`, HOLD)

    await graphs.redefine({ spec: { resources: chain } })
    await graphs.app('IN_PROGRESS', /older is being deleted/)
    t.notOk(isDeleting(await graphs.get('configmaps/old')))
    await hub.restart()
    await graphs.patch('configmaps/older', RELEASE)
    await graphs.untilGone('configmaps/old')

    await graphs.delete('apps/a')
    await graphs.app('DELETING', /three is being deleted/)
    await graphs.redefine({ spec: { resources: [] } })
    await hub.restart()
    t.notOk(isDeleting(await graphs.get('configmaps/two')))
    await graphs.patch('configmaps/three', RELEASE)
    await graphs.app('DELETING', /two is being deleted/)
    t.strictSame(await graphs.names('configmaps'), ['one', 'two'])
    await graphs.patch('configmaps/two', RELEASE)
    await graphs.untilGone('apps/a')
    t.strictSame(await graphs.names('configmaps'), [])
  },

  async 'definitions nest, have conditions of their own, and go with their workspace'(t, hub) {
    const { request, path } = await hub.workspace()
    const graphs = graphsIn(request)
    const conditions = [
      '${runtime.newCondition({type: "Ready", status: runtime.condition(schema, "Ready").status, reason: "Mine"})}',
      '${[runtime.newCondition({type: "Said", status: "True", message: leaf.data.word})]}',
    ]
    const status = { word: '${leaf.data.word}', conditions }
    await graphs.define([configMap('leaf', { word: '${schema.spec.word}!' })], {
      kind: 'Inner',
      spec: { word: 'string' },
      status,
    })
    const metadata = { name: 'in', namespace: 'default', labels: '${schema.metadata.labels}' }
    const template = { apiVersion: 'kro.run/v1', kind: 'Inner', metadata, spec: { word: '${schema.metadata.name}' } }
    const readyWhen = ['${inner.status.state == "ACTIVE"}']
    await graphs.define([{ id: 'inner', template, readyWhen }], {
      scope: 'Cluster',
      status: { word: '${inner.status.word}' },
    })
    await must(request, 'POST', '/apis/kro.run/v1/apps', { ...anApp(), metadata: { name: 'a', labels: { team: 'x' } } })
    await eventually('the word has come up', async () => {
      return (await must(request, 'GET', '/apis/kro.run/v1/apps/a')).status.word === 'a!'
    })
    t.strictSame(
      (await graphs.get('inners/in')).status.conditions.map(({ type, status, reason, message }) => [
        type,
        status,
        reason ?? message,
      ]),
      [
        ['Ready', 'True', 'Mine'],
        ['Said', 'True', 'a!'],
      ],
    )
    const { labels, managedFields } = (await graphs.get('inners/in')).metadata
    t.match(labels, { team: 'x', 'kro.run/resource-graph-definition-name': 'inner' })
    const applied = managedFields.find(({ manager }) => manager === 'kro.run/applyset')
    t.notMatch(
      JSON.stringify(applied),
      /definition-name|applyset.kubernetes.io\/id/,
      'the outer one claims no mark of the inner',
    )
    const workspace = `${WORKSPACES}/${path.split(':')[1]}`
    await must(hub.request, 'DELETE', workspace)
    await eventually('the workspace is gone', async () => (await hub.request('GET', workspace)).code === 404)
  },

  async 'a message shows no part of a long value that an error has cut'(t) {
    const [redactor, key] = [new Redactor(), 'hush'.repeat(5000)]
    redactor.note({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, data: { key: btoa(key) } })
    t.equal(redactor.clean(`a: ${excerpt(`Invalid value: "${key}"`)}`), 'a: Invalid value: "...')
    t.equal(redactor.clean('a: it fails'), 'a: it fails')
  },

  async "an instance may do only what its writer and its definition's writer both may"(t, hub) {
    const { request, path } = await hub.workspace()
    const [graphs, ann, bob] = [graphsIn(request), hub.as('ann', path), graphsIn(hub.as('bob', path))]
    const all = (group, resource) => [{ apiGroups: [group], resources: [resource], verbs: ['*'] }]
    await grant(request, 'ann', [...all('kro.run', '*'), ...all('apiextensions.k8s.io', '*'), ...all('', 'configmaps')])
    await grant(request, 'bob', all('kro.run', 'apps'))
    await graphs.create('secrets', { metadata: { name: 'key' }, stringData: { a: 'hush-hush' } })
    const resources = [
      external('key', 'Secret', { name: 'key' }),
      configMap('out', { a: '${string(key.data.a)}' }),
      configMap('leak', {}, { includeWhen: ['${schema.spec.leak}'] }, '${string(key.data.a)}!'),
    ]
    await must(ann, 'POST', DEFINITIONS, aDefinition(resources, { spec: { leak: 'boolean | default=false' } }))
    await graphs.definition('Active')
    const annotations = { 'cellplane.dev/author': JSON.stringify({ name: 'admin', groups: ['system:masters'] }) }
    await bob.create('apps', { ...anApp(), metadata: { name: 'a', annotations } })
    await graphs.app('ERROR', /"bob" cannot get resource "secrets"/)
    const bobs = await grant(request, 'bob', 'edit')
    await graphs.app('ERROR', /"ann" cannot get resource "secrets"/)
    await grant(request, 'ann', all('', 'secrets'))
    await graphs.app('ACTIVE')
    t.equal((await graphs.get('configmaps/out')).data.a, 'hush-hush')

    await bob.patch('apps/a', { spec: { leak: true } })
    t.notMatch(JSON.stringify((await graphs.app('ERROR', /Invalid value: "\*\*\*!"/)).status), 'hush-hush')
    await must(request, 'DELETE', bobs)
    await bob.delete('apps/a')
    await graphs.app('DELETING', /"bob" cannot delete/)
    await graphs.patch('apps/a', { metadata: { annotations: { 'cellplane.dev/author': 'me' } } })
    await graphs.untilGone('apps/a')
    t.equal(await graphs.get('configmaps/out'), undefined)
  },
}
