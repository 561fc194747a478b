import type { V1MatchCondition, V1MatchResources, V1NamedRuleWithOperations } from '@kubernetes/client-node'
import type { KubeObject } from '../../../../apis/meta.js'
import { duplicate, type FieldError, invalid, required, tooMany } from '../../../runtime/field-errors.js'
import { pathSegmentProblems, qualifiedNameProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import type { Kind } from '../../kind.js'
import { collect, each, oneOf, present, repeats } from '../../validation/checks.js'
import { problemsAt, validateLabelSelector } from '../../validation/metadata.js'

/** How webhooks and policies say which requests they apply to. */

type Rule = V1NamedRuleWithOperations
type Matching = Pick<V1MatchResources, 'matchPolicy' | 'namespaceSelector' | 'objectSelector'>

const GROUP = 'admissionregistration.k8s.io'

/** What the four admission-registration kinds have in common. */
export const admissionKind = <T extends KubeObject>(kind: string, plural: string): Kind<T> => ({
  group: GROUP,
  kind,
  plural,
  categories: ['api-extensions'],
  namespaced: false,
  versions: [builtInVersion(`${GROUP}/v1`, kind)],
  updateNeedsVersion: true,
  warnings: () => [`the hub stores ${plural} but does not run them`],
})

export function defaultMatching(matching: Matching, rules: Rule[]): void {
  matching.matchPolicy ??= 'Equivalent'
  matching.namespaceSelector ??= {}
  matching.objectSelector ??= {}
  for (const rule of rules) rule.scope ??= '*'
}

export function defaultMatchResources(match: V1MatchResources | undefined): void {
  if (match) defaultMatching(match, [...(match.resourceRules ?? []), ...(match.excludeResourceRules ?? [])])
}

function validateWildcardList(values: string[] | undefined, path: string, what: string): FieldError[] {
  if (!values) return [required(path)]
  const mixed = values.length > 1 && values.includes('*')
  return collect(mixed && invalid(path, values, `if '*' is present, must not specify other ${what}`))
}

function validateResources(resources: string[] | undefined, field: string): FieldError[] {
  if (!resources) return [required(field)]
  const seen = new Set<string>()
  const covered = each(resources, field, (name, path) => {
    if (!name) return [required(path)]
    const slash = name.indexOf('/')
    const wildcards =
      slash < 0 ? [] : [`${name.slice(0, slash)}/*`, `*${name.slice(slash)}`].filter((wide) => seen.has(wide))
    seen.add(name)
    return wildcards.map((wide) => invalid(path, name, `if '${wide}' is present, must not specify ${name}`))
  })
  const lastWhole = resources.findLast((name) => name && !name.includes('/'))
  return collect(
    covered,
    resources.length > 1 &&
      seen.has('*/*') &&
      invalid(field, resources, "if '*/*' is present, must not specify other resources"),
    seen.has('*') &&
      lastWhole !== '*' &&
      invalid(field, resources, "if '*' is present, must not specify other resources without subresources"),
  )
}

export function validateRule(rule: Rule, path: string): FieldError[] {
  const repeated = repeats<string>()
  return collect(
    each(rule.resourceNames, `${path}.resourceNames`, (name, at) =>
      collect(problemsAt(at, name, pathSegmentProblems), repeated(name) && duplicate(at, name)),
    ),
    validateWildcardList(rule.operations, `${path}.operations`, 'operations'),
    each(rule.operations, `${path}.operations`, (name, at) =>
      oneOf(name, at, ['*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE']),
    ),
    validateWildcardList(rule.apiGroups, `${path}.apiGroups`, 'API groups'),
    validateWildcardList(rule.apiVersions, `${path}.apiVersions`, 'API versions'),
    each(rule.apiVersions, `${path}.apiVersions`, (version, at) => present(version, at)),
    validateResources(rule.resources, `${path}.resources`),
    oneOf(rule.scope, `${path}.scope`, ['*', 'Cluster', 'Namespaced']),
  )
}

export const validateFailurePolicy = (policy: string | undefined, path: string): FieldError[] =>
  oneOf(policy, `${path}.failurePolicy`, ['Fail', 'Ignore'])

export const validateMatchPolicy = ({ matchPolicy }: Matching, path: string): FieldError[] =>
  oneOf(matchPolicy, `${path}.matchPolicy`, ['Equivalent', 'Exact'])

export const validateSelectors = (matching: Matching, path: string): FieldError[] => [
  ...validateLabelSelector(matching.namespaceSelector, `${path}.namespaceSelector`),
  ...validateLabelSelector(matching.objectSelector, `${path}.objectSelector`),
]

export function validateMatchResources(match: V1MatchResources, path: string): FieldError[] {
  return [
    ...validateMatchPolicy(match, path),
    ...validateSelectors(match, path),
    ...each(match.resourceRules, `${path}.resourceRules`, validateRule),
    ...each(match.excludeResourceRules, `${path}.excludeResourceRules`, validateRule),
  ]
}

export function validateMatchConditions(conditions: V1MatchCondition[] = [], path: string): FieldError[] {
  const field = `${path}.matchConditions`
  const repeated = repeats<string>()
  return collect(
    conditions.length > 64 && tooMany(field, conditions.length, 64),
    each(conditions, field, ({ name, expression }, at) =>
      collect(
        present(expression.trim(), `${at}.expression`),
        name ? problemsAt(`${at}.name`, name, qualifiedNameProblems) : required(`${at}.name`),
        name !== '' && repeated(name) && duplicate(`${at}.name`, name),
      ),
    ),
  )
}
