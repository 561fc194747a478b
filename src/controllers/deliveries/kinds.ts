import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { extraKinds } from '../../render/extra.js'
import { syncableKindsIn } from '../exports/syncable.js'

export const isDeliverable = (kind: Kind): boolean =>
  kind.sync !== undefined || kind === namespaceKind || extraKinds.includes(kind)

/** The kinds whose objects can go to a target, but for Namespaces. */
export async function deliverableKindsIn(client: LocalClient, cluster: string): Promise<Kind[]> {
  return [...(await syncableKindsIn(client, cluster)), ...extraKinds]
}
