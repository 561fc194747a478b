import { crdOf, object, text, versionOf } from '../support/crds.js'
import { grant, must } from '../support/users.js'
import { aDefinition, anApp, configMap, DEFINITIONS, external, graphsIn } from './support.js'

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'

export default {
  async 'a broken definition is refused, with the place'(t, hub) {
    const { request } = await hub.workspace()
    const a = (data, more = {}) => configMap('a', data, more)
    const template = (more) => ({ id: 'a', template: { ...a().template, ...more } })
    const first = 'spec.resources[0]'
    const cases = [
      [[a({ x: '${b.data.x}' }), configMap('b', { x: '${a.data.x}' })], first, /cycle: a -> b -> a/],
      [[a({ x: '${nobody.x}' })], `${first}.template.data.x`, /undeclared reference to 'nobody'/],
      [[a({ x: '${schema.spec.sise}' })], `${first}.template.data.x`, /undefined field 'sise'/],
      [[a({ x: '${b.dta.x}' }), configMap('b')], `${first}.template.data.x`, /undefined field 'dta'/],
      [[a({ x: '${schema.spec.size}' })], `${first}.template.data.x`, /gives int, which does not fit this string/],
      [[a({ x: 1 })], `${first}.template.data.x`, /takes string, and is given integer/],
      [[template({ date: {} })], `${first}.template.date`, /unknown field "date"/],
      [[template({ kind: '${"A"}' })], `${first}.template`, /without expressions/],
      [[template({ metadata: { name: 'a', labels: { 'kro.run/a': '' } } })], /labels.kro.run\/a$/, /the hub sets/],
      [[template({ apiVersion: 'kro.run/v1', kind: 'App' })], `${first}.template`, /cannot contain/],
      [[configMap('spec')], `${first}.id`, /reserved/],
      [[a(), a()], 'spec.resources[1].id', /already in use/],
      [[{ id: 'a' }], first, /either a template or an externalRef/],
      [[external('a', 'Secret', {})], `${first}.externalRef.metadata`, /either a name or a selector/],
      [[external('a', 'Namespace', { name: 'a', namespace: 'b' })], /metadata.namespace$/, /in no namespace/],
      [
        [a({}, { readyWhen: ['${schema.spec.size > 1}'] })],
        `${first}.readyWhen[0]`,
        /undeclared reference to 'schema'/,
      ],
      [[a({}, { includeWhen: ['${schema.spec.size}'] })], `${first}.includeWhen[0]`, /must give a bool/],
      [[a({}, { includeWhen: ['true'] })], `${first}.includeWhen[0]`, /exactly one/],
      [[a({}, { forEach: [{ n: '${[1]}' }] })], `${first}.forEach[0]`, /must appear in metadata.name/],
      [[a({}, { target: { synctarget: 'x' } })], `${first}.target.synctarget`, /unknown field/],
      [[a({}, { target: { syncTarget: 'x', location: 'y' } })], `${first}.target`, /only one of/],
      [[external('a', 'LimitRange', { name: 'a' }, { target: { location: 'x' } })], `${first}.target`, /in no export/],
      [[], 'spec.schema.status.x', /needs an expression/, { status: { x: 'plain' } }],
      [[], /^spec.schema.spec.size/, /nope/, { spec: { size: 'integer | validation="nope"' } }],
      [[], 'spec.schema.group', /does not use/, { group: 'cellplane.dev' }],
      [[a()], /metadata.namespace$/, /cluster-scoped instance/, { scope: 'Cluster' }],
    ]
    for (const [resources, field, message, schema] of cases) {
      const { code, body } = await request(
        'POST',
        DEFINITIONS,
        aDefinition(resources, { spec: { size: 'integer' }, ...schema }),
      )
      t.match([code, body.details?.causes], [422, [{ field, message }]], String(message))
    }
    t.strictSame((await must(request, 'GET', DEFINITIONS)).items, [])
  },

  async 'a definition makes its kind, and keeps it through bad edits and its own deletion'(t, hub) {
    const { request } = await hub.workspace()
    const graphs = graphsIn(request)
    const resources = [configMap('b', { x: '${a.data.x}' }), configMap('a', { x: '${schema.spec.x}' })]
    const schema = { spec: { x: 'string | default=one' }, status: { size: '${b.data.size()}' }, shortNames: ['ap'] }
    const { status } = await graphs.define(resources, schema)
    t.match(status, { topologicalOrder: ['a', 'b'], resources: [{ id: 'b', dependencies: [{ id: 'a' }] }] })
    const crd = await must(request, 'GET', `${CRDS}/apps.kro.run`)
    t.strictSame(crd.spec.names.shortNames, ['ap'])
    t.equal(crd.spec.versions[0].schema.openAPIV3Schema.properties.status.properties.size.type, 'integer')
    t.match(
      (await request('PATCH', `${DEFINITIONS}/app`, { spec: { schema: { kind: 'B' } } })).body.message,
      /immutable/,
    )

    await graphs
      .redefine({ spec: { schema: { spec: { x: 'string | maxLength=1' } }, resources: resources.slice(1) } })
      .then(
        () => t.fail('the status still names b'),
        (error) => t.match(error.message, /spec.schema.status.size: .*undeclared reference to 'b'/),
      )
    await graphs.redefine({ spec: { schema: { spec: { x: 'string | maxLength=5' } } } })
    await graphs.definition('Inactive', /breaking changes detected: spec.x gets a stricter maxLength/)
    await graphs.create('apps', anApp())
    t.equal((await graphs.app('ACTIVE')).spec.x, 'one', 'the last good graph goes on')
    await graphs.redefine({ metadata: { annotations: { 'kro.run/allow-breaking-changes': 'true' } } })
    t.equal((await graphs.definition('Active')).status.lastIssuedRevision, 2)

    await must(request, 'POST', DEFINITIONS, { ...aDefinition([]), metadata: { name: 'rival' } })
    await graphs.definition('Inactive', /belongs to the definition app/, 'rival')
    await must(request, 'DELETE', `${DEFINITIONS}/app`)
    await graphs.app('ERROR', /ResourceGraphDefinition is gone/)
    t.strictSame(await graphs.names('configmaps'), ['a', 'b'])
    await graphs.delete('apps/a')
    await graphs.untilGone('apps/a')
    t.strictSame(await graphs.names('configmaps'), [])
  },

  async 'a definition waits for a kind, and for its author to be allowed CRDs'(t, hub) {
    const { request, path } = await hub.workspace()
    const graphs = graphsIn(request)
    await grant(request, 'ann', [{ apiGroups: ['kro.run'], resources: ['*'], verbs: ['*'] }])
    const widget = { id: 'w', template: { apiVersion: 'a.example.com/v1', kind: 'Widget', metadata: { name: 'w' } } }
    const { headers } = await hub.as('ann', path)('POST', DEFINITIONS, aDefinition([widget]))
    t.match(headers.warning, /resources\[0\].template: the workspace has no kind Widget/)
    await graphs.definition('Inactive', /no kind Widget/)
    await must(request, 'POST', CRDS, crdOf('a.example.com', [versionOf(object({ a: text }))]))
    await graphs.definition('Inactive', /"ann" cannot patch resource "customresourcedefinitions"/)
    await grant(request, 'ann', [{ apiGroups: ['apiextensions.k8s.io'], resources: ['*'], verbs: ['*'] }])
    await graphs.definition('Active')

    await must(request, 'POST', DEFINITIONS, aDefinition([], { kind: 'ResourceGraphDefinition' }))
    await graphs.definition('Inactive', /is served by the hub itself/, 'resourcegraphdefinition')
  },
}
