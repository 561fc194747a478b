import { confineReferences } from '../../controllers/connections/admission.js'
import { connectionController } from '../../controllers/connections/index.js'
import { pulledSecretKind } from '../../registry/kinds/own/pulled-secret.js'
import type { Feature } from '../feature.js'

export const connections: Feature = {
  kinds: [pulledSecretKind],
  assemble: () => ({ controllers: [connectionController], admission: [confineReferences] }),
}
