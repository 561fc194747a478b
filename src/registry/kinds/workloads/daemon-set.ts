import { type FieldError, notSupported, required } from '../../../runtime/field-errors.js'
import { jsonEqual } from '../../../runtime/json.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { atMost100Percent, intOrPercentValue, nonNegative, unchanged } from '../../validation/checks.js'
import { validateLabelSelector } from '../../validation/metadata.js'
import { selectorCell } from '../cells.js'
import {
  countColumn,
  defaultedInTemplate,
  dropGatedTemplateFields,
  isEmptySelector,
  isWellFormed,
  nonNegativeCounts,
  templateColumns,
  templateWarnings,
  validateCollisionCount,
  validateLongRunning,
  validateRollingBounds,
  validateTemplateLabels,
} from './controller.js'
import { holding } from './pod-spec/defaulted.js'
import { defaultPodSpec } from './pod-spec/defaults.js'
import { referencesOf } from './pod-spec/references.js'
import { invalidIf } from './pod-spec/rules.js'
import { validatePodTemplate } from './pod-spec/validate.js'
import { addUpDaemonSet, isDaemonSetReady } from './status/daemon-set.js'
import type { DaemonSet } from './types.js'

/** The server counts the template's changes in this annotation. */
const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation'

const templateGeneration = ({ metadata }: DaemonSet): number => Number(metadata.annotations?.[TEMPLATE_GENERATION]) || 0

function prepare(set: DaemonSet, old?: DaemonSet): void {
  dropGatedTemplateFields(set)
  const generation = old
    ? templateGeneration(old) + Number(!jsonEqual(set.spec.template, old.spec.template))
    : Math.max(templateGeneration(set), 1)
  set.metadata.annotations = { ...set.metadata.annotations, [TEMPLATE_GENERATION]: String(generation) }
}

function defaults({ metadata, spec }: DaemonSet): void {
  metadata.annotations = { [TEMPLATE_GENERATION]: '0', ...metadata.annotations }
  spec.revisionHistoryLimit ??= 10
  const strategy = (spec.updateStrategy ??= {})
  strategy.type ||= 'RollingUpdate'
  const rolls = strategy.type === 'RollingUpdate'
  if (rolls || strategy.rollingUpdate) {
    strategy.rollingUpdate = { maxUnavailable: rolls ? 1 : 0, maxSurge: 0, ...strategy.rollingUpdate }
  }
  defaultPodSpec(spec.template.spec)
}

function validateStrategy({ updateStrategy = {} }: DaemonSet['spec']): FieldError[] {
  const { type, rollingUpdate = {} } = updateStrategy
  if (type === 'OnDelete') return []
  if (type !== 'RollingUpdate')
    return [notSupported('spec.updateStrategy', updateStrategy, ['RollingUpdate', 'OnDelete'])]
  const path = 'spec.updateStrategy.rollingUpdate'
  const { maxUnavailable, maxSurge } = rollingUpdate
  const stopsFirst = intOrPercentValue(maxUnavailable) !== 0
  const surges = intOrPercentValue(maxSurge) !== 0
  return [
    ...validateRollingBounds(rollingUpdate, path),
    ...atMost100Percent(maxUnavailable, `${path}.maxUnavailable`),
    ...atMost100Percent(maxSurge, `${path}.maxSurge`),
    ...invalidIf(stopsFirst && surges, `${path}.maxSurge`, maxSurge, 'may not be set when maxUnavailable is non-zero'),
    ...(stopsFirst || surges ? [] : [required(`${path}.maxUnavailable`, 'cannot be 0 when maxSurge is 0')]),
  ]
}

function validate({ spec }: DaemonSet, old?: DaemonSet): FieldError[] {
  const { selector, template } = spec
  return [
    ...validateLabelSelector(selector, 'spec.selector'),
    ...(isWellFormed(selector) ? validateTemplateLabels(spec) : []),
    ...invalidIf(
      selector && isEmptySelector(selector),
      'spec.selector',
      selector,
      'empty selector is invalid for daemonset',
    ),
    ...validatePodTemplate(template, 'spec.template'),
    ...validateLongRunning(template, 'DaemonSet'),
    ...nonNegative(spec.minReadySeconds, 'spec.minReadySeconds'),
    ...validateStrategy(spec),
    ...nonNegative(spec.revisionHistoryLimit, 'spec.revisionHistoryLimit'),
    ...(old ? unchanged(selector, old.spec.selector, 'spec.selector') : []),
  ]
}

const validateStatus = ({ status }: DaemonSet, old: DaemonSet): FieldError[] => [
  ...nonNegativeCounts(status, 'status', [
    'currentNumberScheduled',
    'numberMisscheduled',
    'desiredNumberScheduled',
    'numberReady',
    'observedGeneration',
    'updatedNumberScheduled',
    'numberAvailable',
    'numberUnavailable',
    'collisionCount',
  ]),
  ...validateCollisionCount(status, old.status),
]

export const daemonSetKind: Kind<DaemonSet> = {
  group: 'apps',
  kind: 'DaemonSet',
  plural: 'daemonsets',
  shortNames: ['ds'],
  categories: ['all'],
  namespaced: true,
  versions: [builtInVersion('apps/v1', 'DaemonSet')],
  hasStatus: true,
  columns: [
    countColumn('Desired', ({ status }) => status?.desiredNumberScheduled),
    countColumn('Current', ({ status }) => status?.currentNumberScheduled),
    countColumn('Ready', ({ status }) => status?.numberReady),
    countColumn('Up-to-date', ({ status }) => status?.updatedNumberScheduled),
    countColumn('Available', ({ status }) => status?.numberAvailable),
    column('Node Selector', ({ spec }) => selectorCell({ matchLabels: spec.template.spec.nodeSelector })),
    ageColumn,
    ...templateColumns<DaemonSet>(({ spec }) => spec),
  ],
  generationOf: ({ spec }) => spec,
  defaults,
  prepareCreate: prepare,
  prepareUpdate: prepare,
  validate,
  validateStatus,
  warnings: (set, old) => (jsonEqual(set.spec.template, old?.spec.template) ? [] : templateWarnings(set)),
  sync: {
    prepare({ metadata }) {
      delete metadata.annotations?.[TEMPLATE_GENERATION]
    },
    defaulted: (set) => [
      ...[0, '0%'].flatMap((none) => holding(set.spec, 'spec', { 'updateStrategy.rollingUpdate.maxSurge': none })),
      ...defaultedInTemplate(set),
    ],
    addUp: addUpDaemonSet,
    isReady: isDaemonSetReady,
    references: ({ spec }) => referencesOf(spec.template.spec),
  },
}
