import { logicalClusters } from '../../../apis/tenancy/workspace.js'
import { RBAC_GROUP } from '../../registry/kinds/rbac/roles.js'
import type { ControllerContext } from '../controller.js'

/** Tells of each later moment at which somebody's rights in a workspace may have changed. */
export function observeRights(context: ControllerContext, changed: (cluster: string) => void): Promise<void> {
  return context.observeEverything((_change, { group, cluster }) => {
    if (group === RBAC_GROUP || group === logicalClusters.group) changed(cluster)
  })
}
