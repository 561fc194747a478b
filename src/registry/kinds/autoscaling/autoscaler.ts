import type { V2HPAScalingRules } from '@kubernetes/client-node'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Column, Conversion, Copy, Kind } from '../../kind.js'
import { nonNegative } from '../../validation/checks.js'
import { takeAnnotation } from '../annotations.js'
import { abridged } from '../cells.js'
import { mergeConditions, sumOf } from '../merge-status.js'
import { riders } from './annotations.js'
import { v1Conversion, v2beta1Conversion, v2beta2Conversion } from './conversions.js'
import { type Autoscaler, cpuMetric, inOrderOf, type Metric, type MetricStatus, sourceFieldOf } from './metrics.js'
import { validateAutoscaler } from './validation.js'

const KIND = 'HorizontalPodAutoscaler'

function withDefaults(rules: V2HPAScalingRules | undefined, defaults: V2HPAScalingRules): V2HPAScalingRules {
  // A tolerance of its own is behind a feature gate that is off.
  const { tolerance, ...given } = rules ?? {}
  return { selectPolicy: 'Max', ...defaults, ...given }
}

function defaults(autoscaler: Autoscaler): void {
  for (const { key } of Object.values(riders)) takeAnnotation(autoscaler, key)
  const { spec } = autoscaler
  if (!spec) return
  spec.minReplicas ??= 1
  spec.metrics ??= [cpuMetric(80)]
  if (!spec.behavior) return
  const policy = (type: string, value: number) => ({ type, value, periodSeconds: 15 })
  const scaleUp = { stabilizationWindowSeconds: 0, policies: [policy('Pods', 4), policy('Percent', 100)] }
  spec.behavior = {
    scaleUp: withDefaults(spec.behavior.scaleUp, scaleUp),
    scaleDown: withDefaults(spec.behavior.scaleDown, { policies: [policy('Percent', 100)] }),
  }
}

function targetCell(metric: Metric, status: MetricStatus | undefined): string {
  const field = sourceFieldOf(metric.type)
  const source = field && metric[field]
  if (!source) return '<unknown type>'
  const { target } = source
  const current = status?.[field]?.current
  if (target.averageValue !== undefined) {
    const averages = `${current?.averageValue ?? '<unknown>'}/${target.averageValue}`
    if ('name' in source) return `${source.name}: ${averages}`
    return field === 'pods' ? averages : `${averages} (avg)`
  }
  if (!('name' in source)) return `${current?.value ?? '<unknown>'}/${target.value}`
  const used = current?.averageUtilization === undefined ? '<unknown>' : `${current.averageUtilization}%`
  return `${source.name}: ${used}/${target.averageUtilization}%`
}

function targetsCell({ spec, status }: Autoscaler): string {
  const cells = spec?.metrics?.map((metric, i) => targetCell(metric, status?.currentMetrics?.[i]))
  return abridged(cells ?? ['<none>'], 2, ', ')
}

const columns: Column<Autoscaler>[] = [
  column('Reference', ({ spec }) => `${spec?.scaleTargetRef.kind}/${spec?.scaleTargetRef.name}`),
  column('Targets', targetsCell),
  column('MinPods', ({ spec }) => String(spec?.minReplicas ?? '<unset>')),
  column('MaxPods', ({ spec }) => spec?.maxReplicas),
  column('Replicas', ({ status }) => status?.currentReplicas ?? 0),
  ageColumn,
]

/** Counts add up. Measurements do not, so they are those of the target that wants the most replicas. */
function addUp({ spec }: Autoscaler, copies: readonly Copy<Autoscaler>[]): Autoscaler['status'] {
  const statuses = copies.flatMap(({ status }) => status ?? [])
  const [busiest] = statuses.toSorted((a, b) => b.desiredReplicas - a.desiredReplicas)
  const scaleTimes = statuses.flatMap(({ lastScaleTime }) => lastScaleTime ?? [])
  return {
    lastScaleTime: scaleTimes.sort().at(-1),
    currentReplicas: sumOf(copies, (status) => status.currentReplicas) || undefined,
    desiredReplicas: sumOf(copies, (status) => status.desiredReplicas),
    currentMetrics: busiest?.currentMetrics && inOrderOf(spec?.metrics ?? [], busiest.currentMetrics),
    conditions: mergeConditions(copies),
  }
}

function betaVersion(name: string, deprecatedIn: string, goneIn: string, conversion: Conversion<Autoscaler>) {
  const deprecation = `autoscaling/${name} ${KIND} is deprecated in ${deprecatedIn}+, unavailable in ${goneIn}+; use autoscaling/v2 ${KIND}`
  return builtInVersion(`autoscaling/${name}`, KIND, { deprecation, conversion })
}

export const autoscalerKind: Kind<Autoscaler> = {
  group: 'autoscaling',
  kind: KIND,
  plural: 'horizontalpodautoscalers',
  shortNames: ['hpa'],
  categories: ['all'],
  namespaced: true,
  versions: [
    builtInVersion('autoscaling/v2', KIND),
    betaVersion('v2beta2', 'v1.23', 'v1.26', v2beta2Conversion),
    betaVersion('v2beta1', 'v1.22', 'v1.25', v2beta1Conversion),
    builtInVersion('autoscaling/v1', KIND, { conversion: v1Conversion }),
  ],
  hasStatus: true,
  defaults,
  validate: validateAutoscaler,
  validateStatus: ({ status }) => [
    ...nonNegative(status?.currentReplicas, 'status.currentReplicas'),
    ...nonNegative(status?.desiredReplicas, 'status.desiredReplicas'),
  ],
  columns,
  sync: { addUp },
}
