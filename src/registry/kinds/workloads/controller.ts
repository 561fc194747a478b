import type { KubeObject, LabelSelector } from '../../../../apis/meta.js'
import { type FieldError, forbidden, invalid, required } from '../../../runtime/field-errors.js'
import { dnsLabelProblems } from '../../../runtime/names.js'
import { formatSelector, matchesSelector } from '../../../runtime/selectors.js'
import { column } from '../../columns.js'
import type { Column, Scale } from '../../kind.js'
import { type IntOrString, intOrPercent, nonNegative, oneOf } from '../../validation/checks.js'
import { validateLabelSelector } from '../../validation/metadata.js'
import { selectorCell } from '../cells.js'
import { defaultedInPod } from './pod-spec/defaulted.js'
import { dropGatedFields } from './pod-spec/gates.js'
import { invalidIf } from './pod-spec/rules.js'
import { validatePodTemplate } from './pod-spec/validate.js'
import { podWarnings } from './pod-spec/warnings.js'
import type { PodTemplate } from './types.js'

/** What the kinds that make Pods from a template have in common. */

interface ControllerSpec {
  selector?: LabelSelector
  template: PodTemplate
}

interface Controller extends KubeObject {
  spec: ControllerSpec
}

/** Containers, Images and Selector, for `-o wide`. */
export function templateColumns<T>(specOf: (object: T) => ControllerSpec): Column<T>[] {
  const joined = (field: 'name' | 'image') => (object: T) =>
    (specOf(object).template.spec.containers ?? []).map((container) => container[field]).join(',')
  return [
    column('Containers', joined('name'), { priority: 1 }),
    column('Images', joined('image'), { priority: 1 }),
    column('Selector', (object) => selectorCell(specOf(object).selector), { priority: 1 }),
  ]
}

export const countColumn = <T>(name: string, count: (object: T) => number | undefined): Column<T> =>
  column(name, (object) => count(object) ?? 0, { type: 'integer' })

export const replicaScale: Scale<Controller> = {
  specReplicas: ['spec', 'replicas'],
  statusReplicas: ['status', 'replicas'],
  selector: ({ spec }) => formatSelector(spec.selector ?? {}),
}

export const dropGatedTemplateFields = ({ spec }: Controller): void => dropGatedFields(spec.template.spec)

export const defaultedInTemplate = ({ spec }: Controller): string[] =>
  defaultedInPod(spec.template, 'spec.template.spec')

/** For the kinds whose name becomes part of their Pods' names. */
export function nameWarnings({ metadata }: KubeObject, use = 'Pod names and hostnames'): string[] {
  const problems = dnsLabelProblems(metadata.name)
  const advice = `this is used in ${use}, which can result in surprising behavior; a DNS label is recommended`
  return problems.length > 0 ? [`metadata.name: ${advice}: [${problems.join(' ')}]`] : []
}

export const templateWarnings = ({ metadata, spec }: Controller, old?: Controller): string[] =>
  old && metadata.generation === old.metadata.generation ? [] : podWarnings(spec.template, 'spec.template.')

export const isEmptySelector = (selector: LabelSelector): boolean =>
  Object.keys(selector.matchLabels ?? {}).length + (selector.matchExpressions?.length ?? 0) === 0

export const isWellFormed = (selector: LabelSelector | undefined): boolean =>
  validateLabelSelector(selector, '').length === 0

export function validateSelector(selector: LabelSelector | undefined, noun: string): FieldError[] {
  if (!selector) return [required('spec.selector')]
  return [
    ...validateLabelSelector(selector, 'spec.selector'),
    ...invalidIf(isEmptySelector(selector), 'spec.selector', selector, `empty selector is invalid for ${noun}`),
  ]
}

/** A missing selector matches nothing. */
export function validateTemplateLabels({ selector, template }: ControllerSpec): FieldError[] {
  const labels = template.metadata?.labels
  const matches = selector && matchesSelector(selector, labels)
  return invalidIf(!matches, 'spec.template.metadata.labels', labels, '`selector` does not match template `labels`')
}

/** Pods that are kept running can neither finish nor time out. */
export function validateLongRunning({ spec }: PodTemplate, kind: string): FieldError[] {
  const found = oneOf(spec.restartPolicy, 'spec.template.spec.restartPolicy', ['Always'])
  if (spec.activeDeadlineSeconds === undefined) return found
  return [
    ...found,
    forbidden('spec.template.spec.activeDeadlineSeconds', `activeDeadlineSeconds in ${kind} is not Supported`),
  ]
}

/** The selector and template of a Deployment or a ReplicaSet. */
export function validateReplicatedPods(spec: ControllerSpec): FieldError[] {
  const found = validateSelector(spec.selector, 'deployment')
  if (!isWellFormed(spec.selector)) return [...found, invalid('spec.selector', spec.selector, 'invalid label selector')]
  return [
    ...found,
    ...validateTemplateLabels(spec),
    ...validatePodTemplate(spec.template, 'spec.template'),
    ...validateLongRunning(spec.template, 'ReplicaSet'),
  ]
}

interface RollingBounds {
  maxUnavailable?: IntOrString
  maxSurge?: IntOrString
}

export const validateRollingBounds = ({ maxUnavailable, maxSurge }: RollingBounds, path: string): FieldError[] => [
  ...intOrPercent(maxUnavailable, `${path}.maxUnavailable`),
  ...intOrPercent(maxSurge, `${path}.maxSurge`),
]

type Counts<Key extends string> = Partial<Record<Key, number>>

export const nonNegativeCounts = <Key extends string>(
  counts: Counts<Key> | undefined,
  path: string,
  keys: Key[],
): FieldError[] => keys.flatMap((key) => nonNegative(counts?.[key], `${path}.${key}`))

/** No count among `parts` may exceed the count `whole`, which messages call `wholeName`. */
export function countsWithin<Key extends string>(
  status: Counts<Key> | undefined,
  parts: Key[],
  whole: Key,
  wholeName = `status.${whole}`,
): FieldError[] {
  return parts.flatMap((part) =>
    invalidIf(
      (status?.[part] ?? 0) > (status?.[whole] ?? 0),
      `status.${part}`,
      status?.[part] ?? 0,
      `cannot be greater than ${wholeName}`,
    ),
  )
}

export function validateCollisionCount(
  next: Counts<'collisionCount'> | undefined,
  old: Counts<'collisionCount'> | undefined,
): FieldError[] {
  const fell = old?.collisionCount !== undefined && (next?.collisionCount ?? -Infinity) < old.collisionCount
  return invalidIf(fell, 'status.collisionCount', next?.collisionCount ?? 0, 'cannot be decremented')
}
