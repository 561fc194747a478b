import type { Assignment } from '../../../apis/cellplane/assignment.js'
import { isLeftToOperator } from '../../../apis/cellplane/connections.js'
import { isRemoval, type Delivery } from '../../../apis/cellplane/delivery.js'
import { annotations, isSwitchedOn } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import { jsonEqual } from '../../runtime/json.js'
import { rolloutOf, sharesOf, type Share } from '../scheduling/shares.js'
import { readTarget } from '../targets/read.js'
import { renderShares } from './destinations.js'
import {
  deliveryName,
  deliveryPrefix,
  homeOf,
  isNamespace,
  subjectOfDelivery,
  targetRefOf,
  type Subject,
} from './names.js'
import { wasOrdered } from './orders.js'
import type { Facts, Source, Wanted } from './planned.js'
import { findUsers } from './references.js'

export async function deliveriesOf(client: LocalClient, subject: Subject): Promise<Delivery[]> {
  const { cluster, kind, name } = subject
  const range = { cluster, namespace: homeOf(subject), namePrefix: deliveryPrefix(kind, name) }
  return (await client.list(deliveryKind, range)).filter((it) => jsonEqual(subjectOfDelivery(cluster, it), subject))
}

export const skipsSync = (object: KubeObject | undefined): boolean =>
  isSwitchedOn(object?.metadata.annotations?.[annotations.skipSync])

/** The targets that should hold the object, given the Deliveries that its name has. */
export function sharesFor(
  { kind, object }: Source,
  assignments: readonly Assignment[],
  deliveries: readonly Delivery[],
): Share[] {
  const staysUnnoticed = kind.sync?.staysOnHub?.(object) && !kind.sync.isMissed?.(object)
  if (object.metadata.deletionTimestamp || skipsSync(object) || staysUnnoticed) return []
  const held = deliveries.filter(
    (it) => it.spec.object.uid === object.metadata.uid && !isRemoval(it.spec) && wasOrdered(it),
  )
  return sharesOf(
    kind,
    object,
    assignments,
    held.map((delivery) => targetRefOf(delivery).uid),
  )
}

export async function gatherFacts(
  client: LocalClient,
  subject: Subject,
  kind: Kind | undefined,
  readDeliveries: (subject: Subject) => Promise<Delivery[]>,
): Promise<Facts> {
  const { cluster } = subject
  const home = homeOf(subject)
  const isClusterScoped = !subject.namespace && !isNamespace(subject)
  const [object, deliveries, assignments, namespace] = await Promise.all([
    kind && client.get(kind, subject),
    readDeliveries(subject),
    client.recall(assignmentKind, { cluster, namespace: isClusterScoped ? undefined : home }),
    client.get(namespaceKind, { cluster, namespace: '', name: home }),
  ])
  const isReleased = skipsSync(object) || (!isClusterScoped && skipsSync(namespace))
  const assigned = kind && object && !isReleased ? sharesFor({ kind, object }, assignments, deliveries) : []

  const targets = new Map<string, SyncTarget>()
  for (const ref of [...assigned.map((share) => share.ref), ...deliveries.map(targetRefOf)]) {
    const target = targets.get(ref.uid) ?? (await readTarget(client, ref))
    if (target) targets.set(ref.uid, target)
  }
  const shares = assigned.filter(({ ref }) => !targets.get(ref.uid)?.spec.removal)
  const rendered = kind ? await renderShares(client, kind, subject, { object, shares, deliveries }) : []
  const shareOf = new Map(shares.map((share) => [share.ref.uid, share]))
  const wanted = rendered.map(({ destination: { ref, target }, namespace, rendering }): Wanted => {
    const { replicas, leaving } = shareOf.get(ref.uid) ?? {}
    return { ref, target, replicas, leaving, namespace, rendering }
  })

  const isHomeless = !namespace || namespace.metadata.deletionTimestamp !== undefined
  const names = new Set(object && wanted.map((it) => deliveryName(object, it.ref, it.namespace)))
  const going = isHomeless ? [] : deliveries.filter((it) => !isRemoval(it.spec) && !names.has(it.metadata.name))
  // A copy that makes way for an operator's Secret goes even while it is in use.
  const missed = going.filter((it) => !isLeftToOperator(object, targetRefOf(it).uid))
  const neededBy = await findUsers(client, subject, missed, object !== undefined && !object.metadata.deletionTimestamp)
  const keepClaims = assignments.length > 0 ? assignments.some(({ status }) => !status.allowDataLoss) : undefined
  const placement = { keepClaims, rollout: rolloutOf(assignments), wanted, targets }
  return { kind, object, home, isHomeless, isReleased, deliveries, neededBy, ...placement, now: Date.now() }
}
