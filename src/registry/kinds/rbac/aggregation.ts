import { canonicalJson } from '../../../runtime/json.js'
import { matchesSelector } from '../../../runtime/selectors.js'
import type { ClusterRole, Rule } from './roles.js'

/** The rules of the other roles that this one selects: by selector, then by name, each rule once. */
export function aggregatedRules(role: ClusterRole, all: readonly ClusterRole[]): Rule[] {
  const others = all
    .filter(({ metadata }) => metadata.name !== role.metadata.name)
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
  const selected = (role.aggregationRule?.clusterRoleSelectors ?? []).flatMap((selector) =>
    others.filter(({ metadata }) => matchesSelector(selector, metadata.labels)),
  )
  const rules = [...new Set(selected)].flatMap(({ rules = [] }) => rules)
  return [...new Map(rules.map((rule) => [canonicalJson(rule), rule])).values()]
}
