import { crdOf, int, object, text, versionOf } from '../../support/crds.js'
import { eventually } from '../../support/eventually.js'
import {
  bindWidgets,
  evolved,
  exportWidgets,
  pathOf,
  schemaVersion,
  widgetSchema,
  widgetsOf,
} from '../../support/exports.js'
import { must } from '../../support/users.js'

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const supportedAPIExports = [{ export: 'widgets' }]

/** A workspace with a placed namespace, and a group for its Widgets. */
async function setUp({ hub, unique }) {
  const [workspace, namespace, group] = [await hub.workspace(), unique('custom'), `${unique('g')}.example.com`]
  const { request } = workspace
  const placement = { apiVersion: 'scheduling.kcp.io/v1alpha1', kind: 'Placement', metadata: { name: 'all' } }
  await must(request, 'POST', '/apis/scheduling.kcp.io/v1alpha1/placements', {
    ...placement,
    spec: { numberOfTargets: 'All' },
  })
  await must(request, 'POST', '/api/v1/namespaces', { metadata: { name: namespace } })

  /** Creates or changes the cluster's CRD. */
  async function define(cluster, ...versions) {
    const [path, crd] = [`${CRDS}/widgets.${group}`, crdOf(group, versions)]
    if ((await cluster.request('GET', path)).code === 200) return must(cluster.request, 'PATCH', path, crd)
    return must(cluster.request, 'POST', CRDS, crd)
  }
  const delivery = (name, check) =>
    eventually(`a Delivery of ${name} passes ${check}`, async () => {
      const { items } = await must(request, 'GET', `/apis/cellplane.dev/v1alpha1/namespaces/${namespace}/deliveries`)
      const statuses = items.filter(({ spec }) => spec.object.name === name).map(({ status }) => status)
      if (!statuses.some(check)) throw new Error(JSON.stringify(statuses))
      return statuses.find(check)
    })
  const widgetsIn = (place, version) => widgetsOf(place.request, group, version, namespace)
  const removeFrom = (cluster) => cluster.request('DELETE', `${CRDS}/widgets.${group}`)
  return { workspace, namespace, request, group, define, delivery, widgetsIn, removeFrom }
}

const untilOffer = ({ target }, check) =>
  eventually(`the offer passes ${check}`, async () => {
    const offer = (await target()).status.syncedResources.find(({ resource }) => resource === 'widgets')
    if (!check(offer)) throw new Error(JSON.stringify(offer))
    return offer
  })

export default {
  async 'a resource written as v2 reaches a cluster that has only v1alpha1, and its status comes back as v2'(t, fleet) {
    const { workspace, namespace, request, group, define, delivery, widgetsIn, removeFrom } = await setUp(fleet)
    const cluster = fleet.clusters['1.20']
    const [spec, status] = evolved.v1alpha1
    const schema = { openAPIV3Schema: object({ spec, status }) }
    await define(cluster, versionOf(spec, { name: 'v1alpha1', schema, subresources: { status: {} } }))
    await exportWidgets(request, widgetSchema(group, evolved.versions('v2')), { conversions: evolved.conversions })
    await bindWidgets(request, undefined)
    await fleet.join(t, workspace, 'old', '1.20', { spec: { supportedAPIExports } })

    const [onHub, onCluster] = [widgetsIn(workspace, 'v2'), widgetsIn(cluster, 'v1alpha1')]
    await onHub.create('a', { name: { first: 'Ada' }, size: 3 })
    t.strictSame((await onCluster.until('a')).spec, { firstName: 'Ada', size: '3' })
    await onCluster.patch('a/status', { status: { state: 'up' } })
    t.strictSame((await onHub.until('a', (found) => found.status)).status, { phase: 'UP' })

    await onHub.patch('a', { spec: { nickname: 'A' } })
    t.hasStrict(await delivery('a', ({ phase }) => phase === 'Blocked'), {
      version: 'v1alpha1',
      lostFields: ['spec.nickname'],
    })
    await onHub.patch('a', { metadata: { annotations: { 'cellplane.dev/on-field-loss': 'Drop' } }, spec: { size: 4 } })
    const { metadata } = await onCluster.until('a', ({ spec }) => spec.size === '4')
    t.notMatch(JSON.stringify(metadata.annotations), 'preserve')

    await must(request, 'DELETE', pathOf('APIBinding', 'widgets'))
    await delivery('a', ({ reason }) => reason === 'APIWithdrawn')
    t.equal((await onCluster.get('a')).metadata.uid, metadata.uid, 'the copy outlasts the binding')
    await must(request, 'DELETE', `/api/v1/namespaces/${namespace}`)
    await eventually('but not its namespace', async () => {
      const { items } = await must(request, 'GET', '/apis/cellplane.dev/v1alpha1/deliveries')
      if (items.some(({ spec }) => spec.object.kind === 'Widget')) throw new Error(JSON.stringify(items))
      return (await cluster.request('GET', `${onCluster.path}/a`)).code === 404
    })
    await removeFrom(cluster)
  },

  async 'a CRD that is missing, then incompatible, then upgraded'(t, fleet) {
    const { workspace, request, group, define, delivery, widgetsIn, removeFrom } = await setUp(fleet)
    const version = (name, fields, more = {}) => schemaVersion(name, object(fields), undefined, more)
    await exportWidgets(request, widgetSchema(group, [version('v1', { color: text })]))
    await bindWidgets(request, undefined)
    const edge = await fleet.join(t, workspace, 'edge', '1.34', { spec: { supportedAPIExports } })
    const { cluster } = edge
    const [onHub, onCluster] = [widgetsIn(workspace, 'v1'), widgetsIn(cluster, 'v1')]
    await onHub.create('a', { color: 'red' })
    await delivery('a', ({ reason }) => reason === 'Incompatible')

    await define(cluster, versionOf(object({ color: int })))
    t.equal((await untilOffer(edge, ({ message }) => /spec\.color/.test(message))).state, 'Incompatible')
    await define(cluster, versionOf(object({ color: text })))
    const { uid } = (await onCluster.until('a')).metadata

    const grown = { color: text, size: int }
    await exportWidgets(request, widgetSchema(group, [version('v1', grown)]), { prefix: 'b' })
    await eventually('the hub has the new field', async () => (await onHub.patch('a', { spec: { size: 2 } })).spec.size)
    t.strictSame((await delivery('a', ({ phase }) => phase === 'Blocked')).lostFields, ['spec.size'])
    await define(cluster, versionOf(object(grown)))
    await onCluster.until('a', ({ spec }) => spec.size === 2)

    const retired = { served: false, storage: false }
    await define(cluster, versionOf(object(grown), retired), versionOf(object(grown), { name: 'v2' }))
    await exportWidgets(request, widgetSchema(group, [version('v1', grown, retired), version('v2', grown)]), {
      prefix: 'c',
    })
    await delivery('a', ({ phase, version }) => phase === 'Synced' && version === 'v2')
    t.equal((await widgetsIn(cluster, 'v2').get('a')).metadata.uid, uid, 'the copy is the same one')
    await removeFrom(cluster)
  },

  async 'two clusters with different versions of a CRD add up to one API'(t, fleet) {
    const { workspace, group, define, delivery, widgetsIn, removeFrom } = await setUp(fleet)
    const [old, recent] = [fleet.clusters['1.20'], fleet.clusters['1.34']]
    await define(old, versionOf(object({ size: int }), { name: 'v1alpha1' }))
    await define(recent, versionOf(object({ size: int, color: text })))
    const spec = { importedAPIs: [{ group, resource: 'widgets' }] }
    await Promise.all(['1.20', '1.34'].map((release, i) => fleet.join(t, workspace, `edge-${i}`, release, { spec })))

    const onHub = widgetsIn(workspace, 'v1')
    await Promise.all([onHub.until(''), widgetsIn(workspace, 'v1alpha1').until('')])
    await onHub.create('a', { size: 1 })
    t.strictSame((await widgetsIn(old, 'v1alpha1').until('a')).spec, { size: 1 })
    await onHub.patch('a', { spec: { color: 'red' } })
    await widgetsIn(recent, 'v1').until('a', ({ spec }) => spec.color === 'red')
    t.hasStrict(await delivery('a', ({ phase }) => phase === 'Blocked'), {
      version: 'v1alpha1',
      lostFields: ['spec.color'],
    })
    await Promise.all([old, recent].map(removeFrom))
  },
}
