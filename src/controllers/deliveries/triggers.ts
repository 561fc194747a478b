/** Which changes call for another look at which objects. */
import type { Assignment, Member } from '../../../apis/cellplane/assignment.js'
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { hasMirrorLabel } from '../../../apis/cellplane/mirror.js'
import { CLUSTER_SCOPED_HOME, COPIES_FINALIZER, ORPHAN_COPIES_FINALIZER } from '../../../apis/cellplane/names.js'
import { isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { TargetIndex } from '../../registry/orders/target-index.js'
import { headerOf, labelsOfEntry, metadataOfEntry } from '../../registry/stored.js'
import type { Change } from '../../registry/watching.js'
import { jsonEqual } from '../../runtime/json.js'
import { SetMap } from '../../runtime/set-map.js'
import { Tally } from '../../runtime/tally.js'
import type { ControllerContext } from '../controller.js'
import { observeBoundKinds } from '../exports/syncable.js'
import { observeRenderInputs } from './destinations.js'
import { skipsSync } from './facts.js'
import { deliverableKindsIn, isDeliverable } from './kinds.js'
import { isNamespace, subjectAt, subjectOfDelivery, type Subject } from './names.js'
import { parseReference } from './references.js'

/** The controller's own write of an `order`, or news of one `target` among the object's. Unset: anything else. */
type Cause = 'order' | 'target'

/** `kind` is the name of the object's kind, where that is known. */
type Requeue = (subject: Omit<Subject, 'kind'> & { kind?: string }, cause?: Cause) => void

const ofTarget = (target: SyncTarget | undefined) =>
  target && [
    target.metadata.labels,
    target.spec,
    target.status?.syncedResources,
    target.status?.takeover?.reason,
    isReady(target),
  ]

const ofAssignment = (assignment: Assignment | undefined) => {
  const { targetRefs, splits, rollout, allowDataLoss } = assignment?.status ?? {}
  return [targetRefs, splits, rollout, allowDataLoss]
}

const ofUser = (delivery: Delivery | undefined) =>
  delivery && [delivery.spec.action, delivery.status.phase, delivery.status.reason, delivery.status.references]

/** Every write to the hub passes by, so this decodes only what is being deleted. */
function awaitsCopies(entry: NonNullable<Change['current']>): boolean {
  const finalizers = headerOf(entry.value).deleting ? metadataOfEntry(entry).finalizers : undefined
  return finalizers?.some((it) => it === COPIES_FINALIZER || it === ORPHAN_COPIES_FINALIZER) ?? false
}

/** An empty namespace stands for the workspace's cluster-scoped objects. */
function scopeQueue(context: ControllerContext, requeue: Requeue) {
  const { client } = context
  return context.queue<[string, string]>(async ([cluster, namespace]) => {
    if (namespace) requeue(subjectAt(namespaceKind, { cluster, namespace: '', name: namespace }))
    for (const kind of await deliverableKindsIn(client, cluster)) {
      if (kind.namespaced !== Boolean(namespace)) continue
      for await (const { address } of client.scan(kind, { cluster, namespace })) requeue(subjectAt(kind, address))
    }
    if (!namespace) return
    // Those of a kind that the workspace has lost are found in no other way.
    for await (const { object } of client.scan(deliveryKind, { cluster, namespace })) {
      requeue(subjectOfDelivery(cluster, object))
    }
  })
}

/** Gives, and keeps up, the number of Deliveries in each `cluster` and each `cluster/namespace`. */
async function observeDeliveries(context: ControllerContext, requeue: Requeue): Promise<Tally> {
  const counts = new Tally()
  let isStarting = true
  await context.observe(deliveryKind, ({ cluster, namespace, current, previous }) => {
    for (const scope of [cluster, `${cluster}/${namespace}`]) counts.note(scope, { current, previous })
    const delivery = (current ?? previous)?.object
    const isOrder =
      !isStarting &&
      current?.object.spec.action === 'Apply' &&
      current.object.metadata.generation !== previous?.object.metadata.generation
    if (delivery) requeue(subjectOfDelivery(cluster, delivery), isOrder ? 'order' : 'target')
    const references = previous?.object.status.references
    if (!references || jsonEqual(ofUser(current?.object), ofUser(previous.object))) return
    for (const { kind, name } of references.map(parseReference)) {
      if (kind) requeue(subjectAt(kind, { cluster, namespace, name }))
    }
  })
  isStarting = false
  return counts
}

export async function observeTriggers(context: ControllerContext, index: TargetIndex, requeue: Requeue): Promise<void> {
  const scopes = scopeQueue(context, requeue)
  /** By workspace, by namespace, by target, and by a target's part in a workspace: where there are Assignments. */
  const [namespacesIn, assignmentsIn, scopesOn, parts] = [new SetMap(), new SetMap(), new SetMap(), new SetMap()]
  const revisit = (cluster: string, namespace: string) => {
    scopes.add([cluster, namespace])
    scopes.add([cluster, ''])
  }

  await context.observe(assignmentKind, ({ cluster, namespace, name, current, previous }) => {
    const scope = `${cluster}/${namespace}`
    assignmentsIn.set(scope, name, current !== undefined)
    namespacesIn.set(cluster, namespace, assignmentsIn.has(scope))
    if (jsonEqual(ofAssignment(current?.object), ofAssignment(previous?.object))) return
    scopes.add([cluster, namespace])

    const [before, after] = [previous?.object.status.targetRefs ?? [], current?.object.status.targetRefs ?? []]
    const partOf = ({ uid, role, held }: Member) => [cluster, uid, role, held].join('/')
    const partsInUse = () => [...before, ...after].map((member) => parts.has(partOf(member)))
    const record = (member: Member, isMember: boolean) => {
      scopesOn.set(member.uid, `${scope}/${name}`, isMember)
      parts.set(partOf(member), `${namespace}/${name}`, isMember)
    }
    const known = partsInUse()
    for (const member of before) record(member, false)
    for (const member of after) record(member, true)
    // Cluster-scoped objects go wherever any namespace does, which one more namespace seldom changes.
    if (!jsonEqual(partsInUse(), known)) scopes.add([cluster, ''])
  })
  const delivered = await observeDeliveries(context, requeue)
  await observeBoundKinds(context, (cluster) => {
    for (const namespace of namespacesIn.get(cluster)) revisit(cluster, namespace)
  })

  const targets = context.queue<string>(async (uid) => {
    for await (const { address, object } of index.deliveriesOn(uid)) {
      requeue(subjectOfDelivery(address.cluster, object), 'target')
    }
  })
  await context.observe(syncTargetKind, ({ current, previous }) => {
    if (!previous || jsonEqual(ofTarget(current?.object), ofTarget(previous.object))) return
    const { metadata, spec } = previous.object
    targets.add(metadata.uid ?? '')
    // Objects that the target did not take have no Delivery by which to find them.
    if (
      jsonEqual(spec, current?.object.spec) &&
      jsonEqual(previous.object.status?.syncedResources, current?.object.status?.syncedResources)
    )
      return
    for (const [cluster = '', namespace = ''] of [...scopesOn.get(metadata.uid ?? '')].map((it) => it.split('/'))) {
      revisit(cluster, namespace)
    }
  })
  await context.observeChanges(namespaceKind, ({ cluster, name, current, previous }) => {
    const changed =
      skipsSync(current?.object) !== skipsSync(previous?.object) || current?.isDeleting !== previous?.isDeleting
    if (previous && changed) scopes.add([cluster, name])
  })

  const common = new Map(context.client.registry.catalog.common.map((kind) => [`${kind.group}/${kind.plural}`, kind]))
  await context.observeStore(({ current }, key) => {
    const { cluster, group, resource, namespace, name } = key
    const isHeld = current !== undefined && awaitsCopies(current)
    if (!isHeld && !namespacesIn.has(cluster) && !delivered.has(cluster)) return
    const kind = common.get(`${group}/${resource}`)
    if (kind && !isDeliverable(kind)) return
    const home = isNamespace(key) ? name : namespace
    const isAssigned = home ? assignmentsIn.has(`${cluster}/${home}`) : namespacesIn.has(cluster)
    if (!isAssigned && !isHeld && !delivered.has(`${cluster}/${home || CLUSTER_SCOPED_HOME}`)) return
    if (!(current && kind?.mirrors && hasMirrorLabel(labelsOfEntry(current)))) requeue(key)
  })
  await observeRenderInputs(context, {
    namespace: (cluster, namespace) => scopes.add([cluster, namespace]),
    object: (kind, address) => requeue(subjectAt(kind, address)),
  })
}
