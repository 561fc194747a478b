import { placements } from '../../../apis/scheduling/placement.js'
import { cellController } from '../../controllers/cells/index.js'
import { placementWarnings } from '../../controllers/scheduling/admission.js'
import { requireBind } from '../../controllers/scheduling/binding.js'
import { schedulingController } from '../../controllers/scheduling/index.js'
import { previewMoves } from '../../controllers/scheduling/preview.js'
import { USES, usesOf } from '../../controllers/scheduling/uses.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { cellKind } from '../../registry/kinds/own/cell.js'
import { locationKind, placementKind } from '../../registry/kinds/own/placement.js'
import { rememberReadsOf } from '../../registry/recollection.js'
import type { Feature } from '../feature.js'

export const scheduling: Feature = {
  kinds: [locationKind, placementKind, assignmentKind, cellKind],
  assemble({ client, timers }) {
    rememberReadsOf(client.registry.store)
    return {
      controllers: [schedulingController(timers.heartbeatMs), cellController],
      admission: [requireBind, placementWarnings(client)],
      actions: [
        {
          group: placements.group,
          resource: placements.plural,
          subresource: 'preview',
          run: ({ cluster }, body, { user }) => previewMoves(client, cluster, user, body),
        },
        { ...USES, run: (request) => usesOf(client, request) },
      ],
    }
  },
}
