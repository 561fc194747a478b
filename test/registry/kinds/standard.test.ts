import fc from 'fast-check'
import { createAuthority } from '../../../src/auth/pki/index.js'
import { coerceBuiltIn } from '../../../src/registry/coerce.js'
import { standardKinds } from '../../../src/registry/kinds/standard.js'
import { clone } from '../../../src/runtime/json.js'
import t from '../../support/tap.js'

const kindNamed = (name: string) => standardKinds.find(({ kind }) => kind === name)

function coerced(kind, object) {
  coerceBuiltIn(object, kind.versions[0].schema())
  return object
}

function created(kindName: string, fields = {}) {
  const kind = kindNamed(kindName)
  const object = coerced(kind, clone({ ...fields, metadata: { name: 'web', uid: 'u', ...fields['metadata'] } }))
  kind.defaults?.(object)
  kind.prepareCreate?.(object)
  return coerced(kind, object)
}

function prepared(kindName: string, fields) {
  const original = created(kindName, fields)
  const copy = clone(original)
  kindNamed(kindName).sync.prepare(copy, original)
  return copy
}

/** The sum, which must be a status that the hub accepts and stores unchanged. */
function addUp(t, kindName: string, fields, ...statuses) {
  const kind = kindNamed(kindName)
  const old = created(kindName, fields)
  const copies = statuses.map((status, i) => ({ target: `t${i}`, current: true, generation: 1, status }))
  const status = clone(kind.sync.addUp(old, copies))
  const next = { ...old, status: clone(status) }
  kind.defaults?.(next)
  t.strictSame([kind.validateStatus(next, old), coerced(kind, next).status], [[], status])
  return status
}

t.test('what belongs to one cluster or to the hub stays there', async (t) => {
  const stays = (kind, fields) => kindNamed(kind).sync.staysOnHub(created(kind, fields)) !== undefined
  const defaultAccount = { metadata: { name: 'default' } }
  t.equal(stays('ConfigMap', { metadata: { name: 'kube-root-ca.crt' } }), true)
  t.equal(stays('ConfigMap', {}), false)
  t.equal(stays('Secret', { type: 'kubernetes.io/service-account-token' }), true)
  t.equal(stays('Secret', { type: 'helm.sh/release.v1' }), true)
  t.equal(stays('Secret', {}), false)
  t.equal(stays('ServiceAccount', defaultAccount), true)
  t.equal(stays('ServiceAccount', { ...defaultAccount, imagePullSecrets: [{ name: 'a' }] }), false)
  t.equal(stays('ServiceAccount', { ...defaultAccount, automountServiceAccountToken: false }), false)
  t.equal(stays('ServiceAccount', {}), false)
})

t.test('token references and binding annotations are not sent', async (t) => {
  const token = { name: 'web-token-x7k2p' }
  t.strictSame(prepared('ServiceAccount', { secrets: [token, { name: 'own' }] }).secrets, [{ name: 'own' }])
  t.equal(prepared('ServiceAccount', { secrets: [token] }).secrets, undefined)
  const annotations = { 'pv.kubernetes.io/bind-completed': 'yes', 'volume.kubernetes.io/selected-node': 'a', own: 'b' }
  t.strictSame(prepared('PersistentVolumeClaim', { metadata: { annotations } }).metadata.annotations, { own: 'b' })
})

t.test('a Service gets addresses of the hub, and a target none of them', async (t) => {
  const addressing = ({ spec: { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy } }) =>
    clone({ clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy })
  const sent = (spec, metadata?) => addressing(prepared('Service', { spec, metadata }))
  const owning = (...fields) => ({
    managedFields: [{ fieldsV1: { 'f:spec': Object.fromEntries(fields.map((field) => [`f:${field}`, {}])) } }],
  })

  const addresses = Array.from(
    { length: 200 },
    (_, i) => created('Service', { metadata: { uid: `${i}` } }).spec.clusterIP,
  )
  t.equal(new Set(addresses).size, 200)
  t.strictSame(
    addresses.filter((address) => !/^10\.(9[6-9]|10\d|11[01])\.\d+\.\d+$/.test(address)),
    [],
  )
  t.match(created('Service', { spec: { ipFamilyPolicy: 'RequireDualStack' } }).spec.clusterIPs, [/^10\./, /^fd00:/])

  t.strictSame(sent({}), {})
  t.strictSame(sent({ clusterIP: '10.96.0.9' }, owning('clusterIP')), {})
  t.strictSame(sent({ clusterIP: 'None' }), { clusterIP: 'None' })
  t.strictSame(sent({ ipFamilies: ['IPv6'] }), { ipFamilies: ['IPv6'] })
  t.strictSame(sent({ ipFamilies: ['IPv4'] }, owning('ipFamilies')), { ipFamilies: ['IPv4'] })
  t.strictSame(sent({ ipFamilyPolicy: 'RequireDualStack' }), { ipFamilyPolicy: 'RequireDualStack' })

  const ports = [{ port: 1 }, { port: 2, nodePort: 30080 }]
  const { spec } = prepared('Service', { spec: { type: 'LoadBalancer', externalTrafficPolicy: 'Local', ports } })
  t.strictSame([spec.healthCheckNodePort, ...spec.ports.map(({ nodePort }) => nodePort)], [undefined, undefined, 30080])
})

t.test('an old cluster may go without a field only while it holds its default', async (t) => {
  const defaulted = (kind, spec) => kindNamed(kind).sync.defaulted(created(kind, { spec }))
  t.strictSame(defaulted('Service', { type: 'LoadBalancer' }), [
    'spec.internalTrafficPolicy',
    'spec.allocateLoadBalancerNodePorts',
    'spec.ipFamilyPolicy',
    'spec.ipFamilies',
  ])
  const chosen = {
    internalTrafficPolicy: 'Local',
    allocateLoadBalancerNodePorts: false,
    ipFamilyPolicy: 'RequireDualStack',
  }
  t.strictSame(defaulted('Service', { type: 'LoadBalancer', ...chosen }), [])
  t.strictSame(
    defaulted('NetworkPolicy', {
      egress: [
        {
          ports: [
            { port: 1, endPort: 2 },
            { port: 1, endPort: 1 },
          ],
        },
      ],
    }),
    ['spec.egress[0].ports[1].endPort'],
  )
  t.strictSame(defaulted('PersistentVolumeClaim', { dataSource: { kind: 'PersistentVolumeClaim', name: 'a' } }), [
    'spec.dataSourceRef',
  ])
  t.strictSame(defaulted('PersistentVolumeClaim', { dataSourceRef: { apiGroup: 'a.b', kind: 'C', name: 'd' } }), [])
  t.strictSame(defaulted('PodDisruptionBudget', { unhealthyPodEvictionPolicy: 'AlwaysAllow' }), [])
  t.strictSame(defaulted('PodDisruptionBudget', { unhealthyPodEvictionPolicy: 'IfHealthyBudget' }), [
    'spec.unhealthyPodEvictionPolicy',
  ])
})

t.test('load balancer addresses are joined', async (t) => {
  const at = (...ingress) => ({ loadBalancer: { ingress } })
  const statuses = [at({ ip: '192.0.2.1' }), undefined, at({ hostname: 'a.b' }, { ip: '192.0.2.1' })]
  t.strictSame(addUp(t, 'Ingress', {}, ...statuses), at({ ip: '192.0.2.1' }, { hostname: 'a.b' }))
  t.strictSame(
    addUp(t, 'Service', { spec: { type: 'LoadBalancer' } }, ...statuses),
    at({ ipMode: 'VIP', ip: '192.0.2.1' }, { hostname: 'a.b' }),
  )
  t.strictSame(addUp(t, 'Service', {}, ...statuses), { loadBalancer: {} }, 'not once the type has changed')
})

t.test('a claim is Bound only when it is Bound everywhere', async (t) => {
  const bound = (storage) => ({ phase: 'Bound', accessModes: ['ReadWriteOnce'], capacity: { storage } })
  const sum = (...statuses) => addUp(t, 'PersistentVolumeClaim', {}, ...statuses)
  t.strictSame(sum(), { phase: 'Pending' })
  t.strictSame(sum(bound('1Gi')), bound('1Gi'))
  t.strictSame(sum(bound('1Gi'), bound('900Mi')), bound('900Mi'))
  t.strictSame(sum(bound('1Gi'), undefined), { phase: 'Pending' })
  t.strictSame(sum({ phase: 'Pending' }, { phase: 'Lost' }), { phase: 'Lost' })
})

t.test('budgets add up, in generations of the hub', async (t) => {
  const allowed = (status, more?) => ({
    type: 'DisruptionAllowed',
    status,
    reason: 'Pods',
    message: 'counted',
    lastTransitionTime: '2020-01-01T00:00:00Z',
    ...more,
  })
  const counts = (n) => ({ disruptionsAllowed: n, currentHealthy: 3 * n, desiredHealthy: 2 * n, expectedPods: 4 * n })
  const report = (status, observedGeneration = 1) => ({
    ...counts(1),
    observedGeneration,
    conditions: [allowed(status)],
  })
  const sum = (...statuses) =>
    addUp(t, 'PodDisruptionBudget', { metadata: { generation: 7 }, status: { observedGeneration: 6 } }, ...statuses)
  const seen = (observedGeneration, n, status, more?) => ({
    ...counts(n),
    observedGeneration,
    conditions: [allowed(status, { observedGeneration, ...more })],
  })
  t.strictSame(sum(report('True')), seen(7, 1, 'True'))
  t.strictSame(sum(report('True'), report('False', 0)), seen(6, 2, 'False', { message: 't1: counted' }))
  t.strictSame(
    sum(report('True'), undefined),
    seen(6, 1, 'Unknown', { reason: 'NotReported', message: 't1: not reported' }),
  )
})

t.test('autoscalers add their counts up, and show the busiest target', async (t) => {
  const report = (replicas, lastScaleTime) => ({
    lastScaleTime,
    currentReplicas: replicas,
    desiredReplicas: replicas,
    currentMetrics: [{ type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: replicas } } }],
  })
  const [early, late] = ['2020-01-01T00:00:00Z', '2021-01-01T00:00:00Z']
  t.strictSame(addUp(t, 'HorizontalPodAutoscaler', {}, report(2, early)), report(2, early))
  t.strictSame(addUp(t, 'HorizontalPodAutoscaler', {}, report(2, late), report(5, early)), {
    ...report(5, late),
    currentReplicas: 7,
    desiredReplicas: 7,
  })
})

t.test("measurements follow the order of the hub's metrics", async (t) => {
  const ofResources = (...names) => names.map((name) => ({ type: 'Resource', resource: { name, current: {} } }))
  const spec = { metrics: ofResources('cpu', 'memory') }
  const { currentMetrics } = addUp(
    t,
    'HorizontalPodAutoscaler',
    { spec },
    { desiredReplicas: 1, currentMetrics: ofResources('memory', 'cpu') },
  )
  t.strictSame(currentMetrics, ofResources('cpu', 'memory'))
})

t.test('a traffic policy that older clusters refuse is sent only if it was chosen', async (t) => {
  const sent = (spec) =>
    prepared('Service', { spec: { externalIPs: ['192.0.2.1'], ...spec } }).spec.externalTrafficPolicy
  t.strictSame(
    [sent({}), sent({ externalTrafficPolicy: 'Local' }), sent({ type: 'NodePort' })],
    [undefined, 'Local', 'Cluster'],
  )
})

t.test('a TLS Secret earns a warning unless its key fits its certificate', async (t) => {
  const [one, other] = [await createAuthority(), await createAuthority()]
  const warnings = (key) =>
    kindNamed('Secret').warnings(
      created('Secret', { type: 'kubernetes.io/tls', stringData: { 'tls.crt': one.certificate, 'tls.key': key } }),
    )
  t.strictSame(warnings(one.key), [])
  t.strictSame(warnings(other.key), ['tls: private key does not match public key'])
  t.strictSame(warnings('-----BEGIN nothing'), ['tls: failed to parse certificate or private key'])
})

t.test('an Event lasts an hour from when it was made or last seen', async (t) => {
  const expiry = (fields) =>
    new Date(
      kindNamed('Event').expiresAt({ metadata: { creationTimestamp: '2020-01-01T12:00:00Z' }, ...fields }),
    ).toISOString()
  t.equal(expiry({}), '2020-01-01T13:00:00.000Z')
  t.equal(expiry({ lastTimestamp: '2019-01-01T00:00:00Z' }), '2020-01-01T13:00:00.000Z')
  t.equal(expiry({ series: { lastObservedTime: '2020-01-01T12:30:00.000000Z' } }), '2020-01-01T13:30:00.000Z')
})

const word = fc.constantFrom(
  ...['', 'a', 'A b', '*', '__proto__', 'constructor', 'None', '192.0.2.1', '::/0', '10%', 'cpu', 'LoadBalancer'],
  ...['ExternalName', 'Resource', 'Object', 'Container', 'IPv4', 'IPv6', 'ServiceAccount', 'kubernetes.io/tls'],
)
const integer = fc.integer({ min: -1, max: 2 })
const byFormat = {
  quantity: fc.constantFrom('0', '-1', '500m'),
  'int-or-string': fc.oneof(integer, word),
  'date-time': fc.constant(undefined),
  byte: fc.constant('YQ=='),
}

function valuesOf(schema) {
  if (byFormat[schema.format]) return byFormat[schema.format]
  if (schema.items) return fc.array(valuesOf(schema.items), { maxLength: 3 })
  if (schema.additionalProperties) return fc.dictionary(word, valuesOf(schema.additionalProperties), { maxKeys: 3 })
  if (!schema.properties) return { string: word, integer, boolean: fc.boolean() }[schema.type]
  const fields = Object.entries(schema.properties).filter(([name]) => name !== 'metadata')
  return fc.record(Object.fromEntries(fields.map(([name, field]) => [name, valuesOf(field)])), { requiredKeys: [] })
}

t.test('no well-typed object makes a rule throw, and defaults settle at once', async (t) => {
  for (const kind of standardKinds) {
    const values = valuesOf(kind.versions[0].schema())
    async function check(first, second) {
      const [old, next] = [created(kind.kind, first), created(kind.kind, second)]
      kind.defaults?.(next)
      const settled = JSON.stringify(coerced(kind, next))
      kind.defaults?.(next)
      const isSettled = JSON.stringify(coerced(kind, next)) === settled
      kind.prepareUpdate?.(next, old)
      for (const rule of [kind.validate, kind.warnings]) await Promise.all([rule?.(old), rule?.(next, old)])
      kind.validateStatus?.(next, old)
      for (const { value } of [...(kind.columns ?? []), ...(kind.selectable ?? [])]) value(old, 0)
      for (const { conversion } of kind.versions) conversion?.toStorage(conversion.fromStorage(clone(old)))
      return isSettled
    }
    await t.resolves(fc.assert(fc.asyncProperty(values, values, check), { seed: 34, numRuns: 100 }), kind.kind)
  }
})
