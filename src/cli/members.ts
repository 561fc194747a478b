/** A teammate's access to one workspace: a ServiceAccount that only its admins control, bound to a standard role. */
import type { AuthenticationV1TokenRequest } from '@kubernetes/client-node'
import { SYSTEM_NAMESPACE } from '../../apis/cellplane/names.js'
import type { Wire } from '../../apis/meta.js'
import { hasReason } from '../runtime/errors.js'
import { namespaces, resourcePath } from '../runtime/resource-path.js'
import type { HubClient } from './hub-client.js'

/** Kubernetes' own `admin` is the admin of a namespace. */
const CLUSTER_ROLES = { admin: 'cluster-admin', edit: 'edit', view: 'view' } as const

export type Role = keyof typeof CLUSTER_ROLES
export const ROLES = Object.keys(CLUSTER_ROLES) as Role[]

const RBAC = 'rbac.authorization.k8s.io'
const accounts = { apiVersion: 'v1', plural: 'serviceaccounts' }
const bindings = { apiVersion: `${RBAC}/v1`, plural: 'clusterrolebindings' }

const accountOf = (user: string) => ({ namespace: SYSTEM_NAMESPACE, name: `user-${user}` })

/** A binding's role cannot change, so each role has a binding of its own. */
const bindingName = (user: string, role: Role) => `cellplane:user:${user}:${role}`

/** Whether the request did anything. `reason` is how the hub says that there was nothing to do. */
async function took(request: Promise<unknown>, reason: 'AlreadyExists' | 'NotFound'): Promise<boolean> {
  try {
    await request
    return true
  } catch (error) {
    if (hasReason(error, reason)) return false
    if (!hasReason(error, 'Forbidden')) throw error
    throw new Error(`only the workspace's admins give and revoke access: ${error.message}`, { cause: error })
  }
}

const ensure = (hub: HubClient, path: string, body: object) =>
  took(hub.request('POST', path, { body }), 'AlreadyExists')

const remove = (hub: HubClient, path: string) => took(hub.request('DELETE', path), 'NotFound')

const unbind = (hub: HubClient, user: string, roles: Role[]) =>
  Promise.all(roles.map((role) => remove(hub, resourcePath(bindings, { name: bindingName(user, role) }))))

/** The user's earlier tokens stay good, and get this role too. */
export async function grantAccess(hub: HubClient, user: string, role: Role, lifetimeMs: number) {
  const account = accountOf(user)
  await ensure(hub, resourcePath(namespaces), { metadata: { name: SYSTEM_NAMESPACE } })
  await ensure(hub, resourcePath(accounts, { namespace: SYSTEM_NAMESPACE }), { metadata: account })
  // First, so that a lifetime that the hub refuses changes nobody's role.
  const { status } = await hub.request<Wire<AuthenticationV1TokenRequest>>(
    'POST',
    resourcePath(accounts, { ...account, subresource: 'token' }),
    { body: { spec: { expirationSeconds: Math.round(lifetimeMs / 1000) } } },
  )
  await ensure(hub, resourcePath(bindings), {
    metadata: { name: bindingName(user, role) },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: CLUSTER_ROLES[role] },
    subjects: [{ kind: 'ServiceAccount', ...account }],
  })
  await unbind(
    hub,
    user,
    ROLES.filter((other) => other !== role),
  )
  return { token: status?.token, expires: status?.expirationTimestamp }
}

/** Whether the user had any access. All their tokens end with the account. */
export async function revokeAccess(hub: HubClient, user: string): Promise<boolean> {
  const hadAccount = await remove(hub, resourcePath(accounts, accountOf(user)))
  return (await unbind(hub, user, ROLES)).includes(true) || hadAccount
}
