import { LOGICAL_CLUSTER_NAME, PATH_ANNOTATION, type LogicalCluster } from '../../../apis/tenancy/workspace.js'
import { isHubAdmin, seenFrom, type User } from '../../registry/authority.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import { clusterRoleBindingKind } from '../../registry/kinds/rbac/bindings.js'
import { RBAC_GROUP } from '../../registry/kinds/rbac/roles.js'
import type { LocalClient } from '../../registry/local-client.js'
import { logicalClusterAddress } from '../../registry/workspaces.js'

const STANDARD_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system']

export interface WorkspacePlace {
  cluster: string
  path: string
  hubUrl: string
  owner?: NonNullable<LogicalCluster['spec']>['owner']
  creator?: User
}

const makeAdmin = (client: LocalClient, cluster: string, user: User) =>
  client.ensure(clusterRoleBindingKind, cluster, {
    metadata: { name: 'workspace-admin' },
    subjects: [{ kind: 'User', apiGroup: RBAC_GROUP, name: seenFrom(user, cluster).name }],
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: 'cluster-admin' },
  })

/** Gives a workspace what it is born with. Changes nothing the second time, unless the hub's URL is new. */
export async function furnish(client: LocalClient, place: WorkspacePlace): Promise<void> {
  const { cluster, path, hubUrl, owner, creator } = place
  const URL = `${hubUrl}/clusters/${cluster}`
  const address = logicalClusterAddress(cluster)
  const admin = creator?.name && !isHubAdmin(creator) ? creator : undefined
  await client.ensure(logicalClusterKind, cluster, {
    metadata: { name: LOGICAL_CLUSTER_NAME, annotations: { [PATH_ANNOTATION]: path } },
    spec: { owner },
    status: { phase: admin ? 'Initializing' : 'Ready', URL },
  })
  await Promise.all(STANDARD_NAMESPACES.map((name) => client.ensure(namespaceKind, cluster, { metadata: { name } })))
  // Unlike the Workspace's phase, this one cannot be set back by someone who wants to become the admin.
  const isNew = (await client.get(logicalClusterKind, address))?.status?.phase === 'Initializing'
  if (isNew && admin) await makeAdmin(client, cluster, admin)
  await client.change(logicalClusterKind, address, (next) => {
    next.status = { ...next.status, URL, ...(isNew && { phase: 'Ready' }) }
  })
}
