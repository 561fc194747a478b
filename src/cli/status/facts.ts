import { assignments, type Assignment } from '../../../apis/cellplane/assignment.js'
import { deliveries, type Delivery } from '../../../apis/cellplane/delivery.js'
import { annotations, CLUSTER_SCOPED_HOME, isSwitchedOn, labels } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import { placements, type Placement } from '../../../apis/scheduling/placement.js'
import { syncTargets, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { expectedShares, type Share } from '../../hub/expected-shares.js'
import { hasReason } from '../../runtime/errors.js'
import { namespaces, resourcePath } from '../../runtime/resource-path.js'
import { matchesSelector } from '../../runtime/selectors.js'
import { unlessForbidden } from '../client-command.js'
import type { HubClient } from '../hub-client.js'
import type { ServedKind } from './resolve-kind.js'

/** All that the hub knows about where one object goes. */
export interface Facts {
  kind: ServedKind
  object: KubeObject
  /** The one that it is in, or that it is. Unset for other cluster-scoped objects. */
  namespace?: string
  /** Those that select the namespace. Without one, these and the Assignments are the whole workspace's. */
  placements: Placement[]
  assignments: Assignment[]
  /** The targets that the Assignments give this object. */
  shares: Share[]
  /** The object's own. */
  deliveries: Delivery[]
  /** Those that the Placements can reach, as far as the user may see them. */
  targets: SyncTarget[]
  /** Why the hub keeps it to itself, whatever the Placements say. */
  staysOnHub?: string
}

async function targetsOf(hub: HubClient, selecting: Placement[]): Promise<SyncTarget[]> {
  const paths = new Set(selecting.map(({ spec }) => spec.locationWorkspace ?? hub.path))
  const lists = await Promise.all([...paths].map((path) => unlessForbidden(hub.at(path).list(syncTargets))))
  return lists.flatMap((visible = []) => visible)
}

function getObject(hub: HubClient, kind: ServedKind, name: string, namespace?: string): Promise<KubeObject> {
  return hub.request<KubeObject>('GET', resourcePath(kind, { name, namespace })).catch((error) => {
    if (!hasReason(error, 'NotFound')) throw error
    const where = namespace ? `the namespace ${namespace} of ${hub.path}; -n names another` : hub.path
    throw new Error(`there is no ${kind.kind} "${name}" in ${where}`)
  })
}

function whySkipped(...objects: (KubeObject | undefined)[]): string | undefined {
  const marked = objects.find((it) => isSwitchedOn(it?.metadata.annotations?.[annotations.skipSync]))
  return marked && `the ${marked.kind} has the annotation ${annotations.skipSync}`
}

export async function gatherFacts(hub: HubClient, kind: ServedKind, name: string, inNamespace: string): Promise<Facts> {
  const object = await getObject(hub, kind, name, kind.namespaced ? inNamespace : undefined)
  const namespace = kind.plural === namespaces.plural && !kind.group ? name : object.metadata.namespace
  const [home, allPlacements, assigned, allDeliveries] = await Promise.all([
    namespace ? hub.request<KubeObject>('GET', resourcePath(namespaces, { name: namespace })) : undefined,
    hub.list(placements),
    hub.list(assignments, { namespace }),
    hub.list(deliveries, { namespace: namespace ?? CLUSTER_SCOPED_HOME }, `spec.object.kind=${kind.kind}`),
  ])
  const selecting = allPlacements.filter(
    ({ spec }) => !home || matchesSelector(spec.namespaceSelector ?? {}, home.metadata.labels),
  )
  const own = allDeliveries.filter(({ spec }) => spec.object.uid === object.metadata.uid)
  const holders = own.flatMap(({ metadata }) => metadata.labels?.[labels.targetUID] ?? [])
  const targets = await targetsOf(hub, selecting)
  // The rules of all kinds take a while to load, and an object with a Delivery has passed them.
  const rules = own.length > 0 ? undefined : await import('../../hub/stays-on-hub.js')
  return {
    kind,
    object,
    namespace,
    placements: selecting,
    assignments: assigned,
    shares: expectedShares(kind, object, assigned, holders),
    deliveries: own,
    targets,
    staysOnHub: whySkipped(object, home) ?? rules?.whyItStaysOnHub(object, targets),
  }
}
