import type { TargetRef } from '../../apis/workload/sync-target.js'
import { errors } from '../runtime/errors.js'
import { ADMIN_GROUP, type Authority, type User } from '../registry/authority.js'

/** What a request wants to do: to a resource, or else to a path. */
export interface Attributes {
  verb: string
  path: string
  resource?: { group: string; resource: string; subresource?: string; namespace: string; name: string }
}

function refusal(user: User, { verb, path, resource }: Attributes) {
  const who = `User ${JSON.stringify(user.name)} cannot ${verb}`
  if (!resource) return errors.forbidden({ group: '', resource: '' }, `${who} path ${JSON.stringify(path)}`)
  const { group, subresource, namespace } = resource
  const what = subresource ? `${resource.resource}/${subresource}` : resource.resource
  const where = namespace ? `in the namespace ${JSON.stringify(namespace)}` : 'at the cluster scope'
  return errors.forbidden(resource, `${who} resource ${JSON.stringify(what)} in API group "${group}" ${where}`)
}

/** Workspaces are open to the hub's admins alone. */
export function authorize(user: User, attributes: Attributes): void {
  if (!user.groups.includes(ADMIN_GROUP)) throw refusal(user, attributes)
}

export const authority: Authority = { allows: (user) => Promise.resolve(user.groups.includes(ADMIN_GROUP)) }

/** A target's endpoint is open to its own syncer too. */
export function authorizeSync(user: User, { cluster, name, uid }: TargetRef, path: string): void {
  if (user.target?.cluster === cluster && user.target.name === name && user.target.uid === uid) return
  authorize(user, {
    verb: 'sync',
    path,
    resource: { group: 'workload.kcp.io', resource: 'synctargets', namespace: '', name },
  })
}
