/** Reads the scheduler's input, and answers its questions. */
import type { Assignment } from '../../../apis/cellplane/assignment.js'
import { annotations } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Placement } from '../../../apis/scheduling/placement.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import type { Scope } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { deliveriesOf, skipsSync } from '../deliveries/facts.js'
import { subjectAt, targetRefOf } from '../deliveries/names.js'
import { readinessOn } from '../deliveries/readiness.js'
import { syncableKindsIn } from '../exports/syncable.js'
import { destinationsOf } from '../planning/inputs.js'
import { renderAll } from '../planning/rendered.js'
import type { NotableObject, Question, Tenancy, World } from './plan/model.js'
import { schedule, type Schedule } from './plan/schedule.js'
import { policyOf, Pools, selects, type PlacementPolicy, type Sources } from './policies.js'
import { pinsOf, takesRunOn } from './shares.js'

export interface StoredTenancy extends Tenancy {
  stored: readonly Assignment[]
}

export interface StoredWorld extends World {
  policies: readonly PlacementPolicy[]
  tenancies: readonly StoredTenancy[]
}

export const goesToTargets = (kind: Kind, object: KubeObject): boolean =>
  kind.sync !== undefined && !kind.sync.staysOnHub?.(object) && !skipsSync(object)

async function* syncableIn(client: LocalClient, scope: Required<Scope>) {
  for (const kind of await syncableKindsIn(client, scope.cluster)) {
    if (!kind.namespaced) continue
    for await (const { object } of client.scan(kind, scope)) if (goesToTargets(kind, object)) yield { kind, object }
  }
}

/** The UID of the target on which a Job that runs once has been started, until it has finished. */
async function runnerOf(client: LocalClient, cluster: string, kind: Kind, object: KubeObject) {
  const runsOnce = object.metadata.annotations?.[annotations.runOn] === 'One' && takesRunOn(kind)
  if (!runsOnce || kind.sync?.isFinished?.(object.status) !== false) return undefined
  const deliveries = await deliveriesOf(client, subjectAt(kind, addressOf(cluster, object)))
  const started = deliveries.find(({ spec, status }) => spec.action !== 'Delete' && status.copy)
  return started && targetRefOf(started).uid
}

async function notable(client: LocalClient, cluster: string, kind: Kind, object: KubeObject): Promise<NotableObject[]> {
  const runningOn = await runnerOf(client, cluster, kind, object)
  const pins = pinsOf(object)
  // What holds data and has replicas is no claim itself: its Pods get claims on the target.
  const data = kind.sync?.holdsData?.(object) ? (kind.scale ? 'MakesClaims' : 'Claim') : undefined
  return pins || data || runningOn ? [{ label: `${kind.kind}/${object.metadata.name}`, pins, data, runningOn }] : []
}

async function tenancyOf(client: LocalClient, cluster: string, namespace: KubeObject, placements: Placement[]) {
  if (namespace.metadata.deletionTimestamp) return undefined
  const scope = { cluster, namespace: namespace.metadata.name }
  const stored = await client.list(assignmentKind, scope)
  const selectedBy = new Set(placements.filter((it) => selects(it, namespace)).map(({ metadata }) => metadata.name))
  if (stored.length === 0 && selectedBy.size === 0) return undefined

  const objects: NotableObject[] = []
  let isEmpty = true
  for await (const { kind, object } of syncableIn(client, scope)) {
    isEmpty = false
    objects.push(...(await notable(client, cluster, kind, object)))
  }
  if (isEmpty && stored.length === 0) return undefined
  const assignments = new Map(stored.map(({ metadata, status }) => [metadata.name, status]))
  const itself = subjectAt(namespaceKind, addressOf(cluster, namespace))
  const isVacating = selectedBy.size === 0 && (await deliveriesOf(client, itself)).length > 0
  const answers = { losses: new Map(), reports: new Map() }
  return { namespace: scope.namespace, selectedBy, stored, assignments, objects, isVacating, ...answers }
}

/** With no `names`, every namespace of the workspace. */
export async function readWorld(sources: Sources, cluster: string, names?: Iterable<string>): Promise<StoredWorld> {
  const { client } = sources
  const placements = await client.list(placementKind, { cluster })
  const namespaces = names
    ? await Promise.all([...names].map((name) => client.get(namespaceKind, { cluster, namespace: '', name })))
    : await client.list(namespaceKind, { cluster })
  const tenancies: StoredTenancy[] = []
  for (const namespace of namespaces) {
    const tenancy = namespace && (await tenancyOf(client, cluster, namespace, placements))
    if (tenancy) tenancies.push(tenancy)
  }

  const pools = new Pools(sources)
  const members = tenancies.flatMap(({ stored }) => stored.flatMap(({ status }) => status.targetRefs))
  const hosts = new Set(members.map((member) => member.cluster))
  const candidates = (await Promise.all([...hosts].map((host) => pools.of(host)))).flatMap((pool) => pool.candidates)
  const policies: PlacementPolicy[] = []
  for (const placement of placements) policies.push(await policyOf(pools, cluster, placement, hosts))
  return { cluster, policies, tenancies, targets: new Map(candidates.map((it) => [it.ref.uid, it])), now: Date.now() }
}

async function countLosses(client: LocalClient, cluster: string, tenancy: Tenancy, refs: TargetRef[]): Promise<void> {
  const { namespace, losses } = tenancy
  for (const { uid } of refs) losses.set(uid, 0)
  for await (const { kind, object } of syncableIn(client, { cluster, namespace })) {
    const shares = refs.filter(({ name }) => pinsOf(object)?.includes(name) ?? true).map((ref) => ({ ref }))
    const destinations = await destinationsOf(client, kind, addressOf(cluster, object), shares)
    for (const { destination, rendering } of await renderAll(kind, object, destinations)) {
      const { uid } = destination.ref
      const isWhole = rendering.phase === 'Pending' && !rendering.lostFields?.length
      if (!isWhole) losses.set(uid, (losses.get(uid) ?? 0) + 1)
    }
  }
}

async function answer(client: LocalClient, cluster: string, questions: readonly Question[]): Promise<void> {
  const unweighed = new Map<Tenancy, Map<string, TargetRef>>()
  for (const { tenancy, about, ref } of questions) {
    if (about === 'losses') {
      unweighed.set(tenancy, (unweighed.get(tenancy) ?? new Map<string, TargetRef>()).set(ref.uid, ref))
    } else if (!tenancy.reports.has(ref.uid)) {
      tenancy.reports.set(ref.uid, await readinessOn(client, cluster, tenancy.namespace, ref))
    }
  }
  for (const [tenancy, refs] of unweighed) await countLosses(client, cluster, tenancy, [...refs.values()])
}

/** Schedules until no question is left. */
export async function scheduleFully(client: LocalClient, world: World): Promise<Schedule> {
  for (;;) {
    const result = schedule(world)
    if (result.questions.length === 0) return result
    await answer(client, world.cluster, result.questions)
  }
}
