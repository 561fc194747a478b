import { type FieldError, forbidden, notSupported } from '../../../runtime/field-errors.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { atMost100Percent, intOrPercentValue, nonNegative, unchanged } from '../../validation/checks.js'
import {
  countsWithin,
  defaultedInTemplate,
  dropGatedTemplateFields,
  nameWarnings,
  nonNegativeCounts,
  replicaScale,
  templateColumns,
  templateWarnings,
  validateCollisionCount,
  validateReplicatedPods,
  validateRollingBounds,
} from './controller.js'
import { defaultPodSpec } from './pod-spec/defaults.js'
import { referencesOf } from './pod-spec/references.js'
import { invalidIf } from './pod-spec/rules.js'
import { REVISION_ANNOTATION, templateHash } from './revision.js'
import { addUpDeployment, isDeploymentReady } from './status/deployment.js'
import type { Deployment } from './types.js'

function defaults({ spec }: Deployment): void {
  spec.replicas ??= 1
  spec.revisionHistoryLimit ??= 10
  spec.progressDeadlineSeconds ??= 600
  const strategy = (spec.strategy ??= {})
  strategy.type ||= 'RollingUpdate'
  if (strategy.type === 'RollingUpdate') {
    strategy.rollingUpdate ??= {}
    strategy.rollingUpdate.maxUnavailable ??= '25%'
    strategy.rollingUpdate.maxSurge ??= '25%'
  }
  defaultPodSpec(spec.template.spec)
}

function validateStrategy({ strategy = {} }: Deployment['spec']): FieldError[] {
  const path = 'spec.strategy.rollingUpdate'
  const { type, rollingUpdate } = strategy
  if (type !== 'Recreate' && type !== 'RollingUpdate')
    return [notSupported('spec.strategy', strategy, ['Recreate', 'RollingUpdate'])]
  if (!rollingUpdate) return []
  if (type === 'Recreate') return [forbidden(path, "may not be specified when strategy `type` is 'Recreate'")]
  const { maxUnavailable, maxSurge } = rollingUpdate
  const stuck = intOrPercentValue(maxUnavailable) === 0 && intOrPercentValue(maxSurge) === 0
  return [
    ...validateRollingBounds(rollingUpdate, path),
    ...invalidIf(stuck, `${path}.maxUnavailable`, maxUnavailable, 'may not be 0 when `maxSurge` is 0'),
    ...atMost100Percent(maxUnavailable, `${path}.maxUnavailable`),
  ]
}

function validate({ spec }: Deployment, old?: Deployment): FieldError[] {
  const { progressDeadlineSeconds: deadline = Infinity, minReadySeconds = 0 } = spec
  return [
    ...nonNegative(spec.replicas, 'spec.replicas'),
    ...validateReplicatedPods(spec),
    ...validateStrategy(spec),
    ...nonNegativeCounts(spec, 'spec', ['minReadySeconds', 'revisionHistoryLimit', 'progressDeadlineSeconds']),
    ...invalidIf(
      deadline <= minReadySeconds,
      'spec.progressDeadlineSeconds',
      deadline,
      'must be greater than minReadySeconds',
    ),
    ...(old ? unchanged(spec.selector, old.spec.selector, 'spec.selector') : []),
  ]
}

const validateStatus = ({ status }: Deployment, old: Deployment): FieldError[] => [
  ...nonNegativeCounts(status, 'status', [
    'observedGeneration',
    'replicas',
    'updatedReplicas',
    'readyReplicas',
    'availableReplicas',
    'unavailableReplicas',
    'collisionCount',
  ]),
  ...countsWithin(status, ['updatedReplicas', 'readyReplicas', 'availableReplicas'], 'replicas'),
  ...countsWithin(status, ['availableReplicas'], 'readyReplicas', 'readyReplicas'),
  ...validateCollisionCount(status, old.status),
]

export const deploymentKind: Kind<Deployment> = {
  group: 'apps',
  kind: 'Deployment',
  plural: 'deployments',
  shortNames: ['deploy'],
  categories: ['all'],
  namespaced: true,
  versions: [builtInVersion('apps/v1', 'Deployment')],
  hasStatus: true,
  statusKeeps: ['labels'],
  scale: replicaScale,
  columns: [
    column('Ready', ({ spec, status }) => `${status?.readyReplicas ?? 0}/${spec.replicas}`),
    column('Up-to-date', ({ status }) => status?.updatedReplicas ?? 0),
    column('Available', ({ status }) => status?.availableReplicas ?? 0),
    ageColumn,
    ...templateColumns<Deployment>(({ spec }) => spec),
  ],
  // Annotations count because a Deployment hands them down to its ReplicaSets.
  generationOf: ({ spec, metadata }) => [spec, metadata.annotations],
  defaults,
  prepareCreate: dropGatedTemplateFields,
  prepareUpdate: dropGatedTemplateFields,
  validate,
  validateStatus,
  warnings: (deployment, old) => [...(old ? [] : nameWarnings(deployment)), ...templateWarnings(deployment, old)],
  sync: {
    prepare({ metadata }) {
      delete metadata.annotations?.[REVISION_ANNOTATION]
    },
    revisionOf: templateHash,
    defaulted: defaultedInTemplate,
    addUp: addUpDeployment,
    isReady: isDeploymentReady,
    references: ({ spec }) => referencesOf(spec.template.spec),
  },
}
