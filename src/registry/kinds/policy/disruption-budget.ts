import { type FieldError, invalid } from '../../../runtime/field-errors.js'
import { pathSegmentProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Copy, Kind } from '../../kind.js'
import { atMost100Percent, collect, intOrPercent, nonNegative, oneOf } from '../../validation/checks.js'
import { validateLabelSelector } from '../../validation/metadata.js'
import { mergeConditions, observedGeneration, sumOf } from '../merge-status.js'
import { validateConditions } from '../status-conditions.js'
import { type DisruptionBudget, disruptionBudgetV1beta1, dropAbsentLabel } from './disruption-budget-v1beta1.js'

const POLICY_PATH = 'spec.unhealthyPodEvictionPolicy'

function validate({ spec = {} }: DisruptionBudget): FieldError[] {
  return collect(
    spec.minAvailable !== undefined &&
      spec.maxUnavailable !== undefined &&
      invalid('spec', spec, 'minAvailable and maxUnavailable cannot be both set'),
    (['minAvailable', 'maxUnavailable'] as const).flatMap((key) => [
      ...intOrPercent(spec[key], `spec.${key}`),
      ...atMost100Percent(spec[key], `spec.${key}`),
    ]),
    validateLabelSelector(spec.selector, 'spec.selector'),
    oneOf(spec.unhealthyPodEvictionPolicy, POLICY_PATH, ['AlwaysAllow', 'IfHealthyBudget']),
  )
}

function validateStatus({ status }: DisruptionBudget): FieldError[] {
  const counts = ['disruptionsAllowed', 'currentHealthy', 'desiredHealthy', 'expectedPods'] as const
  return collect(
    validateConditions(status?.conditions),
    counts.flatMap((key) => nonNegative(status?.[key], `status.${key}`)),
  )
}

function addUp(budget: DisruptionBudget, copies: readonly Copy<DisruptionBudget>[]): DisruptionBudget['status'] {
  const observed = observedGeneration(budget, copies)
  const disrupted = copies.flatMap(({ status }) => Object.entries(status?.disruptedPods ?? {}))
  return {
    observedGeneration: observed,
    disruptedPods: disrupted.length > 0 ? Object.fromEntries(disrupted) : undefined,
    disruptionsAllowed: sumOf(copies, (status) => status.disruptionsAllowed),
    currentHealthy: sumOf(copies, (status) => status.currentHealthy),
    desiredHealthy: sumOf(copies, (status) => status.desiredHealthy),
    expectedPods: sumOf(copies, (status) => status.expectedPods),
    conditions: mergeConditions(copies)?.map((condition) => ({ ...condition, observedGeneration: observed })),
  }
}

export const disruptionBudgetKind: Kind<DisruptionBudget> = {
  group: 'policy',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
  shortNames: ['pdb'],
  namespaced: true,
  versions: [builtInVersion('policy/v1', 'PodDisruptionBudget'), disruptionBudgetV1beta1],
  hasStatus: true,
  updateNeedsVersion: true,
  nameProblems: pathSegmentProblems,
  generationOf: ({ spec }) => spec,
  defaults: dropAbsentLabel,
  validate,
  validateStatus,
  columns: [
    column('Min Available', ({ spec }) => String(spec?.minAvailable ?? 'N/A')),
    column('Max Unavailable', ({ spec }) => String(spec?.maxUnavailable ?? 'N/A')),
    column('Allowed Disruptions', ({ status }) => status?.disruptionsAllowed ?? 0, { type: 'integer' }),
    ageColumn,
  ],
  sync: {
    defaulted: ({ spec }) => collect(spec?.unhealthyPodEvictionPolicy === 'IfHealthyBudget' && POLICY_PATH),
    addUp,
  },
}
