/** What the admin of a target may learn about the namespaces on it, whichever workspace they are in. */
import type { TargetUse } from '../../../apis/cellplane/assignment.js'
import { syncTargets } from '../../../apis/workload/sync-target.js'
import { subjectOf } from '../../registry/api.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { ObjectRequest } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import { pathOfWorkspace } from './policies.js'

export const USES = { group: syncTargets.group, resource: syncTargets.plural, subresource: 'assignments' }

export async function usesOf(client: LocalClient, request: ObjectRequest): Promise<{ items: TargetUse[] }> {
  const target = await client.get(syncTargetKind, request)
  if (!target) throw errors.notFound(subjectOf(request.api, request.name))
  const items: TargetUse[] = []
  for await (const { address, object } of client.scan(assignmentKind, {})) {
    const member = object.status.targetRefs.find(({ uid }) => uid === target.metadata.uid)
    if (!member) continue
    const workspace = (await pathOfWorkspace(client, address.cluster)) ?? address.cluster
    const { role, waitingFor } = member
    items.push({ workspace, namespace: address.namespace, placement: address.name, role, waitingFor })
  }
  return { items }
}
