import type { Pull } from '../../apis/cellplane/connections.js'
import { isRemoval } from '../../apis/cellplane/delivery.js'
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { hasCode, TransportError } from '../../src/runtime/client.js'
import { messageOf } from '../../src/runtime/errors.js'
import { Informer } from '../../src/runtime/informer.js'
import { jsonEqual } from '../../src/runtime/json.js'
import type { WorkQueue } from '../../src/runtime/work-queue.js'
import { collectionPath, namespaceAddress } from '../cluster/cluster.js'
import { summarize } from '../cluster/copy.js'
import { cachedCopy } from '../cluster/watches.js'
import type { Endpoint } from '../negotiation/discovery.js'
import type { HeldOrder } from '../orders/book.js'
import { addressOf } from '../orders/context.js'
import { isOurs } from '../orders/standing.js'
import { sideQueue, type SideJob, type SideJobContext } from '../side-job.js'
import { judgeSecret } from './judge.js'

const SECRETS: Endpoint = { apiVersion: 'v1', resource: 'secrets', kind: 'Secret', namespaced: true }
const ACTIVITY = 'pulling a connection Secret'

interface NamespaceWatch {
  informer: Informer<KubeObject, { name: string; resourceVersion?: string }>
  /** By the UID of an order, the name of its Secret. */
  wanted: Map<string, string>
}

const pathOf = (order: HeldOrder) => `${syncerPaths.order(order.workspace, order.hubNamespace, order.name)}/connection`

/** A held order has no body, so only the hub knows whether it had a Secret. */
const mayHaveSecret = ({ spec, body }: HeldOrder): boolean =>
  spec.action === 'Hold' ? Boolean(spec.identityHash && spec.namespace) : !isRemoval(spec) && !!body?.connectionSecret

const termsOf = (order: HeldOrder | undefined) => [order?.generation, order?.status.copy?.uid]

/** Sends the hub what operators write for copies. Watches Secrets only in namespaces where an order asks for one. */
export class ConnectionPuller implements SideJob {
  readonly #orders = new Map<string, HeldOrder>()
  readonly #watches = new Map<string, NamespaceWatch>()
  readonly #queue: WorkQueue

  constructor(private readonly context: SideJobContext) {
    this.#queue = sideQueue(context, { name: 'connections', activity: ACTIVITY, concurrency: 4 }, (uid) =>
      this.#reconcile(uid),
    )
  }

  noteOrder(next: HeldOrder | undefined, previous: HeldOrder | undefined): void {
    if (next && mayHaveSecret(next)) {
      if (!this.#orders.has(next.uid) || !jsonEqual(termsOf(next), termsOf(previous))) this.#queue.add(next.uid)
      this.#orders.set(next.uid, next)
    } else if (previous && this.#orders.delete(previous.uid)) {
      this.#unwatch(previous)
    }
  }

  /** The hub may be one that lacks what was sent before. */
  revisit(): void {
    for (const uid of this.#orders.keys()) this.#queue.add(uid)
  }

  async stop(): Promise<void> {
    await this.#queue.stop()
    await Promise.all([...this.#watches.values()].map(({ informer }) => informer.stop()))
  }

  async #reconcile(uid: string): Promise<void> {
    const { hub, troubles } = this.context
    const order = this.#orders.get(uid)
    if (!order?.status.copy) return
    const name = order.body?.connectionSecret ?? (await hub.client.request<Partial<Pull>>('GET', pathOf(order))).name
    if (!name || !this.#orders.has(uid)) return
    const pull = await this.#pull(order, name)
    if (!pull) return
    await hub.client.text('PUT', pathOf(order), { body: { ...pull, uid } })
    troubles.note(ACTIVITY)
  }

  /** A Secret that has gone is not reported: its operator may be about to write it again. */
  async #pull(order: HeldOrder, name: string): Promise<Pull | undefined> {
    const { cluster, negotiator, self, watches } = this.context
    const { namespace } = order.spec
    const address = addressOf(order, { negotiator })
    if (address === undefined || !watches.namespaces.listed) throw new TransportError('the cluster is not known yet')
    if (address === 'absent') return undefined
    // That the copy is there shows that its workspace may use the namespace.
    const owner = await cluster.readWhole(address)
    if (!owner || !isOurs(summarize(owner, address.endpoint), order, self) || !this.#orders.has(order.uid))
      return undefined

    const { failure, items } = this.#watch(order, name)
    if (failure && hasCode(failure.error, 403)) return { name, problem: messageOf(failure.error) }
    const secret = items.has(name) ? await cluster.readWhole({ endpoint: SECRETS, namespace, name }) : undefined
    const isEntered = cachedCopy(watches.namespaces, namespaceAddress(namespace))?.marks.targetUID !== self.targetUID
    return secret && judgeSecret(secret, { owner: owner.metadata, isEntered })
  }

  #watch({ uid, spec: { namespace } }: HeldOrder, name: string): NamespaceWatch['informer'] {
    const watch = this.#watches.get(namespace) ?? this.#start(namespace)
    this.#watches.set(namespace, watch)
    watch.wanted.set(uid, name)
    return watch.informer
  }

  #unwatch({ uid, spec: { namespace } }: HeldOrder): void {
    const watch = this.#watches.get(namespace)
    if (!watch?.wanted.delete(uid) || watch.wanted.size > 0) return
    this.#watches.delete(namespace)
    void watch.informer.stop()
  }

  #start(namespace: string): NamespaceWatch {
    const { cluster, timings } = this.context
    const wanted = new Map<string, string>()
    let wasForbidden = false
    const informer: NamespaceWatch['informer'] = new Informer(cluster.client, {
      path: collectionPath(SECRETS, namespace),
      timings,
      keyOf: ({ metadata }) => metadata.name,
      keep: ({ metadata: { name, resourceVersion } }) => ({ name, resourceVersion }),
      onChange: (next, previous) => {
        if (jsonEqual(next, previous)) return
        for (const [uid, name] of wanted) if (name === next?.name) this.#queue.add(uid)
      },
      onHealth: (failure) => {
        if (wasForbidden === hasCode(failure, 403)) return
        wasForbidden = !wasForbidden
        for (const uid of wanted.keys()) this.#queue.add(uid)
      },
    })
    return { informer, wanted }
  }
}
