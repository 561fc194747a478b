import { timeSince } from '../../../runtime/duration.js'
import { type FieldError, invalid, notSupported, required } from '../../../runtime/field-errors.js'
import { jsonEqual } from '../../../runtime/json.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { nonNegative, oneOf } from '../../validation/checks.js'
import { countColumn, nameWarnings, nonNegativeCounts, templateColumns } from './controller.js'
import { defaultedInJobSpec, defaultJobTemplateSpec } from './job/defaults.js'
import { scheduleProblem, timeZoneProblem } from './job/schedule.js'
import { validateJobSpec } from './job/validate.js'
import { dropGatedFields } from './pod-spec/gates.js'
import { referencesOf } from './pod-spec/references.js'
import { invalidIf } from './pod-spec/rules.js'
import { podWarnings } from './pod-spec/warnings.js'
import { addUpCronJob } from './status/cron-job.js'
import type { CronJob } from './types.js'

/** Leaves room, within a label's 63 characters, for the suffix of each Job's name. */
const LONGEST_NAME = 52
const JOB_SPEC = 'spec.jobTemplate.spec'

function defaults({ spec }: CronJob): void {
  spec.concurrencyPolicy ||= 'Allow'
  spec.suspend ??= false
  spec.successfulJobsHistoryLimit ??= 3
  spec.failedJobsHistoryLimit ??= 1
  defaultJobTemplateSpec(spec.jobTemplate.spec)
}

const dropGated = ({ spec }: CronJob): void => dropGatedFields(spec.jobTemplate.spec.template.spec)

function validateSchedule({ schedule }: CronJob['spec']): FieldError[] {
  if (!schedule) return [required('spec.schedule')]
  const problem = scheduleProblem(schedule)
  const zoneAdvice = 'cannot use TZ or CRON_TZ in schedule, use timeZone field instead'
  return [
    ...(problem ? [invalid('spec.schedule', schedule, problem)] : []),
    ...invalidIf(schedule.includes('TZ'), 'spec.schedule', schedule, zoneAdvice),
  ]
}

function validate({ metadata, spec }: CronJob, old?: CronJob): FieldError[] {
  const job = spec.jobTemplate.spec
  const zoneProblem =
    spec.timeZone !== undefined && spec.timeZone !== old?.spec.timeZone && timeZoneProblem(spec.timeZone)
  return [
    ...validateSchedule(spec),
    ...nonNegative(spec.startingDeadlineSeconds, 'spec.startingDeadlineSeconds'),
    ...(zoneProblem ? [invalid('spec.timeZone', spec.timeZone, zoneProblem)] : []),
    ...oneOf(spec.concurrencyPolicy, 'spec.concurrencyPolicy', ['Allow', 'Forbid', 'Replace']),
    ...validateJobSpec(job, JOB_SPEC),
    ...invalidIf(job.selector, `${JOB_SPEC}.selector`, job.selector, '`selector` will be auto-generated'),
    ...(job.manualSelector ? [notSupported(`${JOB_SPEC}.manualSelector`, true, ['nil', 'false'])] : []),
    ...nonNegativeCounts(spec, 'spec', ['successfulJobsHistoryLimit', 'failedJobsHistoryLimit']),
    ...invalidIf(
      metadata.name.length > LONGEST_NAME,
      'metadata.name',
      metadata.name,
      `must be no more than ${LONGEST_NAME} characters`,
    ),
  ]
}

function warnings(cronJob: CronJob, old?: CronJob): string[] {
  if (jsonEqual(cronJob.spec, old?.spec)) return []
  return [
    ...(old ? [] : nameWarnings(cronJob)),
    ...podWarnings(cronJob.spec.jobTemplate.spec.template, `${JOB_SPEC}.template.`),
  ]
}

export const cronJobKind: Kind<CronJob> = {
  group: 'batch',
  kind: 'CronJob',
  plural: 'cronjobs',
  shortNames: ['cj'],
  categories: ['all'],
  namespaced: true,
  versions: [
    builtInVersion('batch/v1', 'CronJob'),
    builtInVersion('batch/v1beta1', 'CronJob', {
      deprecation: 'batch/v1beta1 CronJob is deprecated in v1.21+, unavailable in v1.25+; use batch/v1 CronJob',
    }),
  ],
  hasStatus: true,
  columns: [
    column('Schedule', ({ spec }) => spec.schedule),
    column('Timezone', ({ spec }) => spec.timeZone ?? '<none>'),
    column('Suspend', ({ spec }) => (spec.suspend ? 'True' : 'False'), { type: 'boolean' }),
    countColumn('Active', ({ status }) => status?.active?.length),
    column('Last Schedule', ({ status }, now) =>
      status?.lastScheduleTime ? timeSince(status.lastScheduleTime, now) : '<none>',
    ),
    ageColumn,
    ...templateColumns<CronJob>(({ spec }) => spec.jobTemplate.spec),
  ],
  generationOf: ({ spec }) => spec,
  defaults,
  prepareCreate: dropGated,
  prepareUpdate: dropGated,
  validate,
  warnings,
  sync: {
    defaulted: ({ spec }) => defaultedInJobSpec(spec.jobTemplate.spec, JOB_SPEC),
    addUp: addUpCronJob,
    references: ({ spec }) => referencesOf(spec.jobTemplate.spec.template.spec),
  },
}
