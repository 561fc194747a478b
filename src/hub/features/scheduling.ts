import { placements } from '../../../apis/scheduling/placement.js'
import { warnOfUnplacedWorkloads } from '../../controllers/scheduling/admission.js'
import { schedulingController } from '../../controllers/scheduling/index.js'
import { previewMoves } from '../../controllers/scheduling/preview.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { locationKind, placementKind } from '../../registry/kinds/own/placement.js'
import type { Feature } from '../feature.js'

export const scheduling: Feature = {
  kinds: [locationKind, placementKind, assignmentKind],
  assemble: ({ client }) => ({
    controllers: [schedulingController],
    admission: [warnOfUnplacedWorkloads(client)],
    actions: [
      {
        group: placements.group,
        resource: placements.plural,
        subresource: 'preview',
        run: ({ cluster }, body) => previewMoves(client, cluster, body),
      },
    ],
  }),
}
