import type { Labels } from '../../../../../apis/meta.js'
import { type FieldError, invalid, required } from '../../../../runtime/field-errors.js'
import { matchesSelector } from '../../../../runtime/selectors.js'
import { isWellFormed } from '../controller.js'
import { invalidIf } from '../pod-spec/rules.js'
import type { Job } from '../types.js'

/** Unless `manualSelector` is set, the server ties a Job to its Pods by labels made from its name and UID. */

const UID_LABEL = 'batch.kubernetes.io/controller-uid'
const LEGACY_UID_LABEL = 'controller-uid'

const generatedLabels = ({ metadata: { name, uid = '' } }: Job): Labels => ({
  [LEGACY_UID_LABEL]: uid,
  'job-name': name,
  [UID_LABEL]: uid,
  'batch.kubernetes.io/job-name': name,
})

export function generateSelector(job: Job): void {
  const { spec, metadata } = job
  if (spec.manualSelector) return
  const labels = ((spec.template.metadata ??= {}).labels ??= {})
  for (const [key, value] of Object.entries(generatedLabels(job))) labels[key] ??= value
  spec.selector = { ...spec.selector, matchLabels: { [UID_LABEL]: metadata.uid ?? '', ...spec.selector?.matchLabels } }
}

/** The name labels stay: they are the same on every cluster, and older clusters generate only one of them. */
export function removeGeneratedSelector({ spec, metadata }: Job): void {
  if (spec.manualSelector) return
  delete spec.selector
  for (const labels of [metadata.labels, spec.template.metadata?.labels]) {
    delete labels?.[UID_LABEL]
    delete labels?.[LEGACY_UID_LABEL]
  }
}

export function validateGeneratedSelector(job: Job): FieldError[] {
  const { manualSelector, selector, template } = job.spec
  if (manualSelector || !selector) return []
  const expected = generatedLabels(job)
  const labels = template.metadata?.labels ?? {}
  const mislabelled = Object.entries(expected).flatMap(([key, value]) => {
    const path = `spec.template.metadata.labels[${key}]`
    if (labels[key] === undefined) return [required(path, `must be '${value}'`)]
    return labels[key] === value ? [] : [invalid(path, labels, `must be '${value}'`)]
  })
  const foreign = isWellFormed(selector) && !matchesSelector(selector, expected)
  return [...mislabelled, ...invalidIf(foreign, 'spec.selector', selector, '`selector` not auto-generated')]
}
