import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { authorOf } from '../../src/registry/authorship.js'
import { eventually } from '../support/eventually.js'
import { bindWidgets, exportWidgets, pathOf, widgetSchema, widgetsOf } from '../support/exports.js'
import { kubectlFor } from '../support/kubectl.js'
import { skipWithout } from '../support/tools.js'
import {
  account,
  createWorkspace,
  grant,
  must,
  RBAC,
  startHubWithUsers,
  TARGETS,
  WORKSPACES,
} from '../support/users.js'
import t from '../support/tap.js'

const hub = await startHubWithUsers(['alice', 'bob', 'carol', 'net', 'zones'])
t.teardown(hub.stop)

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'
const SECRETS = '/api/v1/namespaces/default/secrets'
const APPLY = { 'content-type': 'application/apply-patch+yaml' }
const rule = (verbs, group, resource, resourceNames?) => ({
  verbs,
  apiGroups: [group],
  resources: [resource],
  resourceNames,
})
const codeOf = async (answer) => (await answer).code
const names = ({ items }) => items.map(({ metadata }) => metadata.name)

for (const name of ['alice', 'bob'])
  await grant(hub.request, name, [rule(['create', 'get'], 'tenancy.kcp.io', 'workspaces')])
const [a, b] = [await createWorkspace(hub.as('alice'), 'a'), await createWorkspace(hub.as('bob'), 'b')]
const [alice, bob] = [hub.as('alice', 'root:a'), hub.as('bob', 'root:b')]

t.test("a workspace's creator is its admin, and nobody else can become so from outside", async (t) => {
  t.equal(await codeOf(alice('POST', '/api/v1/namespaces', { metadata: { name: 'shop' } })), 201)
  t.equal(await codeOf(hub.as('bob', a)('GET', SECRETS)), 403)

  const id = await createWorkspace(alice, 'child')
  await grant(alice, 'carol', [rule(['*'], 'tenancy.kcp.io', '*')])
  const carol = hub.as('carol', a)
  const path = `${WORKSPACES}/child`
  await must(carol, 'PATCH', path, { metadata: { annotations: { 'cellplane.dev/author': 'me' } } })
  await must(carol, 'PATCH', `${path}/status`, { status: { phase: 'Initializing' } })
  await eventually('it is Ready again', async () => (await must(carol, 'GET', path)).status.phase === 'Ready')
  t.equal(await codeOf(hub.as('carol', id)('GET', SECRETS)), 403)
  t.equal(await codeOf(hub.as('alice', id)('GET', SECRETS)), 200)
})

t.test('forged fields gain nothing', async (t) => {
  const author = JSON.stringify({ name: 'bob', groups: ['system:masters'] })
  const metadata = { name: 'forged', annotations: { 'cellplane.dev/author': author } }
  const sent = { apiVersion: 'tenancy.kcp.io/v1alpha1', kind: 'Workspace', metadata, spec: { cluster: b } }
  const made = await must(alice, 'POST', WORKSPACES, sent)
  t.not(made.spec.cluster, b)
  t.equal(authorOf(made).name, 'alice')
  t.equal(authorOf(await must(alice, 'PATCH', `${WORKSPACES}/forged`, { metadata })).name, 'alice')
  t.equal(await codeOf(alice('PATCH', `${WORKSPACES}/forged`, { spec: { cluster: b } })), 422)
  const path = { metadata: { annotations: { 'kcp.io/path': 'root:b' } } }
  t.equal(await codeOf(alice('PATCH', '/apis/core.kcp.io/v1alpha1/logicalclusters/cluster', path)), 403)

  const { metadata: theirs } = await must(bob, 'POST', CONFIG_MAPS, { metadata: { name: 'kept' } })
  const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'kept', uid: theirs.uid }
  await must(alice, 'POST', CONFIG_MAPS, { metadata: { name: 'probe', ownerReferences: [owner] } })
  await eventually(
    'an owner elsewhere counts as gone',
    async () => (await codeOf(alice('GET', `${CONFIG_MAPS}/probe`))) === 404,
  )
  t.equal(await codeOf(bob('GET', `${CONFIG_MAPS}/kept`)), 200)
})

t.test('a Workspace cannot be parted from its content', async (t) => {
  const id = await createWorkspace(alice, 'stuck')
  await must(hub.as('alice', id), 'POST', CONFIG_MAPS, { metadata: { name: 'held', finalizers: ['example.com/hold'] } })
  await must(alice, 'DELETE', `${WORKSPACES}/stuck`)
  t.equal(await codeOf(alice('PATCH', `${WORKSPACES}/stuck`, { metadata: { finalizers: null } })), 403)
  await must(hub.as('alice', id), 'PATCH', `${CONFIG_MAPS}/held`, { metadata: { finalizers: null } })
  await eventually('it is gone', async () => (await codeOf(alice('GET', `${WORKSPACES}/stuck`))) === 404)
})

t.test('an identity made in a workspace passes for nobody outside it', async (t) => {
  const [mine, theirs] = [await account(alice, 'robot'), await account(bob, 'robot')]
  await grant(alice, mine.subject, 'cluster-admin')
  await grant(bob, theirs.subject, 'cluster-admin')
  await grant(bob, { kind: 'Group', name: 'system:serviceaccounts' }, 'view')
  t.equal(await codeOf(hub.as(mine.token, a)('GET', SECRETS)), 200)
  for (const workspace of [b, 'root', '*'])
    t.equal(await codeOf(hub.as(mine.token, workspace)('GET', CONFIG_MAPS)), 403)

  const master = { 'impersonate-user': 'bob', 'impersonate-group': 'system:masters' }
  t.equal(await codeOf(hub.as('alice', a, master)('GET', SECRETS)), 200)
  for (const workspace of [b, 'root', '*'])
    t.equal(await codeOf(hub.as('alice', workspace, master)('GET', SECRETS)), 403)
  const child = await createWorkspace(hub.as('alice', a, master), 'by-disguise')
  t.equal(await codeOf(hub.as('bob', child)('GET', SECRETS)), 403, 'the real bob is not its admin')

  const own = await createWorkspace(hub.as(mine.token, a), 'by-robot')
  t.equal(await codeOf(hub.as(mine.token, own)('GET', SECRETS)), 200, 'an account is the admin of what it creates')
  t.equal(await codeOf(hub.as(theirs.token, own)('GET', SECRETS)), 403)

  await grant(bob, `system:cellplane:workspace:${a}:system:serviceaccount:default:robot`, 'view')
  t.equal(await codeOf(hub.as(mine.token, b)('GET', CONFIG_MAPS)), 200, 'the other side can name it')
})

t.test("of what is granted to everyone, another workspace's identities get `bind` alone", async (t) => {
  const { id, request } = await hub.workspace()
  await grant(request, { kind: 'Group', name: 'system:authenticated' }, [
    rule(['bind', 'get'], 'apis.kcp.io', 'apiexports'),
  ])
  const user = { name: 'robot', groups: ['system:authenticated', 'system:masters'], home: a }
  const allows = (verb) =>
    hub.client.registry.authority.allows(user, id, { verb, group: 'apis.kcp.io', resource: 'apiexports' })
  t.strictSame([await allows('bind'), await allows('get')], [true, false])
})

t.test('the standard roles are seen in every workspace, shared, and extended by aggregation', async (t) => {
  const { id, request } = await hub.workspace()
  const roles = `${RBAC}/clusterroles`
  const standard = names(await must(request, 'GET', roles))
  t.strictSame(standard.slice(0, 3), ['admin', 'cluster-admin', 'edit'])
  t.equal(await hub.client.registry.store.count(`rbac.authorization.k8s.io/clusterroles//${id}/`), 0)
  t.equal(await codeOf(request('POST', roles, { metadata: { name: 'view' } })), 409)
  t.equal(await codeOf(request('PATCH', `${roles}/view`, { rules: [] })), 403)
  t.equal(await codeOf(request('DELETE', `${roles}/view`)), 403)

  await grant(request, 'carol', 'view')
  const carol = hub.as('carol', id)
  const paths = ['deliveries', 'assignments', 'overrides'].map((name) => `/apis/cellplane.dev/v1alpha1/${name}`)
  const storage = '/apis/storage.k8s.io/v1/storageclasses'
  const codes = await Promise.all([...paths, SECRETS, storage].map((path) => codeOf(carol('GET', path))))
  t.strictSame(codes, [200, 200, 403, 403, 403])

  const labels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true', team: 'storage' }
  const added = rule(['list'], 'storage.k8s.io', 'storageclasses', undefined)
  await must(request, 'POST', roles, { metadata: { name: 'classes', labels }, rules: [added] })
  t.equal(await codeOf(carol('GET', storage)), 200)
  t.match(JSON.stringify(await must(request, 'GET', `${roles}/admin`)), 'storageclasses')
  t.notMatch(JSON.stringify(await must(alice, 'GET', `${roles}/admin`)), 'storageclasses')

  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { team: 'storage' } }] }
  await must(request, 'POST', roles, { metadata: { name: 'team' }, aggregationRule })
  const filled = await eventually('it has rules', async () => (await must(request, 'GET', `${roles}/team`)).rules)
  t.strictSame(filled, JSON.parse(JSON.stringify([added])))

  const paged = []
  for (let token = ''; token !== undefined;) {
    const page = await must(request, 'GET', `${roles}?limit=1&continue=${token}`)
    paged.push(...names(page))
    token = page.metadata.continue
  }
  t.strictSame(paged, [...standard, 'classes', 'team'].sort())
  await must(request, 'DELETE', roles)
  t.strictSame(names(await must(request, 'GET', roles)), standard)
  t.equal(await codeOf(carol('GET', storage)), 403)
})

t.test("an editor cannot act as the accounts of the workspace's admins", async (t) => {
  const { id, request } = await hub.workspace()
  const accounts = '/api/v1/namespaces/cellplane-system/serviceaccounts'
  await request('POST', '/api/v1/namespaces', { metadata: { name: 'cellplane-system' } })
  await must(request, 'POST', accounts, { metadata: { name: 'boss' } })
  await grant(request, 'carol', 'edit')
  await grant(request, 'bob', 'cluster-admin')
  const carol = hub.as('carol', id)
  await account(carol, 'ordinary')
  t.equal(await codeOf(carol('POST', `${accounts}/boss/token`, {})), 403)
  t.equal(await codeOf(carol('DELETE', `${accounts}/boss`)), 403)
  t.equal(
    await codeOf(
      carol('GET', SECRETS, undefined, { 'impersonate-user': 'system:serviceaccount:cellplane-system:boss' }),
    ),
    403,
  )
  t.equal(await codeOf(hub.as('bob', id)('POST', `${accounts}/boss/token`, {})), 201)
})

t.test("an editor reads no export's identity, however it asks", async (t) => {
  const { id, request } = await hub.workspace()
  await exportWidgets(request, widgetSchema('example.com'))
  await must(request, 'POST', SECRETS, { metadata: { name: 'ordinary' } })
  await grant(request, 'carol', 'edit')
  await grant(request, 'bob', 'edit')
  const admin = await grant(request, 'bob', 'cluster-admin')
  const [carol, bob] = [hub.as('carol', id), hub.as('bob', id)]
  for (const path of ['secrets', 'secrets/widgets', 'secrets?watch=1'])
    t.equal(await codeOf(carol('GET', `/api/v1/namespaces/kcp-system/${path}`)), 403, path)
  t.strictSame(names(await must(carol, 'GET', '/api/v1/secrets')), ['ordinary'])
  t.strictSame(names(await must(bob, 'GET', '/api/v1/secrets')), ['ordinary', 'widgets'])

  const { resourceVersion } = (await must(bob, 'GET', SECRETS)).metadata
  const watch = async (user) =>
    (await user.open('GET', `/api/v1/secrets?watch=1&resourceVersion=${resourceVersion}`)).body[Symbol.asyncIterator]()
  const [ofEditor, ofAdmin] = [await watch(carol), await watch(bob)]
  await must(request, 'DELETE', admin)
  await must(request, 'POST', '/api/v1/namespaces/kcp-system/secrets', { metadata: { name: 'closed' } })
  await must(request, 'POST', SECRETS, { metadata: { name: 'open' } })
  t.equal(JSON.parse((await ofEditor.next()).value).object.metadata.name, 'open')
  t.equal((await ofAdmin.next().catch(() => ({ done: true }))).done, true, 'who is only an editor again watches anew')
  await ofEditor.return()
})

t.test('edit and view cover the namespaced APIs that are bound, unless an admin opts out', async (t) => {
  const [provider, { id, request }] = [await hub.workspace(), await hub.workspace()]
  await exportWidgets(provider.request, widgetSchema('example.com'))
  await bindWidgets(request, provider.path)
  await grant(request, 'carol', 'edit')
  await grant(request, 'net', 'view')
  const [carol, net] = [hub.as('carol', id), hub.as('net', id)]
  const widgets = widgetsOf(carol, 'example.com')
  await eventually('an editor writes one', () => widgets.create('a'))
  t.strictSame(names(await must(net, 'GET', widgets.path)), ['a'])
  t.equal(await codeOf(widgetsOf(net, 'example.com').post('b')), 403)

  const roleOf = (name) => `${RBAC}/clusterroles/system:cellplane:bound-apis:${name}`
  await must(request, 'PATCH', roleOf('edit'), { metadata: { labels: null }, rules: [] })
  await eventually('its rules are back', async () => (await must(request, 'GET', roleOf('edit'))).rules)
  t.equal(await codeOf(widgets.post('b')), 403)

  await must(request, 'DELETE', pathOf('APIBinding', 'widgets'))
  await eventually('the rights go', async () => (await codeOf(net('GET', widgets.path))) === 403)
})

t.test('a role too wide to compare is refused', async (t) => {
  await grant(alice, 'zones', [rule(['create'], 'rbac.authorization.k8s.io', 'clusterroles')])
  const many = Array.from({ length: 1000 }, (_, i) => `x${i}`)
  const role = { metadata: { name: 'wide' }, rules: [{ verbs: many, apiGroups: many, resources: many }] }
  t.match(await hub.as('zones', a)('POST', `${RBAC}/clusterroles`, role), {
    code: 403,
    body: { message: 'too many rights' },
  })
})

t.test('cell providers change their own type and nothing else', async (t) => {
  const { id, request } = await hub.workspace()
  const target = (spec, name = 'edge') => ({
    apiVersion: 'workload.kcp.io/v1alpha1',
    kind: 'SyncTarget',
    metadata: { name },
    spec,
  })
  const path = `${TARGETS}/edge`
  await must(request, 'POST', TARGETS, target({ cells: { region: 'eu' } }))
  await grant(request, 'net', [rule(['patch'], 'workload.kcp.io', 'synctargets/cells', ['network'])])
  await grant(request, 'zones', [rule(['patch'], 'workload.kcp.io', 'synctargets/cells', ['zone'])])
  const [net, zones] = [hub.as('net', id), hub.as('zones', id)]
  const apply = (by, spec, name = 'edge') =>
    by('PATCH', `${TARGETS}/${name}?fieldManager=kubectl&force=true`, target(spec, name), APPLY)
  const cells = async () => (await must(net, 'GET', path)).spec.cells

  await apply(net, { cells: [{ type: 'network', id: 'vpc-1' }] })
  await apply(zones, { cells: [{ type: 'zone', id: 'a' }] })
  await apply(net, { cells: { network: 'vpc-2' } })
  t.strictSame(await cells(), { region: 'eu', network: 'vpc-2', zone: 'a' })

  const refused = {
    "another's type": () => apply(net, { cells: { zone: 'b' } }),
    "a share in another's type": () => apply(net, { cells: { network: 'vpc-2', zone: 'a' } }),
    'a new target': () => apply(net, { cells: { network: 'x' } }, 'other'),
    'a list that replaces all': () => net('PATCH', path, { spec: { cells: [{ type: 'network', id: 'x' }] } }),
    'another field': () => net('PATCH', path, { spec: { unschedulable: true } }),
    'a label': () => net('PATCH', path, { metadata: { labels: { a: 'b' } } }),
    'field ownership': () => net('PATCH', path, { metadata: { managedFields: [{}] } }),
    status: () => net('PATCH', `${path}/status`, { status: {} }),
    token: () => net('POST', `${path}/token`, {}),
    delete: () => net('DELETE', path),
  }
  for (const [what, send] of Object.entries(refused))
    t.equal(await codeOf(send()), what === 'a new target' ? 404 : 403, what)

  await must(zones, 'PATCH', path, { spec: { cells: { zone: 'b' } } })
  await apply(net, {})
  t.strictSame(await cells(), { region: 'eu', zone: 'b' })
})

t.test('a watch ends, and shows nothing more, once its right or its account is gone', async (t) => {
  for (const revoked of ['binding', 'account']) {
    const { id, request } = await hub.workspace()
    const robot = await account(request, 'robot')
    const binding = await grant(request, robot.subject, 'view')
    const { statusCode, body } = await hub.as(robot.token, id).open('GET', `${CONFIG_MAPS}?watch=true`)
    t.equal(statusCode, 200)
    const events = body[Symbol.asyncIterator]()
    await grant(request, 'carol', 'view')
    await must(request, 'POST', CONFIG_MAPS, { metadata: { name: 'before' } })
    t.match(String((await events.next()).value), '"before"', 'other changes leave it open')
    await must(request, 'DELETE', revoked === 'binding' ? binding : robot.path)
    await must(request, 'POST', CONFIG_MAPS, { metadata: { name: 'after' } })
    t.equal((await events.next().catch(() => ({ done: true }))).done, true, revoked)
  }
})

t.test("the verb sync opens a target's endpoint", async (t) => {
  const made = await must(alice, 'POST', TARGETS, {
    apiVersion: 'workload.kcp.io/v1alpha1',
    kind: 'SyncTarget',
    metadata: { name: 'edge' },
  })
  const path = `/services/syncer/${a}/edge/${made.metadata.uid}/clusters/*/apis/cellplane.dev/v1alpha1/deliveries`
  t.equal(await codeOf(hub.as('net')('GET', path)), 403)
  await grant(alice, 'net', [rule(['sync'], 'workload.kcp.io', 'synctargets', ['edge'])])
  t.equal(await codeOf(hub.as('net')('GET', path)), 200)
})

t.test(
  'kubectl gets a token, works with it, and asks about rights',
  { skip: await skipWithout('kubectl-1.34') },
  async (t) => {
    const { kubeconfig } = await hub.workspace()
    const admin = await kubectlFor(kubeconfig)
    await admin('create serviceaccount robot')
    await admin('create rolebinding robot --clusterrole=view --serviceaccount=default:robot')
    const token = (await admin('create token robot --duration=8760h')).trim()
    t.match(await admin.attempt('auth can-i list pods --as=nobody'), { code: 1, stdout: 'no\n' })

    const own = join(hub.dataDir, 'robot.kubeconfig')
    const config = parse(readFileSync(kubeconfig, 'utf8'))
    config.users[0].user = { token }
    writeFileSync(own, JSON.stringify(config))
    const robot = await kubectlFor(own)
    t.match(await robot('auth whoami'), 'system:serviceaccount:default:robot')
    t.match(await robot('auth can-i --list'), 'deliveries.cellplane.dev')
    t.match(await robot('get serviceaccounts'), 'robot')
    t.match((await robot.attempt('get secrets')).stderr, 'cannot list resource "secrets"')
  },
)
