/** The right to place on another workspace's targets. */
import type { Placement } from '../../../apis/scheduling/placement.js'
import { KUBERNETES_EXPORT } from '../../../apis/workload/sync-target.js'
import { subjectOf } from '../../registry/api.js'
import type { User } from '../../registry/authority.js'
import { authorOf } from '../../registry/authorship.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import type { Admission, Registry } from '../../registry/registry.js'
import { resolveWorkspace } from '../../registry/workspaces.js'
import { errors } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'

const BIND = { verb: 'bind', group: 'apis.kcp.io', resource: 'apiexports', name: KUBERNETES_EXPORT }

/** Whether a user, from the workspace `home`, may use the targets of the workspace `cluster`. */
export const mayBind = async ({ authority }: Registry, user: User, home: string, cluster: string): Promise<boolean> =>
  cluster === home || authority.allows(user, cluster, BIND)

/** The id of the location workspace, if there is one. Only a hub admin is allowed one that does not exist. */
export async function locationOf(registry: Registry, home: string, placement: Placement) {
  const { locationWorkspace = home } = placement.spec
  const cluster = await resolveWorkspace(registry.store, locationWorkspace)
  return { cluster, isAllowed: () => mayBind(registry, authorOf(placement), home, cluster ?? locationWorkspace) }
}

export const requireBind: Admission = {
  async check({ registry, request, object, old, caller }) {
    if (request.api.kind !== placementKind || !caller) return
    if (old && jsonEqual([object.spec, authorOf(object)], [old.spec, authorOf(old)])) return
    const placement = object as Placement
    if (await (await locationOf(registry, request.cluster, placement)).isAllowed()) return
    throw errors.forbidden(
      subjectOf(request.api, placement.metadata.name),
      `User "${caller.name}" cannot bind resource "${BIND.resource}" named "${BIND.name}" in API group ` +
        `"${BIND.group}" in the workspace "${placement.spec.locationWorkspace}", or there is no such workspace`,
    )
  },
}
