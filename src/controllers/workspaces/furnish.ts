import { LOGICAL_CLUSTER_NAME, PATH_ANNOTATION, type LogicalCluster } from '../../../apis/tenancy/workspace.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { logicalClusterAddress } from '../../registry/workspaces.js'

const STANDARD_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system']

export interface WorkspacePlace {
  cluster: string
  path: string
  hubUrl: string
  owner?: NonNullable<LogicalCluster['spec']>['owner']
}

/** Gives a workspace what it is born with. Changes nothing the second time, unless the hub's URL is new. */
export async function furnish(client: LocalClient, { cluster, path, hubUrl, owner }: WorkspacePlace): Promise<void> {
  const URL = `${hubUrl}/clusters/${cluster}`
  await client.ensure(logicalClusterKind, cluster, {
    metadata: { name: LOGICAL_CLUSTER_NAME, annotations: { [PATH_ANNOTATION]: path } },
    spec: { owner },
    status: { phase: 'Ready', URL },
  })
  await client.change(
    logicalClusterKind,
    logicalClusterAddress(cluster),
    (next) => (next.status = { ...next.status, URL }),
  )
  await Promise.all(STANDARD_NAMESPACES.map((name) => client.ensure(namespaceKind, cluster, { metadata: { name } })))
}
