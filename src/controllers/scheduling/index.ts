import { annotations } from '../../../apis/cellplane/names.js'
import { isPaused, isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { exportedKinds } from '../../registry/kinds/index.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { locationKind, placementKind } from '../../registry/kinds/own/placement.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { workspaceKind } from '../../registry/kinds/own/workspace.js'
import { authorOf } from '../../registry/authorship.js'
import type { Change } from '../../registry/watching.js'
import { isTrue } from '../../runtime/conditions.js'
import { jsonEqual } from '../../runtime/json.js'
import { SetMap } from '../../runtime/set-map.js'
import { Tally } from '../../runtime/tally.js'
import type { Controller, ControllerContext } from '../controller.js'
import { observeBoundKinds } from '../exports/syncable.js'
import { Gathering } from '../gathering.js'
import { observeRights } from '../rbac/rights.js'
import { Agenda, NOWHERE } from './agenda.js'
import { reconcileLocations } from './locations.js'
import { Outages } from './outages.js'
import { placementsOver } from './policies.js'
import { namedTargetsOf } from './shares.js'

/** What of a target bears on scheduling. Its room and its APIs matter only when a choice is made anyway. */
const bearing = (target: SyncTarget | undefined) =>
  target && [
    target.spec,
    target.metadata.labels,
    isReady(target),
    isPaused(target),
    isTrue(target.status?.conditions, 'HeartbeatHealthy'),
  ]

const CLAIMING = new Set(
  exportedKinds.filter(({ sync }) => sync?.holdsData !== undefined).map((it) => `${it.group}/${it.plural}`),
)

/** Written too often to look at their namespace each time. */
const NEVER_SYNCED = new Set(['/events', 'coordination.k8s.io/leases'])

/** Every write to the hub passes by, so this looks at bytes instead of decoding them. */
const mayNameTargets = ({ current, previous }: Change) =>
  [current, previous].some((entry) => entry?.value.includes(`"${annotations.targets}"`))

async function observeHosts(context: ControllerContext, agenda: Agenda, outages: Outages): Promise<void> {
  const locations = context.queue<string>((cluster) => reconcileLocations(context.client, cluster))
  const counts = new Tally()
  const changed = new Gathering<string>(context, (cluster) => {
    locations.add(cluster)
    agenda.addGuestsOf(cluster)
  })
  await context.observe(syncTargetKind, ({ cluster, current, previous }) => {
    counts.note(cluster, { current, previous })
    if (previous && (!current || isReady(current.object))) outages.forget(previous.object.metadata.uid ?? '')
    if (!jsonEqual(bearing(current?.object), bearing(previous?.object))) changed.among(counts.of(cluster), cluster)
  })
  await context.observe(locationKind, ({ cluster, current, previous }) => {
    const [now, then] = [current, previous].map((it) => it && [it.object.spec, it.object.metadata.labels])
    locations.add(cluster)
    if (!jsonEqual(now, then)) agenda.addGuestsOf(cluster)
  })
  await context.observeChanges(workspaceKind, ({ current, previous }) => {
    agenda.addGuestsOf(current ? NOWHERE : (previous?.object.spec.cluster ?? NOWHERE))
  })
  await observeRights(context, (cluster) => agenda.addGuestsOf(cluster, cluster))
}

/** Assigns namespaces to targets, and keeps the status of Placements and Locations. */
export const schedulingController = (heartbeatMs: number): Controller => ({
  name: 'scheduling',
  async start(context) {
    /** By workspace, its Placements. By Placement, its namespaces. */
    const [placed, bound] = [new SetMap(), new SetMap()]
    /** By namespace, its Assignments, and those of them that wait for something. */
    const [assigned, waiting] = [new SetMap(), new SetMap()]
    /** By workspace, its namespaces that have Assignments. */
    const assignedIn = new SetMap()
    const outages = new Outages(heartbeatMs)
    const agenda = new Agenda(context, outages, (cluster, name) => bound.has(`${cluster}/${name}`))

    await context.observe(placementKind, ({ cluster, name, current, previous }) => {
      placed.set(cluster, name, current !== undefined)
      const [now, then] = [current, previous].map(
        (it) => it && [it.object.spec, authorOf(it.object), namedTargetsOf(it.object)],
      )
      if (jsonEqual(now, then)) agenda.addNamespaces(cluster)
      else agenda.addWorkspace(cluster)
    })
    await context.observe(assignmentKind, ({ cluster, namespace, name, current }) => {
      const isWaiting = current?.object.status.waitingFor !== undefined
      assigned.set(`${cluster}/${namespace}`, name, current !== undefined)
      assignedIn.set(cluster, namespace, assigned.has(`${cluster}/${namespace}`))
      waiting.set(`${cluster}/${namespace}`, name, isWaiting)
      bound.set(`${cluster}/${name}`, namespace, current !== undefined)
      if (placed.has(cluster)) agenda.addNamespaces(cluster, namespace)
      else agenda.addWorkspace(cluster)
    })
    await observeHosts(context, agenda, outages)
    await observeBoundKinds(context, (cluster) => placed.has(cluster) && agenda.addWorkspace(cluster))

    const unassigned = context.queue<[string, string]>(async ([cluster, name]) => {
      if ((await placementsOver(context.client, cluster, name)).length > 0) agenda.addNamespaces(cluster, name)
    })
    await context.observeEverything((change, { cluster, group, resource, namespace, name }) => {
      if (!placed.has(cluster) && !assignedIn.has(cluster)) return
      const id = `${group}/${resource}`
      const home = id === '/namespaces' ? name : namespace
      if (!home || NEVER_SYNCED.has(id)) return
      const key = `${cluster}/${home}`
      const isOwn = group === deliveryKind.group
      const comesOrGoes = !change.current || !change.previous
      const isNotable = () => id === '/namespaces' || (comesOrGoes && CLAIMING.has(id)) || mayNameTargets(change)
      if (!assigned.has(key)) return void (isOwn || unassigned.add([cluster, home]))
      if (waiting.has(key) || (!isOwn && isNotable())) agenda.addNamespaces(cluster, home)
    })
  },
})
