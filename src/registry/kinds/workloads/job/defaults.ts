import { defaultedInPod, holding } from '../pod-spec/defaulted.js'
import { defaultPodSpec } from '../pod-spec/defaults.js'
import type { JobSpec } from '../types.js'

const NO_LIMIT = 2 ** 31 - 1

const defaultReplacementPolicy = (spec: JobSpec) => (spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed')

/** The defaults that a CronJob's template gets too. */
export function defaultJobTemplateSpec(spec: JobSpec): void {
  for (const rule of spec.podFailurePolicy?.rules ?? []) {
    for (const pattern of rule.onPodConditions ?? []) pattern.status ||= 'True'
  }
  defaultPodSpec(spec.template.spec)
}

export function defaultJobSpec(spec: JobSpec): void {
  if (spec.parallelism === undefined) spec.completions ??= 1
  spec.parallelism ??= 1
  spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : NO_LIMIT
  spec.completionMode ??= 'NonIndexed'
  spec.suspend ??= false
  spec.manualSelector ??= false
  spec.podReplacementPolicy ??= defaultReplacementPolicy(spec)
  defaultJobTemplateSpec(spec)
}

export const defaultedInJobSpec = (spec: JobSpec, path: string): string[] => [
  ...holding(spec, path, {
    completionMode: 'NonIndexed',
    suspend: false,
    podReplacementPolicy: defaultReplacementPolicy(spec),
    managedBy: 'kubernetes.io/job-controller',
  }),
  ...defaultedInPod(spec.template, `${path}.template.spec`),
]
