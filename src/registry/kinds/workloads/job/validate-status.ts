import { isTrue } from '../../../../runtime/conditions.js'
import { type FieldError, invalid, invalidUnquoted, required } from '../../../../runtime/field-errors.js'
import { jsonEqual } from '../../../../runtime/json.js'
import { collect, unchanged } from '../../../validation/checks.js'
import { nonNegativeCounts } from '../controller.js'
import { invalidIf } from '../pod-spec/rules.js'
import type { Job, JobSpec, StatusOf } from '../types.js'
import { countIndexes } from './indexes.js'

type Status = StatusOf<Job>

export const finalCondition = (status: Status | undefined) =>
  status?.conditions?.find((found) => found.status === 'True' && (found.type === 'Complete' || found.type === 'Failed'))

export const isFinished = (status: Status | undefined): boolean => finalCondition(status) !== undefined

/** Rules on conditions, each with whether it is broken. */
const conditionErrors = (...rules: [broken: boolean, why: string][]): FieldError[] =>
  rules.filter(([broken]) => broken).map(([, why]) => invalidUnquoted('status.conditions', why))

const excludes = ({ conditions }: Status, a: string, b: string): [boolean, string] => [
  isTrue(conditions, a) && isTrue(conditions, b),
  `cannot set ${a}=True and ${b}=true conditions`,
]

const implies = ({ conditions }: Status, a: string, b: string): [boolean, string] => [
  isTrue(conditions, a) && !isTrue(conditions, b),
  `cannot set ${a}=True condition without the ${b}=true condition`,
]

function validateResult(status: Status, spec: JobSpec): FieldError[] {
  const { startTime, completionTime } = status
  const complete = isTrue(status.conditions, 'Complete')
  const neverRan = spec.suspend && spec.completions === 0
  const path = 'status.completionTime'
  return collect(
    conditionErrors(excludes(status, 'Complete', 'Failed'), excludes(status, 'Complete', 'FailureTarget')),
    invalidIf(
      completionTime && !complete,
      path,
      completionTime,
      'cannot set completionTime when there is no Complete=True condition',
    ),
    complete && !completionTime && required(path, 'completionTime is required for Complete jobs'),
    invalidIf(
      startTime && completionTime && completionTime < startTime,
      path,
      completionTime,
      'must be equal to or after `startTime`',
    ),
    conditionErrors(implies(status, 'Failed', 'FailureTarget'), implies(status, 'Complete', 'SuccessCriteriaMet')),
    isFinished(status) &&
      !startTime &&
      !neverRan &&
      required('status.startTime', 'startTime is required for finished job'),
  )
}

function validateIndexes(status: Status, old: Status, spec: JobSpec): FieldError[] {
  const changed = (['completedIndexes', 'failedIndexes'] as const).filter((field) => status[field] !== old[field])
  const { completedIndexes, failedIndexes } = status
  return changed.flatMap((field) => {
    const path = `status.${field}`
    if (field === 'completedIndexes' && completedIndexes && spec.completionMode !== 'Indexed') {
      return [invalid(path, completedIndexes, 'cannot set non-empty completedIndexes when non-indexed completion mode')]
    }
    if (field === 'failedIndexes' && failedIndexes !== undefined && spec.backoffLimitPerIndex === undefined) {
      return [invalid(path, failedIndexes, 'cannot set non-null failedIndexes when backoffLimitPerIndex is null')]
    }
    const indexes = countIndexes(status[field] ?? '', spec.completions ?? Infinity)
    return 'problem' in indexes ? [invalid(path, status[field], `error parsing ${field}: ${indexes.problem}`)] : []
  })
}

function validateCounts(status: Status): FieldError[] {
  const { active = 0, ready, terminating = 0, uncountedTerminatedPods: uncounted = {} } = status
  const tooReady = invalidIf(
    (ready ?? active) > active,
    'status.ready',
    ready,
    'cannot set more ready pods than active',
  )
  if (!isFinished(status)) return tooReady
  return [
    ...invalidIf(active > 0, 'status.active', active, 'active>0 is invalid for finished job'),
    ...invalidIf(
      !jsonEqual(uncounted, {}),
      'status.uncountedTerminatedPods',
      uncounted,
      'must be empty for finished job',
    ),
    ...invalidIf(terminating > 0, 'status.terminating', terminating, 'terminating>0 is invalid for finished job'),
    ...tooReady,
  ]
}

function validateNothingTakenBack(status: Status, old: Status, spec: JobSpec): FieldError[] {
  const lost = (type: string) => isTrue(old.conditions, type) && !isTrue(status.conditions, type)
  const elastic = spec.completionMode === 'Indexed' && spec.completions === spec.parallelism
  const fell = (count: 'failed' | 'succeeded') =>
    invalidIf(
      (status[count] ?? 0) < (old[count] ?? 0),
      `status.${count}`,
      status[count] ?? 0,
      `cannot decrease the ${count} counter`,
    )
  const restarted = old.startTime !== undefined && old.startTime !== status.startTime && !spec.suspend
  return collect(
    ...['Failed', 'Complete', 'FailureTarget'].map((type) =>
      conditionErrors([lost(type), `cannot disable the terminal ${type}=True condition`]),
    ),
    fell('failed'),
    !elastic && fell('succeeded'),
    old.completionTime && status.completionTime
      ? unchanged(status.completionTime, old.completionTime, 'status.completionTime')
      : [],
    restarted && required('status.startTime', 'startTime cannot be removed for unsuspended job'),
    conditionErrors([lost('SuccessCriteriaMet'), 'cannot disable the SuccessCriteriaMet=True condition']),
  )
}

export function validateJobStatus({ status = {}, spec }: Job, { status: old = {} }: Job): FieldError[] {
  return [
    ...nonNegativeCounts(status, 'status', ['active', 'succeeded', 'failed', 'ready', 'terminating']),
    ...validateResult(status, spec),
    ...validateIndexes(status, old, spec),
    ...validateCounts(status),
    ...conditionErrors(
      excludes(status, 'SuccessCriteriaMet', 'Failed'),
      excludes(status, 'SuccessCriteriaMet', 'FailureTarget'),
    ),
    ...validateNothingTakenBack(status, old, spec),
  ]
}
