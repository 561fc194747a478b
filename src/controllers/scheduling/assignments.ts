import type { Assignment } from '../../../apis/cellplane/assignment.js'
import { timestamp } from '../../../apis/meta.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import type { LocalClient } from '../../registry/local-client.js'
import { withConditions } from '../../runtime/conditions.js'
import { jsonEqual } from '../../runtime/json.js'
import type { Scope } from '../../registry/keys.js'
import { holdsSyncable, poolOf, selects, tenancyOf } from './facts.js'
import { schedule, unschedule, type Schedule } from './schedule.js'

async function record(client: LocalClient, scope: Required<Scope>, name: string, planned: Schedule, old?: Assignment) {
  const { cluster, namespace } = scope
  const { scheduled, ...rest } = planned
  const status = { ...rest, conditions: withConditions(old?.status.conditions, [scheduled], timestamp()) }
  if (!old) await client.create(assignmentKind, cluster, { metadata: { name, namespace }, status })
  else if (!jsonEqual(status, old.status)) await client.update(assignmentKind, cluster, { ...old, status })
}

/** Gives a namespace an Assignment for each Placement that selects it, once it has something to sync. */
export async function reconcileNamespace(client: LocalClient, cluster: string, namespace: string): Promise<void> {
  const object = await client.get(namespaceKind, { cluster, namespace: '', name: namespace })
  if (!object || object.metadata.deletionTimestamp) return
  const scope = { cluster, namespace }
  const [placements, assignments] = await Promise.all([
    client.list(placementKind, { cluster }),
    client.list(assignmentKind, scope),
  ])
  const selecting = placements.filter((placement) => selects(placement, object))
  if (assignments.length === 0 && (selecting.length === 0 || !(await holdsSyncable(client, scope)))) return

  // New Assignments come before old ones go, so that a target which both name never loses its copies.
  const remaining = new Map(assignments.map((assignment) => [assignment.metadata.name, assignment]))
  for (const placement of selecting) {
    const { name } = placement.metadata
    const old = remaining.get(name)
    remaining.delete(name)
    const planned = schedule(
      placement.spec,
      await poolOf(client, cluster, placement),
      await tenancyOf(client, cluster, namespace, old),
    )
    await record(client, scope, name, planned, old)
  }
  for (const [name, old] of remaining) {
    const allowDataLoss = placements.find(({ metadata }) => metadata.name === name)?.spec.allowDataLoss
    const planned = unschedule(await tenancyOf(client, cluster, namespace, old), allowDataLoss)
    if (planned) await record(client, scope, name, planned, old)
    else await client.delete(assignmentKind, { ...scope, name })
  }
}
