import { labels } from '../../apis/cellplane/names.js'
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

export interface WatchListener {
  copyChanged(resource: GroupResource, copy: Copy): void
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

const keyOf = (namespace: string | undefined, name: string) => `${namespace ?? ''}/${name}`

export const cachedCopy = (watch: CopyWatch, { endpoint, namespace, name }: Address): Copy | undefined =>
  watch.items.get(keyOf(endpoint.namespaced ? namespace : '', name))

/** The syncer's watches of its cluster. Each but that of namespaces starts when it is first needed. */
export class ClusterWatches {
  /** All of them, because a namespace that someone else made may be entered. It also tells how the cluster is. */
  readonly namespaces: CopyWatch
  readonly #watches = new Map<string, Watch>()
  #stopped = false

  constructor(
    private readonly around: Surroundings,
    private readonly negotiator: Negotiator,
    private readonly targetUID: string,
    private readonly listener: WatchListener,
  ) {
    this.namespaces = this.#start('namespaces', NAMESPACES, {
      keep: (object) => summarize(object, NAMESPACES),
      onChange: (next, previous) => listener.namespaceChanged((next ?? previous)?.name ?? ''),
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

  /** This target's copies of a resource. */
  copies(resource: GroupResource, endpoint: Endpoint): CopyWatch {
    if (endpoint === NAMESPACES) return this.namespaces
    return this.#ensure<KubeObject, Copy>(resourceKey(resource), resource, endpoint, () => ({
      query: { labelSelector: `${labels.targetUID}=${this.targetUID}` },
      keep: (object) => summarize(object, endpoint),
      onChange: (next, previous) => this.listener.copyChanged(resource, (next ?? previous) as Copy),
      onListed: () => this.listener.watchChanged(resource),
      onHealth: () => this.listener.watchChanged(resource),
    }))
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

  /** Ends the watches of versions that are no longer the ones to use. */
  dropOutdated(): void {
    for (const [name, { resource, endpoint, informer }] of this.#watches) {
      const current = this.negotiator.endpointOf(resource)
      if (current === undefined || jsonEqual(current, endpoint)) continue
      this.#watches.delete(name)
      void informer.stop()
    }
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
