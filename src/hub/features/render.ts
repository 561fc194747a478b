import { requireRightsOverSelected } from '../../controllers/planning/override-rights.js'
import { hostClaimKind } from '../../registry/kinds/own/host-claim.js'
import { overrideKind } from '../../registry/kinds/own/override.js'
import type { Feature } from '../feature.js'

export const render: Feature = {
  kinds: [overrideKind, hostClaimKind],
  assemble: () => ({ admission: [requireRightsOverSelected] }),
}
