import { PLAN_PATH } from '../../apis/cellplane/plan.js'
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { shapeOf } from '../../schemas/shape.js'
import { serviceKind } from '../../src/registry/kinds/core/service.js'
import { clone } from '../../src/runtime/json.js'
import { eventually } from '../support/eventually.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { succeeded } from '../support/synced-pair.js'
import t from '../support/tap.js'

let hub = await startTestHub()
t.teardown(() => hub.stop())

const PLACEMENTS = '/apis/scheduling.kcp.io/v1alpha1/placements'
const OVERRIDES = '/apis/cellplane.dev/v1alpha1/namespaces/app/overrides'
const DELIVERIES = '/apis/cellplane.dev/v1alpha1/namespaces/app/deliveries'
const RBAC = '/apis/rbac.authorization.k8s.io/v1/namespaces/app'

const manifest = (apiVersion, kind, name, body = {}) => ({ apiVersion, kind, metadata: { name }, ...body })
const namespace = manifest('v1', 'Namespace', 'app')
const placement = (spec = {}) =>
  manifest('scheduling.kcp.io/v1alpha1', 'Placement', 'all', { spec: { numberOfTargets: 'All', ...spec } })
const service = (spec = {}) => manifest('v1', 'Service', 'web', { spec: { ports: [{ port: 80 }], ...spec } })
const deployment = manifest('apps/v1', 'Deployment', 'web', {
  spec: {
    replicas: 4,
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image: 'web:1' }] } },
  },
})
const override = (name, { apiVersion, kind }, rules, resource = {}) =>
  manifest('cellplane.dev/v1alpha1', 'Override', name, {
    spec: { resources: [{ apiVersion, kind, ...resource }], rules },
  })

const warningsOf = ({ headers }) => [headers.warning ?? []].flat().map((it) => JSON.parse(it.slice('299 - '.length)))
const plan = async (workspace, objects, headers = {}) =>
  succeeded(await workspace.request('POST', PLAN_PATH, { objects, namespace: 'app' }, headers)).objects

/** A workspace with the targets `new`, and `old`, which lacks one field of Services and drops another in silence. */
async function withTargets(t) {
  const workspace = await hub.workspace()
  const syncers = await Promise.all(['new', 'old'].map((name) => fakeSyncer(workspace, name)))
  t.teardown(() => Promise.all(syncers.map((syncer) => syncer.close())))
  await Promise.all(syncers.map((syncer) => syncer.join()))
  const shape = clone(shapeOf(serviceKind.versions[0].schema()))
  delete shape.fields.spec.fields.trafficDistribution
  const services = { group: '', resource: 'services' }
  const verifiedFields = ['spec.ports[].port', 'spec.ports[].protocol', 'spec.ports[].targetPort', 'spec.type']
  succeeded(
    await syncers[1].request('POST', syncerPaths.reports, {
      resources: [{ ...services, versions: ['v1'], state: 'Accepted', negotiatedVersion: 'v1', shape }],
      findings: [{ ...services, version: 'v1', droppedFields: ['spec.ports[].appProtocol'], verifiedFields }],
    }),
  )
  await eventually('the default Location exists', async () =>
    succeeded(await workspace.request('GET', '/apis/scheduling.kcp.io/v1alpha1/locations/default')),
  )
  return { workspace, syncers }
}

async function place(workspace, spec = {}) {
  succeeded(await workspace.request('POST', PLACEMENTS, placement(spec)))
  succeeded(await workspace.request('POST', '/api/v1/namespaces', namespace))
}

t.test('a plan tries a whole set, and stores nothing', async (t) => {
  const { workspace } = await withTargets(t)
  const bigger = override('bigger', deployment, [{ targets: { names: ['old'] }, patch: { spec: { replicas: 7 } } }])
  const skewed = service({ trafficDistribution: 'PreferClose', ports: [{ port: 80, appProtocol: 'h2' }] })
  const objects = [deployment, skewed, bigger, placement({ replicaScheduling: 'Divide' }), namespace]
  const invalid = manifest('v1', 'ConfigMap', 'Bad')
  const [web, skew, ...others] = await plan(workspace, [...objects, invalid, manifest('x/v1', 'X', 'x'), 7])

  const common = { namespace: 'app', version: 'v1', outcome: 'Apply' }
  t.strictSame(
    web.targets.map(({ unverified, ...rest }) => rest),
    [
      { target: 'new', ...common, replicas: 2 },
      { target: 'old', ...common, replicas: 7, overrides: ['bigger[0]'] },
    ],
  )
  t.hasStrict(skew.targets, [{ outcome: 'Apply' }, { outcome: 'Blocked', lostFields: ['spec.trafficDistribution'] }])
  t.match(
    others.map(({ error, note, targets }) => error ?? note ?? targets.length),
    [
      'overrides are not synced',
      'placements are not synced',
      2,
      'ConfigMap "Bad" is invalid',
      'no matches for kind "X"',
      'no matches',
    ],
  )

  const [gated] = await plan(workspace, [service({ ports: [{ port: 80, appProtocol: 'h2' }] }), placement(), namespace])
  t.hasStrict(gated.targets[1], {
    outcome: 'Blocked',
    lostFields: ['spec.ports[0].appProtocol'],
    unverified: ['spec.sessionAffinity'],
  })

  t.equal((await workspace.request('GET', '/api/v1/namespaces/app')).code, 404)
  for (const path of [
    PLACEMENTS,
    OVERRIDES,
    DELIVERIES,
    '/apis/cellplane.dev/v1alpha1/assignments',
    '/api/v1/services',
  ]) {
    t.strictSame(succeeded(await workspace.request('GET', path)).items, [], path)
  }
  t.equal((await plan(workspace, [deployment]))[0].error, 'namespaces "app" not found')
  t.equal(
    (await plan(workspace, [deployment, namespace]))[0].note,
    'no Placement has anything to place in the namespace app',
  )
  t.equal((await workspace.request('POST', PLAN_PATH, { objects: {} })).code, 400)
})

t.test('a write is warned of the same losses, and an Override of what it would block', async (t) => {
  const { workspace, syncers } = await withTargets(t)
  await place(workspace)
  const post = async (path, object) => warningsOf(await workspace.request('POST', path, object))
  t.strictSame(await post('/api/v1/namespaces/app/services', service({ trafficDistribution: 'PreferClose' })), [
    'Blocked on target old: the cluster cannot hold spec.trafficDistribution; to apply the rest, annotate the object with cellplane.dev/on-field-loss=Drop',
  ])
  const annotations = { 'cellplane.dev/on-field-loss': 'Drop' }
  t.strictSame(
    warningsOf(await workspace.request('PATCH', '/api/v1/namespaces/app/services/web', { metadata: { annotations } })),
    ['Fields dropped on target old: the cluster cannot hold spec.trafficDistribution; the rest is applied'],
  )
  t.strictSame(await post('/apis/apps/v1/namespaces/app/deployments', deployment), [])

  const role = (name, labels) => ({ metadata: { name, labels } })
  t.strictSame(await post(`${RBAC}/roles`, role('ours', undefined)), [])
  t.strictSame(await post(`${RBAC}/roles`, role('chart', { 'app.kubernetes.io/managed-by': 'Helm' })), [
    "Skipped on targets new, old: the target's extraResources do not list roles.rbac.authorization.k8s.io",
  ])

  const renaming = override('renaming', deployment, [
    { targets: { names: ['new'] }, patch: { metadata: { name: 'x' } } },
  ])
  const message = 'the Override rule renaming[0] may not change metadata.name'
  await syncers[0].orderFor('Deployment', 'web')
  t.hasStrict((await plan(workspace, [renaming]))[1], {
    name: 'web',
    targets: [{ outcome: 'Blocked', message }, { outcome: 'Apply' }],
  })
  t.strictSame(await post(OVERRIDES, renaming), [`Deployment web: Blocked on target new: ${message}`])
  t.hasStrict((await syncers[0].orderFor('Deployment', 'web', 'Hold')).status, {
    phase: 'Blocked',
    message,
    overrides: ['renaming[0]'],
  })
  await workspace.request('DELETE', `${OVERRIDES}/renaming`)
  t.equal((await syncers[0].orderFor('Deployment', 'web')).status.overrides, undefined)
})

t.test('an Override cannot get round a quota', async (t) => {
  const { workspace, syncers } = await withTargets(t)
  await place(workspace)
  const QUOTAS = '/api/v1/namespaces/app/resourcequotas'
  await workspace.request('POST', QUOTAS, {
    metadata: { name: 'q' },
    spec: { hard: { 'services.loadbalancers': '0' } },
  })
  await workspace.request(
    'POST',
    OVERRIDES,
    override('open', service(), [{ patch: { spec: { type: 'LoadBalancer' } } }]),
  )
  succeeded(await workspace.request('POST', '/api/v1/namespaces/app/services', service()))
  t.equal(
    (await syncers[0].orderFor('Service', 'web', 'Hold')).status.message,
    "the Override rule open[0] would use more services.loadbalancers than the namespace's ResourceQuota has counted",
  )
  await workspace.request('DELETE', `${QUOTAS}/q`)
  t.equal((await syncers[0].orderFor('Service', 'web')).body.object.spec.type, 'LoadBalancer')
})

t.test('an Override is checked when it is written', async (t) => {
  const workspace = await hub.workspace()
  await workspace.request('POST', '/api/v1/namespaces', namespace)
  const faults = async (object) =>
    (await workspace.request('POST', OVERRIDES, object)).body.details.causes.map((it) => it.field)
  const rules = [
    {},
    { patch: {}, jsonPatch: [{ op: 'add', path: 'spec' }] },
    { patch: {}, targets: { cells: { 'a.b': 'c' } } },
  ]
  t.strictSame(await faults(override('o', deployment, rules)), [
    'spec.rules[0].patch',
    'spec.rules[1].jsonPatch',
    'spec.rules[1].jsonPatch[0].path',
    'spec.rules[1].jsonPatch[0].value',
    'spec.rules[2].targets.cells',
  ])
  const selecting = (apiVersion, kind) => faults(override('o', { apiVersion, kind }, [{ patch: {} }]))
  t.strictSame(await selecting('rbac.authorization.k8s.io/v1', 'RoleBinding'), ['spec.resources[0].apiVersion'])
  t.strictSame(await selecting('apps/v1', 'Deploymnet'), ['spec.resources[0]'])
  const nulls = [{ patch: { spec: { paused: null } } }, { jsonPatch: [{ op: 'test', path: '/a', value: null }] }]
  t.strictSame(
    succeeded(await workspace.request('POST', OVERRIDES, override('o', deployment, nulls))).spec.rules,
    nulls,
  )
})

t.test('Overrides and plans take the rights of whoever asks', async (t) => {
  const workspace = await hub.workspace()
  await workspace.request('POST', '/api/v1/namespaces', namespace)
  const rules = [
    { apiGroups: ['cellplane.dev'], resources: ['overrides'], verbs: ['*'] },
    { apiGroups: ['apps'], resources: ['deployments'], resourceNames: ['web'], verbs: ['get', 'patch'] },
    { apiGroups: [''], resources: ['secrets'], verbs: ['patch'] },
  ]
  succeeded(await workspace.request('POST', `${RBAC}/roles`, { metadata: { name: 'jo' }, rules }))
  const binding = {
    metadata: { name: 'jo' },
    roleRef: { kind: 'Role', name: 'jo' },
    subjects: [{ kind: 'User', name: 'jo' }],
  }
  succeeded(await workspace.request('POST', `${RBAC}/rolebindings`, binding))
  const asJo = { 'impersonate-user': 'jo' }
  const secret = manifest('v1', 'Secret', 'key')
  const write = async (object) => (await workspace.request('POST', OVERRIDES, object, asJo)).body
  const nothing = [{ patch: {} }]

  t.equal((await write(override('one', deployment, nothing, { name: 'web' }))).kind, 'Override')
  t.match((await write(override('all', deployment, nothing))).message, 'User "jo" cannot get deployments.apps, which')
  t.match((await write(override('guess', secret, nothing))).message, 'User "jo" cannot get secrets, which')
  succeeded(await workspace.request('POST', OVERRIDES, override('theirs', secret, nothing)))
  const { spec } = override('theirs', deployment, nothing, { name: 'web' })
  t.equal((await workspace.request('PATCH', `${OVERRIDES}/theirs`, { spec }, asJo)).code, 403)

  const planned = await plan(workspace, [secret, deployment, override('guess', secret, nothing)], asJo)
  t.match(
    planned.map(({ error }) => error),
    ['cannot get it in the namespace "app"', 'cannot create it', 'cannot get secrets'],
  )
})

t.test('tenants of one target', async (t) => {
  const infra = await hub.workspace()
  const edge = await fakeSyncer(infra, 'edge')
  t.teardown(() => edge.close())
  await edge.join()
  const tenants = [await hub.workspace(), await hub.workspace()]
  for (const tenant of tenants) await place(tenant, { locationWorkspace: infra.path })
  const request = (tenant, method, path, body = undefined) =>
    hub.request(method, `/clusters/${tenant.path}${path}`, body)

  await t.test('are warned of a DNS name that will differ, until they have a grant', async (t) => {
    const config = { metadata: { generateName: 'c' }, data: { db: 'db.app.svc:5432', other: 'x.unknown.svc' } }
    const write = async () =>
      warningsOf(await request(tenants[0], 'POST', '/api/v1/namespaces/app/configmaps?dryRun=All', config))
    const warnings = await write()
    t.equal(warnings.length, 1)
    t.match(warnings[0], /^app\.svc will not resolve .* is app-[0-9a-f]{8}\.svc; .* list app in spec\.namespaceGrants/)
    const namespaceGrants = [{ workspace: tenants[0].path, namespaces: ['app'] }]
    await infra.request('PATCH', '/apis/workload.kcp.io/v1alpha1/synctargets/edge', { spec: { namespaceGrants } })
    t.strictSame(await write(), [])
  })

  await t.test("are warned of a NetworkPolicy's peer that is outside their workspace", async (t) => {
    const named = (name) => ({ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } })
    const to = [
      named('kube-system'),
      named('app'),
      { namespaceSelector: { matchExpressions: [{ key: 'name', operator: 'In', values: ['app', 'monitoring'] }] } },
      { namespaceSelector: {} },
      { namespaceSelector: {}, podSelector: { matchLabels: { 'k8s-app': 'kube-dns' } } },
      { namespaceSelector: { matchLabels: { role: 'ingress' } } },
      { podSelector: {} },
    ]
    const policy = { metadata: { name: 'out' }, spec: { egress: [{ to }] } }
    const path = '/apis/networking.k8s.io/v1/namespaces/app/networkpolicies?dryRun=All'
    const warnings = warningsOf(await request(tenants[1], 'POST', path, policy))
    t.strictSame(
      warnings.map((it) => it.split(': ')[0]),
      [0, 2, 4, 5].map((i) => `spec.egress[0].to[${i}]`),
    )
    await place(infra)
    t.strictSame(warningsOf(await request(infra, 'POST', path, policy)), [], "the target's own workspace is not")
  })

  await t.test("name no namespace that could be another workspace's, under Same", async (t) => {
    const roleBindings = { group: 'rbac.authorization.k8s.io', resource: 'rolebindings' }
    const set = async (spec) =>
      succeeded(await infra.request('PATCH', '/apis/workload.kcp.io/v1alpha1/synctargets/edge', { spec }))
    function naming(namespace) {
      const term = { namespaces: [namespace], topologyKey: 'zone' }
      const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } }
      return [
        manifest('v1', 'Pod', 'near', { spec: { ...deployment.spec.template.spec, affinity } }),
        manifest('rbac.authorization.k8s.io/v1', 'RoleBinding', 'lend', {
          roleRef: { apiGroup: roleBindings.group, kind: 'ClusterRole', name: 'view' },
          subjects: [{ kind: 'ServiceAccount', name: 'default', namespace }],
        }),
      ]
    }
    const outcomes = async (namespace) =>
      (await plan(tenants[1], naming(namespace))).map(({ targets: [{ outcome, reason }] }) => reason ?? outcome)
    await set({ extraResources: [roleBindings] })
    await eventually('bindings are offered', async () => (await edge.join(), (await outcomes('db'))[1] === 'Apply'))
    t.strictSame(await outcomes('db'), ['Apply', 'Apply'], 'isolated, it is their own')
    await set({ namespaceMapping: 'Same' })
    t.strictSame(await outcomes('db'), ['ForeignNamespace', 'ForeignNamespace'])
    t.strictSame(await outcomes('app'), ['Apply', 'Apply'])
    await set({ namespaceGrants: [{ workspace: tenants[1].path, namespaces: ['db'] }] })
    t.strictSame(await outcomes('db'), ['Apply', 'Apply'])
    await set({ namespaceMapping: 'Auto', namespaceGrants: [{ workspace: tenants[0].path, namespaces: ['app'] }] })
  })

  await t.test('keep an Ingress host until their copy has given it up, also across a restart', async (t) => {
    const INGRESSES = '/apis/networking.k8s.io/v1/namespaces/app/ingresses'
    const serving = (name, host) => ({ metadata: { name }, spec: { rules: [{ host }] } })
    const [first, second] = tenants
    await request(first, 'POST', INGRESSES, serving('holder', 'shop.example.com'))
    await edge.orderFor('Ingress', 'holder')
    t.match(warningsOf(await request(second, 'POST', INGRESSES, serving('waiter', '*.example.com'))), [
      /^Blocked on target edge: spec\.rules\[0\]\.host/,
    ])
    t.equal((await edge.orderFor('Ingress', 'waiter', 'Hold')).status.reason, 'HostTaken')

    await hub.stop()
    hub = await startTestHub({ dataDir: hub.dataDir, listen: { host: '127.0.0.1', port: hub.port } })
    await edge.heartbeat()
    await request(first, 'PATCH', `${INGRESSES}/holder`, serving('holder', 'shop.example.org'))
    const moved = await eventually('the holder is ordered to move', async () => {
      const order = await edge.orderFor('Ingress', 'holder')
      return order.body?.object.spec.rules[0].host === 'shop.example.org' && order
    })
    const late = await request(second, 'POST', `${INGRESSES}?dryRun=All`, serving('late', 'shop.example.com'))
    t.match(warningsOf(late), [/^Blocked on target edge/], 'the copy may still serve the old host')

    succeeded(await edge.report(moved, { phase: 'Synced' }))
    t.equal((await edge.orderFor('Ingress', 'waiter')).body.object.spec.rules[0].host, '*.example.com')
  })
})
