import { whyMirrorStays } from '../../../../apis/cellplane/mirror.js'
import { isTrue } from '../../../runtime/conditions.js'
import { humanDuration } from '../../../runtime/duration.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { dropGatedTemplateFields, nameWarnings, templateColumns, templateWarnings } from './controller.js'
import { defaultedInJobSpec, defaultJobSpec } from './job/defaults.js'
import { generateSelector, removeGeneratedSelector } from './job/selector.js'
import { finalCondition, isFinished, validateJobStatus } from './job/validate-status.js'
import { validateJob } from './job/validate.js'
import { referencesOf } from './pod-spec/references.js'
import { addUpJob } from './status/job.js'
import type { Job } from './types.js'

/** A Job without labels of its own shares its template's, those that are generated later included. */
function inheritLabels({ metadata, spec }: Job): void {
  const labels = spec.template.metadata?.labels
  if (labels && Object.keys(metadata.labels ?? {}).length === 0) metadata.labels = labels
}

function expiresAt({ spec, status }: Job): number | undefined {
  const finishedAt = finalCondition(status)?.lastTransitionTime ?? status?.completionTime
  if (!finishedAt || spec.ttlSecondsAfterFinished === undefined) return undefined
  return Date.parse(finishedAt) + spec.ttlSecondsAfterFinished * 1000
}

function state({ metadata, status }: Job): string {
  const firstTrue = (...types: string[]) => types.find((type) => isTrue(status?.conditions, type))
  const ongoing = metadata.deletionTimestamp
    ? 'Terminating'
    : firstTrue('Suspended', 'FailureTarget', 'SuccessCriteriaMet')
  return finalCondition(status)?.type ?? ongoing ?? 'Running'
}

function completions({ spec: { completions, parallelism = 0 }, status }: Job): string {
  return `${status?.succeeded ?? 0}/${completions ?? (parallelism > 1 ? `1 of ${parallelism}` : 1)}`
}

function duration({ status }: Job, now: number): string {
  if (!status?.startTime) return ''
  return humanDuration((status.completionTime ? Date.parse(status.completionTime) : now) - Date.parse(status.startTime))
}

export const jobKind: Kind<Job> = {
  group: 'batch',
  kind: 'Job',
  plural: 'jobs',
  categories: ['all'],
  namespaced: true,
  versions: [builtInVersion('batch/v1', 'Job')],
  hasStatus: true,
  columns: [
    column('Status', state),
    column('Completions', completions),
    column('Duration', duration),
    ageColumn,
    ...templateColumns<Job>(({ spec }) => spec),
  ],
  selectable: [{ name: 'status.successful', value: ({ status }) => String(status?.succeeded ?? 0) }],
  orphansByDefault: true,
  expiresAt,
  generationOf: ({ spec }) => spec,
  defaults(job) {
    defaultJobSpec(job.spec)
    inheritLabels(job)
  },
  prepareCreate(job) {
    dropGatedTemplateFields(job)
    generateSelector(job)
    inheritLabels(job)
  },
  prepareUpdate: dropGatedTemplateFields,
  validate: validateJob,
  validateStatus: validateJobStatus,
  warnings: (job, old) => [...(old ? [] : nameWarnings(job)), ...templateWarnings(job, old)],
  mirrors: { deletesSource: true },
  sync: {
    staysOnHub: whyMirrorStays,
    prepare(job) {
      removeGeneratedSelector(job)
      // A target that cleaned up by itself could do so before the hub has the result.
      delete job.spec.ttlSecondsAfterFinished
    },
    isFinished,
    defaulted: ({ spec }) => defaultedInJobSpec(spec, 'spec'),
    addUp: addUpJob,
    references: ({ spec }) => referencesOf(spec.template.spec),
  },
}
