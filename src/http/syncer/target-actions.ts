/** The subresources of a SyncTarget that take a POST. */
import { isRemoval, type OpenDeliveries } from '../../../apis/cellplane/delivery.js'
import { syncerUrl, syncTargets, type SyncerCredential } from '../../../apis/workload/sync-target.js'
import type { SyncerTokens } from '../../auth/tokens/syncers.js'
import { subjectOf } from '../../registry/api.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { TargetIndex } from '../../registry/orders/target-index.js'
import type { ObjectRequest } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import type { Action } from '../exchange.js'
import { readCredentialRequest } from './messages.js'
import { workspacePathOf } from './workspace-path.js'

const ON_TARGETS = { group: syncTargets.group, resource: syncTargets.plural }

async function targetOf(client: LocalClient, request: ObjectRequest) {
  const target = await client.get(syncTargetKind, request)
  if (!target) throw errors.notFound(subjectOf(request.api, request.name))
  return { cluster: request.cluster, name: request.name, uid: target.metadata.uid ?? '' }
}

export const tokenAction = (
  client: LocalClient,
  tokens: SyncerTokens,
  hub: { url: string; certificateAuthority: string },
): Action => ({
  ...ON_TARGETS,
  subresource: 'token',
  async run(request, body) {
    const { action } = await readCredentialRequest(body ?? {})
    const ref = await targetOf(client, request)
    if (action) await tokens.revoke(ref)
    if (action === 'Revoke') return { apiVersion: 'v1', kind: 'Status', metadata: {}, status: 'Success' }
    const { url, certificateAuthority } = hub
    return {
      server: syncerUrl(url, ref),
      token: await tokens.issue(ref),
      certificateAuthority,
    } satisfies SyncerCredential
  },
})

/** A target's admin cannot read other workspaces, but must see what is under way on the target. */
export const openDeliveriesAction = (client: LocalClient, index: TargetIndex): Action => ({
  ...ON_TARGETS,
  subresource: 'deliveries',
  async run(request) {
    const answer: OpenDeliveries = { items: [], total: 0 }
    for await (const { address, object } of index.deliveriesOn((await targetOf(client, request)).uid)) {
      const { spec, status } = object
      const { phase, reason, message, standing } = status
      if (phase !== 'Skipped') answer.total++
      if (!isRemoval(spec) && (phase === 'Synced' || phase === 'Skipped')) continue
      answer.items.push({
        workspace: await workspacePathOf(client, address.cluster),
        namespace: address.namespace,
        kind: spec.object.kind,
        name: spec.object.name,
        action: spec.action,
        phase,
        reason,
        message,
        standing: standing?.phase,
        hasCopy: status.copy !== undefined,
      })
    }
    return answer
  },
})
