/** Reads what a workspace's Placements can choose from. */
import type { Assignment } from '../../../apis/cellplane/assignment.js'
import { isSystemNamespace } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Location, Placement } from '../../../apis/scheduling/placement.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { authorOf } from '../../registry/authorship.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { locationKind, placementKind } from '../../registry/kinds/own/placement.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { logicalClusterAddress, pathOf } from '../../registry/workspaces.js'
import { matchesSelector } from '../../runtime/selectors.js'
import { refOf } from '../targets/read.js'
import { locationOf, mayBind } from './binding.js'
import type { Candidate, Outage, Policy } from './plan/model.js'
import { namedTargetsOf } from './shares.js'

export interface Sources {
  client: LocalClient
  outagesOf?(targets: readonly SyncTarget[]): ReadonlyMap<string, Outage>
  /** Told of each workspace before its targets or rights are read, or of `undefined` for a path that names none. */
  consulting?(cluster: string | undefined): void
}

export interface Pool {
  path?: string
  candidates: Candidate[]
  locations: Location[]
}

export interface PlacementPolicy extends Policy {
  placement: Placement
  /** The path of the location workspace. Unset if there is none, or if it may not be known. */
  path?: string
}

export function selects({ spec }: Placement, { metadata }: KubeObject): boolean {
  return !isSystemNamespace(metadata.name) && matchesSelector(spec.namespaceSelector ?? {}, metadata.labels)
}

/** By a workspace's Placements, and then by Namespace. Either is another object once it has changed. */
const selections = new WeakMap<object, WeakMap<KubeObject, readonly Placement[]>>()

/** Those that select the namespace. Writes ask this, so it costs nothing for each of the others. */
export async function placementsOver(client: LocalClient, cluster: string, name: string) {
  const all = await client.recall(placementKind, { cluster })
  const namespace = all.length > 0 && (await client.get(namespaceKind, { cluster, namespace: '', name }))
  if (!namespace) return []
  const known = selections.get(all) ?? new WeakMap<KubeObject, readonly Placement[]>()
  const selecting = known.get(namespace) ?? all.filter((placement) => selects(placement, namespace))
  selections.set(all, known.set(namespace, selecting))
  return selecting
}

export async function pathOfWorkspace(client: LocalClient, cluster: string): Promise<string | undefined> {
  const logicalCluster = await client.get(logicalClusterKind, logicalClusterAddress(cluster))
  return logicalCluster && pathOf(logicalCluster)
}

/** Reads each workspace's targets once. */
export class Pools {
  readonly #pools = new Map<string, Pool>()

  constructor(readonly sources: Sources) {}

  async of(cluster: string): Promise<Pool> {
    const known = this.#pools.get(cluster)
    if (known) return known
    const { client } = this.sources
    this.sources.consulting?.(cluster)
    const [path, targets, locations] = await Promise.all([
      pathOfWorkspace(client, cluster),
      client.list(syncTargetKind, { cluster }),
      client.list(locationKind, { cluster }),
    ])
    const outages = this.sources.outagesOf?.(targets)
    const candidates = targets.map((target) => {
      const ref = refOf(cluster, target)
      return { ref, target, outage: outages?.get(ref.uid) }
    })
    this.#pools.set(cluster, { path, candidates, locations })
    return { path, candidates, locations }
  }
}

async function hasTargets(client: LocalClient, cluster: string, name: string): Promise<boolean> {
  const isInUse = ({ metadata, status }: Assignment) => metadata.name === name && status.targets.length > 0
  for await (const { object } of client.scan(assignmentKind, { cluster })) if (isInUse(object)) return true
  return false
}

/** `hosts` are the ids of the workspaces whose targets the Assignments in question name. */
export async function policyOf(
  pools: Pools,
  home: string,
  placement: Placement,
  hosts: ReadonlySet<string>,
): Promise<PlacementPolicy> {
  const { client } = pools.sources
  const { metadata, spec, status } = placement
  const { locationSelectors = [{}] } = spec
  const { cluster, isAllowed } = await locationOf(client.registry, home, placement)
  pools.sources.consulting?.(cluster)
  const isForbidden = !(await isAllowed())
  const pool = cluster && !isForbidden ? await pools.of(cluster) : undefined

  const usable = new Set(cluster && pool ? [cluster] : [])
  for (const host of hosts) {
    if (host !== cluster && (await mayBind(client.registry, authorOf(placement), home, host))) usable.add(host)
  }
  const isSelected = ({ metadata }: Location) => locationSelectors.some((it) => matchesSelector(it, metadata.labels))
  return {
    name: metadata.name,
    spec,
    only: namedTargetsOf(placement),
    placement,
    path: pool?.path,
    candidates: pool?.candidates ?? [],
    locations: pool?.locations.filter(isSelected) ?? [],
    isForbidden,
    usable,
    cells: status?.cells && (await hasTargets(client, home, metadata.name)) ? status.cells : undefined,
  }
}
