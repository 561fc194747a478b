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

export interface Named {
  name: string
  groups: readonly string[]
}

function keyOfSubject({ kind, name, namespace }: RbacV1Subject, { metadata }: Binding): string {
  if (kind !== 'ServiceAccount') return `${kind}/${name}`
  return `User/${accountUserName(namespace || (metadata.namespace ?? ''), name)}`
}

export function describeGrant({ binding: { metadata, roleRef }, subject }: Grant): string {
  const inNamespace = (name: string, namespace?: string) => JSON.stringify(namespace ? `${name}/${namespace}` : name)
  const home = subject.kind === 'ServiceAccount' ? subject.namespace || metadata.namespace : undefined
  const binding = `${metadata.namespace ? '' : 'Cluster'}RoleBinding ${inNamespace(metadata.name, metadata.namespace)}`
  return `${binding} of ${roleRef.kind} ${JSON.stringify(roleRef.name)} to ${subject.kind} ${inNamespace(subject.name, home)}`
}

export const describeMissingRole = ({ roleRef }: Binding): string =>
  `${roleRef.kind.toLowerCase()}.${RBAC_GROUP} ${JSON.stringify(roleRef.name)} not found`

type BySubject = Map<string, Grant[]>

const lookUp = (index: BySubject, { name, groups }: Named): Grant[] =>
  [`User/${name}`, ...groups.map((group) => `Group/${group}`)].flatMap((key) => index.get(key) ?? [])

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
  ownGrants(who: Named): Grant[] {
    return lookUp(this.#own, who)
  }

  standardGrants(who: Named): Grant[] {
    return lookUp(this.#standard, who)
  }

  #index(bindings: readonly Binding[]): BySubject {
    const index: BySubject = new Map()
    for (const binding of bindings) {
      for (const subject of binding.subjects ?? []) {
        const key = keyOfSubject(subject, binding)
        const grants = index.get(key) ?? []
        grants.push({ binding, subject, rules: this.rulesOf(binding) })
        index.set(key, grants)
      }
    }
    return index
  }
}
