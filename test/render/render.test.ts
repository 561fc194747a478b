import { shapeOf } from '../../schemas/shape.js'
import { storageApi } from '../../src/registry/api.js'
import { decode } from '../../src/registry/decoding.js'
import { identityHashOf } from '../../src/registry/kinds/exports/identity.js'
import { builtInKinds } from '../../src/registry/kinds/index.js'
import { recordOwnership } from '../../src/registry/ownership.js'
import { structuralSchema } from '../../src/registry/structural/index.js'
import { customSyncRules } from '../../src/render/custom.js'
import { isOrdered } from '../../src/render/extra.js'
import { judgeFields } from '../../src/render/findings.js'
import { namespaceOnTarget } from '../../src/render/namespaces.js'
import { render } from '../../src/render/render.js'
import { namespacesSpelledOut } from '../../src/render/service-names.js'
import { errors } from '../../src/runtime/errors.js'
import { clone } from '../../src/runtime/json.js'
import t from '../support/tap.js'

const kindOf = (name) => builtInKinds.find(({ kind }) => kind === name)

function deepFreeze(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze)
  return value
}

/** As the hub would store it. Frozen, because rendering may alter nothing that it is given. */
function stored(kind, body) {
  const api = storageApi(kind)
  const request = { api, cluster: 'home', namespace: kind.namespaced ? 'app' : '', name: '' }
  const metadata = { name: 'web', ...body.metadata }
  const object = decode(request, clone({ kind: kind.kind, ...body, metadata }), { manager: 'test' })
  recordOwnership(request, object, undefined, { manager: 'test' })
  Object.assign(object.metadata, { uid: 'hub-uid', resourceVersion: '7', generation: 3 })
  kind.prepareCreate?.(object)
  return { kind, object: deepFreeze(clone(object)) }
}
const a = (name, body = {}) => stored(kindOf(name), body)

function destination(kind, { spec = {}, version = kind.versions[0].name, offer = {}, ...rest } = {}) {
  const synced = {
    group: kind.group,
    resource: kind.plural,
    state: 'Accepted',
    negotiatedVersion: version,
    identityHash: identityHashOf(kind),
    ...offer,
  }
  const target = {
    metadata: { name: 'edge', labels: { tier: 'edge' } },
    spec: { onFieldLoss: 'Block', namespaceMapping: 'Auto', cells: { region: 'eu' }, ...spec },
    status: { syncedResources: [synced] },
  }
  return { ref: { cluster: 'home', name: 'edge', uid: 'u' }, target, workspace: 'home', namespace: 'app', ...rest }
}
const rendered = async ({ kind, object }, options) => clone(await render(kind, object, destination(kind, options)))

const template = (spec = {}) => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'web', image: 'web:1' }], ...spec },
})
const deployment = (podSpec = {}, metadata = {}) =>
  a('Deployment', {
    metadata,
    spec: { replicas: 4, selector: { matchLabels: { app: 'web' } }, template: template(podSpec) },
  })

const overriding = ({ object: { apiVersion, kind } }, rules, { name = 'o', priority = 0, resource = {} } = {}) =>
  deepFreeze({ metadata: { name }, spec: { priority, resources: [{ apiVersion, kind, ...resource }], rules } })
const overridden = (subject, ...rules) => rendered(subject, { overrides: [overriding(subject, rules)] })

t.test('what belongs to the hub, its tools or one cluster stays behind', async (t) => {
  const metadata = {
    labels: { team: 'a', 'cellplane.dev/target-uid': 'forged', 'kustomize.toolkit.fluxcd.io/name': 'x' },
    annotations: { note: 'kept', 'argocd.argoproj.io/tracking-id': 'x', 'cellplane.dev/on-field-loss': 'Drop' },
    finalizers: ['example.com/hub'],
    ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: 'owner-uid' }],
  }
  t.strictSame(await rendered(a('ConfigMap', { metadata, data: { a: '1' } })), {
    version: 'v1',
    phase: 'Pending',
    body: {
      object: {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: 'web', namespace: 'app', labels: { team: 'a' }, annotations: { note: 'kept' } },
        data: { a: '1' },
      },
      defaulted: [],
      onFieldLoss: 'Drop',
    },
  })
  t.strictSame((await rendered(a('Service', { spec: { ports: [{ port: 80 }] } }))).body.object.spec, {
    ports: [{ port: 80, protocol: 'TCP', targetPort: 80 }],
    type: 'ClusterIP',
    sessionAffinity: 'None',
    internalTrafficPolicy: 'Cluster',
  })
})

t.test('a field that the target lacks is a loss unless it holds its default', async (t) => {
  const cronJob = (spec, metadata = {}) => {
    const jobTemplate = { spec: { template: template({ restartPolicy: 'Never', hostUsers: true }) } }
    return a('CronJob', { metadata, spec: { schedule: '* * * * *', jobTemplate, ...spec } })
  }
  const shape = clone(shapeOf(kindOf('CronJob').versions[0].schema()))
  delete shape.fields.spec.fields.timeZone
  delete shape.fields.spec.fields.jobTemplate.fields.spec.fields.template.fields.spec.fields.hostUsers
  const old = { version: 'v1beta1', shape }

  const { body, lostFields } = await rendered(cronJob({}), old)
  t.equal(body.object.apiVersion, 'batch/v1beta1')
  t.strictSame([lostFields, body.object.spec.jobTemplate.spec.template.spec.hostUsers], [undefined, undefined])
  t.strictSame(await rendered(cronJob({ timeZone: 'Etc/UTC' }), old), {
    version: 'v1beta1',
    phase: 'Blocked',
    reason: 'FieldLoss',
    lostFields: ['spec.timeZone'],
    message:
      'the cluster cannot hold spec.timeZone; to apply the rest, annotate the object with cellplane.dev/on-field-loss=Drop',
  })
  const dropped = await rendered(cronJob({ timeZone: 'Etc/UTC' }), { ...old, spec: { onFieldLoss: 'Drop' } })
  t.strictSame([dropped.lostFields, dropped.body.object], [['spec.timeZone'], body.object])

  const zoned = cronJob({ timeZone: 'Etc/UTC' })
  const mended = await rendered(zoned, {
    ...old,
    overrides: [overriding(zoned, [{ patch: { spec: { timeZone: null } } }])],
  })
  t.strictSame([mended.lostFields, mended.body.object], [undefined, body.object], 'an Override can take the field away')
})

t.test('Overrides apply by priority, name and rule, after the replica share', async (t) => {
  const web = deployment({}, { labels: { app: 'web' } })
  const env = (name) => ({
    patch: { spec: { template: { spec: { containers: [{ name: 'web', env: [{ name: 'A', value: name }] }] } } } },
  })
  const replicas = (value) => ({ jsonPatch: [{ op: 'replace', path: '/spec/replicas', value }] })
  const overrides = [
    overriding(web, [env('last')], { name: 'a', priority: 1 }),
    overriding(web, [{ ...replicas(5), targets: { names: ['edge'], cells: { region: 'eu' } } }, env('c')], {
      name: 'c',
    }),
    overriding(web, [{ ...replicas(9), targets: { names: ['edge'], cells: { region: 'us' } } }, replicas(6)], {
      name: 'b',
    }),
    overriding(web, [{ ...replicas(9), targets: { selector: { matchLabels: { tier: 'core' } } } }], { name: 'd' }),
    overriding(web, [replicas(9)], { name: 'e', resource: { name: 'other' } }),
    overriding(web, [replicas(9)], { name: 'f', resource: { labelSelector: { matchLabels: { app: 'db' } } } }),
  ]
  const result = await rendered(web, { overrides, replicas: 1 })
  t.strictSame(result.overrides, ['b[1]', 'c[0]', 'c[1]', 'a[0]'])
  const expected = (await rendered(web)).body.object
  expected.spec.replicas = 5
  expected.spec.template.spec.containers[0].env = [{ name: 'A', value: 'last' }]
  t.strictSame(result.body.object, expected)
  t.equal((await rendered(web, { replicas: 0 })).body.object.spec.replicas, 0)
})

t.test('the result of an Override is what a patch of the object would be', async (t) => {
  const sidecar = { patch: { spec: { template: { spec: { containers: [{ name: 'proxy', image: 'proxy:1' }] } } } } }
  const { containers } = (await overridden(deployment(), sidecar)).body.object.spec.template.spec
  t.strictSame(
    containers.map((it) => [it.name, it.imagePullPolicy]),
    [
      ['proxy', 'IfNotPresent'],
      ['web', 'IfNotPresent'],
    ],
  )

  const balanced = a('Service', { spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } })
  const inner = await overridden(balanced, {
    patch: { spec: { type: 'ClusterIP', ipFamilyPolicy: 'PreferDualStack' } },
  })
  t.strictSame(inner.body.object.spec, {
    ports: [{ port: 80, protocol: 'TCP', targetPort: 80 }],
    type: 'ClusterIP',
    sessionAffinity: 'None',
    internalTrafficPolicy: 'Cluster',
    ipFamilyPolicy: 'PreferDualStack',
  })

  const secret = await overridden(a('Secret', { stringData: { a: '1' } }), { patch: { stringData: { b: '2' } } })
  t.strictSame([secret.body.object.data, secret.body.object.stringData], [{ a: 'MQ==', b: 'Mg==' }, undefined])

  const job = a('Job', { spec: { template: template({ restartPolicy: 'Never' }) } })
  const { spec } = (await overridden(job, { patch: { spec: { backoffLimit: 1 } } })).body.object
  t.strictSame([spec.backoffLimit, spec.selector], [1, undefined])

  const scaler = a('HorizontalPodAutoscaler', {
    spec: { scaleTargetRef: { kind: 'Deployment', apiVersion: 'apps/v1', name: 'web' }, maxReplicas: 3 },
  })
  const inV1 = overriding(scaler, [{ patch: { spec: { targetCPUUtilizationPercentage: 50 } } }], {
    resource: { apiVersion: 'autoscaling/v1' },
  })
  t.strictSame((await rendered(scaler, { overrides: [inV1] })).body.object.spec.metrics, [
    { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } },
  ])

  const label = { jsonPatch: [{ op: 'add', path: '/metadata/labels/a', value: 'b' }] }
  t.strictSame((await overridden(a('Namespace', { metadata: { name: 'app' } }), label)).body.object.metadata, {
    name: 'app',
    labels: { a: 'b', 'cellplane.dev/workspace': 'home', 'cellplane.dev/namespace': 'app' },
  })
})

t.test('a rule that fails, or changes what the object is, blocks it and is named', async (t) => {
  const harmless = { patch: { metadata: { labels: { a: 'b' } } } }
  const refusal = async (subject, rule) => {
    const { phase, reason, message, body } = await overridden(subject, harmless, rule, harmless)
    return phase === 'Blocked' && !body && `${reason}: ${message.replace('the Override rule ', '')}`
  }
  const identities = {
    'metadata.name': { metadata: { name: 'other' } },
    'metadata.namespace': { metadata: { namespace: 'kube-system' } },
    'metadata.finalizers': { metadata: { finalizers: ['example.com/a'] } },
    'the label cellplane.dev/target-uid': { metadata: { labels: { 'cellplane.dev/target-uid': 'x' } } },
    'the annotation cellplane.dev/adopt': { metadata: { annotations: { 'cellplane.dev/adopt': 'overwrite' } } },
    kind: { kind: 'DaemonSet' },
    apiVersion: { apiVersion: 'apps/v2' },
    status: { status: { replicas: 1 } },
  }
  for (const [what, patch] of Object.entries(identities)) {
    t.equal(await refusal(deployment(), { patch }), `OverrideChangesIdentity: o[1] may not change ${what}`)
  }
  t.equal(
    await refusal(deployment(), { patch: { spec: { replicas: -1 } } }),
    'OverrideFailed: o[1] makes spec.replicas invalid: Invalid value: -1: must be greater than or equal to 0',
  )
  t.equal(
    await refusal(deployment(), { patch: { spec: { replica: 1 } } }),
    'OverrideFailed: o[1] sets an unknown field "spec.replica"',
  )
  t.match(
    await refusal(deployment(), { patch: { spec: { replicas: 'two' } } }),
    /^OverrideFailed: o\[1\] does not apply: .*spec\.replicas/,
  )
  t.equal(
    await refusal(deployment(), { jsonPatch: [{ op: 'remove', path: '/spec/nothing/here' }] }),
    'OverrideFailed: o[1] does not apply: a path of its jsonPatch leads nowhere, or a test does not hold',
  )
  t.match(await refusal(deployment(), { patch: { spec: null } }), /^OverrideFailed: o\[1\] makes spec\./)

  const secret = a('Secret', { stringData: { a: 'hunter2' } })
  const copyTo = (path) => ({ jsonPatch: [{ op: 'copy', from: '/data/a', path }] })
  t.equal(await refusal(secret, copyTo('/metadata/labels/b')), 'OverrideFailed: o[1] makes metadata.labels invalid')
  t.equal(await refusal(secret, copyTo('/immutable')), 'OverrideFailed: o[1] does not apply')
  const token = {
    type: 'kubernetes.io/service-account-token',
    metadata: { annotations: { 'kubernetes.io/service-account.name': 'a' } },
  }
  t.match(await refusal(secret, { patch: token }), 'OverrideFailed: o[1] makes an object that stays on the hub')

  const moved = await overridden(
    deployment(),
    { patch: { spec: { replicas: -1 } } },
    { patch: { spec: { replicas: 2 } } },
  )
  t.equal(moved.body.object.spec.replicas, 2, 'only the result has to be valid')
})

t.test('namespaces on a target', async (t) => {
  const kind = kindOf('ConfigMap')
  const nameOf = (namespaceMapping, rest = {}) =>
    namespaceOnTarget(destination(kind, { spec: { namespaceMapping }, ...rest }))
  const tenant = { workspace: 'tenant' }
  const granted = { ...tenant, granted: ['app', 'kube-system'] }
  t.strictSame(
    ['Same', 'Auto', 'Isolated'].map((mapping) => [nameOf(mapping), nameOf(mapping, granted), nameOf(mapping, tenant)]),
    [
      ['app', 'app', 'app'],
      ['app', 'app', 'app-377d49c7'],
      ['app-90dd3edf', 'app-377d49c7', 'app-377d49c7'],
    ],
  )
  t.match(nameOf('Auto', { ...tenant, namespace: 'a'.repeat(63) }), /^a{54}-[0-9a-f]{8}$/)
  t.match(
    nameOf('Auto', { ...tenant, namespace: 'app-90dd3edf' }),
    /^app-90dd3edf-[0-9a-f]{8}$/,
    "another's name is hashed too",
  )
  t.match(nameOf('Same', { ...granted, namespace: 'kube-system' }), /^kube-system-[0-9a-f]{8}$/)
  t.equal((await rendered(a('ConfigMap'), { ...tenant, namespace: 'cellplane' })).reason, 'ReservedNamespace')

  const labels = { 'cellplane.dev/workspace': 'home', 'pod-security.kubernetes.io/enforce': 'privileged' }
  const namespace = a('Namespace', { metadata: { name: 'app', labels, annotations: { 'cellplane.dev/adopt': '' } } })
  t.strictSame((await rendered(namespace, tenant)).body, {
    object: {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: {
        name: 'app-377d49c7',
        labels: { 'cellplane.dev/workspace': 'tenant', 'cellplane.dev/namespace': 'app' },
      },
    },
    defaulted: [],
    onFieldLoss: 'Block',
    mayEnter: false,
  })
  const terms = async (subject, options) => {
    const { mayEnter, adopt } = (await rendered(subject, options)).body
    return [mayEnter, adopt]
  }
  t.strictSame(await terms(namespace, { ...tenant, spec: { namespaceMapping: 'Same' } }), [false, undefined])
  t.strictSame(await terms(namespace, granted), [true, 'safe'])
  t.strictSame(await terms(a('ConfigMap'), { adopt: 'overwrite' }), [undefined, 'overwrite'])
  const optedOut = a('ConfigMap', { metadata: { annotations: { 'cellplane.dev/adopt': 'false' } } })
  t.strictSame(await terms(optedOut, { adopt: 'overwrite' }), [undefined, undefined])
})

t.test("another workspace's object is confined after its Overrides", async (t) => {
  const web = deployment()
  const overrides = [overriding(web, [{ patch: { spec: { template: { spec: { hostPID: true } } } } }])]
  t.hasStrict(await rendered(web, { overrides, workspace: 'tenant', granted: ['app'] }), {
    phase: 'Blocked',
    reason: 'PodSecurity',
    overrides: ['o[0]'],
  })
  t.equal((await rendered(web, { overrides })).body.object.spec.template.spec.hostPID, true)
})

t.test('bindings go only where they are listed, with their ServiceAccounts alone', async (t) => {
  const binding = (subjects, labels = undefined) =>
    a('RoleBinding', { metadata: { labels }, roleRef: { kind: 'Role', name: 'r' }, subjects })
  const people = [
    { kind: 'User', name: 'jo' },
    { kind: 'Group', name: 'system:authenticated' },
  ]
  const mixed = binding([
    ...people,
    { kind: 'ServiceAccount', name: 'a' },
    { kind: 'ServiceAccount', name: 'b', namespace: 'app' },
  ])
  const spec = { extraResources: [{ group: 'rbac.authorization.k8s.io', resource: 'rolebindings' }] }
  t.strictSame(await rendered(mixed), {
    phase: 'Skipped',
    reason: 'Withheld',
    message: "the target's extraResources do not list rolebindings.rbac.authorization.k8s.io",
  })
  t.strictSame((await rendered(mixed, { spec, workspace: 'tenant' })).body.object.subjects, [
    { kind: 'ServiceAccount', name: 'a' },
    { kind: 'ServiceAccount', name: 'b', namespace: 'app-377d49c7' },
  ])
  const ordered = ({ kind, object }) => [{}, spec].map((spec) => isOrdered(kind, object, { spec }))
  t.strictSame(ordered(mixed), [false, true])
  t.strictSame(ordered(binding(people)), [false, false])
  t.strictSame(ordered(binding(people, { 'app.kubernetes.io/managed-by': 'Helm' })), [true, true])
})

const object = (properties) => ({ type: 'object', properties })
const widgetSchema = (spec) =>
  structuralSchema(
    object({ spec: object(spec), status: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }),
  )
const v2 = widgetSchema({
  size: { type: 'integer', minimum: 1 },
  mode: { type: 'string', default: 'fast' },
  tags: { type: 'array', items: { type: 'string' } },
})
const v1 = widgetSchema({ size: { type: 'integer' } })
const failing = () => {
  throw errors.unprocessable('the rule for spec.size failed')
}
const widgetKind = {
  group: 'example.com',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: true,
  custom: true,
  identity: 'ours',
  hasStatus: true,
  versions: [
    { name: 'v2', schema: () => v2 },
    { name: 'v1', schema: () => v1 },
    { name: 'v0', schema: () => v1, conversion: { fromStorage: failing, toStorage: failing } },
  ],
  sync: customSyncRules(() => v2, true),
}

t.test('custom resources', async (t) => {
  const widget = (spec) => stored(widgetKind, { spec })
  const plain = await rendered(widget({ size: 1 }), { version: 'v1' })
  t.strictSame(
    [plain.body.object.apiVersion, plain.body.object.spec, plain.lostFields],
    ['example.com/v1', { size: 1 }, undefined],
  )
  t.strictSame((await rendered(widget({ mode: 'slow' }), { version: 'v1' })).lostFields, ['spec.mode'])
  t.hasStrict(await rendered(widget({}), { version: 'v0' }), { phase: 'Blocked', reason: 'ConversionFailed' })
  t.hasStrict(await rendered(widget({}), { offer: { identityHash: 'theirs' } }), {
    phase: 'Skipped',
    reason: 'OtherIdentity',
  })

  const tagged = widget({ size: 1, tags: ['a'] })
  const patched = (spec) => rendered(tagged, { overrides: [overriding(tagged, [{ patch: { spec } }])] })
  t.strictSame((await patched({ tags: ['b'], mode: null })).body.object.spec, { size: 1, tags: ['b'], mode: 'fast' })
  t.match((await patched({ size: 0 })).message, 'o[0] makes spec.size invalid')
})

t.test("a custom resource's status is its one target's, or what all agree on", async (t) => {
  const { object: widget } = stored(widgetKind, { spec: {} })
  const statusOf = (ready, observedGeneration, url = 'a') => ({
    observedGeneration,
    phase: 'Up',
    url,
    conditions: [{ type: 'Ready', status: ready, observedGeneration }],
  })
  const copy = (target, status, current = true) => ({ target, current, generation: 8, status })
  const { addUp, isReady } = widgetKind.sync
  t.strictSame(addUp(widget, [copy('a', statusOf('True', 8))]), statusOf('True', 3))
  t.strictSame(addUp(widget, [copy('a', statusOf('True', 7))]), statusOf('True', 2))
  t.strictSame(addUp(widget, [copy('a', statusOf('True', 8), false)]), statusOf('True', 2))

  const withSecond = (...second) => addUp(widget, [copy('a', statusOf('True', 8)), copy('b', ...second)])
  const agreed = (ready) => ({ observedGeneration: 3, phase: 'Up', conditions: statusOf(ready, 3).conditions })
  t.strictSame(withSecond(statusOf('True', 8, 'b')), agreed('True'))
  t.strictSame(withSecond(statusOf('False', 8, 'b')), agreed('False'))
  const unknown = {
    type: 'Ready',
    status: 'Unknown',
    reason: 'NotReported',
    message: 'b: not reported',
    observedGeneration: 2,
  }
  t.strictSame(withSecond(undefined), { observedGeneration: 2, conditions: [unknown] })
  t.strictSame(withSecond(statusOf('True', 8), false).conditions, [unknown])
  t.strictSame(addUp({ ...widget, status: statusOf('True', 3) }, [copy('a', undefined, false)]), statusOf('Unknown', 3))
  t.strictSame(
    [statusOf('True', 8), statusOf('True', 7), statusOf('False', 8), undefined].map((it) =>
      isReady(widget, copy('a', it)),
    ),
    [true, false, false, true],
  )
})

t.test('divided replicas add up to the truth', async (t) => {
  const { kind, object } = deployment()
  const copy = (target, share, up, more = {}) => {
    const counts = { replicas: up, updatedReplicas: up, readyReplicas: up, availableReplicas: up }
    return {
      target,
      current: true,
      generation: 1,
      share,
      replicas: share,
      status: { observedGeneration: 1, ...counts },
      ...more,
    }
  }
  const summary = (...copies) => {
    const { observedGeneration, availableReplicas } = kind.sync.addUp(object, copies)
    return [observedGeneration, availableReplicas, copies.map((it) => kind.sync.isReady(object, it))]
  }
  t.strictSame(summary(copy('a', 3, 3), copy('b', 1, 1), copy('c', 0, 0)), [3, 4, [true, true, true]])
  t.strictSame(summary(copy('a', 3, 3), copy('b', 1, 0)), [undefined, 3, [true, false]])
  t.strictSame(summary(copy('a', 3, 3), { target: 'b', current: false, share: 1 }), [undefined, 3, [true, false]])
})

t.test('a workload names what it needs from its namespace', async (t) => {
  const { kind, object } = deployment({
    serviceAccountName: 'runner',
    imagePullSecrets: [{ name: 'pull' }],
    initContainers: [
      {
        name: 'i',
        image: 'i',
        envFrom: [{ configMapRef: { name: 'env' } }],
        env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'key', key: 'a' } } }],
      },
    ],
    volumes: [
      { name: 'a', projected: { sources: [{ configMap: { name: 'env' } }, { secret: { name: 'projected' } }] } },
      { name: 'b', secret: { secretName: 'tls' } },
      { name: 'c', csi: { driver: 'd', nodePublishSecretRef: { name: 'csi' } } },
      { name: 'd', persistentVolumeClaim: { claimName: 'data' } },
    ],
  })
  t.strictSame(
    kind.sync.references(object).map(({ kind, name }) => `${kind}/${name}`),
    [
      'ConfigMap/env',
      'Secret/key',
      'Secret/projected',
      'Secret/tls',
      'Secret/csi',
      'Secret/pull',
      'ServiceAccount/runner',
      'PersistentVolumeClaim/data',
    ],
  )
})

t.test('what dry runs have shown, and DNS names', async (t) => {
  const spec = {
    ports: [{ port: 1 }, { port: 2, appProtocol: 'h2' }],
    policy: 'Cluster',
    selector: { a: 'b' },
    fresh: 1,
  }
  const shape = { fields: { spec: { fields: { selector: { values: {} } } } } }
  const finding = {
    droppedFields: ['spec.ports[].appProtocol', 'spec.policy'],
    verifiedFields: ['spec.ports[].port', 'spec.selector'],
  }
  t.strictSame(judgeFields({ object: { kind: 'K', spec }, defaulted: ['spec.policy'] }, shape, finding), {
    dropped: ['spec.ports[1].appProtocol'],
    unverified: ['spec.fresh'],
  })
  const stringData = {
    a: 'pg://db.data.svc:5432',
    b: 'https://kubernetes.default.svc',
    c: 'x.app.svc.cluster.local a.svcs',
  }
  const { kind, object } = a('Secret', { stringData })
  t.strictSame(namespacesSpelledOut(kind, object), ['data', 'app'])
})
