import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { localizeConnection } from '../../src/render/connection.js'
import { crdOf, object, versionOf } from '../support/crds.js'
import { DATABASE_SPEC, databasesIn, holds, ownedBy, password, passwordOf } from '../support/databases.js'
import { eventually } from '../support/eventually.js'
import { bindWidgets, exportWidgets, schemaVersion, widgetSchema } from '../support/exports.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { placeNamespace } from '../support/placed.js'
import { must, RBAC } from '../support/users.js'

const GROUP = 'db.example.com'

async function databases(hub) {
  const workspace = await hub.workspace()
  const { request } = workspace
  await must(
    request,
    'POST',
    '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
    crdOf(GROUP, [versionOf(DATABASE_SPEC)]),
  )
  for (const name of ['a', 'b']) await must(request, 'POST', '/api/v1/namespaces', { metadata: { name } })
  const [a, b] = ['a', 'b'].map((namespace) => databasesIn(request, GROUP, namespace))
  await eventually('the kind is served', () => a.get('widgets'))
  return { workspace, a, b }
}

/** Follows the reference, as a provider does. */
const provide = (place, { spec }, value) =>
  eventually('the Secret is written', () =>
    place.canonicals.create('secrets', {
      metadata: { name: spec.writeConnectionSecretToRef.name },
      data: password(value),
    }),
  )

const canonical = (name) => ({ name, namespace: 'cellplane-connections' })

export const connectionCases = {
  async "a controller's canonical Secret is copied, through a rotation, a new name and deletion"(t, hub) {
    const { a, b } = await databases(hub)
    const [first, second] = [await a.order('db', canonical('conn')), await b.order('db', canonical('conn'))]
    await Promise.all([provide(a, first, 'one'), provide(b, second, 'other')])
    t.strictSame((await Promise.all([a, b].map((it) => it.until('secrets/conn')))).map(passwordOf), ['one', 'other'])
    await a.canonicals.patch(a.canonical('db'), { data: password('two') })
    await a.until('secrets/conn', holds('two'))
    await a.patch('secrets/conn', { data: password('edited') })
    await a.until('secrets/conn', holds('two'))
    await a.patch('widgets/db', { spec: { writeConnectionSecretToRef: canonical('renamed') } })
    await a.until('secrets/renamed', holds('two'))
    await a.untilGone('secrets/conn')
    await a.delete('widgets/db')
    await Promise.all([a.untilGone('secrets/renamed'), a.canonicals.untilGone(a.canonical('db'))])
    t.equal(passwordOf(await b.get('secrets/conn')), 'other')
  },

  async 'a controller that writes beside the object is left alone'(t, hub) {
    const { a } = await databases(hub)
    const ownerReferences = ownedBy(await a.order('db', { name: 'conn' }))
    const written = await a.create('secrets', { metadata: { name: 'conn', ownerReferences }, data: password('one') })
    await a.canonicals.until(a.canonical('db'), holds('one'))
    t.strictSame(await a.get('secrets/conn'), written)
  },

  async "someone else's Secret is never overwritten, and either annotation opts out"(t, hub) {
    const { a } = await databases(hub)
    for (const [i, group] of ['cellplane.dev', 'appcat.vshn.io'].entries()) {
      const object = await a.order(`out-${i}`, { name: `out-${i}` }, { [`${group}/ignore-connection-details`]: '' })
      await a.create('secrets', {
        metadata: { name: `out-${i}`, ownerReferences: ownedBy(object) },
        data: password('x'),
      })
    }
    const theirs = await a.create('secrets', { metadata: { name: 'conn' }, data: password('theirs') })
    await provide(a, await a.order('db', canonical('conn')), 'ours')
    t.match(await a.warning('db', 'ConnectionSecretConflict'), '"conn" belongs to someone else')
    t.strictSame(await a.get('secrets/conn'), theirs)
    await a.delete('secrets/conn')
    await a.until('secrets/conn', holds('ours'))
    t.equal((await a.canonicals.get('secrets')).items.length, 1)
  },

  async 'an opt-out keeps only the reference that was admitted, under the name that its namespace has there'(t) {
    const kind = { custom: true, namespaced: true }
    const annotations = { 'cellplane.dev/ignore-connection-details': '' }
    const referring = (writeConnectionSecretToRef, namespace) => ({
      metadata: { namespace, annotations },
      spec: { writeConnectionSecretToRef },
    })
    function rendered(namespaceMapping, asked, overridden = asked) {
      const copy = referring({ ...overridden }, 'own')
      const destination = { workspace: 'w', ref: { cluster: 'w' }, target: { spec: { namespaceMapping } } }
      localizeConnection(kind, copy, referring(asked), destination)
      return copy.spec.writeConnectionSecretToRef.namespace
    }
    const agreed = { name: 'agreed', namespace: 'billing' }
    t.equal(rendered('Auto', agreed), 'billing')
    t.equal(rendered('Auto', agreed, { ...agreed, name: 'other' }), 'own')
    t.match(rendered('Isolated', agreed), /^billing-[0-9a-f]{8}$/)
  },

  async 'a status of defaults is no sign of an operator, and a Secret without a type is written once'(t, hub) {
    const workspace = await hub.workspace()
    const { request } = workspace
    const status = object({ seen: { type: 'integer', default: -1 } })
    await exportWidgets(request, widgetSchema(GROUP, [schemaVersion('v1', DATABASE_SPEC, status)]))
    await bindWidgets(request, workspace.path)
    const supportedAPIExports = [{ export: 'kubernetes' }, { export: 'widgets' }]
    const [source, reader] = await Promise.all(
      ['source', 'reader'].map((name) => fakeSyncer(workspace, name, { supportedAPIExports })),
    )
    for (const syncer of [source, reader]) {
      t.teardown(syncer.close)
      await eventually('widgets are offered', async () =>
        /widgets/.test(JSON.stringify((await syncer.target()).status.syncedResources)),
      )
      await syncer.join()
    }
    await placeNamespace(workspace, 'a')
    const a = databasesIn(request, GROUP, 'a')
    await a.order('db', { name: 'conn' })
    const [{ metadata }] = await Promise.all(
      [source, reader].map((it) => it.apply('Widget', 'db', { status: { seen: -1 } })),
    )
    const pull = { uid: metadata.uid, name: 'conn', details: { type: '', data: password('one') } }
    await must(source.request, 'PUT', `${syncerPaths.order(workspace.id, 'a', metadata.name)}/connection`, pull)
    const first = await a.canonicals.until(a.canonical('db'))
    await reader.orderFor('Secret', 'conn')
    t.strictSame(await a.canonicals.get(a.canonical('db')), first)
  },

  async 'a reference into another namespace neither reads nor plants a Secret there'(t, hub) {
    const { workspace, a, b } = await databases(hub)
    await provide(b, await b.order('db', canonical('conn')), 'private')
    const rules = [{ verbs: ['*'], apiGroups: ['', GROUP], resources: ['secrets', 'widgets'] }]
    const [metadata, subjects] = [{ name: 'own' }, [{ kind: 'User', name: 'editor' }]]
    await must(workspace.request, 'POST', `${RBAC}/namespaces/a/roles`, { metadata, rules })
    await must(workspace.request, 'POST', `${RBAC}/namespaces/a/rolebindings`, {
      metadata,
      subjects,
      roleRef: { kind: 'Role', name: 'own' },
    })
    const editor = databasesIn(hub.as('editor', workspace.path), GROUP, 'a')
    const optOut = { 'cellplane.dev/ignore-connection-details': '' }

    t.equal(
      (await editor.order('plant', { name: 'conn', namespace: 'b' })).spec.writeConnectionSecretToRef.namespace,
      'a',
    )
    await t.rejects(
      editor.order('planter', { name: 'conn', namespace: 'b' }, optOut),
      /403: .*cannot create secrets in the namespace "b"/,
    )
    const reading = await editor.order('read', canonical(b.canonicalName('db')))
    t.equal(reading.spec.writeConnectionSecretToRef.name, a.canonicalName('read'))
    await t.rejects(editor.order('reader', canonical(b.canonicalName('db')), optOut), /403: .*may not refer into/)
    await provide(a, reading, 'own')
    t.strictSame((await a.until('secrets', ({ items }) => items.length > 0)).items.map(passwordOf), ['own'])
  },
}
