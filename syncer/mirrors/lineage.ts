/** Which objects on the cluster belong to a copy, by their chains of owners. */
import type { Parent } from '../../apis/cellplane/mirror.js'
import { annotations } from '../../apis/cellplane/names.js'
import type { KubeObject } from '../../apis/meta.js'
import { getOwn, valueAt } from '../../src/runtime/json.js'
import { SetMap } from '../../src/runtime/set-map.js'
import type { ClusterWatches } from '../cluster/watches.js'
import { isForNamespace, type HeldOrder, type OrderBook } from '../orders/book.js'

const GROUPS = {
  events: '',
  pods: '',
  jobs: 'batch',
  replicasets: 'apps',
  cronjobs: 'batch',
  daemonsets: 'apps',
  deployments: 'apps',
  statefulsets: 'apps',
}
export type Traced = keyof typeof GROUPS

const OF_WORKLOADS: Record<string, Traced> = { Pod: 'pods', Job: 'jobs', ReplicaSet: 'replicasets' }
/** These stand between a copy and its Pods only where an operator has made them. */
const OF_OPERATORS: Record<string, Traced> = {
  ...OF_WORKLOADS,
  CronJob: 'cronjobs',
  DaemonSet: 'daemonsets',
  Deployment: 'deployments',
  StatefulSet: 'statefulsets',
}
const LONGEST_CHAIN = 5

interface Link {
  kind: string
  name: string
  uid: string
}

/** All that is kept of each such object on the cluster. The rest is read when its mirror is written. */
export interface Sighting {
  resource: Traced
  namespace: string
  name: string
  uid: string
  version?: string
  /** Its controller, or what an Event is about. */
  link?: Link
  revision?: string
  /** Set once it is being deleted. */
  gracePeriodSeconds?: number
}

export interface Descent {
  order: HeldOrder
  parent: Parent
}

export function sight(resource: Traced, object: KubeObject): Sighting {
  const { namespace = '', name, uid = '', resourceVersion: version, ...metadata } = object.metadata
  const { ownerReferences: owners = [] } = metadata
  const about = valueAt(object, ['involvedObject']) as Link | undefined
  const link = resource === 'events' ? about : (owners.find(({ controller }) => controller) ?? owners[0])
  return {
    ...{ resource, namespace, name, uid, version },
    link: link && { kind: link.kind, name: link.name, uid: link.uid },
    revision: metadata.annotations?.[annotations.revision],
    gracePeriodSeconds: metadata.deletionTimestamp ? (metadata.deletionGracePeriodSeconds ?? 0) : undefined,
  }
}

function asParent({ resource, name, uid, revision = '' }: Sighting): Parent {
  if (resource === 'pods' || resource === 'jobs') return { mirrored: { resource, name, uid } }
  return resource === 'replicasets' && /^[0-9a-f]{1,16}$/.test(revision) ? { revision } : {}
}

/** The UID of the copy that an order has in a namespace, unless it is being let go. */
export const rootOf = (order: HeldOrder | undefined): string | undefined =>
  order?.spec.namespace && order.spec.action !== 'Release' && !isForNamespace(order)
    ? order.status.copy?.uid
    : undefined

interface LineageListener {
  /** It has come, changed or gone, or whom it belongs to may have changed. */
  changed(sighting: Sighting): void
  listed(): void
}

/** Each resource is watched across the cluster, from the moment that it is first asked about. */
export class Lineage {
  /** By the UID of their copy. */
  readonly #orders = new Map<string, HeldOrder>()
  /** By the UID that they link to. */
  readonly #children = new SetMap<Sighting>()

  constructor(
    private readonly watches: ClusterWatches,
    private readonly book: OrderBook,
    private readonly listener: LineageListener,
  ) {}

  noteOrder(next: HeldOrder | undefined, previous: HeldOrder | undefined): void {
    const [now, then] = [rootOf(next), rootOf(previous)]
    if (then && this.#orders.get(then)?.uid === previous?.uid) this.#orders.delete(then)
    if (now && next) this.#orders.set(now, next)
    if (now !== then) for (const uid of [now, then]) this.#tellBelow(uid)
  }

  watchOf(resource: Traced) {
    return this.watches.all<Sighting>({ group: GROUPS[resource], resource }, () => ({
      metadataOnly: resource !== 'events',
      keep: (object) => sight(resource, object),
      onChange: (next, previous) => this.#onSighting(next, previous),
      onListed: () => this.listener.listed(),
    }))
  }

  /** `unknown` while a watch that would tell has yet to list. */
  descentOf({ namespace, uid, link: first }: Sighting): Descent | 'unknown' | undefined {
    if (this.#orders.has(uid)) return undefined
    let parent: Parent | undefined
    for (let link = first, length = 0; link && length < LONGEST_CHAIN; length++) {
      const order = this.#orders.get(link.uid)
      if (order) return order.spec.namespace === namespace ? { order, parent: parent ?? {} } : undefined
      const resource = this.#resourceOf(link, namespace)
      const watch = resource && this.watchOf(resource)
      if (watch && !watch.listed) return 'unknown'
      const found = watch?.get(namespace, link.name)
      if (!found || found.uid !== link.uid) return undefined
      parent ??= asParent(found)
      link = found.link
    }
    return undefined
  }

  /** Tells of everything that may belong to a copy. */
  tellAll(): void {
    for (const uid of this.#orders.keys()) this.#tellBelow(uid)
  }

  #resourceOf({ kind }: Link, namespace: string): Traced | undefined {
    const hasOperator = () => this.book.inNamespace(namespace).some(({ spec }) => spec.identityHash)
    return getOwn(OF_WORKLOADS, kind) ?? (getOwn(OF_OPERATORS, kind) && hasOperator() ? OF_OPERATORS[kind] : undefined)
  }

  #onSighting(next: Sighting | undefined, previous: Sighting | undefined): void {
    if (previous?.link?.uid) this.#children.set(previous.link.uid, previous, false)
    if (next?.link?.uid) this.#children.set(next.link.uid, next, true)
    this.listener.changed((next ?? previous) as Sighting)
    const isAlike = next?.uid === previous?.uid && next?.link?.uid === previous?.link?.uid
    if (!isAlike || next?.revision !== previous?.revision) for (const it of [next, previous]) this.#tellBelow(it?.uid)
  }

  #tellBelow(uid: string | undefined, depth = 0): void {
    if (!uid || depth === LONGEST_CHAIN) return
    for (const child of this.#children.get(uid)) {
      this.listener.changed(child)
      this.#tellBelow(child.uid, depth + 1)
    }
  }
}
