/** What RBAC rules allow, and which of some rules go beyond others. */
import type { Right } from '../../registry/authority.js'
import type { Rule } from '../../registry/kinds/rbac/roles.js'

const has = (list: string[] | undefined, value: string) => list?.some((item) => item === value || item === '*') ?? false

const coversPath = (pattern: string, path: string) =>
  pattern.endsWith('*') ? path.startsWith(pattern.slice(0, -1)) : pattern === path

export function ruleAllows(rule: Rule, right: Right): boolean {
  if (!has(rule.verbs, right.verb)) return false
  if ('path' in right) return rule.nonResourceURLs?.some((pattern) => coversPath(pattern, right.path)) ?? false
  const { group, resource, subresource, name = '' } = right
  const isResource = subresource
    ? has(rule.resources, `${resource}/${subresource}`) || has(rule.resources, `*/${subresource}`)
    : has(rule.resources, resource)
  return isResource && has(rule.apiGroups, group) && (!rule.resourceNames?.length || rule.resourceNames.includes(name))
}

/** How many single rights the rule gives. */
export function breadthOf({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames,
  nonResourceURLs = [],
}: Rule): number {
  return verbs.length * (apiGroups.length * resources.length * (resourceNames?.length ?? 1) + nonResourceURLs.length)
}

const quoted = (values: readonly string[]) => `[${values.map((value) => JSON.stringify(value)).join(' ')}]`

function* gapsIn(held: readonly Rule[], rule: Rule): Generator<[what: string, verb: string]> {
  const lacks = (right: Right) => !held.some((own) => ruleAllows(own, right))
  for (const verb of rule.verbs) {
    for (const path of rule.nonResourceURLs ?? []) {
      if (lacks({ verb, path })) yield [`NonResourceURLs:${quoted([path])}`, verb]
    }
    for (const group of rule.apiGroups ?? []) {
      for (const whole of rule.resources ?? []) {
        const [resource = '', ...below] = whole.split('/')
        const what = `APIGroups:${quoted([group])}, Resources:${quoted([whole])}`
        const right = { verb, group, resource, subresource: below.join('/') }
        // Only a rule without names covers one without names, even if the name that it lists is the empty one.
        if (!rule.resourceNames && !held.some((own) => !own.resourceNames && ruleAllows(own, right))) yield [what, verb]
        for (const name of rule.resourceNames ?? []) {
          if (lacks({ ...right, name })) yield [`${what}, ResourceNames:${quoted([name])}`, verb]
        }
      }
    }
  }
}

/** What `wanted` gives beyond `held`: a line for each resource or path, as kube-apiserver words it. */
export function describeGaps(held: readonly Rule[], wanted: readonly Rule[]): string[] {
  const verbsOf = new Map<string, Set<string>>()
  for (const rule of wanted) {
    for (const [what, verb] of gapsIn(held, rule)) verbsOf.set(what, (verbsOf.get(what) ?? new Set<string>()).add(verb))
  }
  return [...verbsOf].map(([what, verbs]) => `{${what}, Verbs:${quoted([...verbs])}}`).sort()
}

export const describeUser = (name: string, groups: readonly string[]): string =>
  `user ${JSON.stringify(name)} (groups=${quoted(groups)})`
