import type {
  V2CrossVersionObjectReference,
  V2HPAScalingPolicy,
  V2HPAScalingRules,
  V2MetricIdentifier,
  V2MetricTarget,
} from '@kubernetes/client-node'
import { splitApiVersion } from '../../../../apis/meta.js'
import { type FieldError, forbidden, invalid, required } from '../../../runtime/field-errors.js'
import { dnsLabelProblems, pathSegmentProblems } from '../../../runtime/names.js'
import { compareQuantities } from '../../../runtime/quantity.js'
import { collect, each, oneOf, present } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { containerResourceProblems } from '../core/resource-list.js'
import { type Autoscaler, type Metric, type SourceField, sourceFieldOf, sourceFields } from './metrics.js'

const METRIC_TYPES = Object.keys(sourceFields).sort()

const requiredSegment = (name: string | undefined, path: string, detail?: string): FieldError[] =>
  name ? problemsAt(path, name, pathSegmentProblems) : [required(path, detail)]

function validateReference(reference: V2CrossVersionObjectReference, path: string, needsGroup = false): FieldError[] {
  const { kind, name, apiVersion = '' } = reference
  const why =
    apiVersion.split('/').length > 2
      ? `unexpected GroupVersion string: ${apiVersion}`
      : needsGroup && !splitApiVersion(apiVersion).group && 'apiVersion must specify API group'
  return collect(
    requiredSegment(kind, `${path}.kind`),
    requiredSegment(name, `${path}.name`),
    why ? invalid(`${path}.apiVersion`, apiVersion, why) : [],
  )
}

const validateIdentifier = ({ name }: V2MetricIdentifier, path: string): FieldError[] =>
  requiredSegment(name, `${path}.metric.name`, 'must specify a metric name')

function validateTarget(target: V2MetricTarget, path: string): FieldError[] {
  const { type, averageUtilization = 1 } = target
  return collect(
    present(type, `${path}.type`, 'must specify a metric target type'),
    !['Utilization', 'Value', 'AverageValue'].includes(type) &&
      invalid(`${path}.type`, type, 'must be either Utilization, Value, or AverageValue'),
    (['value', 'averageValue'] as const)
      .filter((key) => compareQuantities(target[key] ?? 1, 0) <= 0)
      .map((key) => invalid(`${path}.${key}`, target[key], 'must be positive')),
    averageUtilization < 1 && invalid(`${path}.averageUtilization`, averageUtilization, 'must be greater than 0'),
  )
}

function validateResourceTarget(target: V2MetricTarget, path: string): FieldError[] {
  const given = [target.averageUtilization, target.averageValue].filter((amount) => amount !== undefined).length
  return collect(
    validateTarget(target, path),
    given === 0 && required(`${path}.averageUtilization`, 'must set either a target raw value or a target utilization'),
    given === 2 && forbidden(`${path}.averageValue`, 'may not set both a target raw value and a target utilization'),
  )
}

const sourceRules: { [Field in SourceField]: (source: NonNullable<Metric[Field]>, path: string) => FieldError[] } = {
  object: ({ describedObject, metric, target }, path) =>
    collect(
      validateReference(describedObject, `${path}.describedObject`),
      validateIdentifier(metric, path),
      validateTarget(target, `${path}.target`),
      present(
        target.value ?? target.averageValue,
        `${path}.target.averageValue`,
        'must set either a target value or averageValue',
      ),
    ),
  external: ({ metric, target }, path) =>
    collect(
      validateIdentifier(metric, path),
      validateTarget(target, `${path}.target`),
      present(
        target.value ?? target.averageValue,
        `${path}.target.averageValue`,
        'must set either a target value for metric or a per-pod target',
      ),
      Boolean(target.value && target.averageValue) &&
        forbidden(`${path}.target.value`, 'may not set both a target value for metric and a per-pod target'),
    ),
  pods: ({ metric, target }, path) =>
    collect(
      validateIdentifier(metric, path),
      validateTarget(target, `${path}.target`),
      present(target.averageValue, `${path}.target.averageValue`, 'must specify a positive target averageValue'),
    ),
  resource: ({ name, target }, path) =>
    collect(
      present(name, `${path}.name`, 'must specify a resource name'),
      validateResourceTarget(target, `${path}.target`),
    ),
  containerResource: ({ name, container, target }, path) =>
    collect(
      name
        ? problemsAt(`${path}.name`, name, containerResourceProblems)
        : required(`${path}.name`, 'must specify a resource name'),
      container
        ? problemsAt(`${path}.container`, container, dnsLabelProblems)
        : required(`${path}.container`, 'must specify a container'),
      validateResourceTarget(target, `${path}.target`),
    ),
}

function validateSource<Field extends SourceField>(metric: Metric, field: Field, path: string): FieldError[] {
  const source = metric[field]
  return source ? sourceRules[field](source, `${path}.${field}`) : []
}

function validateMetric(metric: Metric, path: string): FieldError[] {
  const expected = sourceFieldOf(metric.type)
  const given = Object.values(sourceFields).filter((field) => metric[field])
  return collect(
    present(metric.type, `${path}.type`, 'must specify a metric source type'),
    oneOf(metric.type, `${path}.type`, METRIC_TYPES),
    given[0] && validateSource(metric, given[0], path),
    expected &&
      present(metric[expected], `${path}.${expected}`, 'must populate information for the given metric source'),
    given
      .filter((field) => given.length > 1 && field !== expected)
      .map((field) => forbidden(`${path}.${field}`, 'must populate the given metric source only')),
  )
}

const atMost = (value: number, path: string, most: number) =>
  value > most && invalid(path, value, `must be less than or equal to ${most}`)

function validatePolicy({ type, value, periodSeconds }: V2HPAScalingPolicy, path: string): FieldError[] {
  return collect(
    oneOf(type, `${path}.type`, ['Percent', 'Pods']),
    value <= 0 && invalid(`${path}.value`, value, 'must be greater than zero'),
    periodSeconds <= 0 && invalid(`${path}.periodSeconds`, periodSeconds, 'must be greater than zero'),
    atMost(periodSeconds, `${path}.periodSeconds`, 1800),
  )
}

function validateRules(rules: V2HPAScalingRules | undefined, path: string): FieldError[] {
  const { stabilizationWindowSeconds: window = 0, selectPolicy, policies } = rules ?? {}
  const windowPath = `${path}.stabilizationWindowSeconds`
  return collect(
    window < 0 && invalid(windowPath, window, 'must be greater than or equal to zero'),
    atMost(window, windowPath, 3600),
    oneOf(selectPolicy, `${path}.selectPolicy`, ['Disabled', 'Max', 'Min']),
    each(policies, `${path}.policies`, validatePolicy),
  )
}

export function validateAutoscaler({ spec }: Autoscaler): FieldError[] {
  if (!spec) return [required('spec')]
  const { minReplicas = 1, maxReplicas, scaleTargetRef, metrics, behavior } = spec
  return collect(
    minReplicas < 1 && invalid('spec.minReplicas', minReplicas, 'must be greater than or equal to 1'),
    maxReplicas < 1 && invalid('spec.maxReplicas', maxReplicas, 'must be greater than 0'),
    maxReplicas < minReplicas &&
      invalid('spec.maxReplicas', maxReplicas, 'must be greater than or equal to `minReplicas`'),
    validateReference(scaleTargetRef, 'spec.scaleTargetRef', scaleTargetRef.kind !== 'ReplicationController'),
    each(metrics, 'spec.metrics', validateMetric),
    minReplicas === 0 &&
      !metrics?.some(({ type }) => type === 'Object' || type === 'External') &&
      forbidden(
        'spec.metrics',
        'must specify at least one Object or External metric to support scaling to zero replicas',
      ),
    validateRules(behavior?.scaleUp, 'spec.behavior.scaleUp'),
    validateRules(behavior?.scaleDown, 'spec.behavior.scaleDown'),
  )
}
