import { syncerUrl, syncTargets, type SyncerCredential } from '../../../apis/workload/sync-target.js'
import { holdWhileCopiesRemain } from '../../controllers/deliveries/admission.js'
import { deliveryController } from '../../controllers/deliveries/index.js'
import { targetController } from '../../controllers/targets/index.js'
import { refOf } from '../../controllers/targets/read.js'
import type { Action } from '../../http/exchange.js'
import { syncerEndpoint } from '../../http/syncer/endpoint.js'
import { subjectOf } from '../../registry/api.js'
import { clusterShapeKind, deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { LocalClient } from '../../registry/local-client.js'
import { errors } from '../../runtime/errors.js'
import type { Feature, FeatureContext } from '../feature.js'

const tokenAction = ({ client, identity, tokens, url }: FeatureContext): Action => ({
  group: syncTargets.group,
  resource: syncTargets.plural,
  subresource: 'token',
  async run(request): Promise<SyncerCredential> {
    const target = await client.get(syncTargetKind, request)
    if (!target) throw errors.notFound(subjectOf(request.api, request.name))
    const ref = refOf(request.cluster, target)
    return {
      server: syncerUrl(url, ref),
      token: await tokens.issue(ref),
      certificateAuthority: identity.authority.certificate,
    }
  },
})

export const deliveries: Feature = {
  kinds: [syncTargetKind, deliveryKind, deliveryBodyKind, clusterShapeKind],
  assemble(context) {
    const { client, registry, identity, url, timers } = context
    return {
      controllers: [targetController(url, timers.silenceMs), deliveryController(identity.hashKey)],
      admission: [holdWhileCopiesRemain(client)],
      services: { syncer: syncerEndpoint(new LocalClient(registry, 'cellplane-syncer'), timers) },
      actions: [tokenAction(context)],
    }
  },
}
