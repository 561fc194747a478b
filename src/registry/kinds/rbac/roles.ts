import type { V1ClusterRole, V1PolicyRule, V1Role } from '@kubernetes/client-node'
import type { BuiltIn, KubeObject } from '../../../../apis/meta.js'
import { type FieldError, invalid } from '../../../runtime/field-errors.js'
import { pathSegmentProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import type { Kind } from '../../kind.js'
import { collect, each, present } from '../../validation/checks.js'
import { validateLabelSelector } from '../../validation/metadata.js'
import { createdAtColumn } from '../cells.js'

export type Rule = V1PolicyRule
export type Role = BuiltIn<V1Role>
export type ClusterRole = BuiltIn<V1ClusterRole>

export const RBAC_GROUP = 'rbac.authorization.k8s.io'

/** What the four RBAC kinds have in common. */
export const rbacKind = <T extends KubeObject>(kind: string): Kind<T> => ({
  group: RBAC_GROUP,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: !kind.startsWith('Cluster'),
  versions: [builtInVersion(`${RBAC_GROUP}/v1`, kind)],
  createOnUpdate: true,
  nameProblems: pathSegmentProblems,
})

function validateRule(rule: V1PolicyRule, path: string, namespaced: boolean): FieldError[] {
  const { verbs, apiGroups, resources, resourceNames, nonResourceURLs: urls } = rule
  const noVerbs = present(verbs, `${path}.verbs`, 'verbs must contain at least one value')
  if (!urls) {
    return [
      ...noVerbs,
      ...present(apiGroups, `${path}.apiGroups`, 'resource rules must supply at least one api group'),
      ...present(resources, `${path}.resources`, 'resource rules must supply at least one resource'),
    ]
  }
  const field = `${path}.nonResourceURLs`
  return collect(
    noVerbs,
    namespaced && invalid(field, urls, 'namespaced rules cannot apply to non-resource URLs'),
    (apiGroups ?? resources ?? resourceNames) &&
      invalid(field, urls, 'rules cannot apply to both regular resources and non-resource URLs'),
  )
}

function validateAggregation({ aggregationRule }: ClusterRole): FieldError[] {
  if (!aggregationRule) return []
  const { clusterRoleSelectors: selectors } = aggregationRule
  const field = 'aggregationRule.clusterRoleSelectors'
  return collect(
    present(selectors, field, 'at least one clusterRoleSelector required if aggregationRule is non-nil'),
    each(selectors, field, (selector, path) => {
      const found = validateLabelSelector(selector, path)
      return collect(found, found.length > 0 && invalid(path, null, 'invalid label selector.'))
    }),
  )
}

export const roleKind: Kind<Role> = {
  ...rbacKind('Role'),
  validate: ({ rules }) => each(rules, 'rules', (rule, path) => validateRule(rule, path, true)),
  columns: [createdAtColumn],
}

export const clusterRoleKind: Kind<ClusterRole> = {
  ...rbacKind('ClusterRole'),
  validate: (role) => [
    ...each(role.rules, 'rules', (rule, path) => validateRule(rule, path, false)),
    ...validateAggregation(role),
  ],
  columns: [createdAtColumn],
}
