import { ROOT } from '../../../apis/tenancy/workspace.js'
import {
  ADMIN_GROUP,
  ADMINS_NAMESPACES,
  AUTHENTICATED_GROUP,
  isHubAdmin,
  isOnSecrets,
  partiesOf,
  READ_VERBS,
  seenFrom,
  type Authority,
  type Right,
  type User,
} from '../../registry/authority.js'
import { RBAC_GROUP } from '../../registry/kinds/rbac/roles.js'
import { errors, type ApiError } from '../../runtime/errors.js'
import type { Policies } from './policies.js'
import { describeMissingRole, type Grant } from './policy.js'
import { ruleAllows } from './rules.js'

interface Decision {
  allowed: boolean
  /** What allows it, unless the user is an admin by birth. */
  grant?: Grant
  /** With a refusal: the roles that are bound to the user but do not exist. */
  problem?: string
}

const ESCALATE = { verb: 'escalate', group: RBAC_GROUP, resource: 'clusterroles' }

/** What a binding for the whole workspace gives only to an admin. Otherwise `edit` would reach the admins' credentials. */
const isReserved = (right: Right, namespace = '') =>
  ADMINS_NAMESPACES.includes(namespace) && (!READ_VERBS.includes(right.verb) || isOnSecrets(right))

const findGrant = (grants: Grant[], right: Right) =>
  grants.find(({ rules }) => rules?.some((rule) => ruleAllows(rule, right)))

export function missingRoles(grants: Grant[]): string | undefined {
  const lines = [...new Set(grants.filter(({ rules }) => !rules).map(({ binding }) => describeMissingRole(binding)))]
  return lines.length > 1 ? `[${lines.join(', ')}]` : lines[0]
}

/** Says nothing about the workspace that only its members may know. */
export function refusal(user: User, cluster: string | undefined, right: Right, problem?: string): ApiError {
  const who = `User ${JSON.stringify(seenFrom(user, cluster).name)} cannot ${right.verb}`
  const more = problem ? `: RBAC: ${problem}` : ''
  if ('path' in right) {
    return errors.forbidden({ group: '', resource: '' }, `${who} path ${JSON.stringify(right.path)}${more}`)
  }
  const { group, resource, subresource, namespace } = right
  const what = JSON.stringify(subresource ? `${resource}/${subresource}` : resource)
  const where = namespace ? `in the namespace ${JSON.stringify(namespace)}` : 'at the cluster scope'
  return errors.forbidden(right, `${who} resource ${what} in API group ${JSON.stringify(group)} ${where}${more}`)
}

/** RBAC, each workspace by its own policy. An unset cluster stands for none or all, where only hub admins have rights. */
export class Authorizer implements Authority {
  constructor(readonly policies: Policies) {}

  async allows(user: User, cluster: string | undefined, right: Right): Promise<boolean> {
    for (const party of partiesOf(user)) if (!(await this.decide(party, cluster, right)).allowed) return false
    return true
  }

  async decide(user: User, cluster: string | undefined, right: Right): Promise<Decision> {
    if (isHubAdmin(user)) return { allowed: true }
    if (cluster === undefined) return { allowed: false }
    const who = seenFrom(user, cluster)
    if (who.groups.includes(ADMIN_GROUP)) return { allowed: true }

    const namespace = 'path' in right ? undefined : right.namespace
    // What is offered to everyone is offered to whoever made this identity, too.
    const isOffer = right.verb === 'bind' && user.groups.includes(AUTHENTICATED_GROUP)
    let grants = await this.grantsOf(user, cluster, namespace, isOffer ? [AUTHENTICATED_GROUP] : [])
    if (isReserved(right, namespace) && !findGrant(grants, ESCALATE)) {
      grants = grants.filter(({ binding }) => binding.metadata.namespace)
    }
    const grant = findGrant(grants, right)
    return grant ? { allowed: true, grant } : { allowed: false, problem: missingRoles(grants) }
  }

  /** What counts in the namespace, or at the cluster scope. Nothing for those who are no members of the workspace. */
  async grantsOf(user: User, cluster: string, namespace?: string, moreGroups: string[] = []): Promise<Grant[]> {
    if (user.target) return []
    const { name, groups } = seenFrom(user, cluster)
    const policy = await this.policies.of(cluster)
    const own = policy.ownGrants({ name, groups: moreGroups.length > 0 ? [...groups, ...moreGroups] : groups })
    const isMember =
      own.length > 0 || user.home === cluster || (!user.home && (cluster === ROOT || user.impersonatedBy))
    if (!isMember) return []
    const isForeign = user.home !== undefined && user.home !== cluster
    const standard = policy.standardGrants({ name, groups: isForeign ? [AUTHENTICATED_GROUP] : groups })
    return standard.concat(
      own.filter(({ binding: { metadata } }) => !metadata.namespace || metadata.namespace === namespace),
    )
  }
}
