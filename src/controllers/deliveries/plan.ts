/** Pure: which Deliveries an object should have, and what its status adds up to. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { annotations, labels } from '../../../apis/cellplane/names.js'
import type { OrderBody } from '../../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../../apis/meta.js'
import { isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Copy, Kind } from '../../registry/kind.js'
import { namespaceOnTarget, type Destination } from '../../render/destination.js'
import { render, type Rendering } from '../../render/render.js'
import { statusOfCopy } from '../../render/status.js'
import { jsonEqual } from '../../runtime/json.js'
import { objectGeneration } from '../../runtime/object-generation.js'
import { deliveryName, targetRefOf } from './names.js'

export interface Facts {
  kind: Kind
  /** Unset once it is gone. */
  object?: KubeObject
  /** Where it should be. */
  destinations: readonly Destination[]
  /** For any object that has, or had, its name. */
  deliveries: readonly Delivery[]
  /** By UID, the targets of those Deliveries, where they still exist. */
  targets: ReadonlyMap<string, SyncTarget>
}

export type DeliveryDraft = Pick<Delivery, 'metadata' | 'spec' | 'status'>

export interface Planned {
  delivery: DeliveryDraft
  old?: Delivery
  body?: OrderBody
}

export interface Plan {
  orders: Planned[]
  /** Their target is gone, so nobody is left to carry them out. */
  abandoned: Delivery[]
  /** A Ready target may still have a copy of the object. */
  hasCopies: boolean
  /** What the object's status should be. Unset: whatever it is. */
  status?: unknown
}

export type Hasher = (objectUID: string, body: OrderBody) => string

function renderUnlessFinished(kind: Kind, object: KubeObject, destination: Destination, old?: Delivery): Rendering {
  const status = statusOfCopy(kind, old?.status.copy)
  if (!status || !kind.sync?.isFinished?.(status)) return render(kind, object, destination)
  return {
    phase: 'Synced',
    version: old?.status.version,
    reason: 'Finished',
    message: 'it has run, and never will again',
  }
}

function planOrder(facts: Facts, object: KubeObject, destination: Destination, hashOf: Hasher): Planned {
  const { kind } = facts
  const { ref } = destination
  const { apiVersion, metadata } = object
  const uid = metadata.uid ?? ''
  const name = deliveryName(object, ref)
  const old = facts.deliveries.find((delivery) => delivery.metadata.name === name)
  const { body, ...outcome } = renderUnlessFinished(kind, object, destination, old)
  const namespace = namespaceOnTarget(destination)

  const spec: Delivery['spec'] = {
    object: { apiVersion, kind: kind.kind, name: metadata.name, uid },
    resource: kind.plural,
    target: ref.name,
    targetWorkspace: ref.cluster,
    namespace,
    action: body ? 'Apply' : 'Hold',
    hash: body && hashOf(uid, body),
    droppedFields: body && outcome.lostFields,
  }
  // While an order stands, its status is the syncer's to write.
  const stands = body && old?.spec.hash === spec.hash && jsonEqual(old?.spec.droppedFields, spec.droppedFields)
  const { copy, fingerprint } = old?.status ?? {}
  const delivery = {
    metadata: {
      name,
      namespace: destination.namespace,
      labels: { [labels.target]: ref.name, [labels.targetUID]: ref.uid },
      annotations: { [annotations.objectGeneration]: objectGeneration(object) },
    },
    spec,
    status: stands && old ? old.status : { ...outcome, namespace, copy, fingerprint },
  }
  return { delivery, old, body }
}

function planRemoval(old: Delivery, target: SyncTarget): Planned {
  const spec = { ...old.spec, action: 'Delete' as const, hash: undefined, droppedFields: undefined }
  const { version, namespace, copy, reason } = old.status
  const deleting = { phase: 'Deleting' as const, version, namespace, copy }
  const waiting = { reason: 'TargetNotReady', message: `the copy will be removed when ${old.spec.target} is back` }
  const stands = old.spec.action === 'Delete' && reason !== waiting.reason
  const status = isReady(target) ? (stands ? old.status : deleting) : { ...deleting, ...waiting }
  return { delivery: { metadata: old.metadata, spec, status }, old }
}

function copyOf(kind: Kind, { spec, status }: DeliveryDraft, target: SyncTarget): Copy<KubeObject> {
  // A finished copy's result stays true, whatever becomes of its target.
  const isTrusted = isReady(target) || (spec.action === 'Hold' && status.phase === 'Synced')
  const { generation, replicas } = status.copy ?? {}
  return {
    target: spec.target,
    current: isTrusted && status.phase === 'Synced',
    ...(isTrusted && { generation, replicas, status: statusOfCopy(kind, status.copy) }),
  }
}

export function planDeliveries(facts: Facts, hashOf: Hasher): Plan {
  const { kind, object, deliveries, targets } = facts
  const isFinished = object !== undefined && (kind.sync?.isFinished?.(object.status) ?? false)
  const wanted = (object ? facts.destinations : [])
    .toSorted((a, b) => (a.ref.name < b.ref.name ? -1 : 1))
    .map((destination) => ({ ...planOrder(facts, object as KubeObject, destination, hashOf), destination }))
    .filter(({ old }) => !isFinished || (old && old.spec.action !== 'Delete'))

  const orders: Planned[] = [...wanted]
  const abandoned: Delivery[] = []
  const targetOf = (delivery: Delivery) => targets.get(targetRefOf(delivery).uid)
  for (const old of deliveries) {
    const target = targetOf(old)
    if (!target) abandoned.push(old)
    else if (!wanted.some((order) => order.old === old)) orders.push(planRemoval(old, target))
  }

  const own = deliveries.filter(({ spec }) => spec.object.uid === object?.metadata.uid)
  const hasCopies = own.map(targetOf).some((target) => target && isReady(target))
  // An object that is not placed keeps the status that its own controller, if any, gives it.
  const addsUp = object && !isFinished && !object.metadata.deletionTimestamp && wanted.length + own.length > 0
  const copies = wanted.map(({ delivery, destination }) => copyOf(kind, delivery, destination.target))
  return { orders, abandoned, hasCopies, status: addsUp ? kind.sync?.addUp?.(object, copies) : undefined }
}
