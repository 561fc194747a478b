import { deliveries } from '../../../apis/cellplane/delivery.js'
import { requireRightsOverSelected } from '../../controllers/planning/override-rights.js'
import { planObjects } from '../../controllers/planning/plan.js'
import { lossWarnings } from '../../controllers/planning/warnings.js'
import { hostClaimKind } from '../../registry/kinds/own/host-claim.js'
import { overrideKind } from '../../registry/kinds/own/override.js'
import type { Feature } from '../feature.js'

export const render: Feature = {
  kinds: [overrideKind, hostClaimKind],
  assemble({ client }) {
    const warnings = lossWarnings()
    return {
      controllers: [warnings.controller],
      admission: [requireRightsOverSelected, warnings.admission],
      actions: [
        {
          group: deliveries.group,
          resource: deliveries.plural,
          subresource: 'plan',
          run: ({ cluster }, body, { user }) => planObjects(client.registry, cluster, user, body),
        },
      ],
    }
  },
}
