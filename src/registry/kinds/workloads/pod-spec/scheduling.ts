import type { V1Toleration } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { duplicate, type FieldError, required } from '../../../../runtime/field-errors.js'
import { labelValueProblems, qualifiedNameProblems } from '../../../../runtime/names.js'
import { each, oneOf } from '../../../validation/checks.js'
import { problemsAt, validateLabelSelector } from '../../../validation/metadata.js'
import type { PodSpec } from '../types.js'
import { validateLabelKeys } from './affinity.js'
import { invalidIf, optionalName, unique } from './rules.js'

export function validateToleration(toleration: Wire<V1Toleration>, path: string): FieldError[] {
  const { key, operator = '', value = '', effect, tolerationSeconds } = toleration
  const at = `${path}.operator`
  const valueProblems = operator === '' || operator === 'Equal' ? labelValueProblems(value) : []
  return [
    ...optionalName(key, `${path}.key`, qualifiedNameProblems),
    ...invalidIf(
      !key && operator !== 'Exists',
      at,
      operator,
      'operator must be Exists when `key` is empty, which means "match all values and all keys"',
    ),
    ...invalidIf(
      tolerationSeconds !== undefined && effect !== 'NoExecute',
      `${path}.effect`,
      effect ?? '',
      "effect must be 'NoExecute' when `tolerationSeconds` is set",
    ),
    ...invalidIf(valueProblems.length > 0, at, value, valueProblems.join(';')),
    ...invalidIf(operator === 'Exists' && value, at, value, "value must be empty when `operator` is 'Exists'"),
    ...oneOf(toleration.operator, at, ['Equal', 'Exists']),
    ...oneOf(effect, `${path}.effect`, ['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
  ]
}

export function validateGates({ readinessGates, schedulingGates }: PodSpec, path: string): FieldError[] {
  const seen = new Set<string>()
  return [
    ...each(readinessGates, `${path}.readinessGates`, ({ conditionType }, at) =>
      problemsAt(`${at}.conditionType`, conditionType, qualifiedNameProblems),
    ),
    ...each(schedulingGates, `${path}.schedulingGates`, ({ name }, at) => [
      ...problemsAt(at, name, qualifiedNameProblems),
      ...unique(seen, name, at),
    ]),
  ]
}

export function validateSpread({ topologySpreadConstraints: constraints = [] }: PodSpec, path: string): FieldError[] {
  const pairs = constraints.map(({ topologyKey, whenUnsatisfiable }) => `{${topologyKey}, ${whenUnsatisfiable}}`)
  const lastUse = new Map(pairs.map((pair, i) => [pair, i]))
  return each(constraints, path, (constraint, at, i) => {
    const { maxSkew, topologyKey, whenUnsatisfiable, minDomains } = constraint
    const hasMinimum = minDomains !== undefined
    return [
      ...invalidIf(maxSkew <= 0, `${at}.maxSkew`, maxSkew, 'must be greater than zero'),
      ...(topologyKey ? [] : [required(`${at}.topologyKey`, 'can not be empty')]),
      ...oneOf(whenUnsatisfiable, `${at}.whenUnsatisfiable`, ['DoNotSchedule', 'ScheduleAnyway']),
      ...(lastUse.get(pairs[i] ?? '') === i ? [] : [duplicate(`${at}.{topologyKey, whenUnsatisfiable}`, pairs[i])]),
      ...invalidIf(hasMinimum && minDomains <= 0, `${at}.minDomains`, minDomains, 'must be greater than zero'),
      ...invalidIf(
        hasMinimum && whenUnsatisfiable !== 'DoNotSchedule',
        `${at}.minDomains`,
        minDomains,
        `can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ${whenUnsatisfiable}`,
      ),
      ...oneOf(constraint.nodeAffinityPolicy, `${at}.nodeAffinityPolicy`, ['Honor', 'Ignore']),
      ...oneOf(constraint.nodeTaintsPolicy, `${at}.nodeTaintsPolicy`, ['Honor', 'Ignore']),
      ...validateLabelKeys(constraint, at),
      ...validateLabelSelector(constraint.labelSelector, `${at}.labelSelector`),
    ]
  })
}
