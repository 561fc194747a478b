import { placements } from '../../apis/scheduling/placement.js'
import { syncerUrl, syncTargets, type SyncerCredential } from '../../apis/workload/sync-target.js'
import { holdWhileCopiesRemain } from '../controllers/deliveries/admission.js'
import { deliveryController } from '../controllers/deliveries/index.js'
import { warnOfUnplacedWorkloads } from '../controllers/scheduling/admission.js'
import { schedulingController } from '../controllers/scheduling/index.js'
import { previewMoves } from '../controllers/scheduling/preview.js'
import { targetController } from '../controllers/targets/index.js'
import { refOf } from '../controllers/targets/read.js'
import { workspaceController } from '../controllers/workspaces/index.js'
import type { Action } from '../http/exchange.js'
import { syncerEndpoint, type SyncerTimers } from '../http/syncer/endpoint.js'
import { subjectOf } from '../registry/api.js'
import { hubKinds } from '../registry/kinds/index.js'
import { syncTargetKind } from '../registry/kinds/own/sync-target.js'
import { LocalClient } from '../registry/local-client.js'
import { errors } from '../runtime/errors.js'
import { startApiServer, type ApiServer, type Foundation, type ServerOptions } from './api-server.js'

export interface HubOptions extends ServerOptions {
  timers?: Partial<SyncerTimers>
}

export type Hub = ApiServer

const DEFAULT_TIMERS: SyncerTimers = { heartbeatMs: 10_000, silenceMs: 40_000 }

function actionsOf(client: LocalClient, { identity, tokens, url }: Foundation): Action[] {
  const issueToken: Action['run'] = async (request): Promise<SyncerCredential> => {
    const target = await client.get(syncTargetKind, request)
    if (!target) throw errors.notFound(subjectOf(request.api, request.name))
    const ref = refOf(request.cluster, target)
    return {
      server: syncerUrl(url, ref),
      token: await tokens.issue(ref),
      certificateAuthority: identity.authority.certificate,
    }
  }
  const preview: Action['run'] = ({ cluster }, body) => previewMoves(client, cluster, body)
  return [
    { group: syncTargets.group, resource: syncTargets.plural, subresource: 'token', run: issueToken },
    { group: placements.group, resource: placements.plural, subresource: 'preview', run: preview },
  ]
}

/** An API server with workspaces, and all that takes their objects to targets. */
export function startHub(options: HubOptions): Promise<Hub> {
  const timers = { ...DEFAULT_TIMERS, ...options.timers }
  return startApiServer({
    ...options,
    release: '1.34',
    kinds: hubKinds,
    extend(foundation) {
      const { registry, identity, url } = foundation
      const client = new LocalClient(registry, 'cellplane')
      return {
        controllers: [
          workspaceController(url),
          targetController(url, timers.silenceMs),
          schedulingController,
          deliveryController(identity.hashKey),
        ],
        admission: [holdWhileCopiesRemain(client), warnOfUnplacedWorkloads(client)],
        services: { syncer: syncerEndpoint(new LocalClient(registry, 'cellplane-syncer'), timers) },
        actions: actionsOf(client, foundation),
      }
    },
  })
}
