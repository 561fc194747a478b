import { monitorEventLoopDelay } from 'node:perf_hooks'
import { crdOf, object, text, versionOf, widgetOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import { TARGETS } from '../support/fake-syncer.js'
import { grant, must, WORKSPACES } from '../support/users.js'
import { aClassifier, aManagementClassifier, BY_NAME, CLASSIFIERS, classifying, core, lua } from './support.js'
import { MANAGEMENT, naming, reportsOf } from './support.js'

const ON = { on: 'yes' }
const OF_ORDERS = { matchResources: [core('ConfigMap', { namespace: 'default' })] }
const rule = (group, resource, verbs, resourceNames = undefined) => ({
  apiGroups: [group],
  resources: [resource],
  verbs,
  resourceNames,
})
const WRITES_CLASSIFIERS = rule('lib.projectsveltos.io', '*', ['*'])

export const managementCases = {
  async 'the script sees all selected objects at once, and names targets by any of three kinds'(t, hub) {
    const [workspace, other] = await Promise.all([hub.workspace(), hub.workspace()])
    const { add, addTarget, call, labelled, orders, report, status, until } = classifying(workspace)
    for (const name of ['a', 'b', 'c']) await addTarget(name)
    await classifying(other).addTarget('a')
    await classifying(other).orders.create('configmaps', { metadata: { name: 'elsewhere', labels: { order: 'x' } } })
    const script = lua(`
      if #resources < 2 then return {} end
      return {
        {kind = "SyncTarget", name = "a"}, {kind = "sveltoscluster", name = "b", namespace = "ignored"},
        {kind = "Cluster", name = "later"}, {kind = "Cluster", name = "a"}, {kind = "Pod", name = "c"}, 7,
      }`)
    const matchResources = [core('ConfigMap', { labelFilters: [{ key: 'order', operation: 'Has' }] })]
    await orders.create('configmaps', { metadata: { name: 'one', labels: { order: 'x' } } })
    t.strictSame(await add(aManagementClassifier('two', ON, script, { matchResources })), { observedGeneration: 1 })

    await orders.create('configmaps', { metadata: { name: 'two', labels: { order: 'x' } } })
    t.strictSame(await status(`${MANAGEMENT}/two`, (it) => it.matchingTargets), {
      observedGeneration: 1,
      matchingTargets: ['a', 'b'],
      unknownTargets: ['later'],
      failureMessage:
        "skipped 2 of the script's entries: the kind of entry 5 is not SyncTarget, SveltosCluster or Cluster; entry 6 has no name",
    })
    const { metadata, spec } = await report(MANAGEMENT, 'two', 'a')
    t.match(metadata.name, /^[\da-f]{32}$/)
    t.has(metadata.labels, {
      'projectsveltos.io/managementclusterclassifier-name': 'two',
      'classifier.projectsveltos.io/cluster-name': 'a',
    })
    t.has(spec, { clusterType: 'Sveltos' })
    t.equal((await workspace.request('DELETE', `${reportsOf(MANAGEMENT)}/${metadata.name}`)).code >= 400, true)
    t.equal((await classifying(other).target('a')).metadata.labels, undefined, 'another workspace is untouched')

    await addTarget('later')
    await labelled('later', 'on', 'yes')
    await call('DELETE', `${TARGETS}/b`)
    await until(reportsOf(MANAGEMENT), ({ items }) => items.every(({ spec }) => spec.clusterName !== 'b'))
    await orders.patch('configmaps/one', { metadata: { labels: null } })
    await labelled('a', 'on', undefined)
    await until(reportsOf(MANAGEMENT), ({ items }) => items.length === 0)
  },

  async 'selectors narrow by name, labels, CEL and Lua, and pass over what is being deleted'(t, hub) {
    const { add, orders } = classifying(await hub.workspace())
    const objects = {
      a: { labels: { env: 'prod' } },
      b: { labels: { env: 'test' } },
      c: { annotations: { vip: 'yes' } },
      going: { finalizers: ['example.com/hold'] },
    }
    for (const [name, metadata] of Object.entries(objects))
      await orders.create('configmaps', { metadata: { name, ...metadata } })
    await orders.delete('configmaps/going')
    const filter = (operation, value = undefined) => ({ labelFilters: [{ key: 'env', operation, value }] })
    const evaluateCEL = [{ name: 'prod', rule: 'resource.metadata.labels.env == "prod"' }]
    const evaluate = 'function evaluate(it) return {matching = getAnnotation(it, "vip") == "yes" and it == obj} end'
    const cases = [
      [{}, 'a,b,c'],
      [{ name: 'b' }, 'b'],
      [{ name: 'b', ...filter('Equal', 'prod') }, ''],
      [{ name: 'b', namespace: undefined }, 'b'],
      [{ namespace: 'kube-public' }, ''],
      [filter('Different', 'prod'), 'b,c'],
      [filter('DoesNotHave'), 'c'],
      [{ ...filter('Has'), selector: { matchLabels: { env: 'test' } } }, 'b'],
      [{ evaluateCEL }, 'a'],
      [{ evaluate }, 'c'],
      [{ evaluateCEL, evaluate }, 'a,c'],
    ]
    for (const [i, [selector, expected]] of cases.entries()) {
      const matchResources = [core('ConfigMap', { namespace: 'default', ...selector })]
      const { unknownTargets = [], failureMessage } = await add(
        aManagementClassifier(`c${i}`, ON, BY_NAME, { matchResources }),
      )
      t.equal(
        failureMessage ?? String(unknownTargets.filter((it) => it.length < 6)),
        expected,
        JSON.stringify(selector),
      )
    }
  },

  async 'a script that fails changes no label, and an endless one holds up nobody'(t, hub) {
    const { add, addTarget, call, labelled, remove, report, status, target } = classifying(await hub.workspace())
    await addTarget('a')
    await add(aManagementClassifier('c', ON, naming('a')))
    const before = await target('a')
    const failWith = (classificationLua) =>
      call('PATCH', `${MANAGEMENT}/c`, { spec: { classificationLua, classifierLabels: [{ key: 'on', value: 'new' }] } })
    for (const [script, message] of [
      ['\nfunction evaluate(', /^spec.classificationLua: line 2: .* near <eof>$/],
      [lua('error("no stock")'), /^spec.classificationLua: line 1: no stock$/],
      [lua('return nil'), /must return a list/],
    ]) {
      await failWith(script)
      t.match(await status(`${MANAGEMENT}/c`), { failureMessage: message, matchingTargets: ['a'] })
    }

    const stalls = monitorEventLoopDelay()
    stalls.enable()
    await failWith(lua('while true do end'))
    t.match((await status(`${MANAGEMENT}/c`)).failureMessage, 'it exceeds the limit of 1 s')
    stalls.disable()
    t.ok(stalls.max < 900e6, `the hub, which is this process, stood still for at most ${stalls.max / 1e6} ms`)
    t.strictSame((await target('a')).metadata.labels, before.metadata.labels)
    t.strictSame((await report(MANAGEMENT, 'c', 'a')).status, { managedLabels: ['on'] })

    await failWith(naming('a'))
    await labelled('a', 'on', 'new')
    await status(`${MANAGEMENT}/c`, (it) => !it.failureMessage)
    await remove(`${MANAGEMENT}/c`)
  },

  async 'nothing that a script makes of Secrets reaches its status'(t, hub) {
    const { add, orders } = classifying(await hub.workspace())
    await orders.create('secrets', { metadata: { name: 's' }, stringData: { word: 'hunter2' } })
    const more = { matchResources: [core('Secret', { namespace: 'default', name: 's' })] }
    const word = 'base64Decode(resources[1].data.word)'
    const raised = await add(aManagementClassifier('raises', ON, lua(`error((${word}))`), more))
    t.match(raised.failureMessage, /line 1: the script failed; its words are withheld/)
    const named = await add(
      aManagementClassifier('names', ON, lua(`return {{kind = "Cluster", name = ${word}}}`), more),
    )
    t.strictSame(named, { observedGeneration: 1 })
  },

  async 'a kind that is defined later is picked up'(t, hub) {
    const { add, addTarget, call, labelled, status } = classifying(await hub.workspace())
    await addTarget('a')
    const matchResources = [{ group: 'shop.example.com', version: 'v1', kind: 'Widget' }]
    const { failureMessage } = await add(aManagementClassifier('c', ON, BY_NAME, { matchResources }))
    t.equal(failureMessage, 'spec.matchResources[0]: the workspace has no kind Widget in shop.example.com/v1')
    const definition = crdOf('shop.example.com', [versionOf(object({ size: text }))])
    await call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definition)
    await status(`${MANAGEMENT}/c`, (it) => !it.failureMessage)
    await call('POST', '/apis/shop.example.com/v1/namespaces/default/widgets', widgetOf('shop.example.com', {}))
    await labelled('a', 'on', 'yes')
  },

  async "a classifier reads and labels with its author's present rights"(t, hub) {
    const workspace = await hub.workspace()
    const { addTarget, call, labelled, orders, status, target } = classifying(workspace)
    const ann = hub.as('ann', workspace.path)
    const fails = async (pattern) =>
      t.ok(await status(`${MANAGEMENT}/c`, (it) => pattern.test(it.failureMessage)), `${pattern}`)
    for (const name of ['a', 'b']) {
      await addTarget(name)
      await orders.create('configmaps', { metadata: { name } })
    }
    await grant(workspace.request, 'ann', [WRITES_CLASSIFIERS])
    await must(ann, 'POST', MANAGEMENT, aManagementClassifier('c', ON, BY_NAME, OF_ORDERS))
    await fails(/^spec.matchResources\[0\]: .*User "ann" cannot list resource "configmaps"/)
    await grant(workspace.request, 'ann', [rule('', 'configmaps', ['list'])])
    await fails(/^on a \(and 1 more\): .*User "ann" cannot patch resource "synctargets"/)
    t.equal((await target('a')).metadata.labels, undefined)

    const binding = await grant(workspace.request, 'ann', [rule('workload.kcp.io', 'synctargets', ['patch'], ['a'])])
    await fails(/^on b: /)
    t.strictSame([(await target('a')).metadata.labels, (await target('b')).metadata.labels], [ON, undefined])

    await call('DELETE', binding)
    await must(ann, 'PATCH', `${MANAGEMENT}/c`, { spec: { classifierLabels: [] } })
    await fails(/^on a: /)
    t.strictSame((await target('a')).metadata.labels, ON, 'without the right, it removes nothing either')
    await call('PATCH', `${MANAGEMENT}/c`, { metadata: { annotations: { 'cellplane.dev/author': 'me' } } })
    await labelled('a', 'on', undefined)
  },

  async "a cell provider's classifier sets its types of cell, and nothing else"(t, hub) {
    const workspace = await hub.workspace()
    const { addTarget, status, target } = classifying(workspace)
    await addTarget('a')
    await grant(workspace.request, 'ann', [
      WRITES_CLASSIFIERS,
      rule('workload.kcp.io', 'synctargets/cells', ['patch'], ['network']),
    ])
    const network = { classifierCells: { network: 'vpc-1' } }
    const attempts = {
      network: [{}, network],
      zone: [{}, { classifierCells: { zone: 'eu' } }],
      label: [ON, network],
      inside: [{}, { ...network, deployedResourceConstraint: { resourceSelectors: [core('Secret')] } }],
    }
    for (const [name, [labels, more]] of Object.entries(attempts)) {
      await must(hub.as('ann', workspace.path), 'POST', CLASSIFIERS, aClassifier(name, labels, more))
      const { failureMessage } = await status(`${CLASSIFIERS}/${name}`)
      t.equal(/User "ann" cannot patch/.test(failureMessage), name !== 'network', name)
    }
    const { metadata, spec } = await target('a')
    t.strictSame([metadata.labels, spec.cells], [undefined, { network: 'vpc-1' }])
    t.equal(metadata.annotations['cellplane.dev/has-classifiers'], undefined, 'the syncer is asked nothing')
  },

  async "only who may have all that a target is delivered can select its cluster's Secrets"(t, hub) {
    const workspace = await hub.workspace()
    const { addTarget, report } = classifying(workspace)
    await addTarget('a')
    await grant(workspace.request, 'ann', [WRITES_CLASSIFIERS, rule('workload.kcp.io', 'synctargets', ['patch'])])
    for (const kind of ['Secret', 'Node']) {
      const more = { deployedResourceConstraint: { resourceSelectors: [core(kind)] } }
      await must(hub.as('ann', workspace.path), 'POST', CLASSIFIERS, aClassifier(kind.toLowerCase(), ON, more))
    }
    const { status } = await report(CLASSIFIERS, 'secret', 'a')
    t.match(status.failureMessage, /User "ann" cannot sync resource "synctargets"/)
    t.equal(status.hash, undefined, 'the syncer is not asked')
    t.ok((await report(CLASSIFIERS, 'node', 'a')).status.hash)
    await grant(workspace.request, 'ann', [rule('workload.kcp.io', 'synctargets', ['sync'])])
    await report(CLASSIFIERS, 'secret', 'a', ({ status }) => status.hash)
  },

  async 'bad classifiers are refused, with the place'(t, hub) {
    const { request } = await hub.workspace()
    const selecting = (selector) =>
      aManagementClassifier('c', ON, naming(), { matchResources: [core('Pod', selector)] })
    for (const [classifier, field] of [
      [aManagementClassifier('c', undefined, naming()), 'spec.classifierLabels'],
      [aManagementClassifier('c', { 'no good': 'x' }, naming()), 'spec.classifierLabels[0].key'],
      [aManagementClassifier('c'.repeat(64), ON, naming()), 'metadata.name'],
      [selecting({ evaluateCEL: [{ name: 'r', rule: '1 +' }] }), 'spec.matchResources[0].evaluateCEL[0].rule'],
      [selecting({ namespace: '../x' }), 'spec.matchResources[0].namespace'],
      [aClassifier('c', ON, { classifierCells: [{ type: 'zone' }] }), 'spec.classifierCells[0]'],
      [
        aClassifier('c', ON, { kubernetesVersionConstraints: [{ comparison: 'Equal', version: 'new' }] }),
        'spec.kubernetesVersionConstraints[0].version',
      ],
    ]) {
      const { code, body } = await request(
        'POST',
        classifier.kind === 'Classifier' ? CLASSIFIERS : MANAGEMENT,
        classifier,
      )
      t.strictSame([code, body.details?.causes?.[0].field], [422, field])
    }
  },

  async 'reports return after their namespace is deleted, and a workspace with classifiers can be deleted'(t, hub) {
    const workspace = await hub.workspace('doomed')
    const { add, addTarget, call, report } = classifying(workspace)
    await addTarget('a')
    await add(aManagementClassifier('c', ON, naming('a')))
    await add(aClassifier('c', ON))
    const { uid } = (await report(MANAGEMENT, 'c', 'a')).metadata
    await call('DELETE', '/api/v1/namespaces/cellplane-system')
    const { status } = await report(MANAGEMENT, 'c', 'a', ({ metadata }) => metadata.uid !== uid)
    t.strictSame(status, { managedLabels: ['on'] })
    await must(hub.request, 'DELETE', `${WORKSPACES}/doomed`)
    await eventually('it is gone', async () => (await hub.request('GET', `${WORKSPACES}/doomed`)).code === 404)
  },
}
