import { syncerUrl, syncTargets, type SyncerCredential } from '../../../apis/workload/sync-target.js'
import { holdWhileCopiesRemain } from '../../controllers/deliveries/admission.js'
import { deliveryController } from '../../controllers/deliveries/index.js'
import { TargetIndex } from '../../controllers/deliveries/target-index.js'
import { targetController } from '../../controllers/targets/index.js'
import { refOf } from '../../controllers/targets/read.js'
import { ShapeShelf, shapeController } from '../../controllers/targets/shapes.js'
import { standstillController } from '../../controllers/targets/standstill.js'
import type { Action } from '../../http/exchange.js'
import { syncerEndpoint } from '../../http/syncer/endpoint.js'
import { subjectOf } from '../../registry/api.js'
import {
  clusterShapeKind,
  deliveryBodyKind,
  deliveryKind,
  fieldReportKind,
  stampCounterKind,
} from '../../registry/kinds/own/delivery.js'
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
  kinds: [syncTargetKind, deliveryKind, deliveryBodyKind, clusterShapeKind, stampCounterKind, fieldReportKind],
  assemble(context) {
    const { client, registry, identity, url, timers } = context
    const index = new TargetIndex(registry.store)
    const shapes = new ShapeShelf(client)
    return {
      controllers: [
        targetController(url, timers.silenceMs),
        standstillController(index),
        shapeController(shapes),
        deliveryController(identity.hashKey),
      ],
      admission: [holdWhileCopiesRemain(client)],
      services: {
        syncer: syncerEndpoint({ client: new LocalClient(registry, 'cellplane-syncer'), timers, index, shapes }),
      },
      actions: [tokenAction(context)],
    }
  },
}
