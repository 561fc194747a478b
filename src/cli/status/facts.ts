import { assignments, type Assignment } from '../../../apis/cellplane/assignment.js'
import { deliveries, type Delivery } from '../../../apis/cellplane/delivery.js'
import type { KubeObject } from '../../../apis/meta.js'
import { placements, type Placement } from '../../../apis/scheduling/placement.js'
import { syncTargets, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { hasReason } from '../../runtime/errors.js'
import { namespaces, resourcePath } from '../../runtime/resource-path.js'
import { matchesSelector } from '../../runtime/selectors.js'
import type { HubClient } from '../hub-client.js'
import type { ServedKind } from './resolve-kind.js'

/** All that the hub knows about where one object goes. */
export interface Facts {
  kind: ServedKind
  object: KubeObject
  /** The one that it is in, or that it is. Unset for other cluster-scoped objects. */
  namespace?: string
  /** Those that select the namespace. */
  placements: Placement[]
  assignments: Assignment[]
  /** The object's own. */
  deliveries: Delivery[]
  /** Those that the Placements can reach, as far as the user may see them. */
  targets: SyncTarget[]
  /** Why the hub keeps it to itself, whatever the Placements say. */
  staysOnHub?: string
}

async function targetsOf(hub: HubClient, selecting: Placement[]): Promise<SyncTarget[]> {
  const paths = new Set(selecting.map(({ spec }) => spec.locationWorkspace ?? hub.path))
  const visible = (path: string) =>
    hub
      .at(path)
      .list(syncTargets)
      .catch((error) => {
        if (hasReason(error, 'Forbidden', 'NotFound')) return []
        throw error
      })
  return (await Promise.all([...paths].map(visible))).flat()
}

export async function gatherFacts(hub: HubClient, kind: ServedKind, name: string, inNamespace: string): Promise<Facts> {
  const place = { name, namespace: kind.namespaced ? inNamespace : undefined }
  const object = await hub.request<KubeObject>('GET', resourcePath(kind, place)).catch((error) => {
    if (!hasReason(error, 'NotFound')) throw error
    const where = kind.namespaced ? `the namespace ${inNamespace} of ${hub.path}; -n names another` : hub.path
    throw new Error(`there is no ${kind.kind} "${name}" in ${where}`)
  })
  const namespace = kind.plural === namespaces.plural && !kind.group ? name : place.namespace
  if (!namespace) return { kind, object, placements: [], assignments: [], deliveries: [], targets: [] }

  const [{ metadata }, allPlacements, assigned, allDeliveries] = await Promise.all([
    hub.request<KubeObject>('GET', resourcePath(namespaces, { name: namespace })),
    hub.list(placements),
    hub.list(assignments, { namespace }),
    hub.list(deliveries, { namespace }, `spec.object.kind=${kind.kind}`),
  ])
  const selecting = allPlacements.filter(({ spec }) => matchesSelector(spec.namespaceSelector ?? {}, metadata.labels))
  const own = allDeliveries.filter(({ spec }) => spec.object.uid === object.metadata.uid)
  return {
    kind,
    object,
    namespace,
    placements: selecting,
    assignments: assigned,
    deliveries: own,
    // The rules of all kinds take a while to load, and an object with a Delivery has passed them.
    staysOnHub: own.length > 0 ? undefined : (await import('../../hub/stays-on-hub.js')).whyItStaysOnHub(object),
    targets: await targetsOf(hub, selecting),
  }
}
