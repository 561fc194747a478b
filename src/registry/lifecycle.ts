import { errors } from '../runtime/errors.js'
import type { Guard, Store } from '../storage/store.js'
import { subjectOf } from './api.js'
import { namespaceKind } from './kinds/core/namespace.js'
import { logicalClusterKind } from './kinds/own/workspace.js'
import { readStored, type ObjectRequest } from './registry.js'
import { logicalClusterAddress } from './workspaces.js'

async function guardNamespace(store: Store, { api, cluster, namespace, name }: ObjectRequest): Promise<Guard> {
  const stored = await readStored(store, namespaceKind, { cluster, namespace: '', name: namespace })
  if (!stored) throw errors.notFound({ group: '', resource: 'namespaces', name: namespace })
  if (!stored.object.metadata.deletionTimestamp) return stored.entry
  const why = `unable to create new content in namespace ${namespace} because it is being terminated`
  const message = `namespace ${namespace} is being terminated`
  throw errors.forbidden(subjectOf(api, name), why, [
    { reason: 'NamespaceTerminating', message, field: 'metadata.namespace' },
  ])
}

async function guardWorkspace(store: Store, { api, cluster, name }: ObjectRequest): Promise<Guard> {
  const stored = await readStored(store, logicalClusterKind, logicalClusterAddress(cluster))
  if (stored && stored.object.status?.phase !== 'Terminating') return stored.entry
  throw errors.forbidden(subjectOf(api, name), 'unable to create new content in a workspace that is being deleted')
}

/**
 * Refuses a create in a namespace or workspace that is missing or on its way out. The guard makes the write fail if
 * that changes meanwhile, so that nothing slips in behind the controller that empties it.
 */
export async function guardCreation(store: Store, request: ObjectRequest): Promise<Guard | undefined> {
  const { kind } = request.api
  if (kind.outlivesScope) return undefined
  return kind.namespaced ? guardNamespace(store, request) : guardWorkspace(store, request)
}
