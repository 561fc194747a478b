/** What a target holds of an object that the hub delivers to it. */
import { isRemoval, type Delivery } from '../../../../apis/cellplane/delivery.js'
import { annotations } from '../../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { isReady } from '../../../../apis/workload/sync-target.js'
import { fromStorage, type Api } from '../../../registry/api.js'
import { deliveryKind } from '../../../registry/kinds/own/delivery.js'
import { addressOf } from '../../../registry/local-client.js'
import { statusOfCopy } from '../../../render/status.js'
import { isObject, type JsonObject } from '../../../runtime/json.js'
import { objectGeneration } from '../../../runtime/object-generation.js'
import { deliveriesOf } from '../../deliveries/facts.js'
import { deliveryPrefix, subjectAt, targetRefOf } from '../../deliveries/names.js'
import { readTarget } from '../../targets/read.js'
import type { Workplace } from './site.js'

export interface Copy {
  /** The hub's object with what this one target says of it. */
  object: KubeObject
  delivery?: Delivery
  /** Set unless the target is Ready and holds the present version. */
  lack?: { message: string; isFailure: boolean }
}

function withAllocations(spec: JsonObject, { ports: opened, ...chosen }: JsonObject): JsonObject {
  if (!Array.isArray(opened) || !Array.isArray(spec.ports)) return { ...spec, ...chosen }
  const allocated = (port: JsonObject) =>
    opened.filter(isObject).find((it) => it.port === port.port && it.protocol === port.protocol)
  return { ...spec, ...chosen, ports: spec.ports.filter(isObject).map((port) => ({ ...port, ...allocated(port) })) }
}

function asOnTarget(api: Api, stored: KubeObject, delivery: Delivery | undefined): KubeObject {
  const { copy } = delivery?.status ?? {}
  const { metadata, spec } = stored
  return fromStorage(api, {
    ...stored,
    // Its status counts the target's generations.
    metadata: { ...metadata, generation: copy?.generation ?? metadata.generation },
    spec: isObject(spec) && isObject(copy?.allocations) ? withAllocations(spec, copy.allocations) : spec,
    status: statusOfCopy(api.kind, copy),
  })
}

export async function copyOn(workplace: Workplace, target: string, api: Api, applied: KubeObject): Promise<Copy> {
  const { client, cluster, attention } = workplace
  const { kind } = api
  const address = addressOf(cluster, applied)
  attention.watch(deliveryKind, { ...address, name: deliveryPrefix(kind.kind, address.name) })
  const stored = (await client.get(kind, address)) ?? applied
  const delivery = (await deliveriesOf(client, subjectAt(kind, address))).find(
    ({ spec }) => spec.target === target && spec.object.uid === stored.metadata.uid && !isRemoval(spec),
  )
  const seen = { object: asOnTarget(api, stored, delivery), delivery }
  const lacking = (why: string, isFailure = false) => ({
    ...seen,
    lack: { message: `${kind.kind} ${address.name} on ${target} ${why}`, isFailure },
  })
  if (delivery?.metadata.annotations?.[annotations.objectGeneration] !== objectGeneration(stored)) {
    return lacking('is Pending')
  }
  const { phase, message } = delivery.status
  const isFailure = phase === 'Blocked' || phase === 'Failed' || phase === 'Skipped'
  if (phase !== 'Synced') return lacking(`is ${phase}${message ? `: ${message}` : ''}`, isFailure)
  const host = await readTarget(client, targetRefOf(delivery))
  return host && isReady(host) ? seen : lacking('is out of sight: the target is not Ready')
}
