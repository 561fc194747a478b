/** Pure: the order for a target that should hold an object. */
import type { Delivery, DeliveryStatus } from '../../../apis/cellplane/delivery.js'
import { annotations, labels } from '../../../apis/cellplane/names.js'
import type { OrderBody } from '../../../apis/cellplane/syncer-protocol.js'
import { timestamp } from '../../../apis/meta.js'
import { withoutWait, type Wait } from '../../registry/orders/waiting.js'
import type { Rendering } from '../../render/render.js'
import { statusOfCopy } from '../../render/status.js'
import { isObject, jsonEqual, valueAt } from '../../runtime/json.js'
import { objectGeneration } from '../../runtime/object-generation.js'
import { deliveryName, isNamespace } from './names.js'
import type { DeliveryDraft, Facts, Hasher, Planned, Source, Wanted } from './planned.js'

const NOTHING_TO_APPLY = { hash: undefined, unscaledHash: undefined, droppedFields: undefined }

/** The same Delivery with an order that carries no body. */
export function reordered(old: DeliveryDraft, action: Delivery['spec']['action'], outcome: Wait): DeliveryDraft {
  const { version, namespace, copy, fingerprint, references } = old.status
  const status = { ...outcome, version, namespace, copy, fingerprint, references }
  return { metadata: old.metadata, spec: { ...old.spec, ...NOTHING_TO_APPLY, action }, status }
}

/** Whether the target may have a copy. */
export const wasOrdered = ({ spec, status }: DeliveryDraft): boolean => Boolean(spec.orderedAt ?? status.copy)

export function hasFinished({ kind, object }: Source, old?: DeliveryDraft): boolean {
  const statuses = kind.sync?.isFinished ? [object.status, statusOfCopy(kind, old?.status.copy)] : []
  return statuses.some((status) => status && kind.sync?.isFinished?.(status))
}

function finished(old?: Delivery): Rendering {
  const { version, overrides } = old?.status ?? {}
  return { phase: 'Synced', version, overrides, reason: 'Finished', message: 'it has run, and never will again' }
}

function contentOf(uid: string, body: OrderBody, hashOf: Hasher) {
  const { object } = body
  const hash = hashOf(uid, body)
  const replicas = valueAt(object, ['spec', 'replicas'])
  if (!isObject(object.spec) || typeof replicas !== 'number' || !Number.isInteger(replicas)) {
    return { hash, unscaledHash: hash }
  }
  const unscaled = { ...body, object: { ...object, spec: { ...object.spec, replicas: 0 } } }
  return { hash, unscaledHash: hashOf(uid, unscaled), replicas }
}

/** Those of earlier versions count until the target has taken this one. */
function referencesOf({ kind, object }: Source, status: DeliveryStatus, old?: Delivery, body?: OrderBody) {
  const own = body ? (kind.sync?.references?.({ ...object, ...body.object }) ?? []) : []
  const earlier = body && status.phase === 'Synced' ? [] : (old?.status.references ?? [])
  const all = [...new Set([...own.map((it) => `${it.kind}/${it.name}`), ...earlier])].sort()
  return all.length > 0 ? all : undefined
}

/** Gives the order for each target. What they have in common is worked out once. */
export function planOrders(facts: Facts, source: Source, hashOf: Hasher): Planned[] {
  const { object } = source
  const contents = new Map<OrderBody, ReturnType<typeof contentOf>>()
  for (const { body } of facts.wanted.map(({ rendering }) => rendering)) {
    if (body && !contents.has(body)) contents.set(body, contentOf(object.metadata.uid ?? '', body, hashOf))
  }
  const olds = new Map(facts.deliveries.map((delivery) => [delivery.metadata.name, delivery]))
  const common = { contents, olds, generation: objectGeneration(object), now: timestamp(facts.now) }
  return facts.wanted
    .toSorted((a, b) => (a.ref.name < b.ref.name ? -1 : 1))
    .map((wanted) => planOrder(facts, source, wanted, common))
}

interface Common {
  contents: ReadonlyMap<OrderBody, ReturnType<typeof contentOf>>
  /** By name. */
  olds: ReadonlyMap<string, Delivery>
  generation: string
  now: string
}

function planOrder(facts: Facts, source: Source, wanted: Wanted, common: Common): Planned {
  const { kind, object } = source
  const { ref, target, namespace, leaving } = wanted
  const uid = object.metadata.uid ?? ''
  const name = deliveryName(object, ref, namespace)
  const old = common.olds.get(name)
  const rendering = hasFinished(source, old) ? finished(old) : wanted.rendering
  const { body, phase, version, reason, message, lostFields, overrides } = rendering
  const content = body && common.contents.get(body)
  const isNew = content && content.unscaledHash !== old?.spec.unscaledHash

  const spec: Delivery['spec'] = {
    object: { apiVersion: object.apiVersion, kind: kind.kind, name: object.metadata.name, uid },
    resource: kind.plural,
    clusterScoped: (!kind.namespaced && !isNamespace({ group: kind.group, resource: kind.plural })) || undefined,
    identityHash: kind.identity,
    target: ref.name,
    targetWorkspace: ref.cluster,
    namespace,
    action: body ? 'Apply' : 'Hold',
    ...content,
    share: wanted.replicas,
    orderedAt: isNew ? common.now : old?.spec.orderedAt,
    droppedFields: body && lostFields,
    keepClaims: facts.keepClaims,
  }
  // While an order stands, its outcome is the syncer's to write.
  const stands = body && old?.spec.hash === spec.hash && jsonEqual(old?.spec.droppedFields, spec.droppedFields)
  const { copy, fingerprint } = old?.status ?? {}
  const status =
    stands && old
      ? withoutWait(old.status)
      : { phase, version, reason, message, lostFields, namespace, copy, fingerprint }
  const delivery = {
    metadata: {
      name,
      namespace: facts.home,
      labels: { [labels.target]: ref.name, [labels.targetUID]: ref.uid },
      annotations: { [annotations.objectGeneration]: common.generation },
    },
    spec,
    status: { ...status, overrides, references: referencesOf(source, status, old, body) },
  }
  return { delivery, target, old, body, leaving }
}
