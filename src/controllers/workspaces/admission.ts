import { WORKSPACE_FINALIZER } from '../../../apis/tenancy/workspace.js'
import type { KubeObject } from '../../../apis/meta.js'
import { subjectOf } from '../../registry/api.js'
import { isHubAdmin } from '../../registry/authority.js'
import { workspaceKind } from '../../registry/kinds/own/workspace.js'
import type { Admission } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'

const isHeld = (object?: KubeObject) => object?.metadata.finalizers?.includes(WORKSPACE_FINALIZER) ?? false

/** Without its finalizer a Workspace would go and leave its content behind, reachable by id and counted by no quota. */
export const keepWorkspaceFinalizer: Admission = {
  check({ request: { api, name }, object, old, caller }) {
    if (api.kind !== workspaceKind || !caller || isHubAdmin(caller) || !isHeld(old) || isHeld(object)) return
    throw errors.forbidden(subjectOf(api, name), `only the hub removes the finalizer ${WORKSPACE_FINALIZER}`)
  },
}
