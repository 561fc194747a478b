import { PLAN_PATH } from '../../../apis/cellplane/plan.js'
import { eventually } from '../../support/eventually.js'
import { TARGETS } from '../../support/fake-syncer.js'
import { succeeded } from '../../support/synced-pair.js'

const OURS = 'cellplane.dev/v1alpha1'
const RBAC = 'rbac.authorization.k8s.io'
const podSpec = { containers: [{ name: 'web', image: 'web:1' }] }

const pathOf = (apiVersion, namespace, rest) =>
  `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${rest}`

const copyAt = (cluster, path, check = (copy): unknown => copy) =>
  eventually(`${path} passes ${check}`, async () => {
    const copy = succeeded(await cluster.request('GET', path))
    return check(copy) && copy
  })

async function placeAll(workspace, spec = {}) {
  const placement = { kind: 'Placement', metadata: { name: 'all' }, spec: { numberOfTargets: 'All', ...spec } }
  succeeded(await workspace.request('POST', '/apis/scheduling.kcp.io/v1alpha1/placements', placement))
}

/** Makes a namespace on the hub. */
async function inside(workspace, namespace, metadata = {}) {
  succeeded(await workspace.request('POST', '/api/v1/namespaces', { metadata: { name: namespace, ...metadata } }))
  const request = (method, apiVersion, rest, body = undefined) =>
    workspace.request(method, pathOf(apiVersion, namespace, rest), body)
  const create = async (apiVersion, resource, name, body) =>
    succeeded(await request('POST', apiVersion, resource, { ...body, metadata: { name, ...body.metadata } }))
  /** The status of an object's Delivery, once it has that phase and passes the check. */
  const delivery = (name, phase, check = (delivery): unknown => delivery) =>
    eventually(`${namespace}/${name} is ${phase}`, async () => {
      const { items } = succeeded(await request('GET', OURS, `deliveries?fieldSelector=spec.object.name=${name}`))
      const found = items.find((it) => it.status.phase === phase && check(it))
      if (!found) throw new Error(JSON.stringify(items.map(({ status }) => status)))
      return found.status
    })
  return { request, create, delivery }
}

export default {
  async 'Overrides reach their targets, and outlast edits of either side'(t, { hub, unique, join }) {
    const workspace = await hub.workspace()
    const [eu, us] = await Promise.all([
      join(t, workspace, 'eu', '1.20', { spec: { cells: { region: 'eu' } } }),
      join(t, workspace, 'us', '1.34', { spec: { cells: { region: 'us' } } }),
    ])
    await placeAll(workspace)
    const name = unique('overrides')
    const app = await inside(workspace, name)
    const labels = { app: 'web' }
    await app.create('apps/v1', 'deployments', 'web', {
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } },
    })
    const containing = (container) => ({
      spec: { template: { spec: { containers: [{ name: 'web', ...container }] } } },
    })
    const rules = [
      { targets: { cells: { region: 'eu' } }, patch: containing({ env: [{ name: 'REGION', value: 'eu' }] }) },
      { targets: { names: ['eu'] }, jsonPatch: [{ op: 'replace', path: '/spec/replicas', value: 2 }] },
    ]
    const resources = [{ apiVersion: 'apps/v1', kind: 'Deployment' }]
    await app.create(OURS, 'overrides', 'regional', { kind: 'Override', spec: { resources, rules } })
    succeeded(await app.request('PATCH', 'apps/v1', 'deployments/web', containing({ image: 'web:2' })))

    const path = pathOf('apps/v1', name, 'deployments/web')
    const summary = ({ spec }) => [
      spec.replicas,
      spec.template.spec.containers[0].image,
      spec.template.spec.containers[0].env?.[0].value,
    ]
    const copy = await copyAt(eu.cluster, path, (it) => String(summary(it)) === '2,web:2,eu')
    t.strictSame(summary(await copyAt(us.cluster, path, (it) => summary(it)[1] === 'web:2')), [1, 'web:2', undefined])
    t.strictSame((await app.delivery('web', 'Synced', ({ spec }) => spec.target === 'eu')).overrides, [
      'regional[0]',
      'regional[1]',
    ])

    const broken = [...rules, { targets: { names: ['eu'] }, patch: { spec: { replicas: -1 } } }]
    succeeded(await app.request('PATCH', OURS, 'overrides/regional', { spec: { rules: broken } }))
    t.match((await app.delivery('web', 'Blocked')).message, 'regional[2] makes spec.replicas invalid')
    t.strictSame((await copyAt(eu.cluster, path)).spec, copy.spec, 'the copy stays as it was')

    succeeded(await app.request('DELETE', OURS, 'overrides/regional'))
    const restored = await copyAt(eu.cluster, path, (it) => it.spec.replicas === 1)
    t.strictSame([restored.metadata.uid, ...summary(restored)], [copy.metadata.uid, 1, 'web:2', undefined])
  },

  async 'same-name-two-workspaces'(t, { hub, unique, join }) {
    const [infra, ...tenants] = await Promise.all([hub.workspace(), hub.workspace(), hub.workspace()])
    const { cluster } = await join(t, infra, 'shared', '1.20')
    const name = unique('app')
    const [a, b] = await Promise.all(
      tenants.map(async (tenant) => {
        await placeAll(tenant, { locationWorkspace: infra.path })
        const app = await inside(tenant, name, { labels: { 'cellplane.dev/workspace': infra.id } })
        await app.create('v1', 'configmaps', 'cfg', { data: { owner: tenant.id } })
        const { namespace } = await app.delivery('cfg', 'Synced')
        return { ...app, id: tenant.id, namespace, path: pathOf('v1', namespace, 'configmaps/cfg') }
      }),
    )
    for (const { id, namespace, path } of [a, b]) {
      t.match(namespace, new RegExp(`^${name}-[0-9a-f]{8}$`))
      t.strictSame((await copyAt(cluster, path)).data, { owner: id })
      const { labels } = (await copyAt(cluster, `/api/v1/namespaces/${namespace}`)).metadata
      t.hasStrict(labels, { 'cellplane.dev/workspace': id, 'cellplane.dev/namespace': name })
    }
    const survivor = await copyAt(cluster, b.path)

    const containers = [{ ...podSpec.containers[0], securityContext: { privileged: true } }]
    await a.create('v1', 'pods', 'root', { spec: { containers } })
    t.equal((await a.delivery('root', 'Blocked')).reason, 'PodSecurity')
    t.equal((await cluster.request('GET', pathOf('v1', a.namespace, 'pods/root'))).code, 404)

    await placeAll(infra)
    const lookalike = await inside(infra, b.namespace, { annotations: { 'cellplane.dev/adopt': 'overwrite' } })
    await lookalike.create('v1', 'configmaps', 'cfg', { data: { owner: infra.id } })
    await lookalike.delivery('cfg', 'Blocked')

    succeeded(await a.request('DELETE', 'v1', 'configmaps/cfg'))
    await eventually('the first copy is gone', async () => (await cluster.request('GET', a.path)).code === 404)
    t.strictSame(
      await copyAt(cluster, b.path),
      survivor,
      "not even the target's own workspace enters a tenant's namespace",
    )
  },

  async 'under Same the first workspace keeps a name, and only a grant enters what was there'(
    t,
    { hub, unique, join },
  ) {
    const [infra, ...tenants] = await Promise.all([hub.workspace(), hub.workspace(), hub.workspace()])
    const { cluster } = await join(t, infra, 'shared', '1.34', { spec: { namespaceMapping: 'Same' } })
    const [name, existing] = [unique('app'), unique('existing')]
    succeeded(await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: existing } }))
    for (const tenant of tenants) await placeAll(tenant, { locationWorkspace: infra.path })
    async function configure(tenant, namespace, object, phase) {
      const app = await inside(tenant, namespace, { annotations: { 'cellplane.dev/adopt': 'overwrite' } })
      await app.create('v1', 'configmaps', object, { data: { owner: tenant.id } })
      await app.delivery(object, phase)
      return app
    }
    await configure(tenants[0], name, 'first', 'Synced')
    await configure(tenants[1], name, 'second', 'Blocked')
    const waiting = await configure(tenants[1], existing, 'third', 'Blocked')
    t.equal((await cluster.request('GET', pathOf('v1', existing, 'configmaps/third'))).code, 404)

    const namespaceGrants = [{ workspace: tenants[1].path, namespaces: [name, existing] }]
    succeeded(await infra.request('PATCH', `${TARGETS}/shared`, { spec: { namespaceGrants } }))
    t.equal((await waiting.delivery('third', 'Synced')).namespace, existing)
    t.equal((await cluster.request('GET', pathOf('v1', name, 'configmaps/second'))).code, 404)
  },

  async 'version-skew'(t, { hub, unique, join }) {
    const workspace = await hub.workspace()
    const versionPreferences = [{ group: 'batch', resource: 'cronjobs', versions: ['v1beta1'] }]
    const [old] = await Promise.all([
      join(t, workspace, 'old', '1.20'),
      join(t, workspace, 'picky', '1.34', { spec: { versionPreferences } }),
    ])
    await placeAll(workspace)
    const name = unique('skew')
    const app = await inside(workspace, name)
    const spec = {
      schedule: '0 0 1 1 *',
      jobTemplate: { spec: { template: { spec: { ...podSpec, restartPolicy: 'Never' } } } },
    }
    const copies = []
    for (const version of ['v1', 'v1beta1']) {
      await app.create(`batch/${version}`, 'cronjobs', version, { spec })
      t.equal((await app.delivery(version, 'Synced', (it) => it.spec.target === 'old')).version, 'v1beta1')
      t.equal((await app.delivery(version, 'Blocked', (it) => it.spec.target === 'picky')).reason, 'Incompatible')
      copies.push((await copyAt(old.cluster, pathOf('batch/v1beta1', name, `cronjobs/${version}`))).spec)
    }
    t.strictSame(copies[0], copies[1])

    const planOnOld = async (more) => {
      const objects = [
        { apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name: 'new' }, spec: { ...spec, ...more } },
      ]
      return succeeded(await workspace.request('POST', PLAN_PATH, { objects, namespace: name })).objects[0].targets[0]
    }
    t.hasStrict(await planOnOld({ timeZone: 'Etc/UTC' }), {
      outcome: 'Blocked',
      version: 'v1beta1',
      lostFields: ['spec.timeZone'],
    })
    await eventually('what has been applied counts as verified', async () => !(await planOnOld({})).unverified)
    t.strictSame((await planOnOld({ startingDeadlineSeconds: 5 })).unverified, ['spec.startingDeadlineSeconds'])
  },

  async extraResources(t, { hub, unique, join }) {
    const workspace = await hub.workspace()
    const { cluster } = await join(t, workspace, 'edge', '1.34', { spec: { namespaceMapping: 'Isolated' } })
    await placeAll(workspace)
    const name = unique('rights')
    const app = await inside(workspace, name)
    const metadata = { labels: { 'app.kubernetes.io/managed-by': 'Helm' } }
    const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }]
    const [person, account] = [
      { kind: 'User', name: 'jo' },
      { kind: 'ServiceAccount', name: 'runner', namespace: name },
    ]
    const roleRef = { kind: 'Role', name: 'reader' }
    await app.create('v1', 'serviceaccounts', 'runner', {})
    await app.create(`${RBAC}/v1`, 'roles', 'reader', { metadata, rules })
    await app.create(`${RBAC}/v1`, 'rolebindings', 'people', { roleRef, subjects: [person] })
    await app.create(`${RBAC}/v1`, 'rolebindings', 'readers', { roleRef, subjects: [person, account] })
    const clusterRole = pathOf(`${RBAC}/v1`, '', `clusterroles/${name}`)
    succeeded(await workspace.request('POST', pathOf(`${RBAC}/v1`, '', 'clusterroles'), { metadata: { name }, rules }))
    t.equal((await app.delivery('reader', 'Skipped')).reason, 'Withheld')

    const extraResources = ['roles', 'rolebindings', 'clusterroles'].map((resource) => ({ group: RBAC, resource }))
    succeeded(await workspace.request('PATCH', `${TARGETS}/edge`, { spec: { extraResources } }))
    const { namespace } = await app.delivery('readers', 'Synced')
    t.strictSame((await copyAt(cluster, pathOf(`${RBAC}/v1`, namespace, 'roles/reader'))).rules, rules)
    const { items } = await copyAt(cluster, pathOf(`${RBAC}/v1`, namespace, 'rolebindings'))
    t.strictSame(
      items.map(({ subjects }) => subjects),
      [[{ ...account, namespace }]],
    )
    t.strictSame((await copyAt(cluster, clusterRole)).rules, rules)
    succeeded(await workspace.request('DELETE', clusterRole))
    await eventually('the ClusterRole is gone', async () => (await cluster.request('GET', clusterRole)).code === 404)
  },
}
