import { findCondition, isTrue } from '../../../../runtime/conditions.js'
import type { Copy } from '../../../kind.js'
import { isFinished } from '../job/validate-status.js'
import type { Job, StatusOf } from '../types.js'
import { all, earliest, latest, nonZero, quoting, sum } from './rollout.js'

type Status = StatusOf<Job>
type JobCondition = NonNullable<Status['conditions']>[number]

/** The condition as the last of the targets reported it, if every one has. */
function unanimous(statuses: readonly Status[], type: string): JobCondition | undefined {
  if (!all(statuses, ({ conditions }) => isTrue(conditions, type))) return undefined
  const reported = statuses.map(({ conditions }) => findCondition(conditions, type))
  const last = latest(reported.map((found) => found?.lastTransitionTime))
  return reported.find((found) => found?.lastTransitionTime === last) ?? reported[0]
}

function firstFailure(copies: readonly Copy<Job>[]): JobCondition | undefined {
  for (const { target, current, status } of copies) {
    const failed = findCondition(status?.conditions, 'Failed')
    if (current && failed?.status === 'True') return { ...failed, message: quoting(target, failed) }
  }
  return undefined
}

/** Every target runs the whole Job, so successes are averaged, and failures are those of the worst, as limits apply to each. */
function tally({ spec, status: previous = {} }: Job, statuses: readonly Status[]): Status {
  const successes = statuses.map(({ succeeded = 0 }) => Math.min(succeeded, spec.completions ?? succeeded))
  const { completedIndexes } = statuses[successes.indexOf(Math.min(...successes))] ?? {}
  return {
    ...nonZero({
      succeeded: Math.max(previous.succeeded ?? 0, Math.floor(sum(successes) / Math.max(statuses.length, 1))),
      failed: Math.max(previous.failed ?? 0, ...statuses.map(({ failed = 0 }) => failed)),
    }),
    ...(completedIndexes && { completedIndexes }),
  }
}

/** A Job's result, start and counts can never be taken back, so only copies that are current have a say in them. */
export function addUpJob(job: Job, copies: readonly Copy<Job>[]): Status {
  const { status: previous = {}, metadata } = job
  if (isFinished(previous)) return previous
  const statuses = copies.map(({ current, status }) => (current && status) || {})
  const counts = tally(job, statuses)
  const started = previous.startTime ?? earliest(statuses.map(({ startTime }) => startTime))
  const startTime = started ?? metadata.creationTimestamp

  // The API demands the interim condition before each final one, and older clusters do not set it.
  const failed = firstFailure(copies)
  if (failed) return { ...counts, startTime, ready: 0, conditions: [{ ...failed, type: 'FailureTarget' }, failed] }
  const complete = unanimous(statuses, 'Complete')
  if (complete) {
    const completionTime = latest([startTime, ...statuses.map((status) => status.completionTime)])
    return {
      ...counts,
      startTime,
      completionTime,
      ready: 0,
      conditions: [{ ...complete, type: 'SuccessCriteriaMet' }, complete],
    }
  }

  const suspended = unanimous(statuses, 'Suspended')
  const active = sum(copies.map(({ status }) => status?.active))
  // To kstatus a Job with a start time is under way, so it has none until it runs everywhere.
  const underWay = previous.startTime ?? all(statuses, (status) => status.startTime)
  return {
    ...counts,
    ...nonZero({ active }),
    ...(copies.length > 0 && { ready: Math.min(active, sum(copies.map(({ status }) => status?.ready))) }),
    ...(underWay && { startTime }),
    ...(suspended && { conditions: [suspended] }),
  }
}
