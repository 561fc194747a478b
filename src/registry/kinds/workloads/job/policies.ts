import type {
  V1PodFailurePolicyOnExitCodesRequirement,
  V1PodFailurePolicyRule,
  V1SuccessPolicyRule,
} from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import {
  duplicate,
  type FieldError,
  invalid,
  invalidUnquoted,
  required,
  tooLong,
  tooMany,
} from '../../../../runtime/field-errors.js'
import { qualifiedNameProblems } from '../../../../runtime/names.js'
import { each, nonNegative, oneOf } from '../../../validation/checks.js'
import { problemsAt } from '../../../validation/metadata.js'
import { invalidIf } from '../pod-spec/rules.js'
import { containersOf } from '../pod-spec/walk.js'
import type { JobSpec } from '../types.js'
import { countIndexes } from './indexes.js'

const MOST_RULES = 20
const MOST_EXIT_CODES = 255
const LONGEST_INDEXES = 64 * 1024

const atMost = (items: unknown[] | undefined, path: string, most: number): FieldError[] =>
  items && items.length > most ? [tooMany(path, items.length, most)] : []

const choice = (value: string | undefined, path: string, supported: string[]): FieldError[] =>
  value
    ? oneOf(value, path, supported)
    : [required(path, `valid values: [${supported.map((name) => `"${name}"`).join(' ')}]`)]

function validateExitCodes(
  requirement: Wire<V1PodFailurePolicyOnExitCodesRequirement>,
  path: string,
  containers: Set<string>,
): FieldError[] {
  const { operator, containerName } = requirement
  const values = requirement.values ?? []
  const seen = new Set<number>()
  return [
    ...choice(operator, `${path}.operator`, ['In', 'NotIn']),
    ...invalidIf(
      containerName !== undefined && !containers.has(containerName),
      `${path}.containerName`,
      containerName,
      'must be one of the container or initContainer names in the pod template',
    ),
    ...invalidIf(values.length === 0, `${path}.values`, requirement.values, 'at least one value is required'),
    ...atMost(values, `${path}.values`, MOST_EXIT_CODES),
    ...each(values, `${path}.values`, (code, at) => {
      const repeats = seen.has(code) ? [duplicate(at, code)] : []
      seen.add(code)
      return [...invalidIf(operator === 'In' && code === 0, at, code, 'must not be 0 for the In operator'), ...repeats]
    }),
    ...invalidIf(
      values.some((code, i) => code < (values[i - 1] ?? code)),
      `${path}.values`,
      values,
      'must be ordered',
    ),
  ]
}

function validateFailureRule(
  rule: Wire<V1PodFailurePolicyRule>,
  path: string,
  spec: JobSpec,
  containers: Set<string>,
): FieldError[] {
  const { action, onExitCodes, onPodConditions } = rule
  return [
    ...choice(action, `${path}.action`, ['Count', 'FailIndex', 'FailJob', 'Ignore']),
    ...invalidIf(
      action === 'FailIndex' && spec.backoffLimitPerIndex === undefined,
      `${path}.action`,
      action,
      'requires the backoffLimitPerIndex to be set',
    ),
    ...(onExitCodes ? validateExitCodes(onExitCodes, `${path}.onExitCodes`, containers) : []),
    ...atMost(onPodConditions, `${path}.onPodConditions`, MOST_RULES),
    ...each(onPodConditions, `${path}.onPodConditions`, ({ type, status }, at) => [
      ...problemsAt(`${at}.type`, type, qualifiedNameProblems),
      ...choice(status, `${at}.status`, ['False', 'True', 'Unknown']),
    ]),
    ...(onExitCodes && onPodConditions
      ? [invalidUnquoted(path, 'specifying both OnExitCodes and OnPodConditions is not supported')]
      : []),
    ...(onExitCodes || onPodConditions
      ? []
      : [invalidUnquoted(path, 'specifying one of OnExitCodes and OnPodConditions is required')]),
  ]
}

function validateSuccessRule(
  { succeededIndexes, succeededCount }: Wire<V1SuccessPolicyRule>,
  path: string,
  completions: number,
): FieldError[] {
  if (succeededIndexes === undefined && succeededCount === undefined) {
    return [required(path, 'at least one of succeededCount or succeededIndexes must be specified')]
  }
  const indexes = countIndexes(succeededIndexes ?? '', completions)
  const listed = 'count' in indexes ? indexes.count : 0
  const exceeds = (most: number, what: string) =>
    invalidIf(
      (succeededCount ?? -1) > most,
      `${path}.succeededCount`,
      succeededCount,
      `must be less than or equal to ${most} (the number of ${what})`,
    )
  return [
    ...((succeededIndexes?.length ?? 0) > LONGEST_INDEXES
      ? [tooLong(`${path}.succeededIndexes`, LONGEST_INDEXES)]
      : []),
    ...('problem' in indexes
      ? [invalid(`${path}.succeededIndexes`, succeededIndexes, `error parsing succeededIndexes: ${indexes.problem}`)]
      : []),
    ...nonNegative(succeededCount, `${path}.succeededCount`),
    ...exceeds(completions, 'specified completions'),
    ...(succeededIndexes === undefined ? [] : exceeds(listed, 'indexes in the specified succeededIndexes field')),
  ]
}

function validateSuccessPolicy(
  { successPolicy, completionMode, completions = 0 }: JobSpec,
  path: string,
): FieldError[] {
  if (!successPolicy) return []
  if (completionMode !== 'Indexed') return [invalid(path, successPolicy, 'requires indexed completion mode')]
  const { rules } = successPolicy
  if (!rules?.length)
    return [required(`${path}.rules`, 'at least one rules must be specified when the successPolicy is specified')]
  return [
    ...atMost(rules, `${path}.rules`, MOST_RULES),
    ...each(rules, `${path}.rules`, (rule, at) => validateSuccessRule(rule, at, completions)),
  ]
}

/** The failure, success and replacement policies of the Job spec at `path`. */
export function validatePolicies(spec: JobSpec, path: string): FieldError[] {
  const rules = spec.podFailurePolicy?.rules
  const containers = new Set(containersOf(spec.template.spec).map(({ name }) => name))
  const replacementPolicies = spec.podFailurePolicy ? ['Failed'] : ['Failed', 'TerminatingOrFailed']
  return [
    ...atMost(rules, `${path}.podFailurePolicy.rules`, MOST_RULES),
    ...each(rules, `${path}.podFailurePolicy.rules`, (rule, at) => validateFailureRule(rule, at, spec, containers)),
    ...validateSuccessPolicy(spec, `${path}.successPolicy`),
    ...oneOf(spec.podReplacementPolicy, `${path}.podReplacementPolicy`, replacementPolicies),
  ]
}
