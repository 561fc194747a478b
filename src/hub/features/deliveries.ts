import { holdWhileCopiesRemain } from '../../controllers/deliveries/admission.js'
import { deliveryController } from '../../controllers/deliveries/index.js'
import { recordImports } from '../../controllers/exports/imports.js'
import { kindOfOffer } from '../../controllers/exports/syncable.js'
import { targetController } from '../../controllers/targets/index.js'
import { mirrorController } from '../../controllers/mirrors/index.js'
import { recordMirror } from '../../controllers/mirrors/keep.js'
import { revisionController } from '../../controllers/revisions/index.js'
import { shapeController } from '../../controllers/targets/shapes.js'
import { standstillController } from '../../controllers/targets/standstill.js'
import { syncerEndpoint } from '../../http/syncer/endpoint.js'
import { openDeliveriesAction, tokenAction } from '../../http/syncer/target-actions.js'
import { Peers } from '../../http/tunnel/peers.js'
import { Switchboard } from '../../http/tunnel/switchboard.js'
import {
  clusterShapeKind,
  deliveryBodyKind,
  deliveryKind,
  fieldReportKind,
  stampCounterKind,
} from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { LocalClient } from '../../registry/local-client.js'
import { ShapeShelf } from '../../registry/orders/shape-shelf.js'
import { TargetIndex } from '../../registry/orders/target-index.js'
import type { Feature } from '../feature.js'
import { tunnelActions } from '../tunnel.js'

export const deliveries: Feature = {
  kinds: [syncTargetKind, deliveryKind, deliveryBodyKind, clusterShapeKind, stampCounterKind, fieldReportKind],
  assemble(context) {
    const { client, registry, identity, tokens, url, peerUrl, timers } = context
    const index = new TargetIndex(registry.store)
    const shapes = new ShapeShelf(client)
    const peers = peerUrl ? new Peers(registry.store, peerUrl, identity.authority.certificate) : undefined
    const switchboard = new Switchboard(timers.silenceMs, peers)
    return {
      controllers: [
        mirrorController(index),
        revisionController,
        targetController(url, timers.silenceMs),
        standstillController(index),
        shapeController(shapes),
        deliveryController(identity.hashKey, index),
      ],
      admission: [holdWhileCopiesRemain(client)],
      services: {
        syncer: syncerEndpoint(
          {
            client: new LocalClient(registry, 'cellplane-syncer'),
            timers,
            index,
            shapes,
            switchboard,
            recordMirror: (about, report) => recordMirror(client, about, report),
            recordImports: (ref, imports) => recordImports(client, ref, imports),
            kindOfOffer: (cluster, offer) => kindOfOffer(client, cluster, offer),
          },
          context.syncerRoutes,
        ),
      },
      actions: [
        tokenAction(client, tokens, { url, certificateAuthority: identity.authority.certificate }),
        openDeliveriesAction(client, index),
        ...tunnelActions(client, switchboard),
      ],
    }
  },
}
