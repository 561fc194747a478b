import { isTrue } from '../../../../runtime/conditions.js'
import { type FieldError, invalid, required } from '../../../../runtime/field-errors.js'
import { jsonEqual } from '../../../../runtime/json.js'
import { nonNegativeCounts } from '../controller.js'
import { invalidIf } from '../pod-spec/rules.js'
import type { Job, JobSpec, StatusOf } from '../types.js'
import { countIndexes } from './indexes.js'

type Status = StatusOf<Job>

export const finalCondition = (status: Status | undefined) =>
  status?.conditions?.find((found) => found.status === 'True' && (found.type === 'Complete' || found.type === 'Failed'))

export const isFinished = (status: Status | undefined): boolean => finalCondition(status) !== undefined

function validateConditions({ conditions }: Status, old: Status, spec: JobSpec): FieldError[] {
  const has = (type: string) => isTrue(conditions, type)
  const had = (type: string) => isTrue(old.conditions, type)
  const rules: [broken: boolean, why: string][] = [
    [has('Complete') && has('Failed'), 'cannot set Complete=True and Failed=true conditions'],
    [has('Complete') && has('FailureTarget'), 'cannot set Complete=True and FailureTarget=true conditions'],
    [
      has('Failed') && !has('FailureTarget'),
      'cannot set Failed=True condition without the FailureTarget=true condition',
    ],
    [
      has('Complete') && !has('SuccessCriteriaMet'),
      'cannot set Complete=True condition without the SuccessCriteriaMet=true condition',
    ],
    [has('SuccessCriteriaMet') && has('Failed'), 'cannot set SuccessCriteriaMet=True and Failed=true conditions'],
    [
      has('SuccessCriteriaMet') && has('FailureTarget'),
      'cannot set SuccessCriteriaMet=True and FailureTarget=true conditions',
    ],
    [
      Boolean(spec.successPolicy) && has('Complete') && !has('SuccessCriteriaMet'),
      'cannot set Complete=True for Job with SuccessPolicy but without SuccessCriteriaMet=True',
    ],
    ...['Failed', 'Complete', 'FailureTarget'].map((type): [boolean, string] => [
      had(type) && !has(type),
      `cannot disable the terminal ${type}=True condition`,
    ]),
    [had('SuccessCriteriaMet') && !has('SuccessCriteriaMet'), 'cannot disable the SuccessCriteriaMet=True condition'],
  ]
  return rules.flatMap(([broken, why]) => invalidIf(broken, 'status.conditions', conditions, why))
}

function validateTimes(status: Status, old: Status, spec: JobSpec): FieldError[] {
  const { startTime, completionTime } = status
  const complete = isTrue(status.conditions, 'Complete')
  const wrongCompletion = (broken: unknown, why: string) =>
    invalidIf(broken, 'status.completionTime', completionTime, why)
  const neverRan = spec.suspend && spec.completions === 0
  const moved = old.startTime && old.startTime !== startTime && !spec.suspend
  return [
    ...wrongCompletion(
      completionTime && !complete,
      'cannot set completionTime when there is no Complete=True condition',
    ),
    ...(complete && !completionTime
      ? [required('status.completionTime', 'completionTime is required for Complete jobs')]
      : []),
    ...wrongCompletion(
      startTime && completionTime && completionTime < startTime,
      'must be equal to or after `startTime`',
    ),
    ...(isFinished(status) && !startTime && !neverRan
      ? [required('status.startTime', 'startTime is required for finished job')]
      : []),
    ...wrongCompletion(
      old.completionTime && completionTime && old.completionTime !== completionTime,
      'field is immutable',
    ),
    ...(moved ? [required('status.startTime', 'startTime cannot be removed for unsuspended job')] : []),
  ]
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

function validateCounts(status: Status, old: Status, spec: JobSpec): FieldError[] {
  const {
    active = 0,
    ready = 0,
    terminating = 0,
    failed = 0,
    succeeded = 0,
    uncountedTerminatedPods: uncounted,
  } = status
  const finished = isFinished(status)
  const elastic = spec.completionMode === 'Indexed' && spec.completions === spec.parallelism
  return [
    ...invalidIf(finished && active > 0, 'status.active', active, 'active>0 is invalid for finished job'),
    ...invalidIf(
      finished && uncounted && !jsonEqual(uncounted, {}),
      'status.uncountedTerminatedPods',
      uncounted,
      'must be empty for finished job',
    ),
    ...invalidIf(
      finished && terminating > 0,
      'status.terminating',
      terminating,
      'terminating>0 is invalid for finished job',
    ),
    ...invalidIf(
      status.ready !== undefined && ready > active,
      'status.ready',
      ready,
      'cannot set more ready pods than active',
    ),
    ...invalidIf(failed < (old.failed ?? 0), 'status.failed', failed, 'cannot decrease the failed counter'),
    ...invalidIf(
      !elastic && succeeded < (old.succeeded ?? 0),
      'status.succeeded',
      succeeded,
      'cannot decrease the succeeded counter',
    ),
  ]
}

export function validateJobStatus({ status = {}, spec }: Job, { status: old = {} }: Job): FieldError[] {
  return [
    ...nonNegativeCounts(status, 'status', ['active', 'succeeded', 'failed', 'ready', 'terminating']),
    ...[validateConditions, validateTimes, validateIndexes, validateCounts].flatMap((check) =>
      check(status, old, spec),
    ),
  ]
}
