import type { RbacV1Subject } from '@kubernetes/client-node'
import type { Binding } from '../../registry/kinds/rbac/bindings.js'
import { RBAC_GROUP, type ClusterRole, type Role, type Rule } from '../../registry/kinds/rbac/roles.js'
import { standardBindings, standardRoles } from '../../registry/kinds/rbac/standard.js'
import { accountUserName } from '../accounts.js'

/** What one binding gives to one of its subjects. */
export interface Grant {
  binding: Binding
  subject: RbacV1Subject
  /** Unset: the binding's role does not exist. */
  rules?: readonly Rule[]
}

interface Named {
  name: string
  groups: readonly string[]
}

function nameOfSubject({ kind, name, namespace }: RbacV1Subject, { metadata }: Binding): string {
  return kind === 'ServiceAccount' ? accountUserName(namespace || (metadata.namespace ?? ''), name) : name
}

export function describeGrant({ binding: { metadata, roleRef }, subject }: Grant): string {
  const inNamespace = (name: string, namespace?: string) => JSON.stringify(namespace ? `${name}/${namespace}` : name)
  const home = subject.kind === 'ServiceAccount' ? subject.namespace || metadata.namespace : undefined
  const binding = `${metadata.namespace ? '' : 'Cluster'}RoleBinding ${inNamespace(metadata.name, metadata.namespace)}`
  return `${binding} of ${roleRef.kind} ${JSON.stringify(roleRef.name)} to ${subject.kind} ${inNamespace(subject.name, home)}`
}

export const describeMissingRole = ({ roleRef }: Binding): string =>
  `${roleRef.kind.toLowerCase()}.${RBAC_GROUP} ${JSON.stringify(roleRef.name)} not found`

type BySubject = Record<'users' | 'groups', Map<string, Grant[]>>

function lookUp(index: BySubject, { name, groups }: Named): readonly Grant[] {
  let found: readonly Grant[] = index.users.get(name) ?? []
  for (const group of groups) {
    const more = index.groups.get(group)
    if (more) found = found.length > 0 ? found.concat(more) : more
  }
  return found
}

/** One workspace's roles and bindings at one moment, indexed by subject. */
export class Policy {
  readonly standardRoles: readonly ClusterRole[]
  /** Changes whenever a standard role may have gained a rule. */
  readonly rolesRevision: number
  readonly #rules: Map<string, readonly Rule[]>
  readonly #own: BySubject
  readonly #standard: BySubject

  constructor(clusterRoles: readonly ClusterRole[], roles: readonly Role[], bindings: readonly Binding[]) {
    this.standardRoles = standardRoles(clusterRoles)
    this.rolesRevision = clusterRoles.reduce((most, role) => Math.max(most, Number(role.metadata.resourceVersion)), 1)
    const all = [...roles, ...clusterRoles, ...this.standardRoles]
    this.#rules = new Map(
      all.map(({ metadata, rules = [] }) => [`${metadata.namespace ?? ''}/${metadata.name}`, rules]),
    )
    this.#own = this.#index(bindings)
    this.#standard = this.#index(standardBindings)
  }

  rulesOf({ metadata, roleRef }: Binding): readonly Rule[] | undefined {
    return this.#rules.get(`${roleRef.kind === 'Role' ? metadata.namespace : ''}/${roleRef.name}`)
  }

  /** From the workspace's own bindings, in every namespace. */
  ownGrants(who: Named): readonly Grant[] {
    return lookUp(this.#own, who)
  }

  standardGrants(who: Named): readonly Grant[] {
    return lookUp(this.#standard, who)
  }

  #index(bindings: readonly Binding[]): BySubject {
    const index: BySubject = { users: new Map(), groups: new Map() }
    for (const binding of bindings) {
      for (const subject of binding.subjects ?? []) {
        const byName = subject.kind === 'Group' ? index.groups : index.users
        const name = nameOfSubject(subject, binding)
        const grants = byName.get(name) ?? []
        grants.push({ binding, subject, rules: this.rulesOf(binding) })
        byName.set(name, grants)
      }
    }
    return index
  }
}
