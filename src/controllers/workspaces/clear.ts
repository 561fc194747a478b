import { SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { logicalClusterKind, workspaceKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Stored } from '../../registry/stored.js'
import { logicalClusterAddress } from '../../registry/workspaces.js'
import { sweep } from '../sweep.js'

const isSystemNamespace = ({ kind, address }: Stored) => kind === namespaceKind && address.name === SYSTEM_NAMESPACE

/** Takes the next step in emptying a workspace, and gives what that step waits for. Nothing means that it is gone. */
export async function clear(client: LocalClient, cluster: string): Promise<Stored[]> {
  const address = logicalClusterAddress(cluster)
  await client.change(logicalClusterKind, address, (next) => (next.status = { ...next.status, phase: 'Terminating' }))

  // Workloads go first, while their targets and the syncers' Leases are still there to have the copies removed.
  const workloads = await sweep(client, [workspaceKind, namespaceKind], { cluster }, isSystemNamespace)
  if (workloads.length > 0) return workloads

  const kinds = (await client.registry.catalog.kindsIn(cluster)).filter((kind) => !kind.namespaced)
  const rest = await sweep(client, kinds, { cluster })
  if (rest.length === 0) await client.delete(logicalClusterKind, address)
  return rest
}
