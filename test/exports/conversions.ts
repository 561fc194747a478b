import { customKind } from '../../src/registry/kinds/apiextensions/custom-kind.js'
import { withConversions } from '../../src/registry/kinds/exports/api-conversion.js'
import { crdOf, object, text } from '../support/crds.js'
import {
  bindWidgets,
  binding,
  creating,
  evolved,
  exportWidgets,
  pathOf,
  untilCondition,
  widgetSchema,
  widgetsOf,
} from '../support/exports.js'
import { must } from '../support/users.js'

const GROUP = 'example.com'
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const APPLY = { 'content-type': 'application/apply-patch+yaml' }
const { conversions } = evolved
const crdWith = (versions) =>
  crdOf(
    GROUP,
    versions.map(({ schema, ...rest }) => ({ ...rest, schema: { openAPIV3Schema: schema } })),
  )

async function converting(hub, storage) {
  const { request } = await hub.workspace()
  await exportWidgets(request, widgetSchema(GROUP, evolved.versions(storage)), { conversions })
  await bindWidgets(request, undefined)
  return { request, old: widgetsOf(request, GROUP, 'v1alpha1'), widgets: widgetsOf(request, GROUP, 'v2') }
}

export const conversionCases = {
  async 'rules convert both ways, whichever version is stored'(t, hub) {
    for (const storage of ['v1alpha1', 'v2']) {
      const { request, old, widgets } = await converting(hub, storage)
      const spec = { name: { first: 'Ada' }, size: 3, nickname: 'A' }
      t.strictSame((await widgets.create('a', spec)).spec, spec)
      t.strictSame((await old.get('a')).spec, { firstName: 'Ada', size: '3' })
      await widgets.patch('a/status', { status: { phase: 'UP', hint: 'warm' } })
      t.strictSame((await old.patch('a', { spec: { size: '4' } })).status, { state: 'up' })
      await old.patch('a/status', { status: { state: 'down' } })
      const { metadata, ...found } = await widgets.get('a')
      t.strictSame(
        [found.spec, found.status],
        [
          { ...spec, size: 4 },
          { phase: 'DOWN', hint: 'warm' },
        ],
        storage,
      )
      t.equal(metadata.annotations, undefined)

      const apply = (those, manager, spec) =>
        request('PATCH', `${those.path}/b?fieldManager=${manager}`, those.objectOf('b', spec), APPLY)
      t.equal((await apply(old, 'one', { firstName: 'Bo' })).code, 201)
      t.equal((await apply(widgets, 'two', { name: { first: 'Cy' } })).code, 409, 'ownership follows a moved field')
      t.strictSame((await apply(widgets, 'two', { nickname: 'B' })).body.spec, { name: { first: 'Bo' }, nickname: 'B' })
      t.strictSame((await apply(widgets, 'two', { size: 1 })).body.spec, { name: { first: 'Bo' }, size: 1 })
    }
  },

  async 'a rule that fails refuses the write, or marks what is read'(t, hub) {
    const strict = await converting(hub, 'v2')
    t.match((await strict.old.post('a', { size: 'big' })).body, {
      code: 422,
      message: 'cannot convert .spec.size from v1alpha1 to v2: type conversion error',
    })
    const { request, old, widgets } = await converting(hub, 'v1alpha1')
    t.match((await old.post('a', { size: 'big' })).headers.warning, 'cannot convert .spec.size')
    await old.create('b', { size: '1' })
    const [a, b] = (await widgets.get()).items
    t.match(a.metadata.annotations['cellplane.dev/conversion-error'], 'cannot convert .spec.size')
    t.equal(b.spec.size, 1)
    t.equal((await request('PATCH', `${widgets.path}/a`, { spec: { size: 2 } })).code, 422)
    await old.patch('a', { spec: { size: '2' } })
    t.strictSame((await widgets.get('a')).spec, { size: 2 })
  },

  async 'bad rules are refused, and good ones serve a plain CRD'(t, hub) {
    const { request } = await hub.workspace()
    const name = `widgets.${GROUP}`
    const rule = { field: '.spec.size', destination: '.spec.size', transformation: 'int(self)' }
    async function faultsOf(ofRule, ofConversion = {}) {
      const only = { from: 'v1alpha1', to: 'v2', rules: [{ ...rule, ...ofRule }], ...ofConversion }
      const { body } = await request(...creating('APIConversion', name, { conversions: [only] }))
      return body.details.causes.map(({ field }) => field.replace('spec.conversions[0].', '')).join()
    }
    t.equal(await faultsOf({}), 'metadata.name')
    await must(request, 'POST', CRDS, crdWith(evolved.versions('v2')))
    t.equal(await faultsOf({}, { to: 'v3' }), 'to')
    t.equal(await faultsOf({}, { preserve: ['.spec.nickname'] }), 'preserve[0]')
    t.equal(await faultsOf({ field: '.spec.absent' }), 'rules[0].field')
    t.equal(await faultsOf({ destination: '.spec.absent' }), 'rules[0].destination')
    t.equal(await faultsOf({ destination: '.metadata.name' }), 'rules[0].destination')
    t.equal(await faultsOf({ transformation: undefined }), 'rules[0].destination')
    t.equal(await faultsOf({ transformation: 'self +' }), 'rules[0].transformation')
    t.equal(await faultsOf({ transformation: 'self == "a"' }), 'rules[0].transformation')

    await must(request, ...creating('APIConversion', name, { conversions }))
    await untilCondition(request, `${CRDS}/${name}`, 'Established')
    await widgetsOf(request, GROUP, 'v1alpha1').create('a', { size: '5' })
    t.strictSame((await widgetsOf(request, GROUP, 'v2').get('a')).spec, { size: 5 })
  },

  async 'versions that differ and have no rules say so'(t, hub) {
    const { request } = await hub.workspace()
    const name = `a.widgets.${GROUP}`
    const { headers } = await request(
      ...creating('APIResourceSchema', name, widgetSchema(GROUP, evolved.versions('v2'))),
    )
    t.match(headers.warning, 'needs an APIConversion')
    await must(
      request,
      ...creating('APIExport', 'widgets', { resources: [{ name: 'widgets', group: GROUP, schema: name }] }),
    )
    await must(request, ...binding(undefined))
    const path = pathOf('APIBinding', 'widgets')
    await untilCondition(request, path, 'APIExportValid', 'False', ({ message }) =>
      /needs an APIConversion/.test(message),
    )
    await must(request, ...creating('APIConversion', name, { conversions }))
    await untilCondition(request, path, 'Ready')
  },

  async 'a target is told what its version cannot express, and gets no preserved values'(t) {
    async function forTarget(versions, rules, version, content) {
      const kind = await withConversions(customKind(crdWith(versions).spec, 'id'), rules)
      return kind.versions
        .find(({ name }) => name === version)
        .conversion.forTarget(structuredClone({ metadata: {}, ...content }))
    }
    const spec = { name: { first: 'Ada' }, nickname: 'A' }
    const plain = { object: { metadata: {}, spec: { firstName: 'Ada' } }, lost: ['spec.nickname'] }
    t.strictSame(await forTarget(evolved.versions('v2'), conversions, 'v1alpha1', { spec }), plain)
    const stored = () => ({
      metadata: { annotations: { 'preserve.conversion.apis.kcp.io/v2': '{"spec.nickname":"A"}' } },
      spec: { firstName: 'Ada' },
    })
    t.strictSame(await forTarget(evolved.versions('v1alpha1'), conversions, 'v1alpha1', stored()), plain)
    t.strictSame(await forTarget(evolved.versions('v1alpha1'), conversions, 'v2', stored()), {
      object: { metadata: {}, spec },
      lost: [],
    })

    const [old, current] = evolved.versions('v2')
    current.schema = object({ spec: object({ name: object({ first: text, last: text }) }) })
    const name = { first: 'Ada', last: 'King' }
    for (const rule of [{ field: 'spec.name.first' }, { field: 'spec.name', transformation: 'self.first' }]) {
      const rules = [{ from: 'v2', to: 'v1alpha1', rules: [{ ...rule, destination: 'spec.firstName' }] }]
      t.strictSame((await forTarget([old, current], rules, 'v1alpha1', { spec: { name } })).lost, ['spec.name.last'])
    }
  },
}
