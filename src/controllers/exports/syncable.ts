/** Which kinds can be delivered to targets, and under which identity. */
import { qualified } from '../../../apis/meta.js'
import type { SyncedResource } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import { boundApiKind } from '../../registry/kinds/exports/records.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { ControllerContext } from '../controller.js'
import { supportedExports } from './supported.js'

/** The built-in kinds of the `kubernetes` export, and those that the workspace has bound or imported. */
export async function syncableKindsIn(client: LocalClient, cluster: string): Promise<Kind[]> {
  return (await client.registry.catalog.kindsIn(cluster)).filter((kind) => kind.sync)
}

/** The kind behind an offer to a target of that workspace. Undefined once its export has dropped it. */
export async function kindOfOffer(client: LocalClient, cluster: string, offer: SyncedResource) {
  const { group, resource, identityHash, definitionHash } = offer
  const common = await client.registry.catalog.findKind(undefined, group, resource)
  if (common) return common
  for await (const { object: target } of client.scan(syncTargetKind, { cluster })) {
    if (!target.status?.syncedResources?.some((synced) => synced.definitionHash === definitionHash)) continue
    for (const { published } of await supportedExports(client, cluster, target)) {
      const api = published?.apis.get(qualified(resource, group))
      if (typeof api === 'object' && api.kind.identity === identityHash) return api.kind
    }
  }
  return undefined
}

/** Tells of each workspace that has bound or imported kinds, and again whenever one comes, changes or goes. */
export function observeBoundKinds(context: ControllerContext, changed: (cluster: string) => void): Promise<void> {
  return context.observe(boundApiKind, ({ cluster }) => changed(cluster))
}
