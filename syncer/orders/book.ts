import { isRemoval, type Delivery } from '../../apis/cellplane/delivery.js'
import { resourceOfOrder, type Order, type OrderBody } from '../../apis/cellplane/syncer-protocol.js'
import type { GroupResource } from '../../apis/meta.js'
import { CLUSTER_ANNOTATION } from '../../apis/tenancy/workspace.js'
import { resourceKey } from '../negotiation/negotiator.js'

/** What the syncer holds of an Order. */
export interface HeldOrder extends Pick<Delivery, 'spec' | 'status'> {
  uid: string
  generation: number
  resourceVersion?: string
  workspace: string
  hubNamespace: string
  name: string
  resource: GroupResource
  body?: OrderBody
}

export function hold(order: Order): HeldOrder {
  const { metadata, spec, status, body } = order
  const { uid = '', generation = 0, resourceVersion, namespace: hubNamespace = '', name } = metadata
  const workspace = metadata.annotations?.[CLUSTER_ANNOTATION] ?? ''
  const resource = resourceOfOrder(order)
  return { uid, generation, resourceVersion, workspace, hubNamespace, name, resource, spec, status, body }
}

export const isForNamespace = ({ resource }: HeldOrder): boolean => resourceKey(resource) === 'namespaces'

/** The name of the copy. A namespace may have another than on the hub. */
export const copyName = (order: HeldOrder): string =>
  isForNamespace(order) ? order.spec.namespace : order.spec.object.name

/** Names one place on the cluster, which several orders may be about. */
const slotOf = (resource: GroupResource, namespace: string, name: string): string =>
  `${resourceKey(resource)}/${namespace}/${name}`

export const namespaceSlot = (name: string): string => slotOf({ group: '', resource: 'namespaces' }, name, name)

export const slotOfOrder = (order: HeldOrder): string => slotOf(order.resource, order.spec.namespace, copyName(order))

export const slotOfCopy = (
  resource: GroupResource,
  { namespace, name }: { namespace: string; name: string },
): string => (resourceKey(resource) === 'namespaces' ? namespaceSlot(name) : slotOf(resource, namespace, name))

export const sameOrigin = (a: HeldOrder, b: HeldOrder): boolean =>
  a.workspace === b.workspace && a.hubNamespace === b.hubNamespace

class Index {
  readonly #groups = new Map<string, Map<string, HeldOrder>>()

  constructor(private readonly groupOf: (order: HeldOrder) => string) {}

  get(group: string): HeldOrder[] {
    return [...(this.#groups.get(group)?.values() ?? [])]
  }

  add(order: HeldOrder): void {
    const group = this.groupOf(order)
    this.#groups.set(group, (this.#groups.get(group) ?? new Map<string, HeldOrder>()).set(order.uid, order))
  }

  remove(order: HeldOrder): void {
    const members = this.#groups.get(this.groupOf(order))
    members?.delete(order.uid)
    if (members?.size === 0) this.#groups.delete(this.groupOf(order))
  }
}

/** The target's orders, by where on the cluster they lead. */
export class OrderBook {
  readonly #bySlot = new Index(slotOfOrder)
  readonly #byNamespace = new Index((order) => order.spec.namespace)

  replace(previous: HeldOrder | undefined, next: HeldOrder | undefined): void {
    for (const index of [this.#bySlot, this.#byNamespace]) {
      if (previous) index.remove(previous)
      if (next) index.add(next)
    }
  }

  inSlot(slot: string): HeldOrder[] {
    return this.#bySlot.get(slot)
  }

  /** The namespace's own orders are among them. */
  inNamespace(name: string): HeldOrder[] {
    return this.#byNamespace.get(name)
  }

  /** The order that keeps this order's namespace on the cluster. */
  namespaceOrderOf(order: HeldOrder): HeldOrder | undefined {
    const candidates = this.inSlot(namespaceSlot(order.spec.namespace))
    return candidates.find((candidate) => !isRemoval(candidate.spec) && sameOrigin(candidate, order))
  }
}
