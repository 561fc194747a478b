import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { logicalClusterAddress, pathOf } from '../../registry/workspaces.js'

/** The id stands in for the path of a workspace that is gone. */
export async function workspacePathOf(client: LocalClient, cluster: string): Promise<string> {
  const workspace = await client.get(logicalClusterKind, logicalClusterAddress(cluster))
  return workspace ? pathOf(workspace) : cluster
}
