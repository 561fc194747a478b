import type { V2HorizontalPodAutoscalerBehavior, V2HPAScalingRules } from '@kubernetes/client-node'
import type { KubeObject } from '../../../../apis/meta.js'
import { builtInSchema } from '../../../../schemas/index.js'
import { isObject, valueAt } from '../../../runtime/json.js'
import { coerceBuiltIn } from '../../coerce.js'
import { putAnnotation, takeAnnotation } from '../annotations.js'

/** The annotations in which the older versions carry what only v2 has fields for. */

interface Rider {
  key: string
  /** The version and the field whose form its JSON has. */
  version: string
  part: 'spec' | 'status'
  field: string
}

const PREFIX = 'autoscaling.alpha.kubernetes.io'

export const riders = {
  metrics: { key: `${PREFIX}/metrics`, version: 'v2beta1', part: 'spec', field: 'metrics' },
  currentMetrics: { key: `${PREFIX}/current-metrics`, version: 'v2beta1', part: 'status', field: 'currentMetrics' },
  conditions: { key: `${PREFIX}/conditions`, version: 'v2', part: 'status', field: 'conditions' },
  behavior: { key: `${PREFIX}/behavior`, version: 'v2', part: 'spec', field: 'behavior' },
  exactMetrics: { key: 'cellplane.dev/metrics', version: 'v2', part: 'spec', field: 'metrics' },
  exactCurrentMetrics: { key: 'cellplane.dev/current-metrics', version: 'v2', part: 'status', field: 'currentMetrics' },
} satisfies Record<string, Rider>

export function putRider(object: KubeObject, { key }: Rider, value: object | undefined): void {
  if (value && Object.keys(value).length > 0) putAnnotation(object, key, JSON.stringify(value))
}

/** Behavior is written with capitalised keys, and read with either. */
function lowerKeys(value: unknown, depth: number): unknown {
  if (depth === 0) return value
  if (Array.isArray(value)) return value.map((item) => lowerKeys(item, depth - 1))
  if (!isObject(value)) return value
  const lower = (key: string) => key.charAt(0).toLowerCase() + key.slice(1)
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [lower(key), lowerKeys(item, depth - 1)]))
}

/** Removes the annotation and gives its value. One that is malformed counts as absent, as it does in Kubernetes. */
export function takeRider<T>(object: KubeObject, rider: Rider): T | undefined {
  const { key, version, part, field } = rider
  const text = takeAnnotation(object, key)
  if (text === undefined) return undefined
  try {
    const holder = { [part]: { [field]: lowerKeys(JSON.parse(text), rider === riders.behavior ? 4 : 0) } }
    coerceBuiltIn(holder, builtInSchema(`autoscaling/${version}`, 'HorizontalPodAutoscaler'))
    return valueAt(holder, [part, field]) as T | undefined
  } catch {
    return undefined
  }
}

function capitalizedRules(rules: V2HPAScalingRules | undefined) {
  if (!rules) return null
  return {
    StabilizationWindowSeconds: rules.stabilizationWindowSeconds ?? null,
    SelectPolicy: rules.selectPolicy ?? null,
    Policies: rules.policies?.map((rule) => ({
      Type: rule.type,
      Value: rule.value,
      PeriodSeconds: rule.periodSeconds,
    })),
    Tolerance: rules.tolerance ?? null,
  }
}

export function putBehavior(object: KubeObject, behavior: V2HorizontalPodAutoscalerBehavior | undefined): void {
  if (!behavior) return
  const { scaleUp, scaleDown } = behavior
  putRider(object, riders.behavior, { ScaleUp: capitalizedRules(scaleUp), ScaleDown: capitalizedRules(scaleDown) })
}
