import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { crdOf, int, object, text, versionOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import {
  bindWidgets,
  creating,
  evolved,
  exportWidgets,
  pathOf,
  untilCondition,
  widgetSchema,
  widgetsOf,
} from '../support/exports.js'
import { aTarget, fakeSyncer, TARGETS } from '../support/fake-syncer.js'
import { grant, must } from '../support/users.js'

const GROUP = 'example.com'
const PLACEMENTS = '/apis/scheduling.kcp.io/v1alpha1/placements'
const placement = (spec = {}) => ({
  apiVersion: 'scheduling.kcp.io/v1alpha1',
  kind: 'Placement',
  metadata: { name: 'all' },
  spec,
})

const untilOffers = (request, name, check) =>
  eventually(`the offers pass ${check}`, async () => {
    const { syncedResources } = (await must(request, 'GET', `${TARGETS}/${name}`)).status
    return check(syncedResources) && syncedResources
  })

export const offerCases = {
  async 'a target is offered just its exports, while its author may bind them'(t, hub) {
    const [provider, rival, infra] = [await hub.workspace(), await hub.workspace(), await hub.workspace()]
    const { status } = await exportWidgets(provider.request, widgetSchema(GROUP))
    await exportWidgets(rival.request, widgetSchema(GROUP))
    await grant(infra.request, 'ann', 'cluster-admin')
    const ann = hub.as('ann', infra.path)
    const [target, supported] = [`${TARGETS}/edge`, { path: provider.path, export: 'widgets' }]
    const wanted = aTarget('edge', { supportedAPIExports: [supported] })
    t.equal((await ann('POST', TARGETS, wanted)).code, 403)
    const right = await grant(provider.request, 'ann', [
      { apiGroups: ['apis.kcp.io'], resources: ['apiexports'], verbs: ['bind'] },
    ])
    await must(ann, 'POST', TARGETS, wanted)
    const [{ definitionHash, ...offer }, ...others] = await untilOffers(ann, 'edge', (offers) => offers.length > 0)
    const { identityHash } = status
    t.strictSame(
      [offer, others],
      [{ group: GROUP, resource: 'widgets', versions: ['v1'], identityHash, state: 'Pending' }, []],
    )

    const { conversions } = evolved
    await exportWidgets(provider.request, widgetSchema(GROUP, evolved.versions('v1alpha1')), {
      prefix: 'b',
      conversions,
    })
    t.strictSame((await untilOffers(ann, 'edge', ([it]) => it.definitionHash !== definitionHash))[0].versions, [
      'v2',
      'v1alpha1',
    ])

    await must(infra.request, 'PATCH', target, { spec: { cells: { zone: 'a' } } })
    await must(provider.request, 'DELETE', right)
    t.equal((await untilCondition(ann, target, 'ExportsValid', 'False')).reason, 'BindForbidden')
    await untilOffers(ann, 'edge', (offers) => offers.length === 0)

    await must(infra.request, 'PATCH', target, { metadata: { annotations: { 'cellplane.dev/author': 'me' } } })
    await untilCondition(ann, target, 'ExportsValid')
    const spec = { supportedAPIExports: [{ path: rival.path, export: 'widgets' }, supported] }
    await must(infra.request, 'PATCH', target, { spec })
    t.equal((await untilCondition(ann, target, 'ExportsValid', 'False')).reason, 'NamingConflicts')
    t.equal((await untilOffers(ann, 'edge', (offers) => offers.length === 1))[0].identityHash, identityHash)
  },

  async 'only the same identity reaches a target, and a withdrawal deletes nothing there'(t, hub) {
    const [infra, tenant, stranger] = [await hub.workspace(), await hub.workspace(), await hub.workspace()]
    for (const { request } of [infra, stranger]) await exportWidgets(request, widgetSchema(GROUP))
    const syncer = await fakeSyncer(infra, 'edge', { supportedAPIExports: [{ export: 'widgets' }] })
    t.teardown(syncer.close)
    await syncer.join()
    for (const [{ request }, path, name] of [
      [stranger, undefined, 'foreign'],
      [tenant, infra.path, 'a'],
    ]) {
      await bindWidgets(request, path)
      await must(request, 'POST', PLACEMENTS, placement({ locationWorkspace: infra.path }))
      await widgetsOf(request, GROUP).create(name)
    }
    await syncer.report(await syncer.orderFor('Widget', 'a'), { phase: 'Synced' })
    const refused = await eventually('the other identity is turned away', async () => {
      const { items } = await must(stranger.request, 'GET', '/apis/cellplane.dev/v1alpha1/deliveries')
      return items.find(({ spec, status }) => spec.object.kind === 'Widget' && status.reason)
    })
    t.match(refused.status.message, 'of another export')

    const supporting = (name) =>
      infra.request('PATCH', `${TARGETS}/edge`, { spec: { supportedAPIExports: [{ export: name }] } })
    t.match((await supporting('kubernetes')).headers.warning, 'without the export widgets, its copies stay on edge')
    await syncer.orderFor('Widget', 'a', 'Hold')
    await supporting('widgets')
    await syncer.join()
    await syncer.orderFor('Widget', 'a', 'Apply')

    const { headers } = await infra.request('DELETE', pathOf('APIExport', 'widgets'))
    t.match(headers.warning, 'used by 1 bound workspace and 1 target')
    await untilCondition(infra.request, `${TARGETS}/edge`, 'ExportsValid', 'False')
    await syncer.orderFor('Widget', 'a', 'Hold')
    await must(tenant.request, 'DELETE', pathOf('APIBinding', 'widgets'))
    await widgetsOf(tenant.request, GROUP).untilUnserved()
    await syncer.orderFor('Widget', 'a', 'Hold')
  },

  async 'imports add up to one API, of what was asked for and shadows nothing'(t, hub) {
    const [infra, placed, bound] = [await hub.workspace(), await hub.workspace(), await hub.workspace()]
    const importedAPIs = [{ group: GROUP, resource: 'widgets' }]
    const [old, recent] = [
      await fakeSyncer(infra, 'old', { importedAPIs }),
      await fakeSyncer(infra, 'new', { importedAPIs }),
    ]
    t.teardown(() => Promise.all([old.close(), recent.close()]))
    const report = (syncer, ...crds) =>
      must(syncer.request, 'POST', syncerPaths.reports, {
        imports: crds.map(({ spec }) => ({ group: spec.group, resource: spec.names.plural, definition: spec })),
      })
    const widgetCrd = (name, fields, group = GROUP) => crdOf(group, [versionOf(object(fields), { name })])
    const problemOf = (name, pattern) =>
      untilCondition(infra.request, `${TARGETS}/${name}`, 'APIImporterReady', 'False', ({ message }) =>
        pattern.test(message),
      )

    await report(old, widgetCrd('v1alpha1', { size: {} }))
    await problemOf('old', /its definition is invalid/)
    await report(old, widgetCrd('v1alpha1', { size: int, legacy: text }), widgetCrd('v1', {}, 'unasked.example.com'))
    await untilCondition(infra.request, `${TARGETS}/old`, 'APIImporterReady')
    await widgetsOf(infra.request, GROUP, 'v1alpha1').create('a', { size: 1, legacy: 'x' })
    t.equal((await infra.request('GET', '/apis/unasked.example.com/v1')).code, 404)

    await report(recent, widgetCrd('v1', { size: text, color: text }))
    await report(old, widgetCrd('v1', { size: text }))
    const widgets = widgetsOf(infra.request, GROUP)
    t.strictSame((await widgets.until('a')).spec, { size: 1, legacy: 'x' })
    const offers = await untilOffers(infra.request, 'old', (all) => all.at(-1).versions.length === 2)
    t.hasStrict(offers.at(-1), { resource: 'widgets', versions: ['v1', 'v1alpha1'] })

    await must(placed.request, 'POST', PLACEMENTS, placement({ locationWorkspace: infra.path }))
    await must(
      bound.request,
      ...creating('APIBinding', 'k', { reference: { export: { path: infra.path, name: 'kubernetes' } } }),
    )
    for (const { request } of [placed, bound]) t.strictSame((await widgetsOf(request, GROUP).until('')).items, [])

    const own = crdOf('own.example.com', [versionOf(object({ mine: text }))])
    await must(infra.request, 'POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', own)
    await widgetsOf(infra.request, 'own.example.com').until('')
    const more = [
      { group: 'own.example.com', resource: 'widgets' },
      { group: 'networking.k8s.io', resource: 'widgets' },
    ]
    await must(infra.request, 'PATCH', `${TARGETS}/new`, { spec: { importedAPIs: more } })
    await report(recent, ...more.map(({ group }) => widgetCrd('v1', { theirs: text }, group)))
    await problemOf('new', /already has a resource of this name.*no CustomResourceDefinition can have this group/)

    await must(infra.request, 'DELETE', `${TARGETS}/old`)
    await widgetsOf(placed.request, GROUP).untilUnserved()
    t.strictSame((await widgets.get('a')).spec, { size: 1, legacy: 'x' }, 'objects keep their API served')
  },
}
