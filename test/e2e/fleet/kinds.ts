/** Custom and cluster-scoped kinds, and the rights that they need. */
import { object, text, widgetOf } from '../../support/crds.js'
import { eventually } from '../../support/eventually.js'
import { succeeded, syncPair } from '../../support/synced-pair.js'
import { configMap, deployment, imageOf, inPhase, widgetApi, withImage, withReason } from '../../support/workloads.js'

const offerOf = ({ syncedResources }) => syncedResources.find(({ resource }) => resource === 'widgets')
const createWidget = (onHub, { group }, spec) =>
  eventually('Widgets are served', () => onHub.create('widgets', widgetOf(group, spec)))

export default {
  async 'missing-kind'(t, fleet) {
    const pair = await syncPair(t, fleet)
    const widgets = widgetApi(t, pair, `${fleet.unique('missing')}.example.com`)
    await widgets.offer()
    const { onHub, onCluster, delivered } = await pair.namespace({ groupVersions: widgets.groupVersions })
    async function editArrives(image) {
      await onHub.patch('deployments/web', withImage(image))
      await onCluster.until('deployments/web', (copy) => imageOf(copy) === image)
    }
    await createWidget(onHub, widgets, { color: 'red', size: 1 })
    await onHub.create('deployments', deployment('web:1'))
    t.match((await delivered('Widget', 'a', inPhase('Blocked'))).message, /the cluster serves no version/)
    await editArrives('web:2')

    await widgets.define(object({ size: text }))
    const clash = offerOf(await pair.untilStatus((status) => offerOf(status).message.includes('spec.size')))
    t.match(clash, {
      state: 'Incompatible',
      message: /in v1, spec.size is of type integer on the hub and string on the cluster$/,
    })
    await widgets.define(object({ color: text }))
    t.strictSame((await delivered('Widget', 'a', withReason('FieldLoss'))).lostFields, ['spec.size'])
    await widgets.define()
    t.strictSame((await onCluster.until('widgets/a')).spec, { color: 'red', size: 1 })

    const withoutList = (rule) =>
      rule.resources.includes('widgets') ? { ...rule, verbs: rule.verbs.filter((verb) => verb !== 'list') } : rule
    await pair.editRights((rules) => rules.map(withoutList))
    await pair.restart()
    const { message } = await pair.untilCondition('SyncerAuthorized', /widgets/)
    t.equal(message, `the cluster does not let the syncer list widgets.${widgets.group}`)
    await delivered('Widget', 'a', withReason('Forbidden'))
    await editArrives('web:3')
    await pair.editRights()
    await Promise.all([delivered('Widget', 'a'), pair.untilCondition('SyncerAuthorized', /^$/)])
  },

  async 'no-status-subresource'(t, fleet) {
    const pair = await syncPair(t, fleet, { release: '1.34' })
    const widgets = widgetApi(t, pair, `${fleet.unique('imported')}.example.com`)
    await widgets.define()
    await pair.setSpec({ importedAPIs: [{ group: widgets.group, resource: 'widgets' }] })
    const { onHub, onCluster, delivered, writesDuring } = await pair.namespace({ groupVersions: widgets.groupVersions })
    await createWidget(onHub, widgets, { size: 1 })
    await delivered('Widget', 'a')
    const status = { phase: 'Done' }
    const writes = await writesDuring(async () => {
      await onCluster.patch('widgets/a', { status })
      await onHub.until('widgets/a', (found) => found.status?.phase === 'Done')
    })
    t.strictSame(
      writes.map((write) => write.split(' ')[0]),
      ['PUT'],
      'one report, and nothing comes back',
    )

    await onHub.patch('widgets/a', { spec: { size: 2 } })
    t.strictSame((await onCluster.until('widgets/a', ({ spec }) => spec.size === 2)).status, status)
    t.strictSame(await writesDuring(pair.restart), [])
    t.strictSame((await onHub.get('widgets/a')).status, status)
  },

  async 'listed roles and cluster-scoped kinds arrive and leave'(t, fleet) {
    const group = 'rbac.authorization.k8s.io'
    const extraResources = ['roles', 'clusterroles'].map((resource) => ({ group, resource }))
    const pair = await syncPair(t, fleet, { spec: { extraResources } })
    const { onHub, delivered } = await pair.namespace({ groupVersions: { roles: `apis/${group}/v1` } })
    const rules = [{ apiGroups: [''], resources: ['endpoints'], verbs: ['get'] }]
    await onHub.create('configmaps', configMap('a'))
    await onHub.create('roles', { metadata: { name: 'reader' }, rules })
    await delivered('Role', 'reader')
    const [collection, name] = [`/apis/${group}/v1/clusterroles`, fleet.unique('reader')]
    const onCluster = () => pair.cluster.request('GET', `${collection}/${name}`)
    succeeded(await pair.workspace.request('POST', collection, { metadata: { name }, rules }))
    t.strictSame((await eventually('it arrives', async () => succeeded(await onCluster()))).rules, rules)
    succeeded(await pair.workspace.request('DELETE', `${collection}/${name}`))
    await eventually('it leaves', async () => (await onCluster()).code === 404)
  },
}
