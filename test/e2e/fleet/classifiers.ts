import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { aClassifier, aManagementClassifier, CLASSIFIERS, classifying, core } from '../../classifiers/support.js'
import { MANAGEMENT, naming } from '../../classifiers/support.js'
import { eventually } from '../../support/eventually.js'
import { TARGETS } from '../../support/fake-syncer.js'
import { kubectlFor } from '../../support/kubectl.js'
import { objectsIn, PLACEMENTS } from '../../support/synced-pair.js'
import { must } from '../../support/users.js'

const example = (name) => readFileSync(new URL(`../../../examples/${name}.yaml`, import.meta.url), 'utf8')
const asking = (resourceSelectors, aggregatedClassification = undefined) => ({
  deployedResourceConstraint: { resourceSelectors, aggregatedClassification },
})

async function setUp(t, fleet) {
  const workspace = await fleet.hub.workspace()
  const [old, recent] = await Promise.all([
    fleet.join(t, workspace, 'old', '1.20'),
    fleet.join(t, workspace, 'new', '1.34'),
  ])
  return { ...classifying(workspace), workspace, old, recent }
}

export default {
  async 'an order labels a target and its add-on follows; two classifiers contest a key'(t, fleet) {
    const { workspace, old, recent, add, call, labelled, orders, remove, report, until } = await setUp(t, fleet)
    const kubectl = await kubectlFor(workspace.kubeconfig)
    await kubectl('apply -f -', { input: example('classifier-orders') })
    const [onOld, onNew] = [old, recent].map(({ cluster }) => objectsIn(cluster.request, 'monitoring'))
    const ADD_ON = 'daemonsets/node-exporter'
    const order = (target) =>
      orders.create('configmaps', { metadata: { name: target, labels: { order: 'monitoring' } }, data: { target } })

    await order('old')
    await onOld.until(ADD_ON)
    t.equal(await onNew.get(ADD_ON), undefined)
    await order('new')
    await onNew.until(ADD_ON)
    await orders.delete('configmaps/old')
    await onOld.untilGone(ADD_ON)
    await orders.delete('configmaps/new')
    await labelled('new', 'addons.example.com/monitoring', undefined)
    const assignment = '/apis/cellplane.dev/v1alpha1/namespaces/monitoring/assignments/monitoring'
    await until(assignment, ({ status }) => status.waitingFor === 'a replacement for new')
    await call('DELETE', `${PLACEMENTS}/monitoring`)
    await onNew.untilGone(ADD_ON)
    const asked = [old, recent].flatMap(({ toHub }) => toHub.requests).filter(({ url }) => url.includes('/questions'))
    t.strictSame(asked, [], 'without a Classifier, no syncer asks for one')

    await add(parse(example('classifier-clusters')))
    const { spec } = await labelled('new', 'example.com/open', 'true')
    t.strictSame(spec.cells, { generation: 'current' })
    await add(aManagementClassifier('closed', { 'example.com/open': 'false' }, naming('old', 'new')))
    t.strictSame((await report(MANAGEMENT, 'closed', 'new')).status.unmanagedLabels, [
      { key: 'example.com/open', failureMessage: 'classifier current currently manages this label' },
    ])
    t.strictSame((await report(MANAGEMENT, 'closed', 'old')).status, { managedLabels: ['example.com/open'] })
    await report(CLASSIFIERS, 'current', 'old', ({ status }) => status.phase === 'Processed')
    const table = await kubectl('get classifierreports -n cellplane-system')
    t.match(table, /current +new +true +Provisioned +example.com\/open,generation +<none>/)
    t.match(table, /current +old +false +Provisioned +<none> +<none>/)

    await remove(`${CLASSIFIERS}/current`)
    const { metadata } = await call('GET', `${TARGETS}/new`)
    t.strictSame(metadata.labels, { 'example.com/open': 'false' })
    await until(TARGETS, ({ items }) => items.every((it) => !it.metadata.annotations['cellplane.dev/has-classifiers']))
  },

  async 'syncers follow the resources inside their clusters'(t, fleet) {
    const { old, recent, add, labelled, report, status, target } = await setUp(t, fleet)
    const namespace = fleet.unique('probe')
    const selected = core('ConfigMap', { namespace, labelFilters: [{ key: 'role', operation: 'Equal', value: 'gpu' }] })
    const evaluate = 'function evaluate() return {matching = obj.kind == "ConfigMap" and obj.data.cards ~= "0"} end'
    const sum = `function evaluate()
      local cards = 0
      for _, it in ipairs(resources) do cards = cards + assert(tonumber(it.data.cards), "cards is no number") end
      return {matching = cards >= 4}
    end`
    await add(aClassifier('any', { any: 'yes' }, asking([selected, core('Namespace', { name: namespace })])))
    await add(aClassifier('many', { many: 'yes' }, asking([{ ...selected, evaluate }], sum)))
    await add(
      aClassifier('absent', { absent: 'yes' }, asking([{ group: 'no.example.com', version: 'v1', kind: 'Such' }])),
    )
    await add(
      aClassifier(
        'closed',
        { closed: 'yes' },
        asking([{ group: 'scheduling.k8s.io', version: 'v1', kind: 'PriorityClass' }]),
      ),
    )

    async function follows({ name, cluster, editRights }) {
      const reportOf = (classifier, outcome) =>
        report(CLASSIFIERS, classifier, name, (it) => it.status.deploymentStatus === outcome)
      for (const it of ['any', 'many', 'absent']) t.equal((await reportOf(it, 'Provisioned')).spec.match, false)
      await must(cluster.request, 'POST', '/api/v1/namespaces', { metadata: { name: namespace } })
      const inside = objectsIn(cluster.request, namespace)
      const put = (name, cards, role = 'gpu') =>
        inside.create('configmaps', { metadata: { name, labels: { role } }, data: { cards } })
      await put('other', 'none', 'cpu')
      await put('a', '2')
      await labelled(name, 'any', 'yes')
      await put('b', '2')
      await labelled(name, 'many', 'yes')

      await inside.patch('configmaps/b', { data: { cards: 'two' } })
      t.match(
        (await reportOf('many', 'Failed')).status.failureMessage,
        /aggregatedClassification: line 3: cards is no number/,
      )
      await status(`${CLASSIFIERS}/many`, (it) => it.failureMessage)
      t.strictSame((await target(name)).metadata.labels, { any: 'yes', many: 'yes' }, 'a failure changes no label')

      t.match(
        (await reportOf('closed', 'Failed')).status.failureMessage,
        /cannot list resource "priorityclasses".*let the syncer/,
      )
      await editRights((rules) => [
        ...rules,
        { apiGroups: ['scheduling.k8s.io'], resources: ['priorityclasses'], verbs: ['list', 'watch'] },
      ])
      await labelled(name, 'closed', 'yes')
      return inside
    }
    const [onOld] = await Promise.all([old, recent].map(follows))

    await old.stop()
    await onOld.delete('configmaps/b')
    const before = old.toHub.requests.length
    old.start()
    await labelled('old', 'many', undefined)
    await onOld.delete('configmaps/a')
    await labelled('old', 'any', undefined)
    const posts = () =>
      old.toHub.requests.slice(before).filter(({ method, url }) => method === 'POST' && url.includes('/questions'))
    await eventually('both answers are on record', () => posts().length >= 2)
    t.equal(posts().length, 2, 'a syncer that starts again sends only what has changed')
  },
}
