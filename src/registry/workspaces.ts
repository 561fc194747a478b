import { LOGICAL_CLUSTER_NAME, PATH_ANNOTATION, ROOT, type LogicalCluster } from '../../apis/tenancy/workspace.js'
import type { Store } from '../storage/store.js'
import { keyOf } from './keys.js'
import { logicalClusterKind, workspaceKind } from './kinds/own/workspace.js'
import { readStored } from './registry.js'
import { untilChanged } from './until-changed.js'

export const logicalClusterAddress = (cluster: string) => ({ cluster, namespace: '', name: LOGICAL_CLUSTER_NAME })

export const pathOf = (logicalCluster: LogicalCluster): string =>
  logicalCluster.metadata.annotations?.[PATH_ANNOTATION] ?? ROOT

/** The id of the workspace that a path such as `root:team`, or an id, stands for. */
export async function resolveWorkspace(store: Store, pathOrId: string): Promise<string | undefined> {
  if (pathOrId === ROOT) return ROOT
  const [start, ...names] = pathOrId.split(':')
  let cluster = start
  for (const name of names) {
    if (!cluster) return undefined
    cluster = (await readStored(store, workspaceKind, { cluster, namespace: '', name }))?.object.spec.cluster
  }
  return cluster && (await readStored(store, logicalClusterKind, logicalClusterAddress(cluster))) ? cluster : undefined
}

/** Settles when the workspace has been removed, or on abort. */
export const untilWorkspaceIsGone = (store: Store, cluster: string, signal: AbortSignal): Promise<void> =>
  untilChanged(store, keyOf(logicalClusterKind, logicalClusterAddress(cluster)), (entry) => !entry, signal)
