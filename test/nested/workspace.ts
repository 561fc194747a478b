import { authorOf } from '../../src/registry/authorship.js'
import { eventually } from '../support/eventually.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { aPlacement, PLACEMENTS } from '../support/synced-pair.js'
import { account, grant, must, RBAC, TARGETS, WORKSPACES } from '../support/users.js'
import { aTeam, conditionOf, example, namesIn, nestedIn, signIn } from './support.js'

const NAMESPACES = '/api/v1/namespaces'
const CREATE_WORKSPACES = example('nested-rights')[0].rules.slice(0, 1)

const codeOf = async ({ request }, path = NAMESPACES) => (await request('GET', path)).code
const untilCode = (requester, code) =>
  eventually(`the answer is ${code}`, async () => (await codeOf(requester)) === code)
const workspacesIn = async ({ request }) => namesIn(await must(request, 'GET', WORKSPACES))

async function aTarget(t, workspace, name) {
  const syncer = await fakeSyncer(workspace, name)
  t.teardown(syncer.close)
  await syncer.join()
  return syncer
}

export const workspaceCases = {
  async 'a Cluster with no components is a child workspace, whose credential works there alone'(t, hub) {
    const { workspace, admin } = await aTeam(hub)
    const started = performance.now()
    await admin.apply('nested')
    await admin.ready('acme')
    t.comment(`ready after ${Math.round(performance.now() - started)} ms`)

    const [name] = await workspacesIn(workspace)
    const endpoint = `${hub.url}/clusters/${workspace.path}:${name}`
    const controlPlaneEndpoint = { host: '127.0.0.1', port: hub.port }
    const cluster = await admin.get('clusters/acme')
    t.hasStrict(cluster, {
      spec: { controlPlaneEndpoint },
      status: { phase: 'Provisioned', controlPlaneReady: true, infrastructureReady: true, endpoint },
    })
    t.hasStrict(await admin.get('nestedcontrolplanes/acme'), {
      metadata: {
        labels: { 'cluster.x-k8s.io/cluster-name': 'acme' },
        ownerReferences: [{ uid: cluster.metadata.uid, controller: true }],
      },
      status: { ready: true, initialized: true, endpoint, controlPlaneEndpoint },
    })
    t.equal((await admin.get('nestedclusters/acme')).status.ready, true)
    t.equal(conditionOf(cluster, 'WorkloadsPlaced').reason, 'NoPlacement')
    t.equal((await admin.get('secrets/acme-kubeconfig')).type, 'cluster.x-k8s.io/secret')

    const kubeconfig = await admin.kubeconfig('acme')
    t.match(kubeconfig, 'current-context: "acme-admin@acme"')
    const tenant = signIn(t, kubeconfig)
    await must(tenant.request, 'POST', NAMESPACES, { metadata: { name: 'shop' } })
    t.strictSame(
      (await must(tenant.request, 'GET', `${RBAC}/clusterrolebindings`)).items
        .flatMap(({ subjects }) => subjects)
        .filter(({ kind }) => kind !== 'Group'),
      [{ kind: 'ServiceAccount', namespace: 'cellplane-system', name: 'nested-admin' }],
    )
    for (const path of ['root', workspace.path, (await hub.workspace()).path, '*']) {
      t.equal(await codeOf(signIn(t, kubeconfig, `${hub.url}/clusters/${path}`)), 403, `not in ${path}`)
    }
  },

  async 'deleting it ends all access at once, even while the tenant holds the workspace up'(t, hub) {
    const { workspace, admin } = await aTeam(hub)
    await admin.apply('nested')
    await admin.ready('acme')
    const tenant = signIn(t, await admin.kubeconfig('acme'))
    const child = (await admin.get('nestedcontrolplanes/acme')).status.workspace
    const spare = await account(tenant.request, 'spare')
    await grant(tenant.request, spare.subject, 'cluster-admin')
    const held = `${NAMESPACES}/default/configmaps`
    await must(tenant.request, 'POST', held, { metadata: { name: 'held', finalizers: ['example.com/hold'] } })
    const binding = await grant(tenant.request, 'bob', 'cluster-admin')
    await must(tenant.request, 'PATCH', binding, { metadata: { finalizers: ['example.com/hold'] } })
    const watch = await tenant.open('GET', `${NAMESPACES}?watch=1`)

    await admin.delete('clusters/acme')
    await watch.body.text()
    await untilCode(tenant, 401)
    await untilCode({ request: hub.as(spare.token, child) }, 401)
    await untilCode({ request: hub.as('bob', child) }, 403)
    await admin.until('nestedcontrolplanes/acme', (it) => /for Workspace acme-/.test(conditionOf(it, 'Ready').message))
    await admin.until('clusters/acme', ({ status }) => status.phase === 'Deleting')

    await must(hub.request, 'PATCH', `/clusters/${child}${held}/held`, { metadata: { finalizers: null } })
    await admin.untilGone('clusters/acme')
    t.strictSame(await workspacesIn(workspace), [])
    for (const resource of ['secrets', 'configmaps', 'nestedcontrolplanes', 'nestedclusters'])
      t.strictSame(namesIn(await admin.get(resource)), [], `no ${resource}`)
  },

  async 'deleting the Secret replaces the credential, and skipping the finalizer leaves nothing behind'(t, hub) {
    const { workspace, admin } = await aTeam(hub)
    await admin.apply('nested')
    await admin.ready('acme')
    const first = signIn(t, await admin.kubeconfig('acme'))
    await admin.delete('secrets/acme-kubeconfig')
    const second = signIn(t, await admin.kubeconfig('acme'))
    t.strictSame([await codeOf(first), await codeOf(second)], [401, 200])
    await must(second.request, 'DELETE', `${RBAC}/clusterrolebindings/nested-admin`)
    await untilCode(second, 200)

    // A workspace that only claims to be a control plane's is none.
    const annotations = { 'cellplane.dev/nested-control-plane': 'team/gone/1' }
    const type = { apiVersion: 'tenancy.kcp.io/v1alpha1', kind: 'Workspace' }
    await must(workspace.request, 'POST', WORKSPACES, { ...type, metadata: { name: 'other', annotations } })
    await admin.patch('clusters/acme', { spec: { paused: true } })
    await admin.patch('nestedcontrolplanes/acme', { metadata: { finalizers: null } })
    await admin.delete('nestedcontrolplanes/acme')
    await untilCode(second, 401)
    await eventually('the workspace is gone', async () => String(await workspacesIn(workspace)) === 'other')
  },

  async 'an editor gets no workspace, and no targets, that they could not get themselves'(t, hub) {
    const { workspace, admin, ann } = await aTeam(hub)
    const edge = await aTarget(t, workspace, 'edge')
    await must(workspace.request, 'POST', PLACEMENTS, aPlacement('all', {}))
    await ann.apply('nested')
    await ann.says('acme', 'Ready', 'Forbidden', /User "ann" cannot create resource "workspaces"/)
    t.strictSame(await workspacesIn(workspace), [])
    t.equal(await admin.get('secrets/acme-kubeconfig'), undefined)

    await grant(workspace.request, 'ann', CREATE_WORKSPACES)
    await ann.ready('acme')
    await ann.says('acme', 'WorkloadsPlaced', 'BindForbidden')
    const tenant = signIn(t, await ann.kubeconfig('acme'))
    const child = (await ann.get('nestedcontrolplanes/acme')).status.workspace
    t.equal(await codeOf({ request: hub.as('ann', child) }), 403, 'the kubeconfig is the only way in')
    t.strictSame(namesIn(await must(tenant.request, 'GET', PLACEMENTS)), [])
    const own = aPlacement('own', { locationWorkspace: workspace.path })
    t.equal((await tenant.request('POST', PLACEMENTS, own)).code, 403)

    for (const object of example('nested-rights'))
      await must(workspace.request, 'POST', `${RBAC}/${object.kind.toLowerCase()}s`, object)
    await ann.says('acme', 'WorkloadsPlaced', 'Placed', /is on edge$/)
    const inside = nestedIn(tenant.request, 'default')
    await inside.create('configmaps', { metadata: { name: 'settings' } })
    t.match((await edge.orderFor('ConfigMap', 'settings')).body.object.metadata.namespace, /^default-[0-9a-f]{8}$/)
    t.notOk(
      (await edge.orders()).some(({ spec }) => spec.object.kind === 'Secret'),
      'the kubeconfig stays on the hub',
    )

    await must(workspace.request, 'DELETE', `${RBAC}/clusterrolebindings/nested-control-planes`)
    await inside.until('assignments/inherited.all', ({ status }) => status.targetRefs[0].held)
  },

  async "an editor who changes an admin's Cluster works with their own rights, and a pause keeps no target"(t, hub) {
    const { workspace, admin, ann } = await aTeam(hub)
    await aTarget(t, workspace, 'edge')
    await must(workspace.request, 'POST', PLACEMENTS, aPlacement('all', {}))
    await admin.apply('nested')
    await admin.says('acme', 'WorkloadsPlaced', 'Placed')
    const tenant = signIn(t, await ann.kubeconfig('acme'))
    const copy = `${PLACEMENTS}/inherited.all`
    await must(tenant.request, 'DELETE', copy)
    await eventually('the Placement is back', () => must(tenant.request, 'GET', copy))

    await ann.patch('clusters/acme', { spec: { paused: true } })
    const held = await eventually('the Placement is refused', async () => {
      const placement = await must(tenant.request, 'GET', copy)
      return placement.status && conditionOf(placement, 'Ready').reason === 'BindForbidden' && placement
    })
    t.equal(authorOf(held).name, 'ann')
    await must(workspace.request, 'DELETE', `${PLACEMENTS}/all`)
    await eventually('the Placement is gone', async () => (await codeOf(tenant, copy)) === 404)
  },

  async "its workloads are on the target of the Cluster's namespace, and move with that"(t, hub) {
    const { workspace, admin } = await aTeam(hub)
    await Promise.all(['a', 'b', 'c'].map((name) => aTarget(t, workspace, name)))
    await must(workspace.request, 'POST', PLACEMENTS, aPlacement('one', {}))
    await admin.apply('nested')
    await admin.says('acme', 'WorkloadsPlaced', 'Placed')
    const tenant = signIn(t, await admin.kubeconfig('acme'))
    const inside = nestedIn(tenant.request, 'default')
    await inside.create('configmaps', { metadata: { name: 'settings' } })
    const chosen = ({ status }) => status.targetRefs.find(({ role }) => role === 'Chosen')?.name
    const first = chosen(await admin.get('assignments/one'))
    const assignment = await inside.until('assignments/inherited.one', chosen)
    t.strictSame(
      [chosen(assignment), assignment.status.rejected.map(({ reason }) => reason)],
      [first, ['NotNamed', 'NotNamed']],
    )
    const widening = { metadata: { annotations: { 'cellplane.dev/targets': 'a,b,c' } } }
    for (const path of ['inherited.one', 'inherited.one/status']) {
      const { code, body } = await tenant.request('PATCH', `${PLACEMENTS}/${path}`, widening)
      t.match([code, body.message], [403, /a copy of the parent's Placement one$/], `the tenant cannot widen ${path}`)
    }

    const drain = { spec: { unschedulable: true, evictAfter: new Date().toISOString() } }
    await must(workspace.request, 'PATCH', `${TARGETS}/${first}`, drain)
    const second = chosen(await admin.until('assignments/one', (it) => (chosen(it) ?? first) !== first))
    await inside.until('assignments/inherited.one', (it) => chosen(it) === second)
  },

  async "it follows its authors' rights in the workspace that holds the targets"(t, hub) {
    const [{ workspace, ann }, host] = await Promise.all([aTeam(hub), hub.workspace()])
    await aTarget(t, host, 'edge')
    await must(workspace.request, 'POST', PLACEMENTS, aPlacement('all', { locationWorkspace: host.path }))
    await grant(workspace.request, 'ann', CREATE_WORKSPACES)
    await ann.apply('nested')
    await ann.until('assignments/all', ({ status }) => status.targets.length > 0)
    await ann.ready('acme')
    await ann.says('acme', 'WorkloadsPlaced', 'BindForbidden')
    const binding = await grant(host.request, 'ann', example('nested-rights')[0].rules.slice(1))
    t.ok(await ann.says('acme', 'WorkloadsPlaced', 'Placed', /is on edge$/))
    await must(host.request, 'DELETE', binding)
    t.ok(await ann.says('acme', 'WorkloadsPlaced', 'BindForbidden'))
  },

  async "it takes nothing that is another's"(t, hub) {
    const { workspace, admin } = await aTeam(hub)
    await admin.create('secrets', { metadata: { name: 'acme-kubeconfig' }, stringData: { value: 'mine' } })
    await admin.apply('nested')
    await admin.says('acme', 'Ready', 'NameTaken', /^Secret acme-kubeconfig exists/)
    t.strictSame([await admin.kubeconfig('acme'), await workspacesIn(workspace)], ['mine', []])

    const [cluster, , plane] = example('nested')
    await admin.create('clusters', { ...cluster, metadata: { name: 'rival' } })
    await admin.says('rival', 'Ready', 'AlreadyOwned', /^NestedControlPlane acme belongs to Cluster acme$/)

    await admin.create('nestedcontrolplanes', { ...plane, metadata: { name: 'free' } })
    await grant(workspace.request, 'bob', [{ apiGroups: ['cluster.x-k8s.io'], resources: ['clusters'], verbs: ['*'] }])
    const bob = nestedIn(hub.as('bob', workspace.path), 'team')
    await bob.create('clusters', { ...cluster, metadata: { name: 'bob' }, spec: { controlPlaneRef: { name: 'free' } } })
    await bob.says('bob', 'Ready', 'Forbidden', /"bob" cannot get resource "nestedcontrolplanes"/)
    for (const name of ['bob', 'rival']) {
      await admin.delete(`clusters/${name}`)
      await admin.untilGone(`clusters/${name}`)
    }
    t.strictSame(namesIn(await admin.get('nestedcontrolplanes')), ['acme', 'free'])
  },

  async 'a restart rewrites nothing, unless the hub has a new address or a credential is old'(t) {
    let hub = await startTestHub()
    t.teardown(() => hub.stop())
    const request = (...args) => hub.request(...args)
    const team = nestedIn(request, 'default')
    async function restart(options = {}) {
      await hub.stop()
      hub = await startTestHub({ dataDir: hub.dataDir, listen: { host: '127.0.0.1', port: hub.port }, ...options })
      // They are made last, so their return shows that the hub has looked at all else.
      for (const name of ['configmaps/acme-cluster-info', 'configmaps/globex-cluster-info']) {
        await team.delete(name)
        await team.until(name)
      }
    }
    await must(request, 'POST', PLACEMENTS, aPlacement('all', {}))
    await Promise.all([team.apply('nested'), team.apply('nested-dedicated')])
    await Promise.all([team.ready('acme'), team.says('globex', 'Ready', 'NoTarget')])
    const copy = `/clusters/${(await team.get('nestedcontrolplanes/acme')).status.workspace}${PLACEMENTS}/inherited.all`
    const placement = await eventually('the Placement has a status', async () => {
      const found = await must(request, 'GET', copy)
      return found.status && found
    })
    let secrets = (await team.get('secrets')).items
    async function rewritten() {
      const known = new Set(secrets.map(({ metadata }) => metadata.resourceVersion))
      secrets = (await team.get('secrets')).items
      return namesIn({ items: secrets.filter(({ metadata }) => !known.has(metadata.resourceVersion)) })
    }
    // Within the same second, a needless write would leave no trace.
    const writtenAt = Math.max(...placement.metadata.managedFields.map(({ time }) => Date.parse(time)))
    await eventually('the next second', () => Date.now() >= writtenAt + 1000)
    await restart()
    t.strictSame(await rewritten(), [])
    t.strictSame(await must(request, 'GET', copy), placement)

    const { now } = Date
    t.teardown(() => void (Date.now = now))
    const daysLater = (days) => (Date.now = () => now() + days * 86_400_000)
    daysLater(200)
    await restart()
    t.strictSame(await rewritten(), ['acme-kubeconfig'], 'a token is renewed at half its life')
    t.strictSame(await must(request, 'GET', copy), placement, 'nor did the first restart write later on')
    Date.now = now

    const externalUrl = `https://localhost:${hub.port}`
    await restart({ externalUrl })
    await team.until('clusters/acme', ({ status }) => status.controlPlaneEndpoint.host === 'localhost')
    t.match(await team.kubeconfig('acme'), `server: "${externalUrl}/clusters/root:acme-`)

    daysLater(650)
    await team.delete('configmaps/globex-cluster-info')
    await team.until('configmaps/globex-cluster-info')
    const renewed = new Set(await rewritten())
    t.strictSame(
      namesIn({ items: secrets }).filter((name) => !renewed.has(name)),
      ['globex-ca', 'globex-etcd', 'globex-proxy', 'globex-sa'],
      'certificates are renewed, and what signs them is not',
    )
  },
}
