import type { KubeObject } from '../../../../apis/meta.js'
import { jsonEqual } from '../../../runtime/json.js'
import { putRider, riders, takeRider } from './annotations.js'
import { type FlatMetric, flatten, nestMetric, nestMetricStatus } from './flat-metrics.js'
import { cpuMetric, cpuTargetOf, type Metric, type MetricStatus } from './metrics.js'

/** An autoscaler in v2beta1 or v1, as far as these differ from v2. */
export interface OldAutoscaler extends KubeObject {
  spec?: { metrics?: FlatMetric[]; targetCPUUtilizationPercentage?: number }
  status?: { currentMetrics?: FlatMetric[]; currentCPUUtilizationPercentage?: number; conditions?: object[] }
}

export interface Metrics {
  metrics?: Metric[]
  currentMetrics?: MetricStatus[]
}

/** How a version holds metrics. */
export interface MetricForm {
  write(object: OldAutoscaler, metrics: Metrics): void
  /** Removes what `write` wrote. */
  read(object: OldAutoscaler): Metrics
  /** Those of the metrics that its own fields hold exactly, and in a form that clusters accept. */
  expressible(metrics: Metric[]): Metric[]
}

const flattenBoth = ({ metrics, currentMetrics }: Metrics) => ({
  wanted: metrics?.map((metric) => flatten(metric, 'target')),
  current: currentMetrics?.map((metric) => flatten(metric, 'current')),
})

export const v2beta1Form: MetricForm = {
  write({ spec = {}, status = {} }, metrics) {
    const { wanted, current } = flattenBoth(metrics)
    spec.metrics = wanted
    status.currentMetrics = current
  },
  read: ({ spec, status }) => ({
    metrics: spec?.metrics?.map(nestMetric),
    currentMetrics: status?.currentMetrics?.map(nestMetricStatus),
  }),
  // Clusters refuse an Object metric without a total value, even if it aims for an average.
  expressible: (metrics) =>
    metrics.filter(
      (metric) =>
        jsonEqual(nestMetric(flatten(metric, 'target')), metric) && (!metric.object || metric.object.target.value),
    ),
}

export const v1Form: MetricForm = {
  write(object, { metrics = [], currentMetrics }) {
    const { spec = {}, status = {} } = object
    const others = metrics.filter((metric) => cpuTargetOf(metric) === undefined)
    const { wanted, current } = flattenBoth({ metrics: others, currentMetrics })
    const cpu = currentMetrics?.findLast(
      ({ resource }) => resource?.name === 'cpu' && resource.current?.averageUtilization !== undefined,
    )
    spec.targetCPUUtilizationPercentage = metrics.map(cpuTargetOf).find((target) => target !== undefined)
    status.currentCPUUtilizationPercentage = cpu?.resource?.current.averageUtilization
    putRider(object, riders.metrics, wanted)
    putRider(object, riders.currentMetrics, current)
  },
  read(object) {
    const { spec = {}, status = {} } = object
    const { targetCPUUtilizationPercentage: target } = spec
    const { currentCPUUtilizationPercentage: averageUtilization } = status
    delete spec.targetCPUUtilizationPercentage
    delete status.currentCPUUtilizationPercentage
    const metrics = takeRider<FlatMetric[]>(object, riders.metrics)?.map(nestMetric) ?? []
    if (target !== undefined) metrics.push(cpuMetric(target))
    const cpu = { type: 'Resource', resource: { name: 'cpu', current: { averageUtilization } } }
    return {
      metrics: metrics.length > 0 ? metrics : undefined,
      currentMetrics:
        takeRider<FlatMetric[]>(object, riders.currentMetrics)?.map(nestMetricStatus) ??
        (averageUtilization === undefined ? undefined : [cpu]),
    }
  },
  expressible: (metrics) =>
    metrics.filter((metric) => jsonEqual(metric, cpuMetric(cpuTargetOf(metric) ?? 0))).slice(0, 1),
}
