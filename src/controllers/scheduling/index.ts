import { timestamp } from '../../../apis/meta.js'
import { isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { exportedKinds } from '../../registry/kinds/index.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { locationKind, placementKind } from '../../registry/kinds/own/placement.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import { logicalClusterAddress, pathOf } from '../../registry/workspaces.js'
import { jsonEqual } from '../../runtime/json.js'
import { SetMap } from '../../runtime/set-map.js'
import type { Controller } from '../controller.js'
import { reconcileNamespace } from './assignments.js'
import { claimingKinds, poolOf } from './facts.js'
import { reconcileLocations } from './locations.js'
import { planPlacementStatus } from './placement-status.js'

/** What of a target bears on scheduling. */
const bearing = (target: SyncTarget | undefined) => target && [target.spec, target.metadata.labels, isReady(target)]

const resourcesOf = (kinds: readonly Kind[]) => new Set(kinds.map(({ group, plural }) => `${group}/${plural}`))

/** Assigns namespaces to targets, and keeps the status of Placements and Locations. */
export const schedulingController: Controller = {
  name: 'scheduling',
  async start(context) {
    const { client } = context
    /** By workspace, its Placements. */
    const placed = new SetMap()
    /** By `locationWorkspace`, or by the id of their own workspace where that is unset, the Placements that use it. */
    const users = new SetMap()
    /** By namespace, its Assignments; and by Placement, its namespaces. */
    const [assignments, bound] = [new SetMap(), new SetMap()]

    const namespaces = context.queue<[string, string]>(([cluster, name]) => reconcileNamespace(client, cluster, name))
    const workspaces = context.queue<string>(async (cluster) => {
      for await (const { address } of client.scan(namespaceKind, { cluster })) namespaces.add([cluster, address.name])
    })
    const placements = context.queue<[string, string]>(async ([cluster, name]) => {
      const address = { cluster, namespace: '', name }
      const placement = await client.get(placementKind, address)
      if (!placement) return
      const pool = await poolOf(client, cluster, placement)
      const home = pool.cluster ? await client.get(logicalClusterKind, logicalClusterAddress(pool.cluster)) : undefined
      const facts = { pool, path: home && pathOf(home), isBound: bound.has(`${cluster}/${name}`) }
      const status = planPlacementStatus(placement, facts, timestamp())
      if (!jsonEqual(status, placement.status))
        await client.update(placementKind, cluster, { ...placement, status }, 'status')
    })
    const reschedule = (...namesOfPool: string[]) => {
      for (const member of namesOfPool.flatMap((name) => [...users.get(name)])) {
        const [cluster = '', name = ''] = member.split('/')
        placements.add([cluster, name])
        workspaces.add(cluster)
      }
    }
    const pools = context.queue<string>(async (cluster) => {
      await reconcileLocations(client, cluster)
      const home = await client.get(logicalClusterKind, logicalClusterAddress(cluster))
      reschedule(cluster, ...(home ? [pathOf(home)] : []))
    })

    await context.observe(placementKind, ({ cluster, name, current, previous }) => {
      placed.set(cluster, name, current !== undefined)
      if (previous) users.set(previous.object.spec.locationWorkspace ?? cluster, `${cluster}/${name}`, false)
      if (current) users.set(current.object.spec.locationWorkspace ?? cluster, `${cluster}/${name}`, true)
      placements.add([cluster, name])
      if (!jsonEqual(current?.object.spec, previous?.object.spec)) workspaces.add(cluster)
    })
    await context.observe(assignmentKind, ({ cluster, namespace, name, current, previous }) => {
      assignments.set(`${cluster}/${namespace}`, name, current !== undefined)
      bound.set(`${cluster}/${name}`, namespace, current !== undefined)
      if (current && previous) return
      placements.add([cluster, name])
      namespaces.add([cluster, namespace])
    })
    await context.observe(syncTargetKind, ({ cluster, current, previous }) => {
      if (!jsonEqual(bearing(current?.object), bearing(previous?.object))) pools.add(cluster)
    })
    await context.observe(locationKind, ({ cluster }) => pools.add(cluster))
    await context.observe(logicalClusterKind, ({ cluster, current, previous }) => {
      const home = (current ?? previous)?.object
      if (home) reschedule(cluster, pathOf(home))
    })

    const [exported, claiming] = [resourcesOf(exportedKinds), resourcesOf(claimingKinds)]
    await context.observeEverything(({ current }, { cluster, group, resource, namespace, name }) => {
      const id = `${group}/${resource}`
      if (assignments.has(`${cluster}/${namespace}`)) {
        // The last claim that goes may free the namespace to leave a target.
        if (!current && claiming.has(id)) namespaces.add([cluster, namespace])
      } else if (placed.has(cluster) && (exported.has(id) || id === '/namespaces')) {
        namespaces.add([cluster, namespace || name])
      }
    })
  },
}
