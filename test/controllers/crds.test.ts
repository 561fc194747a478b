import { planStatus } from '../../src/controllers/crds/status.js'
import { kindOfCrd } from '../../src/registry/kinds/apiextensions/index.js'
import { compileJsonPath } from '../../src/registry/kinds/apiextensions/json-path.js'
import { hubKinds } from '../../src/hub/index.js'
import { anything, crdOf, int, object, versionOf, widgetOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import t from '../support/tap.js'

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const CRD = `${CRDS}/widgets.example.com`
const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets'

const hub = await startTestHub()
t.teardown(hub.stop)

async function workspaceWith(spec) {
  const workspace = await hub.workspace()
  await workspace.request('POST', CRDS, crdOf('example.com', [versionOf(spec)]))
  await eventually('widgets are served', async () => (await workspace.request('GET', WIDGETS)).code === 200)
  return workspace
}

t.test('a name that is taken is refused, and the one held so far stays', async (t) => {
  const names = { plural: 'widgets', singular: 'widget', kind: 'Widget', listKind: 'WidgetList', shortNames: ['w'] }
  const outline = ({ conditions }) => conditions.map(({ type, status, reason }) => `${type} ${status} ${reason}`)
  const fresh = { ...crdOf('example.com', [], { names }), status: { acceptedNames: { plural: '', kind: '' } } }
  const taken = [{ plural: 'gadgets', kind: 'Gadget', shortNames: ['g', 'w'] }]
  t.strictSame(outline(planStatus(fresh, taken, 'then')), [
    'NamesAccepted False ShortNamesConflict',
    'Established False NotAccepted',
  ])

  const settled = { ...fresh, status: planStatus(fresh, [], 'then') }
  t.strictSame(planStatus(settled, [], 'later'), settled.status, 'a settled definition causes no write')
  const renamed = planStatus(
    { ...settled, spec: { ...fresh.spec, names: { ...names, shortNames: ['g'] } } },
    taken,
    'later',
  )
  t.strictSame(outline(renamed), ['NamesAccepted False ShortNamesConflict', 'Established True InitialNamesAccepted'])
  t.strictSame(renamed.acceptedNames.shortNames, ['w'])
})

t.test('a definition is private to its workspace', async (t) => {
  const [counting, free, without] = await Promise.all([
    workspaceWith(object({ n: int })),
    workspaceWith(anything),
    hub.workspace(),
  ])
  const codes = [counting, free, without].map(
    async ({ request }) => (await request('POST', WIDGETS, widgetOf('example.com', { n: 'x' }))).code,
  )
  t.strictSame(await Promise.all(codes), [422, 201, 404])
  t.strictSame((await counting.request('GET', WIDGETS)).body.items, [])
})

t.test("the groups of the hub's kinds cannot be taken", async (t) => {
  const ofGraphs = crdOf('kro.run', [versionOf(anything)], {
    names: { plural: 'widgets', kind: 'ResourceGraphDefinition' },
  })
  t.match((await hub.request('POST', CRDS, ofGraphs)).body.message, /spec.names: .* is served by the hub itself$/)
  const groups = hubKinds.map(({ group }) => group).filter((group) => group.includes('.') && group !== 'kro.run')
  for (const group of new Set(groups)) {
    const { body } = await hub.request('POST', CRDS, crdOf(group, [versionOf(anything)]))
    t.equal(
      body.details.causes[0].message,
      `Invalid value: "${group}": is served by the hub itself; choose another group`,
    )
  }
})

t.test('a conversion webhook is refused with the alternative', async (t) => {
  const { code, body } = await hub.request(
    'POST',
    CRDS,
    crdOf('example.com', [versionOf(anything)], { conversion: { strategy: 'Webhook' } }),
  )
  t.equal(code, 422)
  t.match(body.message, /spec.conversion.strategy: Forbidden: the hub calls no conversion webhooks; .* APIConversion$/)
})

t.test('a definition that is forced out leaves no objects in the store', async (t) => {
  const { id, request } = await workspaceWith(anything)
  await request(
    'POST',
    WIDGETS,
    widgetOf('example.com', {}, { metadata: { name: 'a', finalizers: ['example.com/hold'] } }),
  )
  const kind = kindOfCrd((await request('DELETE', CRD)).body)
  const stored = () => hub.client.list(kind, { cluster: id })
  await eventually('the widget is held', async () => (await stored())[0].metadata.deletionTimestamp)
  await eventually('the definition says why it waits', async () => {
    const { conditions } = (await request('GET', CRD)).body.status
    return conditions.some(({ reason }) => reason === 'InstanceDeletionInProgress')
  })
  await request('PATCH', CRD, { metadata: { finalizers: null } })
  await eventually('the widget is gone', async () => (await stored()).length === 0)
  t.equal((await request('GET', WIDGETS)).code, 404)
})

t.test('a watch sees the objects go, and ends with their definition', async (t) => {
  const { path, request } = await workspaceWith(anything)
  await request('POST', WIDGETS, widgetOf('example.com', {}))
  const watch = await hub.open('GET', `/clusters/${path}${WIDGETS}?watch=true`)
  await request('DELETE', CRD)
  const events = (await watch.body.text()).trim().split('\n')
  t.strictSame(
    events.map((line) => JSON.parse(line).type),
    ['ADDED', 'DELETED'],
  )
})

t.test('a JSONPath finds own fields only, and nothing if it is malformed', async (t) => {
  const value = { a: [{ b: 1, c: 'x)' }, { b: 2 }] }
  const found = {
    '.a[*].b': [1, 2],
    '.a[?(@.c)].b': [1],
    '.a[?(@.c == "x)")].b': [1],
    '.a[5]': [],
    '.constructor': [],
    '.a[': [],
  }
  for (const [path, values] of Object.entries(found)) t.strictSame(compileJsonPath(path)(value), values, path)
})
