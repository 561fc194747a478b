import { timestamp } from '../../../apis/meta.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import type { LocalClient } from '../../registry/local-client.js'
import { withConditions } from '../../runtime/conditions.js'
import { jsonEqual } from '../../runtime/json.js'
import { planPlacementStatus } from './placement-status.js'
import { failoverInMs } from './plan/rules.js'
import type { Planned, Schedule } from './plan/schedule.js'
import type { Sources } from './policies.js'
import { readWorld, scheduleFully, type StoredTenancy, type StoredWorld } from './world.js'

/** When the mere passing of time next changes the schedule. Infinity: never. */
export interface Deadlines {
  evictionInMs: number
  failoverInMs: number
}

/** New Assignments come before old ones change or go, so that a target which both name never loses its copies. */
async function record(client: LocalClient, cluster: string, tenancy: StoredTenancy, planned: Map<string, Planned>) {
  const { namespace, assignments, stored } = tenancy
  const timed = (name: string, status: Planned) => ({
    ...status,
    conditions: withConditions(assignments.get(name)?.conditions, status.conditions, timestamp()),
  })
  for (const [name, status] of planned) {
    if (assignments.has(name)) continue
    await client.create(assignmentKind, cluster, { metadata: { name, namespace }, status: timed(name, status) })
  }
  for (const old of stored) {
    const { name } = old.metadata
    const wanted = planned.get(name)
    const status = wanted && timed(name, wanted)
    if (status && !jsonEqual(status, old.status)) await client.update(assignmentKind, cluster, { ...old, status })
  }
  for (const name of assignments.keys()) {
    if (!planned.has(name)) await client.delete(assignmentKind, { cluster, namespace, name })
  }
}

function deadlinesOf({ policies, now }: StoredWorld): Deadlines {
  const soonest = (delays: number[]) => delays.reduce((least, ms) => (ms > 0 && ms < least ? ms : least), Infinity)
  const candidates = policies.flatMap(({ candidates }) => candidates)
  return {
    evictionInMs: soonest(candidates.map(({ target }) => Date.parse(target.spec.evictAfter ?? '') - now)),
    failoverInMs: soonest(policies.flatMap(({ spec, candidates }) => candidates.map((it) => failoverInMs(spec, it)))),
  }
}

const changesCells = ({ policies }: StoredWorld, { placements }: Schedule) =>
  policies.some(({ name, cells }) => !jsonEqual(cells, placements.get(name)?.cells))

/** Schedules the named namespaces of a workspace, or all of them, and keeps the status of its Placements. */
export async function reconcileWorkspace(
  sources: Sources,
  cluster: string,
  names: Iterable<string> | undefined,
  hasAssignments: (placement: string) => boolean,
): Promise<Deadlines> {
  const { client } = sources
  const world = await readWorld(sources, cluster, names)
  const result = await scheduleFully(client, world)
  // Affinity cells are chosen for all namespaces at once.
  if (names && changesCells(world, result)) return reconcileWorkspace(sources, cluster, undefined, hasAssignments)

  // The cells are on record before any namespace goes there.
  for (const policy of world.policies) {
    const { name, placement } = policy
    const outcome = result.placements.get(name)
    const isBound = hasAssignments(name) || [...result.assignments.values()].some((planned) => planned.has(name))
    const status = outcome && planPlacementStatus(policy, outcome, isBound, timestamp())
    if (!jsonEqual(status, placement.status))
      await client.update(placementKind, cluster, { ...placement, status }, 'status')
  }
  const writes = await Promise.allSettled(
    world.tenancies.map((it) =>
      record(client, cluster, it, result.assignments.get(it.namespace) ?? new Map<string, Planned>()),
    ),
  )
  for (const write of writes) if (write.status === 'rejected') throw write.reason
  return deadlinesOf(world)
}

/** Writes one namespace's Assignments as the controller would, but that no outage is failed over. */
export async function reconcileNamespace(client: LocalClient, cluster: string, namespace: string): Promise<void> {
  await reconcileWorkspace({ client }, cluster, [namespace], () => true)
}
