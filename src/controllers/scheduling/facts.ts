import type { Assignment } from '../../../apis/cellplane/assignment.js'
import { isSystemNamespace } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Placement } from '../../../apis/scheduling/placement.js'
import type { Scope } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { exportedKinds } from '../../registry/kinds/index.js'
import { locationKind } from '../../registry/kinds/own/placement.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import { resolveWorkspace } from '../../registry/workspaces.js'
import { matchesSelector } from '../../runtime/selectors.js'
import { readTarget, refOf } from '../targets/read.js'
import type { Candidate, Pool, Tenancy } from './schedule.js'

export function selects({ spec }: Placement, { metadata }: KubeObject): boolean {
  return !isSystemNamespace(metadata.name) && matchesSelector(spec.namespaceSelector ?? {}, metadata.labels)
}

/** `cluster` is the id of the location workspace. It is unset, and the pool empty, if there is no such workspace. */
export async function poolOf(
  client: LocalClient,
  home: string,
  { spec }: Placement,
): Promise<Pool & { cluster?: string }> {
  const { locationWorkspace, locationSelectors = [{}] } = spec
  const cluster = locationWorkspace ? await resolveWorkspace(client.registry.store, locationWorkspace) : home
  if (!cluster) return { candidates: [], locations: [] }
  const [targets, locations] = await Promise.all([
    client.list(syncTargetKind, { cluster }),
    client.list(locationKind, { cluster }),
  ])
  return {
    cluster,
    candidates: targets.map((target) => ({ ref: refOf(cluster, target), target })),
    locations: locations.filter(({ metadata }) => locationSelectors.some((it) => matchesSelector(it, metadata.labels))),
  }
}

async function holdsAny(
  client: LocalClient,
  scope: Scope,
  kinds: readonly Kind[],
  test: (kind: Kind, object: KubeObject) => boolean,
) {
  for (const kind of kinds) {
    for await (const { object } of client.scan(kind, scope)) if (test(kind, object)) return true
  }
  return false
}

export const holdsSyncable = (client: LocalClient, scope: Scope): Promise<boolean> =>
  holdsAny(client, scope, exportedKinds, (kind, object) => !kind.sync?.staysOnHub?.(object))

export const claimingKinds = exportedKinds.filter((kind) => kind.sync?.holdsData !== undefined)

export async function tenancyOf(
  client: LocalClient,
  cluster: string,
  namespace: string,
  old?: Assignment,
): Promise<Tenancy> {
  const assigned: Candidate[] = []
  for (const ref of old?.status.targetRefs ?? []) {
    const target = await readTarget(client, ref)
    if (target) assigned.push({ ref, target })
  }
  const holdsData = (kind: Kind, object: KubeObject) => kind.sync?.holdsData?.(object) ?? false
  const holdsClaims = assigned.length > 0 && (await holdsAny(client, { cluster, namespace }, claimingKinds, holdsData))
  return { namespace, assigned, holdsClaims }
}
