import { type FieldError, invalid } from '../../../runtime/field-errors.js'
import { jsonEqual } from '../../../runtime/json.js'
import { dnsLabelProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { each, nonNegative, oneOf } from '../../validation/checks.js'
import { defaultClaimSpec, validateClaimSpec } from '../core/claim-spec.js'
import {
  countsWithin,
  defaultedInTemplate,
  dropGatedTemplateFields,
  isWellFormed,
  nonNegativeCounts,
  replicaScale,
  templateColumns,
  templateWarnings,
  validateCollisionCount,
  validateLongRunning,
  validateSelector,
  validateTemplateLabels,
} from './controller.js'
import { defaultedInClaimSpec, holding } from './pod-spec/defaulted.js'
import { defaultPodSpec } from './pod-spec/defaults.js'
import { referencesOf } from './pod-spec/references.js'
import { forbiddenIf, invalidIf, optionalName } from './pod-spec/rules.js'
import { validatePodTemplate } from './pod-spec/validate.js'
import { located } from './pod-spec/walk.js'
import { addUpStatefulSet, isStatefulSetReady } from './status/stateful-set.js'
import type { PodTemplate, StatefulSet } from './types.js'

type Spec = StatefulSet['spec']

const RETAIN = { whenDeleted: 'Retain', whenScaled: 'Retain' }
const FIXED = ['selector', 'serviceName', 'podManagementPolicy', 'volumeClaimTemplates'] as const
const FIXED_MESSAGE =
  "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', " +
  "'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"

function defaults({ spec }: StatefulSet): void {
  spec.replicas ??= 1
  spec.revisionHistoryLimit ??= 10
  spec.podManagementPolicy ||= 'OrderedReady'
  spec.persistentVolumeClaimRetentionPolicy = { ...RETAIN, ...spec.persistentVolumeClaimRetentionPolicy }
  const strategy = (spec.updateStrategy ??= {})
  if (!strategy.type) {
    strategy.type = 'RollingUpdate'
    strategy.rollingUpdate ??= {}
  }
  if (strategy.type === 'RollingUpdate' && strategy.rollingUpdate) strategy.rollingUpdate.partition ??= 0
  for (const claim of spec.volumeClaimTemplates ?? []) {
    claim.apiVersion = 'v1'
    claim.kind = 'PersistentVolumeClaim'
    claim.status = { phase: 'Pending', ...claim.status }
    defaultClaimSpec((claim.spec ??= {}))
  }
  defaultPodSpec(spec.template.spec)
}

function dropGated(set: StatefulSet): void {
  delete set.spec.updateStrategy?.rollingUpdate?.maxUnavailable
  dropGatedTemplateFields(set)
}

function validatePolicies({
  podManagementPolicy,
  updateStrategy = {},
  persistentVolumeClaimRetentionPolicy: retention,
}: Spec): FieldError[] {
  const { type, rollingUpdate } = updateStrategy
  const path = 'spec.updateStrategy'
  return [
    ...invalidIf(
      podManagementPolicy !== 'OrderedReady' && podManagementPolicy !== 'Parallel',
      'spec.podManagementPolicy',
      podManagementPolicy,
      "must be 'OrderedReady' or 'Parallel'",
    ),
    ...invalidIf(
      type !== 'RollingUpdate' && type !== 'OnDelete',
      path,
      updateStrategy,
      "must be 'RollingUpdate' or 'OnDelete'",
    ),
    ...invalidIf(
      type === 'OnDelete' && rollingUpdate,
      `${path}.rollingUpdate`,
      rollingUpdate,
      "only allowed for updateStrategy 'RollingUpdate'",
    ),
    ...(type === 'RollingUpdate' ? nonNegative(rollingUpdate?.partition, `${path}.rollingUpdate.partition`) : []),
    ...(['whenDeleted', 'whenScaled'] as const).flatMap((when) =>
      oneOf(retention?.[when], `spec.persistentVolumeClaimRetentionPolicy.${when}`, ['Retain', 'Delete']),
    ),
  ]
}

/** The template as the controller completes it: with a volume for each claim, and a host name of its own choosing. */
function completedTemplate({ template, volumeClaimTemplates = [] }: Spec): PodTemplate {
  const claimed = new Set(volumeClaimTemplates.map(({ metadata }) => metadata?.name ?? ''))
  const volumes = [
    ...[...claimed].map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
    ...(template.spec.volumes ?? []).filter(({ name }) => !claimed.has(name)),
  ]
  return { ...template, spec: { ...template.spec, volumes, hostname: undefined, subdomain: undefined } }
}

function validate({ spec }: StatefulSet, old?: StatefulSet): FieldError[] {
  const templateErrors = isWellFormed(spec.selector)
    ? [...validateTemplateLabels(spec), ...validatePodTemplate(completedTemplate(spec), 'spec.template')]
    : [invalid('spec.selector', spec.selector, '')]
  return [
    ...validatePolicies(spec),
    ...each(spec.volumeClaimTemplates, 'spec.volumeClaimTemplates', (claim, at) =>
      validateClaimSpec(claim.spec ?? {}, `${at}.spec`),
    ),
    ...nonNegativeCounts(spec, 'spec', ['replicas', 'minReadySeconds']),
    ...nonNegative(spec.ordinals?.start, 'spec.ordinals.start'),
    ...optionalName(spec.serviceName, 'spec.serviceName', dnsLabelProblems),
    ...validateSelector(spec.selector, 'statefulset'),
    ...templateErrors,
    ...validateLongRunning(spec.template, 'StatefulSet'),
    ...forbiddenIf(old && FIXED.some((field) => !jsonEqual(spec[field], old.spec[field])), 'spec', FIXED_MESSAGE),
  ]
}

const validateStatus = ({ status }: StatefulSet, old: StatefulSet): FieldError[] => [
  ...nonNegativeCounts(status, 'status', [
    'replicas',
    'readyReplicas',
    'currentReplicas',
    'updatedReplicas',
    'availableReplicas',
    'observedGeneration',
    'collisionCount',
  ]),
  ...countsWithin(status, ['readyReplicas', 'currentReplicas', 'updatedReplicas', 'availableReplicas'], 'replicas'),
  ...countsWithin(status, ['availableReplicas'], 'readyReplicas'),
  ...validateCollisionCount(status, old.status),
]

function warnings(set: StatefulSet, old?: StatefulSet): string[] {
  const keepsAll = (set.spec.revisionHistoryLimit ?? 0) < 0
  const advice = 'a negative value retains all historical revisions; a value >= 0 is recommended'
  return [...templateWarnings(set, old), ...(keepsAll ? [`spec.revisionHistoryLimit: ${advice}`] : [])]
}

const defaulted = (set: StatefulSet): string[] => [
  ...holding(set.spec, 'spec', { persistentVolumeClaimRetentionPolicy: RETAIN }),
  ...(set.spec.ordinals && !set.spec.ordinals.start ? ['spec.ordinals'] : []),
  ...located(set.spec.volumeClaimTemplates, 'spec.volumeClaimTemplates').flatMap(([claim, at]) =>
    defaultedInClaimSpec(claim.spec, `${at}.spec`),
  ),
  ...defaultedInTemplate(set),
]

export const statefulSetKind: Kind<StatefulSet> = {
  group: 'apps',
  kind: 'StatefulSet',
  plural: 'statefulsets',
  shortNames: ['sts'],
  categories: ['all'],
  namespaced: true,
  versions: [builtInVersion('apps/v1', 'StatefulSet')],
  hasStatus: true,
  scale: replicaScale,
  columns: [
    column('Ready', ({ spec, status }) => `${status?.readyReplicas ?? 0}/${spec.replicas}`),
    ageColumn,
    ...templateColumns<StatefulSet>(({ spec }) => spec).filter(({ name }) => name !== 'Selector'),
  ],
  nameProblems: dnsLabelProblems,
  generationOf: ({ spec }) => spec,
  defaults,
  prepareCreate: dropGated,
  prepareUpdate: dropGated,
  validate,
  validateStatus,
  warnings,
  sync: {
    defaulted,
    holdsData: ({ spec }) => spec.volumeClaimTemplates !== undefined,
    addUp: addUpStatefulSet,
    isReady: isStatefulSetReady,
    references: ({ spec }) => referencesOf(spec.template.spec),
  },
}
