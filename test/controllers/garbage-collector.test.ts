import { join } from 'node:path'
import { keyOf } from '../../src/registry/keys.js'
import { namespaceKind } from '../../src/registry/kinds/core/namespace.js'
import { openLevelStore } from '../../src/storage/level-store.js'
import { anything, crdOf, versionOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import t from '../support/tap.js'

const NAMESPACES = '/api/v1/namespaces'
const MAPS = `${NAMESPACES}/default/configmaps`
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets'

const linkTo = ({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid })
const nobody = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'nobody', uid: 'none' } }

function using({ request }) {
  const exists = async (path) => (await request('GET', path)).code === 200
  const untilGone = (path) => eventually(`${path} to go`, async () => !(await exists(path)))
  async function create(path, name, owners = [], fields = {}) {
    const { code, body } = await request('POST', path, {
      metadata: { name, ownerReferences: owners.map(linkTo) },
      ...fields,
    })
    if (code !== 201) throw new Error(body.message)
    return body
  }
  /** Resolves when the collector has dealt with a later change than any so far. */
  const settled = () => create(MAPS, 'marker', [nobody]).then(() => untilGone(`${MAPS}/marker`))
  return { request, exists, untilGone, create, settled }
}

const hub = await startTestHub()
t.teardown(hub.stop)

t.test('custom resources own and are owned, also when their definition goes', async (t) => {
  const { request, create, exists, untilGone, settled } = using(await hub.workspace())
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }]
  const spec = { group: 'example.com', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions }
  await create(DEFINITIONS, 'widgets.example.com', [], { spec })
  await eventually('widgets to be served', () => exists(WIDGETS))
  const type = { apiVersion: 'example.com/v1', kind: 'Widget' }
  await create(WIDGETS, 'owned', [await create(MAPS, 'owner')], type)
  await create(MAPS, 'child', [await create(WIDGETS, 'parent', [], type)])

  await request('DELETE', `${MAPS}/owner`)
  await untilGone(`${WIDGETS}/owned`)
  await settled()
  t.equal(await exists(`${MAPS}/child`), true)
  await request('DELETE', `${DEFINITIONS}/widgets.example.com`)
  await t.resolves(untilGone(`${MAPS}/child`))
})

t.test('an owner is looked for again when its kind comes', async (t) => {
  const { create, exists, untilGone, settled } = using(await hub.workspace())
  await create(MAPS, 'child', [{ ...nobody, apiVersion: 'example.com/v1', kind: 'Widget' }])
  await settled()
  t.equal(await exists(`${MAPS}/child`), true)
  await create(DEFINITIONS, 'widgets.example.com', [], crdOf('example.com', [versionOf(anything)]))
  await t.resolves(untilGone(`${MAPS}/child`))
})

t.test('orphaning keeps children that were created a moment before', async (t) => {
  const { request, create, untilGone, settled } = using(await hub.workspace())
  const root = await create(MAPS, 'root')
  const family = async (_, index) => {
    await create(MAPS, `child-${index}`, [await create(MAPS, `owner-${index}`, [root])])
    await request('DELETE', `${MAPS}/owner-${index}?propagationPolicy=Orphan`)
    await untilGone(`${MAPS}/owner-${index}`)
  }
  await Promise.all(Array.from({ length: 40 }, family))
  await settled()
  const { items } = (await request('GET', MAPS)).body
  t.equal(items.filter(({ metadata }) => metadata.name.startsWith('child-') && !metadata.ownerReferences).length, 40)
})

t.test("one workspace's objects cannot hold up another's deletion", async (t) => {
  const [ours, theirs] = [using(await hub.workspace()), using(await hub.workspace())]
  const ownerReferences = [{ ...linkTo(await ours.create(MAPS, 'owner')), blockOwnerDeletion: true }]
  await theirs.request('POST', MAPS, { metadata: { name: 'child', ownerReferences, finalizers: ['example.com/hold'] } })
  await ours.request('DELETE', `${MAPS}/owner?propagationPolicy=Foreground`)
  await t.resolves(ours.untilGone(`${MAPS}/owner`))
})

t.test('an owner reference does not delete what a client may not', async (t) => {
  const { request, settled } = using(await hub.workspace())
  await request('PATCH', `${NAMESPACES}/kube-system`, { metadata: { ownerReferences: [linkTo(nobody)] } })
  await settled()
  t.equal((await request('GET', `${NAMESPACES}/kube-system`)).body.status.phase, 'Active')
})

t.test('every namespace has a default ServiceAccount, and still can go', async (t) => {
  const { request, create, exists, untilGone } = using(await hub.workspace())
  const path = `${NAMESPACES}/web/serviceaccounts/default`
  const account = () => eventually('the account', async () => (await request('GET', path)).body.metadata.uid)
  await create(NAMESPACES, 'web')
  const first = await account()
  await request('DELETE', path)
  t.not(await account(), first)
  await request('DELETE', `${NAMESPACES}/web`)
  await untilGone(`${NAMESPACES}/web`)
  t.equal(await exists(path), false)
})

t.test('an owner that went just before a crash is missed after the restart', async (t) => {
  const before = await startTestHub()
  const { create } = using(before)
  await create(MAPS, 'left', [await create(NAMESPACES, 'lost')])
  await create(MAPS, 'kept', [await create(MAPS, 'owner')])
  await before.stop()

  const store = await openLevelStore(join(before.dataDir, 'store'))
  const { key, revision } = await store.get(keyOf(namespaceKind, { cluster: 'root', namespace: '', name: 'lost' }))
  await store.delete(key, revision)
  await store.close()

  const after = await startTestHub({ dataDir: before.dataDir })
  t.teardown(after.stop)
  const { request, exists, untilGone } = using(after)
  await untilGone(`${MAPS}/left`)
  t.equal(await exists(`${MAPS}/kept`), true)
  await request('DELETE', `${MAPS}/owner`)
  await t.resolves(untilGone(`${MAPS}/kept`))
})
