import { createHash } from 'node:crypto'
import { crdOf, int, object, text, versionOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import {
  bindWidgets,
  binding,
  creating,
  evolved,
  exportWidgets,
  pathOf,
  schemaVersion,
  untilCondition,
  widgetSchema,
  widgetsOf,
} from '../support/exports.js'
import { grant, must, WORKSPACES } from '../support/users.js'

const GROUP = 'example.com'
const BINDING = pathOf('APIBinding', 'widgets')
const EXPORT = pathOf('APIExport', 'widgets')
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const inV1alpha1 = (path) => path.replace('v1alpha2', 'v1alpha1')

async function boundPair(hub, schema = widgetSchema(GROUP), options = {}) {
  const [provider, consumer] = [await hub.workspace(), await hub.workspace()]
  const exported = await exportWidgets(provider.request, schema, options)
  await bindWidgets(consumer.request, provider.path)
  return { provider, consumer, exported, widgets: widgetsOf(consumer.request, GROUP) }
}

export const bindingCases = {
  async 'a schema is checked as a CRD is, and never changes'(t, hub) {
    const { request } = await hub.workspace()
    const name = `a.widgets.${GROUP}`
    const faultsOf = async (spec, as = name) =>
      (await request(...creating('APIResourceSchema', as, spec))).body.details.causes.map(({ field }) => field)
    t.strictSame(await faultsOf(widgetSchema(GROUP), `widgets.${GROUP}`), ['metadata.name'])
    t.strictSame(await faultsOf(widgetSchema(GROUP, [schemaVersion('v1', object({ a: {} }))])), [
      'spec.versions[0].schema.properties[spec].properties[a].type',
    ])
    t.strictSame(await faultsOf(widgetSchema(GROUP, undefined, { conversion: { strategy: 'Webhook' } })), [
      'spec.conversion.strategy',
    ])
    const illTyped = widgetSchema(GROUP, [schemaVersion('v1', { type: 'object', properties: 7 })])
    t.equal((await request(...creating('APIResourceSchema', name, illTyped))).code, 400)
    await must(request, ...creating('APIResourceSchema', name, widgetSchema(GROUP)))
    const changed = await request('PATCH', pathOf('APIResourceSchema', name), { spec: { scope: 'Cluster' } })
    t.match(changed.body.message, 'is immutable')
    const policy = await request(...creating('APIExport', 'x', { maximalPermissionPolicy: { local: {} } }))
    t.match(policy.body.message, 'spec.maximalPermissionPolicy: Forbidden: is not supported')
  },

  async 'a binding serves the export under the hash of its identity, and then all is quiet'(t, hub) {
    const { provider, consumer, exported, widgets } = await boundPair(hub)
    const { data } = await must(provider.request, 'GET', '/api/v1/namespaces/kcp-system/secrets/widgets')
    const identityHash = createHash('sha256').update(Buffer.from(data.key, 'base64')).digest('hex')
    t.equal(exported.status.identityHash, identityHash)
    t.hasStrict((await must(consumer.request, 'GET', BINDING)).status, {
      phase: 'Bound',
      apiExportClusterName: provider.id,
      boundResources: [
        {
          group: GROUP,
          resource: 'widgets',
          schema: { name: `a.widgets.${GROUP}`, identityHash },
          storageVersions: ['v1'],
        },
      ],
    })
    t.equal((await widgets.post('bad', { color: 7 })).code, 422)
    const { metadata } = await widgets.create('a', { color: 'red' })
    t.equal((await provider.request('GET', widgets.path)).code, 404, 'exporting is not binding')
    const forged = await provider.request('PATCH', `${EXPORT}/status`, { status: { identityHash: 'x' } })
    t.equal(forged.code, 403)
    t.equal((await widgets.get()).metadata.resourceVersion, metadata.resourceVersion)
  },

  async 'both versions of exports and bindings hold all that the other says'(t, hub) {
    const { request } = await hub.workspace()
    const rewrite = async (path) => must(request, 'PUT', path, await must(request, 'GET', path))
    const settled = (path, type, status) => untilCondition(request, path, type, status)
    const old = {
      latestResourceSchemas: ['v1.services.core', `a.widgets.${GROUP}`],
      permissionClaims: [{ group: '', resource: 'secrets', resourceSelector: [{ namespace: 'x' }] }],
    }
    const [method, path, body] = creating('APIExport', 'widgets', old)
    await must(request, method, inV1alpha1(path), { ...body, apiVersion: 'apis.kcp.io/v1alpha1' })
    await settled(EXPORT, 'SchemasValid', 'False')
    t.strictSame((await rewrite(EXPORT)).spec.resources, [
      { name: 'services', group: '', schema: 'v1.services.core', storage: { crd: {} } },
      { name: 'widgets', group: GROUP, schema: `a.widgets.${GROUP}`, storage: { crd: {} } },
    ])
    const { identity, ...asWritten } = (await must(request, 'GET', inV1alpha1(EXPORT))).spec
    t.strictSame(asWritten, old)

    const claim = { group: '', resource: 'secrets', identityHash: '', verbs: ['get'], state: 'Accepted' }
    const permissionClaims = [{ ...claim, selector: { matchLabels: { a: 'b' } } }]
    await must(request, ...binding(undefined, { permissionClaims }))
    await settled(BINDING, 'Ready', 'False')
    t.strictSame((await rewrite(inV1alpha1(BINDING))).spec.permissionClaims, [
      { group: '', resource: 'secrets', state: 'Accepted', all: true },
    ])
    t.strictSame((await must(request, 'GET', BINDING)).spec.permissionClaims, permissionClaims)

    for (const spec of [
      { permissionClaims: [{ resource: 'secrets' }] },
      { permissionClaims: 7 },
      { latestResourceSchemas: [7] },
    ]) {
      const { code } = await request('PATCH', inV1alpha1(EXPORT), { spec })
      t.ok(code === 400 || code === 422, `${JSON.stringify(spec)} is refused with ${code}`)
    }
  },

  async 'whoever has a name first keeps it'(t, hub) {
    const { provider, consumer, widgets } = await boundPair(hub)
    const { request } = consumer
    const rival = await hub.workspace()
    await exportWidgets(rival.request, widgetSchema(GROUP))
    await must(request, ...binding(rival.path, {}, 'another'))
    t.hasStrict(await untilCondition(request, pathOf('APIBinding', 'another'), 'Ready', 'False'), {
      reason: 'NamingConflicts',
      message: `widgets.${GROUP}: the APIBinding widgets has the name "widgets"`,
    })
    await must(request, 'DELETE', pathOf('APIBinding', 'another'))

    const crd = `${CRDS}/widgets.${GROUP}`
    await must(request, 'POST', CRDS, crdOf(GROUP, [versionOf(object({ size: int }))]))
    await untilCondition(request, crd, 'NamesAccepted', 'False')
    t.strictSame((await widgets.create('a', { color: 'red' })).spec, { color: 'red' })
    await must(request, 'DELETE', BINDING)
    await untilCondition(request, crd, 'Established')
    t.strictSame((await widgets.get()).items, [], "the definition does not get the export's objects")
    await must(request, ...binding(provider.path))
    t.match((await untilCondition(request, BINDING, 'Ready', 'False')).message, 'the CustomResourceDefinition')

    const names = { plural: 'deployments', kind: 'Deployment' }
    await exportWidgets(rival.request, widgetSchema('apps', undefined, { names }))
    await must(rival.request, ...binding(undefined))
    t.match((await untilCondition(rival.request, BINDING, 'Ready', 'False')).message, 'served by the hub itself')
  },

  async 'binding needs the right, and goes on needing it'(t, hub) {
    const [provider, consumer] = [await hub.workspace(), await hub.workspace()]
    await exportWidgets(provider.request, widgetSchema(GROUP))
    await grant(consumer.request, 'ann', 'cluster-admin')
    const ann = hub.as('ann', consumer.path)
    const refusal = async (path) => (await ann(...binding(path))).body.message.replace(path, 'PATH')
    t.equal(await refusal(provider.path), await refusal('root:absent'))
    t.match(await refusal(provider.path), 'may not bind the export PATH:widgets')

    const rule = { apiGroups: ['apis.kcp.io'], resources: ['apiexports'], resourceNames: ['widgets'], verbs: ['bind'] }
    const right = await grant(provider.request, 'ann', [rule])
    await bindWidgets(ann, provider.path)
    const widgets = widgetsOf(ann, GROUP)
    await widgets.create('a')
    await must(provider.request, 'DELETE', right)
    t.equal((await untilCondition(ann, BINDING, 'APIExportValid', 'False')).reason, 'BindForbidden')
    t.match((await widgets.post('b')).body, { code: 403, message: 'frozen' })
    t.equal((await widgets.get()).items.length, 1)
    await grant(provider.request, 'ann', [rule])
    await untilCondition(ann, BINDING, 'APIExportValid')
    await widgets.create('b')
  },

  async 'a new schema reaches bound workspaces, unless their objects would lose by it'(t, hub) {
    const { conversions } = evolved
    const { provider, consumer } = await boundPair(hub, widgetSchema(GROUP, evolved.versions('v1alpha1')), {
      conversions,
    })
    const [old, widgets] = ['v1alpha1', 'v2'].map((version) => widgetsOf(consumer.request, GROUP, version))
    await old.create('a', { firstName: 'Ada' })
    const onlyV2 = widgetSchema(GROUP, [schemaVersion('v2', ...evolved.v2)])
    await exportWidgets(provider.request, onlyV2, { prefix: 'b' })
    const held = await untilCondition(consumer.request, BINDING, 'BindingUpToDate', 'False')
    t.equal(held.message, `widgets.${GROUP}: the new schema lacks v1alpha1, so a would lose spec.firstName`)

    await exportWidgets(provider.request, widgetSchema(GROUP, evolved.versions('v2')), { prefix: 'c', conversions })
    await untilCondition(consumer.request, BINDING, 'BindingUpToDate')
    await exportWidgets(provider.request, onlyV2, { prefix: 'd' })
    await old.untilUnserved()
    t.strictSame((await widgets.get('a')).spec, { name: { first: 'Ada' } })
  },

  async 'withdrawing says what it affects, and objects stay until their namespace or workspace goes'(t, hub) {
    const { provider, consumer, exported, widgets } = await boundPair(hub)
    const { request } = consumer
    await must(request, 'POST', '/api/v1/namespaces', { metadata: { name: 'brief' } })
    await widgetsOf(request, GROUP, 'v1', 'brief').create('gone')
    await widgets.create('a', { color: 'red' })
    const stored = () => hub.client.registry.store.count(`${GROUP}/widgets/${exported.status.identityHash}/`)

    const warning = async (from, ...args) => (await from(...args)).headers.warning
    const schema = pathOf('APIResourceSchema', `a.widgets.${GROUP}`)
    t.match(
      await warning(provider.request, 'DELETE', `${schema}?dryRun=All`),
      'used by 1 bound workspace and 0 targets',
    )
    const [above, providing] = [await hub.workspace(), `${WORKSPACES}/${provider.path.split(':')[1]}?dryRun=All`]
    t.match(await warning(hub.request, 'DELETE', providing), '1 other workspace is bound to exports in it')
    const [inner, insider] = [await hub.workspace('inner', above.path), await hub.workspace('insider', above.path)]
    await exportWidgets(inner.request, widgetSchema(GROUP))
    await bindWidgets(insider.request, inner.path)
    const ofAbove = () => warning(hub.request, 'DELETE', `${WORKSPACES}/${above.path.split(':')[1]}?dryRun=All`)
    t.equal(await ofAbove(), undefined, 'those that go with it do not count')
    await bindWidgets((await hub.workspace()).request, inner.path)
    t.match(await ofAbove(), '1 other workspace is bound')
    t.match(await warning(provider.request, 'PATCH', EXPORT, { spec: { resources: null } }), 'their objects stay')
    t.equal((await untilCondition(request, BINDING, 'BindingUpToDate', 'False')).reason, 'ResourceWithdrawn')
    await must(provider.request, 'DELETE', EXPORT)
    t.equal((await untilCondition(request, BINDING, 'APIExportValid', 'False')).reason, 'APIExportNotFound')
    t.equal((await widgets.get('a')).spec.color, 'red')

    t.match(await warning(request, 'DELETE', BINDING), `widgets.${GROUP} has 2 objects here, kept`)
    await widgets.untilUnserved()
    await must(request, 'DELETE', '/api/v1/namespaces/brief')
    await eventually(
      'the namespace is gone',
      async () => (await request('GET', '/api/v1/namespaces/brief')).code === 404,
    )
    t.equal(await stored(), 1, 'its object went first, so a namespace of the same name starts empty')
    await exportWidgets(
      provider.request,
      widgetSchema(GROUP, [schemaVersion('v1', object({ color: text, size: int }))]),
      { prefix: 'b' },
    )
    await bindWidgets(request, provider.path)
    t.equal((await widgets.get('a')).spec.color, 'red')

    await must(request, 'DELETE', BINDING)
    await widgets.untilUnserved()
    await must(hub.request, 'DELETE', `${WORKSPACES}/${consumer.path.split(':')[1]}`)
    await eventually('nothing is left', async () => (await stored()) === 0)
  },
}
