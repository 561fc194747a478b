import { type Cases, differs } from '../api.js'
import { casesOf } from '../kind-cases.js'

const budget = casesOf('policy/v1', 'PodDisruptionBudget')
const absentLabel = 'pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match'
const allowed = {
  type: 'DisruptionAllowed',
  status: 'True',
  reason: 'Enough',
  lastTransitionTime: '2020-01-01T00:00:00Z',
}

const base = { spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } } }
const autoscaler = casesOf('autoscaling/v2', 'HorizontalPodAutoscaler', base)
const v1 = casesOf('autoscaling/v1', 'HorizontalPodAutoscaler', base)
const metrics = (...list) => ({ spec: { metrics: list } })
const metric = { name: 'queue', selector: { matchLabels: { a: 'b' } } }
const describedObject = { kind: 'Service', name: 'web' }
const [total, average] = [
  { type: 'Value', value: '1k' },
  { type: 'AverageValue', averageValue: '0.5' },
]
const utilization = { type: 'Utilization', averageUtilization: 60 }
const cpu = { type: 'Resource', resource: { name: 'cpu', target: utilization } }
const memory = { type: 'Resource', resource: { name: 'memory', target: average } }
const pods = { type: 'Pods', pods: { metric, target: average } }
const object = (target) => ({ type: 'Object', object: { describedObject, metric, target } })
const external = (target) => ({ type: 'External', external: { metric, target } })
const container = (fields?) => ({
  type: 'ContainerResource',
  containerResource: { name: 'cpu', container: 'main', target: utilization, ...fields },
})
const measured = {
  status: {
    currentReplicas: 2,
    desiredReplicas: 3,
    conditions: [{ type: 'AbleToScale', status: 'True', reason: 'Ready', lastTransitionTime: '2020-01-01T00:00:00Z' }],
    currentMetrics: [
      { type: 'Pods', pods: { metric, current: { averageValue: '2' } } },
      { type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: 5, averageValue: '1m' } } },
    ],
  },
}

const readAsV1 = (fields, patch?) => async (api) => {
  const created = await api.quiet.create(autoscaler.make(api, fields))
  if (patch) await api.quiet.patch(created, 'merge', patch, { sub: 'status' })
  await api.get(v1.make(api))
  await api.table(v1.make(api), { includeObject: 'None' })
}

export default {
  ...budget.creates({
    empty: {},
    'all Pods': { spec: { selector: {}, maxUnavailable: '10%', unhealthyPodEvictionPolicy: 'AlwaysAllow' } },
    'both amounts': { spec: { minAvailable: 'x', maxUnavailable: '101%' } },
    'bad values': {
      spec: { minAvailable: -1, selector: { matchLabels: { a: '-' } }, unhealthyPodEvictionPolicy: 'x' },
    },
    'any name': { metadata: { name: 'A:b' } },
    'the label of an empty selector': {
      spec: { selector: { matchLabels: { a: 'b' }, matchExpressions: [{ key: absentLabel, operator: 'Exists' }] } },
    },
  }),
  ...budget.changes({
    generation: [{}, { spec: { minAvailable: 0 } }, { status: { disruptionsAllowed: 1, conditions: [allowed] } }],
    'a bad status': [
      {},
      { status: { expectedPods: -1, conditions: [{ type: '-', status: 'x' }, { ...allowed, reason: '1' }, allowed] } },
    ],
  }),
  'PodDisruptionBudget: verbs': budget.verbs(),
  ...autoscaler.creates({
    defaults: {},
    'default behavior': { spec: { behavior: { scaleDown: { stabilizationWindowSeconds: 60 } } } },
    'resource metrics': metrics(memory, container(), cpu),
    'object metrics': metrics(object(total), object(average)),
    'external metrics': metrics(external(total), external(average)),
    'bad bounds': { spec: { minReplicas: 0, maxReplicas: 0 } },
    'crossed bounds': { spec: { minReplicas: 4 } },
    'a bad target': { spec: { scaleTargetRef: { apiVersion: 'a/b/c', name: 'a/b' } } },
    'a target without a group': { spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' } } },
    'a ReplicationController': {
      spec: { scaleTargetRef: { apiVersion: 'v1', kind: 'ReplicationController', name: 'a' } },
    },
    'metrics of no type': metrics({}, { type: 'x' }),
    'a metric of the wrong type': metrics({ ...cpu, type: 'Pods' }, { ...cpu, pods: pods.pods }),
    'metrics without amounts': metrics(
      object({}),
      external({ type: 'Value' }),
      { type: 'Pods', pods: {} },
      { type: 'Resource', resource: {} },
    ),
    'metrics with two amounts': metrics(
      external({ ...total, ...average }),
      container({ target: { ...average, ...utilization } }),
    ),
    'amounts that are not positive': metrics(
      object({ type: 'Value', value: 0, averageValue: -1, averageUtilization: 0 }),
    ),
    'a bad container metric': metrics(container({ name: 'x', container: 'A' }), container({ name: '', container: '' })),
    'bad behavior': {
      spec: {
        behavior: {
          scaleUp: {
            stabilizationWindowSeconds: 4000,
            selectPolicy: 'x',
            policies: [{ type: 'x', periodSeconds: 2000 }],
          },
          scaleDown: { stabilizationWindowSeconds: -1, policies: [{ type: 'Pods', value: 1 }] },
        },
      },
    },
  }),
  ...autoscaler.changes({
    measurements: [metrics(pods, cpu), measured],
    'negative counts': [{}, { status: { currentReplicas: -1, desiredReplicas: -1 } }],
  }),
  'HorizontalPodAutoscaler: verbs': autoscaler.verbs(),
  'HorizontalPodAutoscaler: v1 without a CPU target': v1.create(),
  'HorizontalPodAutoscaler: v1 read as v2': async (api) => {
    const annotations = {
      'autoscaling.alpha.kubernetes.io/metrics': '[{"type":"Pods","pods":{"metricName":"a","targetAverageValue":"1"}}]',
    }
    await api.create(v1.make(api, { metadata: { annotations }, spec: { targetCPUUtilizationPercentage: 50 } }))
    await api.get(autoscaler.make(api))
  },
  'HorizontalPodAutoscaler: v1 with a malformed annotation': v1.create({
    metadata: { annotations: { 'autoscaling.alpha.kubernetes.io/metrics': '[{"pods":1}]' } },
  }),
  'HorizontalPodAutoscaler: every metric in v1': readAsV1(
    metrics(memory, object(total), object(average), external(total), container(), cpu),
  ),
  'HorizontalPodAutoscaler: behavior and status in v1': readAsV1(
    { spec: { behavior: {}, metrics: [pods, cpu] } },
    measured,
  ),
  'HorizontalPodAutoscaler: v1 keeps the order of metrics': differs(
    'autoscaler-annotations',
    /cellplane\.dev\/metrics$/,
    async (api) => {
      await api.quiet.create(autoscaler.make(api, metrics(cpu, memory)))
      await api.get(v1.make(api))
    },
  ),
} satisfies Cases
