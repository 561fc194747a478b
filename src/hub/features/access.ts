import { workspaceController } from '../../controllers/workspaces/index.js'
import { logicalClusterKind, workspaceKind } from '../../registry/kinds/own/workspace.js'
import type { Feature } from '../feature.js'

export const access: Feature = {
  kinds: [workspaceKind, logicalClusterKind],
  assemble: ({ url }) => ({ controllers: [workspaceController(url)] }),
}
