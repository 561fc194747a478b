import { type FieldError, invalid, required, tooLong } from '../../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems, patternMessage } from '../../../../runtime/names.js'
import { oneOf, unchanged } from '../../../validation/checks.js'
import { problemsAt, validateLabelSelector } from '../../../validation/metadata.js'
import { isWellFormed, nonNegativeCounts, validateTemplateLabels } from '../controller.js'
import { invalidIf } from '../pod-spec/rules.js'
import { validatePodTemplate } from '../pod-spec/validate.js'
import type { Job, JobSpec, PodTemplate } from '../types.js'
import { validatePolicies } from './policies.js'
import { validateGeneratedSelector } from './selector.js'

const MOST_INDEXED = 100_000
const MOST_TRACKED_FAILURES = 10_000
const LONGEST_MANAGER = 63
const HTTP_PATH = "[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+"

function validateManagedBy(manager: string | undefined, path: string): FieldError[] {
  if (manager === undefined) return []
  if (manager === '') return [required(path)]
  const length = manager.length > LONGEST_MANAGER ? [tooLong(path, LONGEST_MANAGER)] : []
  const [, domain, rest] = /^([^/]+)\/(.+)$/s.exec(manager) ?? []
  if (!domain || !rest)
    return [invalid(path, manager, 'must be a domain-prefixed path (such as "acme.io/foo")'), ...length]
  return [
    ...problemsAt(path, domain, dnsSubdomainProblems),
    ...invalidIf(
      !new RegExp(`^${HTTP_PATH}$`).test(rest),
      path,
      rest,
      patternMessage('Invalid path', HTTP_PATH).replace('e.g. ', ''),
    ),
    ...length,
  ]
}

function validateIndexed(spec: JobSpec, path: string): FieldError[] {
  const { completions, parallelism, maxFailedIndexes, backoffLimitPerIndex } = spec
  const atMost = (field: 'parallelism' | 'maxFailedIndexes', most: number, when: string) =>
    invalidIf(
      (spec[field] ?? 0) > most,
      `${path}.${field}`,
      spec[field],
      `must be less than or equal to ${most} when ${when}`,
    )
  const found = [
    ...(completions === undefined ? [required(`${path}.completions`, 'when completion mode is Indexed')] : []),
    ...atMost('parallelism', MOST_INDEXED, 'completion mode is Indexed'),
    ...invalidIf(
      (maxFailedIndexes ?? -Infinity) > (completions ?? Infinity),
      `${path}.maxFailedIndexes`,
      maxFailedIndexes,
      'must be less than or equal to completions',
    ),
    ...atMost('maxFailedIndexes', MOST_INDEXED, 'completion mode is Indexed'),
  ]
  if ((completions ?? 0) <= MOST_INDEXED || backoffLimitPerIndex === undefined) return found
  const when = `completions are above ${MOST_INDEXED} and used with backoff limit per index`
  return [
    ...found,
    ...(maxFailedIndexes === undefined
      ? [required(`${path}.maxFailedIndexes`, `must be specified when completions is above ${MOST_INDEXED}`)]
      : []),
    ...(parallelism === undefined ? [] : atMost('parallelism', MOST_TRACKED_FAILURES, when)),
    ...atMost('maxFailedIndexes', MOST_TRACKED_FAILURES, when),
  ]
}

function validateCompletionMode(spec: JobSpec, path: string): FieldError[] {
  if (spec.completionMode === 'Indexed') return validateIndexed(spec, path)
  return [
    ...oneOf(spec.completionMode, `${path}.completionMode`, ['NonIndexed', 'Indexed']),
    ...(['backoffLimitPerIndex', 'maxFailedIndexes'] as const).flatMap((field) =>
      invalidIf(spec[field] !== undefined, `${path}.${field}`, spec[field], 'requires indexed completion mode'),
    ),
  ]
}

function validateRestartPolicy({ template, podFailurePolicy }: JobSpec, path: string): FieldError[] {
  const policy = template.spec.restartPolicy
  // Always is the default, so it is most likely that nothing was given.
  if (policy === 'Always') return [required(path, 'valid values: "OnFailure", "Never"')]
  return [
    ...oneOf(policy, path, ['OnFailure', 'Never']),
    ...invalidIf(
      podFailurePolicy && policy === 'OnFailure',
      path,
      policy,
      'only "Never" is supported when podFailurePolicy is specified',
    ),
  ]
}

/** Everything but the selector, which a CronJob's template does not have. */
export function validateJobSpec(spec: JobSpec, path: string): FieldError[] {
  const lacksLimit = spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined
  return [
    ...nonNegativeCounts(spec, path, [
      'parallelism',
      'completions',
      'activeDeadlineSeconds',
      'backoffLimit',
      'ttlSecondsAfterFinished',
      'backoffLimitPerIndex',
      'maxFailedIndexes',
    ]),
    ...(lacksLimit ? [required(`${path}.backoffLimitPerIndex`, 'when maxFailedIndexes is specified')] : []),
    ...validateManagedBy(spec.managedBy, `${path}.managedBy`),
    ...validateCompletionMode(spec, path),
    ...validatePolicies(spec, path),
    ...validatePodTemplate(spec.template, `${path}.template`),
    ...validateRestartPolicy(spec, `${path}.template.spec.restartPolicy`),
  ]
}

/** An indexed Job's Pods take their host names from its name and their index. */
function validateHostNames({ metadata: { name }, spec: { completionMode, completions = 0 } }: Job): FieldError[] {
  const last = `${name}-${completions - 1}`
  const broken = completionMode === 'Indexed' && completions > 0 && dnsLabelProblems(last).length > 0
  return invalidIf(broken, 'metadata.name', name, `will not able to create pod with invalid DNS label: ${last}`)
}

function validateCompletionsChange({ completions, parallelism, completionMode }: JobSpec, old: JobSpec): FieldError[] {
  if (completionMode !== 'Indexed') return unchanged(completions, old.completions, 'spec.completions')
  const alone = completions !== undefined && completions !== old.completions && completions !== parallelism
  return invalidIf(alone, 'spec.completions', completions, 'can only be modified in tandem with spec.parallelism')
}

/** `template` with those parts of `from` that steer scheduling, which may change until a suspended Job first starts. */
function withSchedulingOf(template: PodTemplate, from: PodTemplate): PodTemplate {
  const { nodeSelector, tolerations, schedulingGates } = from.spec
  const { podAffinity, podAntiAffinity } = template.spec.affinity ?? {}
  const affinity = (from.spec.affinity ?? podAffinity ?? podAntiAffinity) && {
    nodeAffinity: from.spec.affinity?.nodeAffinity,
    podAffinity,
    podAntiAffinity,
  }
  return {
    metadata: { ...template.metadata, labels: from.metadata?.labels, annotations: from.metadata?.annotations },
    spec: { ...template.spec, nodeSelector, tolerations, schedulingGates, affinity },
  }
}

function validateChange({ spec }: Job, old: Job): FieldError[] {
  const neverStarted = old.spec.suspend && !old.status?.startTime
  const template = neverStarted ? withSchedulingOf(old.spec.template, spec.template) : old.spec.template
  return [
    ...validateCompletionsChange(spec, old.spec),
    ...unchanged(spec.selector, old.spec.selector, 'spec.selector'),
    ...unchanged(spec.template, template, 'spec.template'),
    ...(['completionMode', 'podFailurePolicy', 'backoffLimitPerIndex', 'managedBy', 'successPolicy'] as const).flatMap(
      (field) => unchanged(spec[field], old.spec[field], `spec.${field}`),
    ),
  ]
}

export function validateJob(job: Job, old?: Job): FieldError[] {
  const { selector } = job.spec
  const inSpec = [
    ...validateJobSpec(job.spec, 'spec'),
    ...(selector ? validateLabelSelector(selector, 'spec.selector') : [required('spec.selector')]),
    ...(isWellFormed(selector) ? validateTemplateLabels(job.spec) : []),
  ]
  // On an update kube-apiserver lists the spec's faults a second time.
  return [
    ...validateGeneratedSelector(job),
    ...inSpec,
    ...validateHostNames(job),
    ...(old ? [...inSpec, ...validateChange(job, old)] : []),
  ]
}
