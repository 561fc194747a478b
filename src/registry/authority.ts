import { IDENTITY_NAMESPACE } from '../../apis/apis/api-export.js'
import { SYSTEM_NAMESPACE } from '../../apis/cellplane/names.js'
import type { TargetRef } from '../../apis/workload/sync-target.js'

export interface User {
  name: string
  groups: readonly string[]
  uid?: string
  extra?: Readonly<Record<string, readonly string[]>>
  /** The id of the workspace that made this identity, outside which its name and groups mean nothing. */
  home?: string
  /** Who really sent the request. */
  impersonatedBy?: User
  /** Set for a syncer, which may use that target's endpoint and nothing else. */
  target?: TargetRef
  /** Others who have a say in what is done in this user's name. Each of them must be allowed it too. */
  limitedBy?: readonly User[]
}

/** Everyone who must be allowed what this user does. */
export const partiesOf = ({ limitedBy = [], ...user }: User): User[] => [user, ...limitedBy]

/** Its members may do everything: in every workspace, or in their home if they have one. */
export const ADMIN_GROUP = 'system:masters'
export const AUTHENTICATED_GROUP = 'system:authenticated'

export const READ_VERBS = ['get', 'list', 'watch']

/** They hold the accounts of a workspace's admins and the identities of its exports. */
export const ADMINS_NAMESPACES = [SYSTEM_NAMESPACE, IDENTITY_NAMESPACE]

export const isHubAdmin = ({ groups, home, limitedBy = [] }: User): boolean =>
  home === undefined && groups.includes(ADMIN_GROUP) && limitedBy.every(isHubAdmin)

/** Outside its home, an identity has only names that say where it is from, so that it passes for nobody else. */
export function seenFrom(user: User, cluster: string | undefined): User {
  if (user.home === undefined || user.home === cluster) return user
  const origin = `system:cellplane:workspace:${user.home}`
  return { name: `${origin}:${user.name}`, groups: [origin, ...user.groups.map((group) => `${origin}:${group}`)] }
}

/** Something that a user may want to do to a resource. */
export interface ResourceRight {
  verb: string
  group: string
  resource: string
  subresource?: string
  namespace?: string
  name?: string
}

export interface PathRight {
  verb: string
  path: string
}

export type Right = ResourceRight | PathRight

export const isOnSecrets = (right: Right): boolean =>
  'resource' in right && right.resource === 'secrets' && right.group === ''

/** Says who may do what. Its answers reflect every write that has returned. */
export interface Authority {
  /** False in a workspace that does not exist, for all but the hub's admins. */
  allows(user: User, cluster: string, right: ResourceRight): Promise<boolean>
}
