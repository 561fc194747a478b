import type { KubeObject } from '../../../../apis/meta.js'
import { clone, jsonEqual } from '../../../runtime/json.js'
import type { Conversion } from '../../kind.js'
import { putBehavior, putRider, riders, takeRider } from './annotations.js'
import { type MetricForm, type Metrics, type OldAutoscaler, v1Form, v2beta1Form } from './metric-forms.js'
import type { Autoscaler } from './metrics.js'

/** What becomes of metrics that are written in a form and read back. */
function throughForm(form: MetricForm, metrics: Metrics): Metrics {
  const scratch = { apiVersion: '', kind: '', metadata: { name: '' }, spec: {}, status: {} }
  form.write(scratch, metrics)
  return form.read(scratch)
}

function takeMetrics({ spec, status }: Autoscaler): Metrics {
  const taken = { metrics: spec?.metrics, currentMetrics: status?.currentMetrics }
  delete spec?.metrics
  delete status?.currentMetrics
  return taken
}

/**
 * Kubernetes' forms reorder and blur some metrics. Those then ride along in v2's form as well, and come back exactly
 * unless the client has changed what it was shown.
 */
function toStorage(form: MetricForm, object: KubeObject): Autoscaler {
  const read = form.read(object as OldAutoscaler)
  const exact: Metrics = {
    metrics: takeRider(object, riders.exactMetrics),
    currentMetrics: takeRider(object, riders.exactCurrentMetrics),
  }
  const shown = throughForm(form, exact)
  const restored = <Key extends keyof Metrics>(key: Key) => (jsonEqual(shown[key], read[key]) ? exact : read)[key]
  const autoscaler = object as Autoscaler
  const { spec, status } = autoscaler
  const behavior = takeRider<object>(object, riders.behavior)
  if (spec) Object.assign(spec, clone({ metrics: restored('metrics'), behavior }))
  if (status) Object.assign(status, clone({ currentMetrics: restored('currentMetrics') }))
  return autoscaler
}

function fromStorage(form: MetricForm, autoscaler: Autoscaler): KubeObject {
  const exact = takeMetrics(autoscaler)
  const shown = throughForm(form, exact)
  putBehavior(autoscaler, autoscaler.spec?.behavior)
  delete autoscaler.spec?.behavior
  form.write(autoscaler, exact)
  if (!jsonEqual(shown.metrics, exact.metrics)) putRider(autoscaler, riders.exactMetrics, exact.metrics)
  if (!jsonEqual(shown.currentMetrics, exact.currentMetrics)) {
    putRider(autoscaler, riders.exactCurrentMetrics, exact.currentMetrics)
  }
  return clone(autoscaler)
}

function forTarget(form: MetricForm, autoscaler: Autoscaler): { object: KubeObject; lost: string[] } {
  const { metrics = [] } = takeMetrics(autoscaler)
  const kept = new Set(form.expressible(metrics))
  const lostMetrics = metrics.flatMap((metric, i) => (kept.has(metric) ? [] : `spec.metrics[${i}]`))
  // Left with no metric, a cluster scales on 80% of CPU: the whole list has lost its meaning.
  const lost = kept.size === 0 && metrics.length > 0 ? ['spec.metrics'] : lostMetrics
  if (autoscaler.spec?.behavior) lost.push('spec.behavior')
  delete autoscaler.spec?.behavior
  delete autoscaler.status
  if (kept.size > 0) form.write(autoscaler, { metrics: [...kept] })
  return { object: clone(autoscaler), lost }
}

/** The same fields as v2, but a count of zero is written out. */
export const v2beta2Conversion: Conversion<Autoscaler> = {
  toStorage: (object) => object as Autoscaler,
  fromStorage: (autoscaler) => autoscaler,
}

export const v2beta1Conversion: Conversion<Autoscaler> = {
  toStorage: (object) => toStorage(v2beta1Form, object),
  fromStorage: (autoscaler) => fromStorage(v2beta1Form, autoscaler),
  forTarget: (autoscaler) => forTarget(v2beta1Form, autoscaler),
}

export const v1Conversion: Conversion<Autoscaler> = {
  toStorage(object) {
    const autoscaler = toStorage(v1Form, object)
    const conditions = takeRider<NonNullable<Autoscaler['status']>['conditions']>(autoscaler, riders.conditions)
    if (conditions && autoscaler.status) autoscaler.status.conditions = conditions
    return autoscaler
  },
  fromStorage(autoscaler) {
    const conditions = autoscaler.status?.conditions?.map(({ type, status, lastTransitionTime, reason, message }) => {
      return { type, status, lastTransitionTime: lastTransitionTime ?? null, reason, message }
    })
    putRider(autoscaler, riders.conditions, conditions)
    delete autoscaler.status?.conditions
    return fromStorage(v1Form, autoscaler)
  },
  forTarget: (autoscaler) => forTarget(v1Form, autoscaler),
}
