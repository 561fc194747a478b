/** Tells a move whether a namespace works on a target, so that it may leave another. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { annotations } from '../../../apis/cellplane/names.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import { withoutWait } from '../../registry/orders/waiting.js'
import { objectGeneration } from '../../runtime/object-generation.js'
import { SetMap } from '../../runtime/set-map.js'
import type { Share } from '../scheduling/shares.js'
import { readTarget } from '../targets/read.js'
import { isWorking } from './copies.js'
import { sharesFor, skipsSync } from './facts.js'
import { deliverableKindsIn } from './kinds.js'
import { targetRefOf } from './names.js'
import { hasFinished } from './orders.js'
import type { Planned, Source } from './planned.js'
import { AWAITS_OLD_COPY, RUNS_ELSEWHERE } from './run-once.js'

export interface Readiness {
  /** The first object that is not yet Synced and ready there, and why. Unset: there is none. */
  waitingFor?: string
  /** The objects, as Kind/name, whose copies there hold data. */
  claims: string[]
}

function lackOf(source: Source, share: Share, target: Planned['target'], deliveries: readonly Delivery[]) {
  const here = deliveries.filter((it) => targetRefOf(it).uid === share.ref.uid && it.status.phase !== 'Deleting')
  const delivery = here.find(({ spec }) => spec.action === 'Apply') ?? here[0]
  const runsElsewhere = deliveries.some((it) => !here.includes(it) && it.status.copy)
  const isTaken = target.status?.syncedResources?.some(
    (it) => it.group === source.kind.group && it.resource === source.kind.plural,
  )
  // What this target does not take holds a move up only if another target has it.
  if (!runsElsewhere && (delivery ? delivery.status.phase === 'Skipped' : isTaken === false)) return undefined
  if (!delivery) return 'has yet to be ordered'
  const { metadata, spec, status } = delivery
  if (status.reason === RUNS_ELSEWHERE || status.reason === AWAITS_OLD_COPY) return undefined
  if (status.phase !== 'Synced') return `is ${status.phase}${status.message ? `: ${status.message}` : ''}`
  const isCurrent = metadata.annotations?.[annotations.objectGeneration] === objectGeneration(source.object)
  if (!isCurrent || spec.share !== share.replicas) return 'has yet to be updated'
  const reported = { delivery: { ...delivery, status: withoutWait(status) }, target }
  return hasFinished(source, delivery) || isWorking(source, reported) ? undefined : 'is not ready'
}

/** Judges by the present Assignments and objects, which the Deliveries may not have caught up with. */
export async function readinessOn(
  client: LocalClient,
  cluster: string,
  namespace: string,
  ref: TargetRef,
): Promise<Readiness> {
  const scope = { cluster, namespace }
  const [target, home, assignments, all, kinds] = await Promise.all([
    readTarget(client, ref),
    client.get(namespaceKind, { cluster, namespace: '', name: namespace }),
    client.list(assignmentKind, scope),
    client.list(deliveryKind, scope),
    deliverableKindsIn(client, cluster),
  ])
  if (!target) return { waitingFor: `${ref.name} is gone`, claims: [] }
  const byObject = new SetMap<Delivery>()
  for (const delivery of all) byObject.set(delivery.spec.object.uid, delivery, true)

  const readiness: Readiness = { claims: [] }
  for (const kind of skipsSync(home) ? [] : kinds.filter(({ namespaced }) => namespaced)) {
    for (const object of await client.list(kind, scope)) {
      const source = { kind, object }
      const label = `${kind.kind}/${object.metadata.name}`
      const deliveries = [...byObject.get(object.metadata.uid ?? '')]
      const hasCopy = deliveries.some((it) => targetRefOf(it).uid === ref.uid && it.status.copy)
      if (hasCopy && kind.sync?.holdsData?.(object)) readiness.claims.push(label)
      if (readiness.waitingFor || hasFinished(source)) continue
      const share = sharesFor(source, assignments, deliveries).find((it) => it.ref.uid === ref.uid)
      const lack = share && lackOf(source, share, target, deliveries)
      if (lack) readiness.waitingFor = `${label} on ${ref.name} ${lack}`
    }
  }
  return readiness
}
