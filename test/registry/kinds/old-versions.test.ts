import fc from 'fast-check'
import { apiVersionOf } from '../../../apis/meta.js'
import { coerceBuiltIn } from '../../../src/registry/coerce.js'
import { autoscalerKind } from '../../../src/registry/kinds/autoscaling/autoscaler.js'
import { eventKind } from '../../../src/registry/kinds/core/event.js'
import { ingressKind } from '../../../src/registry/kinds/networking/ingress.js'
import { disruptionBudgetKind } from '../../../src/registry/kinds/policy/disruption-budget.js'
import { cronJobKind } from '../../../src/registry/kinds/workloads/cron-job.js'
import { canonicalJson, clone } from '../../../src/runtime/json.js'
import t from '../../support/tap.js'

const ABSENT_LABEL = 'pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match'
const versionOf = (kind, name) => kind.versions.find((version) => version.name === name)
const apiVersion = (kind, version) => apiVersionOf(version.group ?? kind.group, version.name)

/** As it would be after a trip over the wire in this version. */
function inVersion(kind, version, object) {
  const copy = { ...clone(object), apiVersion: apiVersion(kind, version), kind: kind.kind }
  coerceBuiltIn(copy, version.schema())
  return copy
}

function stored(kind, object) {
  const copy = inVersion(kind, kind.versions[0], { metadata: { name: 'a' }, ...object })
  kind.defaults?.(copy)
  return inVersion(kind, kind.versions[0], copy)
}

function written(kind, version, object) {
  const copy = inVersion(kind, version, object)
  version.defaults?.(copy)
  return stored(kind, version.conversion?.toStorage(copy) ?? copy)
}

const served = (kind, version, object) =>
  inVersion(kind, version, version.conversion?.fromStorage(clone(object)) ?? object)

function delivered(kind, version, object) {
  return version.conversion?.forTarget?.(clone(object)) ?? { object: served(kind, version, object), lost: [] }
}

/** Later paths go first, so that the indexes of earlier ones hold. */
function without(object, paths: string[]) {
  const copy = clone(object)
  for (const path of paths.toReversed()) {
    const keys = path.split(/[.[\]]+/).filter(Boolean)
    const [last, parent] = [keys.pop(), keys.reduce((value, key) => value[key], copy)]
    if (Array.isArray(parent)) parent.splice(Number(last), 1)
    else delete parent[last]
  }
  return copy
}

const some = (fields, ...requiredKeys) => fc.record(fields, { requiredKeys })
const listOf = (item) => fc.array(item, { maxLength: 4 })
const word = fc.constantFrom('a', 'b', 'web')
const count = fc.integer({ min: 1, max: 100 })
const amount = fc.constantFrom('1', '500m', '2Gi')
const time = fc.constant('2020-01-01T00:00:00Z')
const selector = some({
  matchLabels: fc.dictionary(word, word),
  matchExpressions: listOf(
    fc.record({ key: fc.constantFrom('a', ABSENT_LABEL), operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  ),
})
const conditions = listOf(
  some({ type: word, status: word, reason: word, message: word, lastTransitionTime: time }, 'type', 'status'),
)
const metadata = some({ name: word, annotations: fc.dictionary(word, word) }, 'name')

function metricsWith(side: string, amounts) {
  const metric = some({ name: word, selector }, 'name')
  const name = fc.constantFrom('cpu', 'memory')
  const sources = {
    Resource: { name },
    ContainerResource: { name, container: word },
    Pods: { metric },
    External: { metric },
    Object: { metric, describedObject: fc.record({ kind: word, name: word }) },
  }
  const ofType = ([type, fields]) =>
    fc.record({
      type: fc.constant(type),
      [type[0].toLowerCase() + type.slice(1)]: fc.record({ ...fields, [side]: amounts }),
    })
  return fc.oneof(...Object.entries(sources).map(ofType))
}

const anyAmounts = { value: amount, averageValue: amount, averageUtilization: count }
const target = fc.oneof(
  fc.record({ type: fc.constant('Value'), value: amount }),
  fc.record({ type: fc.constant('AverageValue'), averageValue: amount }),
  fc.record({ type: fc.constant('Utilization'), averageUtilization: count }),
  some({ type: fc.constantFrom('Value', 'AverageValue', 'Utilization'), ...anyAmounts }, 'type'),
)
const cpu = (averageUtilization) => ({
  type: 'Resource',
  resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } },
})
const rules = some({
  stabilizationWindowSeconds: fc.nat(2),
  selectPolicy: word,
  policies: listOf(fc.record({ type: word, value: count, periodSeconds: count })),
})
const backend = fc.oneof(
  fc.record({
    service: fc.record({ name: word, port: fc.oneof(fc.record({ name: word }), fc.record({ number: count })) }),
  }),
  fc.record({ resource: some({ apiGroup: word, kind: word, name: word }, 'kind', 'name') }),
)
const route = some({ path: word, pathType: fc.constantFrom('Exact', 'Prefix'), backend }, 'pathType', 'backend')
const template = fc.record({ spec: fc.record({ containers: listOf(fc.record({ name: word, image: word })) }) })

const subjects = [
  [
    autoscalerKind,
    {
      spec: some({
        minReplicas: count,
        maxReplicas: count,
        metrics: listOf(fc.oneof(count.map(cpu), metricsWith('target', target))),
        behavior: some({ scaleUp: rules, scaleDown: rules }),
      }),
      status: some({
        currentReplicas: count,
        lastScaleTime: time,
        currentMetrics: listOf(metricsWith('current', some(anyAmounts))),
        conditions,
      }),
    },
  ],
  [
    disruptionBudgetKind,
    {
      spec: some({ selector, minAvailable: fc.oneof(count, fc.constant('5%')), unhealthyPodEvictionPolicy: word }),
      status: some({ expectedPods: count, disruptedPods: fc.dictionary(word, time), conditions }),
    },
  ],
  [
    ingressKind,
    {
      spec: some({
        ingressClassName: word,
        defaultBackend: backend,
        tls: listOf(some({ hosts: listOf(word), secretName: word })),
        rules: listOf(some({ host: word, http: fc.record({ paths: listOf(route) }) })),
      }),
      status: some({ loadBalancer: some({ ingress: listOf(some({ ip: word, hostname: word })) }) }),
    },
  ],
  [
    cronJobKind,
    {
      spec: some({
        schedule: word,
        timeZone: word,
        suspend: fc.boolean(),
        jobTemplate: some({ spec: some({ template, backoffLimit: count, backoffLimitPerIndex: count }) }),
      }),
      status: some({ lastScheduleTime: time, lastSuccessfulTime: time, active: listOf(fc.record({ name: word })) }),
    },
  ],
  [
    eventKind,
    {
      message: word,
      count,
      firstTimestamp: time,
      reportingComponent: word,
      source: some({ host: word }),
      involvedObject: some({ name: word }),
    },
  ],
]

const failureOf = (property) => {
  const details = fc.check(property, { seed: 34, numRuns: 400 })
  return details.failed ? fc.defaultReportMessage(details) : undefined
}

for (const [kind, fields] of subjects) {
  const objects = fc.record({ metadata, ...fields }).map((object) => stored(kind, object))
  for (const version of kind.versions.slice(1)) {
    t.test(`${kind.kind} in ${apiVersion(kind, version)}`, async (t) => {
      const roundTrip = (object) =>
        canonicalJson(written(kind, version, served(kind, version, object))) === canonicalJson(object)
      t.equal(failureOf(fc.property(objects, roundTrip)), undefined, 'reading and writing back changes nothing')

      function differsAtLostPaths({ status, ...object }) {
        const { object: sent, lost } = delivered(kind, version, object)
        const unannotated = canonicalJson(sent.metadata) === canonicalJson(object.metadata)
        return (
          unannotated &&
          canonicalJson(written(kind, version, sent)) === canonicalJson(stored(kind, without(object, lost)))
        )
      }
      t.equal(failureOf(fc.property(objects, differsAtLostPaths)), undefined, 'a target gets all but the lost paths')
    })
  }
}

t.test('an empty selector keeps its meaning', async (t) => {
  const beta = versionOf(disruptionBudgetKind, 'v1beta1')
  const budget = (selector) => ({ metadata: { name: 'a' }, spec: { selector } })
  const spelled = (operator) => ({ matchExpressions: [{ key: ABSENT_LABEL, operator }] })
  t.strictSame(delivered(disruptionBudgetKind, beta, budget({})), { object: budget(spelled('DoesNotExist')), lost: [] })
  t.strictSame(written(disruptionBudgetKind, beta, budget({})).spec.selector, spelled('Exists'))
  t.equal(written(disruptionBudgetKind, beta, budget(undefined)).spec.selector, undefined)
})

t.test('what an old autoscaler cannot express is lost, and nothing else', async (t) => {
  const average = { type: 'AverageValue', averageValue: '1' }
  const memory = { type: 'Resource', resource: { name: 'memory', target: average } }
  const perPod = {
    type: 'Object',
    object: { describedObject: { kind: 'a', name: 'b' }, metric: { name: 'c' }, target: average },
  }
  const send = (name, spec) => {
    const { object, lost } = delivered(autoscalerKind, versionOf(autoscalerKind, name), {
      metadata: { name: 'a' },
      spec,
    })
    return [object.spec, lost]
  }
  t.strictSame(send('v1', { metrics: [cpu(50)] }), [{ targetCPUUtilizationPercentage: 50 }, []])
  t.strictSame(send('v1', { metrics: [memory, cpu(50), cpu(60)], behavior: {} }), [
    { targetCPUUtilizationPercentage: 50 },
    ['spec.metrics[0]', 'spec.metrics[2]', 'spec.behavior'],
  ])
  t.strictSame(send('v1', { metrics: [memory] }), [{}, ['spec.metrics']], 'no target at all would mean 80% of CPU')
  t.strictSame(send('v2beta1', { metrics: [memory, perPod] }), [
    { metrics: [{ type: 'Resource', resource: { name: 'memory', targetAverageValue: '1' } }] },
    ['spec.metrics[1]'],
  ])
})

t.test('an edit made in v1 wins over the metrics that ride along', async (t) => {
  const v1 = versionOf(autoscalerKind, 'v1')
  const shown = served(autoscalerKind, v1, stored(autoscalerKind, { spec: { metrics: [cpu(50), cpu(60)] } }))
  shown.spec.targetCPUUtilizationPercentage = 70
  const { metadata, spec } = written(autoscalerKind, v1, shown)
  t.strictSame([metadata, spec.metrics], [{ name: 'a' }, [cpu(70)]])
})

t.test('an apply configuration converts without gaining fields', async (t) => {
  for (const [kind] of subjects) {
    for (const { conversion } of kind.versions.filter((version) => version.conversion)) {
      for (const partial of [{}, { metadata: {}, spec: {} }, { status: {} }]) {
        t.strictSame(clone(conversion.toStorage(clone(partial))), partial)
        t.strictSame(clone(conversion.fromStorage(clone(partial))), partial)
      }
    }
  }
})
