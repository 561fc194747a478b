import type { V2HorizontalPodAutoscaler, V2MetricSpec, V2MetricStatus } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { canonicalJson } from '../../../runtime/json.js'

export type Autoscaler = BuiltIn<V2HorizontalPodAutoscaler>
export type Metric = V2MetricSpec
export type MetricStatus = V2MetricStatus

/** The field that describes a metric of each type, in the order in which they are checked. */
export const sourceFields = {
  Object: 'object',
  External: 'external',
  Pods: 'pods',
  Resource: 'resource',
  ContainerResource: 'containerResource',
} as const

export type SourceField = (typeof sourceFields)[keyof typeof sourceFields]

export const sourceFieldOf = (type: string): SourceField | undefined =>
  Object.entries(sourceFields).find(([name]) => name === type)?.[1]

export const cpuMetric = (averageUtilization: number): Metric => ({
  type: 'Resource',
  resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } },
})

/** The percentage that a metric aims for, if it is the one metric that autoscaling/v1 has a field for. */
export const cpuTargetOf = ({ type, resource }: Metric): number | undefined =>
  type === 'Resource' && resource?.name === 'cpu' ? resource.target?.averageUtilization : undefined

function identityOf({ type, resource, containerResource, pods, object, external }: Metric | MetricStatus): string {
  const measured = (resource ?? containerResource)?.name ?? (pods ?? object ?? external)?.metric
  return canonicalJson([type, measured, containerResource?.container, object?.describedObject])
}

/** Clients pair measurements with metrics by position, and older clusters move the CPU metric to the end. */
export function inOrderOf(metrics: Metric[], measurements: MetricStatus[]): MetricStatus[] {
  const positions = new Map(metrics.map((metric, i) => [identityOf(metric), i]))
  return measurements
    .map((measurement, i) => ({ measurement, position: positions.get(identityOf(measurement)) ?? i }))
    .sort((a, b) => a.position - b.position)
    .map(({ measurement }) => measurement)
}
