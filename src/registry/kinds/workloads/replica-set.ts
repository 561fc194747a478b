import { builtInVersion } from '../../built-in-version.js'
import { ageColumn } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { unchanged } from '../../validation/checks.js'
import {
  countColumn,
  countsWithin,
  dropGatedTemplateFields,
  nameWarnings,
  nonNegativeCounts,
  replicaScale,
  templateColumns,
  templateWarnings,
  validateReplicatedPods,
} from './controller.js'
import { defaultPodSpec } from './pod-spec/defaults.js'
import type { ReplicaSet } from './types.js'

export const replicaSetKind: Kind<ReplicaSet> = {
  group: 'apps',
  kind: 'ReplicaSet',
  plural: 'replicasets',
  shortNames: ['rs'],
  categories: ['all'],
  namespaced: true,
  versions: [builtInVersion('apps/v1', 'ReplicaSet')],
  hasStatus: true,
  scale: replicaScale,
  columns: [
    countColumn('Desired', ({ spec }) => spec.replicas),
    countColumn('Current', ({ status }) => status?.replicas),
    countColumn('Ready', ({ status }) => status?.readyReplicas),
    ageColumn,
    ...templateColumns<ReplicaSet>(({ spec }) => spec),
  ],
  generationOf: ({ spec }) => spec,
  defaults({ spec }) {
    spec.replicas ??= 1
    defaultPodSpec(spec.template.spec)
  },
  prepareCreate: dropGatedTemplateFields,
  prepareUpdate: dropGatedTemplateFields,
  validate: ({ spec }, old) => [
    ...nonNegativeCounts(spec, 'spec', ['replicas', 'minReadySeconds']),
    ...validateReplicatedPods(spec),
    ...(old ? unchanged(spec.selector, old.spec.selector, 'spec.selector') : []),
  ],
  validateStatus: ({ status }) => [
    ...nonNegativeCounts(status, 'status', [
      'replicas',
      'fullyLabeledReplicas',
      'readyReplicas',
      'availableReplicas',
      'observedGeneration',
    ]),
    ...countsWithin(status, ['fullyLabeledReplicas', 'readyReplicas', 'availableReplicas'], 'replicas'),
    ...countsWithin(status, ['availableReplicas'], 'readyReplicas', 'readyReplicas'),
  ],
  warnings: (replicaSet, old) => [...(old ? [] : nameWarnings(replicaSet)), ...templateWarnings(replicaSet, old)],
}
