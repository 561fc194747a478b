import type { V1ResourceQuota, V1ResourceQuotaSpec, V1ScopedResourceSelectorRequirement } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, immutable, invalid } from '../../../runtime/field-errors.js'
import { getOwn, jsonEqual } from '../../../runtime/json.js'
import { parseQuantity } from '../../../runtime/quantity.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, present } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import {
  countedResources,
  isExtendedResource,
  isQuotaResource,
  type ResourceList,
  resourceNameProblems,
} from './resource-list.js'

export type ResourceQuota = BuiltIn<V1ResourceQuota>

const POD_RESOURCES = ['pods', ...['cpu', 'memory'].flatMap((name) => [name, `limits.${name}`, `requests.${name}`])]

/** Each scope, and the standard resources that it can limit. */
const SCOPES = new Map([
  ['Terminating', POD_RESOURCES],
  ['NotTerminating', POD_RESOURCES],
  ['BestEffort', ['pods']],
  ['NotBestEffort', POD_RESOURCES],
  ['PriorityClass', POD_RESOURCES],
  ['CrossNamespacePodAffinity', POD_RESOURCES],
  ['VolumeAttributesClass', ['persistentvolumeclaims', 'requests.storage']],
])
const EXISTS_ONLY =
  "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity"

function quotaNameProblems(name: string): string[] {
  const foreign = !name.includes('/') && !isQuotaResource(name)
  return collect(resourceNameProblems(name), foreign && 'must be a standard resource for quota')
}

function validateAmounts(list: ResourceList | undefined, path: string): FieldError[] {
  return Object.entries(list ?? {}).flatMap(([name, amount]) => {
    const counted = countedResources.includes(name) || isExtendedResource(name)
    const nanos = parseQuantity(amount)?.nanos ?? 0n
    const fractional = nanos % 1_000_000_000n !== 0n
    return collect(
      problemsAt(`${path}[${name}]`, name, quotaNameProblems),
      nanos < 0n && invalid(`${path}[${name}]`, amount, 'must be greater than or equal to 0'),
      counted && fractional && invalid(`${path}[${name}]`, amount, 'must be an integer'),
    )
  })
}

/** What is wrong with limiting these standard resources under one scope. */
function scopeProblems(scope: string, resources: string[]): string[] {
  const allowed = SCOPES.get(scope)
  if (!allowed) return ['unsupported scope']
  return collect(resources.some((name) => !allowed.includes(name)) && 'unsupported scope applied to resource')
}

const conflicts = (scopes: string[]): string[] =>
  ['BestEffort', 'Terminating']
    .filter((scope) => scopes.includes(scope) && scopes.includes(`Not${scope}`))
    .map(() => 'conflicting scopes')

function validateOperator({ scopeName, operator, values }: V1ScopedResourceSelectorRequirement, path: string) {
  const existsOnly = SCOPES.has(scopeName) && !scopeName.endsWith('Class')
  const takesValues = operator === 'In' || operator === 'NotIn'
  const takesNone = operator === 'Exists' || operator === 'DoesNotExist'
  return collect(
    existsOnly && operator !== 'Exists' && invalid(`${path}.operator`, operator, EXISTS_ONLY),
    takesValues &&
      present(
        values,
        `${path}.values`,
        "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector",
      ),
    takesNone &&
      values &&
      invalid(
        `${path}.values`,
        values,
        "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector",
      ),
    !takesValues && !takesNone && invalid(`${path}.operator`, operator, 'not a valid selector operator'),
  )
}

function validateScopes({ hard = {}, scopes, scopeSelector }: V1ResourceQuotaSpec): FieldError[] {
  const resources = Object.keys(hard).filter(isQuotaResource)
  const path = 'spec.scopeSelector.matchExpressions'
  const requirements = scopeSelector?.matchExpressions ?? []
  // Each problem is reported once, because its message repeats the whole list.
  const inScopes = new Set([...new Set(scopes)].flatMap((scope) => scopeProblems(scope, resources)))
  const selected = [...new Set(requirements.map(({ scopeName }) => scopeName))]
  return collect(
    [...inScopes, ...conflicts(scopes ?? [])].map((why) => invalid('spec.scopes', scopes, why)),
    selected.flatMap((scope) =>
      scopeProblems(scope, resources).map((why) =>
        SCOPES.has(scope) ? invalid(path, scopeSelector, why) : invalid(`${path}.scopeName`, scope, why),
      ),
    ),
    requirements.flatMap((requirement) => validateOperator(requirement, path)),
    conflicts(selected).map((why) => invalid(path, scopes, why)),
  )
}

function validate({ spec = {} }: ResourceQuota, old?: ResourceQuota): FieldError[] {
  const scopeSet = (scopes?: string[]) => [...new Set(scopes)].sort()
  return collect(
    validateAmounts(spec.hard, 'spec.hard'),
    validateScopes(spec),
    old && !jsonEqual(scopeSet(spec.scopes), scopeSet(old.spec?.scopes)) && immutable('spec.scopes', spec.scopes),
  )
}

function usageCell({ status: { hard = {}, used } = {} }: ResourceQuota, ofLimits: boolean): string {
  const names = Object.keys(hard).filter((name) => name.startsWith('limits.') === ofLimits)
  return names
    .sort()
    .map((name) => `${name}: ${getOwn(used, name) ?? 0}/${hard[name]}`)
    .join(', ')
}

export const resourceQuotaKind: Kind<ResourceQuota> = {
  group: '',
  kind: 'ResourceQuota',
  plural: 'resourcequotas',
  shortNames: ['quota'],
  namespaced: true,
  versions: [builtInVersion('v1', 'ResourceQuota')],
  hasStatus: true,
  returnsDeleted: true,
  validate,
  validateStatus: ({ status }) => [
    ...validateAmounts(status?.hard, 'status.hard'),
    ...validateAmounts(status?.used, 'status.used'),
  ],
  columns: [
    column('Request', (quota) => usageCell(quota, false)),
    column('Limit', (quota) => usageCell(quota, true)),
    ageColumn,
  ],
}
