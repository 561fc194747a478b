import type { GroupResource, KubeObject } from '../../apis/meta.js'
import { hasCode } from '../../src/runtime/client.js'
import { ApiError } from '../../src/runtime/errors.js'
import { Informer, type InformerOptions } from '../../src/runtime/informer.js'
import { jsonEqual } from '../../src/runtime/json.js'
import type { Endpoint } from '../negotiation/discovery.js'
import { resourceKey, type Negotiator } from '../negotiation/negotiator.js'
import type { Surroundings } from '../surroundings.js'
import { AUTOSCALERS, pointsAt, scaledBy, type Autoscaler, type Scaled } from './autoscalers.js'
import { capacityOf, NODES, totalCapacity, type Capacity, type Node } from './capacity.js'
import { collectionPath, NAMESPACES, type Address } from './cluster.js'
import { summarize, type Copy } from './copy.js'
import { TARGET_KEY_LABEL } from './marks.js'

interface WatchListener {
  copyChanged(resource: GroupResource, copy: Copy): void
  /** With its last state. It has been deleted, or has lost its label. */
  copyLeft(resource: GroupResource, copy: Copy): void
  /** The namespace itself, or an autoscaler in it. */
  namespaceChanged(name: string): void
  /** A watch has listed, failed or recovered. Without a resource, it may concern every order. */
  watchChanged(resource?: GroupResource): void
  capacityChanged(): void
}

export type CopyWatch = Informer<KubeObject, Copy>

interface Watch {
  resource: GroupResource
  endpoint: Endpoint
  informer: Informer<KubeObject, unknown>
}

/** A copy, and where it is. */
export interface Located {
  resource: GroupResource
  address: Address
  copy: Copy
}

const NAMESPACE_RESOURCE: GroupResource = { group: '', resource: 'namespaces' }

const keyOf = (namespace: string | undefined, name: string) => `${namespace ?? ''}/${name}`

export const cachedCopy = (watch: CopyWatch, { endpoint, namespace, name }: Address): Copy | undefined =>
  watch.items.get(keyOf(endpoint.namespaced ? namespace : '', name))

/** The syncer's watches of its cluster. Those of the agreed resources run always, and others once they are needed. */
export class ClusterWatches {
  /** All of them, because a namespace that someone else made may be entered. It also tells how the cluster is. */
  readonly namespaces: CopyWatch
  readonly #watches = new Map<string, Watch>()
  readonly #ofCopies = new WeakSet<object>()
  #stopped = false

  constructor(
    private readonly around: Surroundings,
    private readonly negotiator: Negotiator,
    private readonly targetKey: string,
    private readonly listener: WatchListener,
  ) {
    this.namespaces = this.#start('namespaces', NAMESPACES, {
      keep: (object) => summarize(object, NAMESPACES),
      onChange: (next, previous) => {
        const namespace = (next ?? previous) as Copy
        listener.namespaceChanged(namespace.name)
        const isMarked = [next, previous].some((state) => state?.marks.targetKey === targetKey)
        if (isMarked) listener.copyChanged(NAMESPACE_RESOURCE, namespace)
      },
      onListed: () => this.#onContact(),
      onHealth: (failure) => {
        if (failure === undefined) return this.#onContact()
        if (!(failure instanceof ApiError) || failure.code >= 500) around.cluster.noteChange()
        listener.watchChanged()
      },
    })
  }

  /** Those of the watches besides that of namespaces, by name. */
  get failures(): [name: string, failure: NonNullable<CopyWatch['failure']>][] {
    return [...this.#watches].flatMap(([name, { informer }]) => (informer.failure ? [[name, informer.failure]] : []))
  }

  /** Whether the copies of every agreed resource have been listed, or cannot be for now. */
  get areListed(): boolean {
    const overdue = performance.now() - this.around.timings.patienceMs
    const isSettled = ({ listed, failure }: CopyWatch) =>
      listed || (failure !== undefined && (hasCode(failure.error, 403, 404) || failure.since <= overdue))
    const agreed = this.negotiator.agreed.map(({ resource, endpoint }) => this.copies(resource, endpoint))
    return this.negotiator.version !== undefined && this.namespaces.listed && agreed.every(isSettled)
  }

  /** All that was copied for a target of this name, by any hub. */
  everyCopy(): Located[] {
    const namespaces = { resource: NAMESPACE_RESOURCE, endpoint: NAMESPACES }
    const others = [...this.#watches.values()].filter(({ informer }) => this.#ofCopies.has(informer))
    return [...others, namespaces].flatMap(({ resource, endpoint }) =>
      [...this.copies(resource, endpoint).items.values()]
        .filter(({ marks, derived }) => marks.targetKey === this.targetKey && !derived)
        .map((copy) => ({ resource, copy, address: { endpoint, namespace: copy.namespace, name: copy.name } })),
    )
  }

  /** The copies of a resource for a target of this name. */
  copies(resource: GroupResource, endpoint: Endpoint): CopyWatch {
    if (endpoint === NAMESPACES) return this.namespaces
    const watch = this.#ensure<KubeObject, Copy>(resourceKey(resource), resource, endpoint, () => ({
      query: { labelSelector: `${TARGET_KEY_LABEL}=${this.targetKey}` },
      keep: (object) => summarize(object, endpoint),
      onChange: (next, previous) => this.listener.copyChanged(resource, (next ?? previous) as Copy),
      onDeleted: (last) => this.listener.copyLeft(resource, last),
      onListed: () => this.listener.watchChanged(resource),
      onHealth: () => this.listener.watchChanged(resource),
    }))
    this.#ofCopies.add(watch)
    return watch
  }

  /** As far as the watch of everyone's autoscalers knows. */
  isAutoscaled(address: Address): boolean {
    const endpoint = this.negotiator.endpointOf(AUTOSCALERS)
    if (typeof endpoint !== 'object') return false
    const watch = this.#ensure<Autoscaler, Scaled>('autoscalers', AUTOSCALERS, endpoint, () => ({
      keep: scaledBy,
      onChange: (next, previous) => {
        if (!jsonEqual(next, previous)) this.listener.namespaceChanged((next ?? previous)?.namespace ?? '')
      },
      // An autoscaler that only a fresh read has seen may be gone before this list.
      onListed: () => this.listener.watchChanged(),
    }))
    return [...watch.items.values()].some((scaled) => pointsAt(scaled, address))
  }

  /** Undefined until the Nodes have been listed, and on a cluster that serves none. */
  capacity(): Capacity | undefined {
    const endpoint = this.negotiator.endpointOf(NODES)
    if (typeof endpoint !== 'object') return undefined
    const watch = this.#ensure<Node, Capacity>('nodes', NODES, endpoint, () => ({
      keep: capacityOf,
      onChange: (next, previous) => {
        if (!jsonEqual(next, previous)) this.listener.capacityChanged()
      },
      onListed: () => this.listener.capacityChanged(),
    }))
    return watch.listed ? totalCapacity([...watch.items.values()]) : undefined
  }

  /** Of everyone's objects of a resource. Undefined while the cluster is not known to serve it. */
  all<Kept>(resource: GroupResource, handlers: () => Handlers<KubeObject, Kept>) {
    const endpoint = this.negotiator.endpointOf(resource)
    if (typeof endpoint !== 'object') return undefined
    const onHealth = () => this.listener.watchChanged(resource)
    const name = `all ${resourceKey(resource)}`
    const { items, listed } = this.#ensure(name, resource, endpoint, () => ({ ...handlers(), onHealth }))
    return { endpoint, listed, get: (namespace: string, objectName: string) => items.get(keyOf(namespace, objectName)) }
  }

  /** Ends the watches of versions that are no longer the ones to use, and starts those of the agreed ones. */
  followAgreements(): void {
    for (const [name, { resource, endpoint, informer }] of this.#watches) {
      const current = this.negotiator.endpointOf(resource)
      // What is no longer offered may well be forbidden too. An order that still needs the watch starts it again.
      const isWithdrawn = this.#ofCopies.has(informer) && informer.failure && !this.negotiator.agreementOn(resource)
      if (!isWithdrawn && (current === undefined || jsonEqual(current, endpoint))) continue
      this.#watches.delete(name)
      void informer.stop()
    }
    for (const { resource, endpoint } of this.negotiator.agreed) this.copies(resource, endpoint)
  }

  async stop(): Promise<void> {
    this.#stopped = true
    await Promise.all([this.namespaces.stop(), ...[...this.#watches.values()].map(({ informer }) => informer.stop())])
  }

  /** A watch that had to recover or list anew may have met a new API server. */
  #onContact(): void {
    this.negotiator.lookAgain()
    this.listener.watchChanged()
  }

  #ensure<T extends KubeObject, Kept>(
    name: string,
    resource: GroupResource,
    endpoint: Endpoint,
    handlers: () => Handlers<T, Kept>,
  ): Informer<T, Kept> {
    const running = this.#watches.get(name)
    // A name always stands for the same types.
    if (running) return running.informer as Informer<T, Kept>
    const informer = this.#start(name, endpoint, handlers())
    this.#watches.set(name, { resource, endpoint, informer })
    if (this.#stopped) void informer.stop()
    return informer
  }

  #start<T extends KubeObject, Kept>(name: string, endpoint: Endpoint, handlers: Handlers<T, Kept>): Informer<T, Kept> {
    const { cluster, timings, troubles } = this.around
    return new Informer(cluster.client, {
      ...handlers,
      path: collectionPath(endpoint),
      timings,
      keyOf: ({ metadata }) => keyOf(metadata.namespace, metadata.name),
      onHealth: (failure) => {
        // When the whole cluster is away, one line says so.
        if (endpoint === NAMESPACES || !this.namespaces.failure) troubles.note(`watching ${name}`, failure)
        if (hasCode(failure, 404)) this.negotiator.lookAgain()
        handlers.onHealth?.(failure)
      },
    })
  }
}

type Handlers<T, Kept> = Omit<InformerOptions<T, Kept>, 'path' | 'keyOf' | 'timings'>
