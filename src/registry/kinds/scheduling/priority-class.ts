import type { V1PriorityClass } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, forbidden } from '../../../runtime/field-errors.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, requiredOneOf, unchanged } from '../../validation/checks.js'

type PriorityClass = BuiltIn<V1PriorityClass>

const HIGHEST_USER_PRIORITY = 1_000_000_000
const SYSTEM_PRIORITIES = new Map([
  ['system-node-critical', 2_000_001_000],
  ['system-cluster-critical', 2_000_000_000],
])

function systemClassProblem({ metadata: { name }, value, globalDefault }: PriorityClass): string | undefined {
  const known = SYSTEM_PRIORITIES.get(name)
  if (known === undefined) return `${name} is not a known system priority class`
  if (value !== known) return `value of ${name} PriorityClass must be ${known}`
  return globalDefault ? `globalDefault of ${name} PriorityClass must be false` : undefined
}

function validateNew(priorityClass: PriorityClass): FieldError[] {
  const isSystem = priorityClass.metadata.name.startsWith('system-')
  const problem = isSystem ? systemClassProblem(priorityClass) : undefined
  return collect(
    problem !== undefined &&
      forbidden(
        'metadata.name',
        `priority class names with 'system-' prefix are reserved for system use only. error: ${problem}`,
      ),
    !isSystem &&
      priorityClass.value > HIGHEST_USER_PRIORITY &&
      forbidden('value', `maximum allowed value of a user defined priority is ${HIGHEST_USER_PRIORITY}`),
    requiredOneOf(priorityClass.preemptionPolicy, 'preemptionPolicy', ['PreemptLowerPriority', 'Never']),
  )
}

function validateChange(next: PriorityClass, old: PriorityClass): FieldError[] {
  return collect(
    next.value !== old.value && forbidden('value', 'may not be changed in an update.'),
    unchanged(next.preemptionPolicy, old.preemptionPolicy, 'preemptionPolicy'),
  )
}

export const priorityClassKind: Kind<PriorityClass> = {
  group: 'scheduling.k8s.io',
  kind: 'PriorityClass',
  plural: 'priorityclasses',
  shortNames: ['pc'],
  namespaced: false,
  versions: [builtInVersion('scheduling.k8s.io/v1', 'PriorityClass')],
  generationOf: ({ value }) => value,
  defaults(priorityClass) {
    priorityClass.preemptionPolicy ??= 'PreemptLowerPriority'
  },
  validate: (priorityClass, old) => (old ? validateChange(priorityClass, old) : validateNew(priorityClass)),
  columns: [
    column('Value', ({ value }) => value, { type: 'integer' }),
    column('Global-Default', ({ globalDefault = false }) => globalDefault, { type: 'boolean' }),
    ageColumn,
    column('PreemptionPolicy', ({ preemptionPolicy }) => preemptionPolicy),
  ],
}
