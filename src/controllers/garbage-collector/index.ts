import type { KubeObject, OwnerReference } from '../../../apis/meta.js'
import { findApi } from '../../registry/api.js'
import { POLICY_FINALIZERS } from '../../registry/deleting.js'
import { keyOf, parseKey, type Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { crdKind } from '../../registry/kinds/apiextensions/index.js'
import type { LocalClient } from '../../registry/local-client.js'
import { readStored } from '../../registry/registry.js'
import type { Stored } from '../../registry/stored.js'
import type { Controller } from '../controller.js'
import { observeBoundKinds } from '../exports/syncable.js'
import { OwnerGraph } from './graph.js'
import { deletesDependentsFirst, planCollection, type OwnerState } from './plan.js'

class Collector {
  constructor(
    private readonly client: LocalClient,
    private readonly graph: OwnerGraph,
  ) {}

  async reconcile(key: string): Promise<void> {
    const stored = await this.#read(key)
    if (!stored) return
    if (!stored.isDeleting) return this.#collect(stored)
    // Until then a dependent could be missed. The change that is still to be seen brings the object back here.
    if (this.graph.hasCaughtUpWith(key, stored.entry.revision)) await this.#release(stored)
  }

  async #read(key: string): Promise<Stored | undefined> {
    const { catalog, store } = this.client.registry
    const address = parseKey(key)
    const kind = address && (await catalog.findKind(address.cluster, address.group, address.resource))
    return kind && keyOf(kind, address) === key ? readStored(store, kind, address) : undefined
  }

  async #kindOf({ apiVersion, kind: named, uid }: OwnerReference, cluster: string): Promise<Kind | undefined> {
    const { catalog } = this.client.registry
    const isNamed = (kind: Kind) => kind.kind === named && findApi(kind, apiVersion) !== undefined
    const find = async () => catalog.common.find(isNamed) ?? (await catalog.kindsIn(cluster)).find(isNamed)
    const kind = await find()
    if (kind) return kind
    this.graph.awaitKindOf(cluster, uid)
    // The kind may have come, and been announced, during the first look.
    return find()
  }

  async #stateOf(link: OwnerReference, { cluster, namespace }: Address): Promise<OwnerState> {
    const { name, uid } = link
    const kind = await this.#kindOf(link, cluster)
    if (!kind) return this.graph.isGone(cluster, uid) ? 'absent' : 'present'
    // Nothing says in which namespace to look for the owner of a cluster-scoped object.
    if (kind.namespaced && !namespace) return 'present'
    const owner = await this.client.get(kind, { cluster, namespace: kind.namespaced ? namespace : '', name })
    if (owner?.metadata.uid !== uid) return 'absent'
    return deletesDependentsFirst(owner.metadata) ? 'waiting' : 'present'
  }

  async *#dependentsOf({ address, object }: Stored): AsyncGenerator<Stored> {
    for (const key of this.graph.dependentsOf(address.cluster, object.metadata.uid)) {
      const dependent = await this.#read(key)
      if (dependent && (!address.namespace || address.namespace === dependent.address.namespace)) yield dependent
    }
  }

  async #hasDependent(owner: Stored, test: (dependent: Stored) => boolean): Promise<boolean> {
    for await (const dependent of this.#dependentsOf(owner)) if (test(dependent)) return true
    return false
  }

  async #disown({ kind, address }: Stored, owners: ReadonlySet<string | undefined>): Promise<void> {
    await this.client.change(kind, address, ({ metadata }) => {
      metadata.ownerReferences = metadata.ownerReferences?.filter(({ uid }) => !owners.has(uid))
    })
  }

  async #collect(stored: Stored): Promise<void> {
    const { kind, address, object } = stored
    const { uid, ownerReferences = [] } = object.metadata
    const owners = new Map<string, OwnerState>()
    for (const owner of ownerReferences) owners.set(owner.uid, await this.#stateOf(owner, address))
    const plan = planCollection(object.metadata, owners, this.graph.dependentsOf(address.cluster, uid).size > 0)
    if (plan.action === 'disown') return this.#disown(stored, new Set(plan.owners))
    if (plan.action === 'keep' || kind.undeletable?.(object)) return
    const { resourceVersion } = (plan.policy === 'Foreground' ? await this.#breakCycle(stored) : object).metadata
    await this.client.delete(kind, address, { preconditions: { uid, resourceVersion }, propagationPolicy: plan.policy })
  }

  /** If one of its dependents already waits, the object may be in a circle of owners, and stops blocking its own. */
  async #breakCycle(stored: Stored): Promise<KubeObject> {
    const waits = (dependent: Stored) => deletesDependentsFirst(dependent.object.metadata)
    if (!(await this.#hasDependent(stored, waits))) return stored.object
    const next = stored.copy()
    for (const owner of next.metadata.ownerReferences ?? []) owner.blockOwnerDeletion &&= false
    return this.client.update(stored.kind, stored.address.cluster, next)
  }

  /** Lets an object go once its dependents are dealt with as its deletion asked. */
  async #release(owner: Stored): Promise<void> {
    const { uid, finalizers = [] } = owner.object.metadata
    const finalizer = [POLICY_FINALIZERS.Orphan, POLICY_FINALIZERS.Foreground].find((name) => finalizers.includes(name))
    if (!finalizer) return
    const blocks = ({ object }: Stored) =>
      object.metadata.ownerReferences?.some((link) => link.uid === uid && link.blockOwnerDeletion) ?? false
    if (finalizer === POLICY_FINALIZERS.Orphan) {
      for await (const dependent of this.#dependentsOf(owner)) await this.#disown(dependent, new Set([uid]))
    } else if (await this.#hasDependent(owner, blocks)) return
    const next = owner.copy()
    next.metadata.finalizers = finalizers.filter((name) => name !== finalizer)
    await this.client.update(owner.kind, owner.address.cluster, next)
  }
}

/** Deletes the objects whose owners are all gone, and carries out foreground and orphaning deletions. */
export const garbageCollector: Controller = {
  name: 'garbage-collector',
  async start(context) {
    const graph = new OwnerGraph()
    const collector = new Collector(context.client, graph)
    const queue = context.queue<string>((key) => collector.reconcile(key), 32)
    const kindsChanged = (cluster: string) => {
      for (const key of graph.seeNewKinds(cluster)) queue.add(key)
    }
    await context.observe(crdKind, ({ cluster }) => kindsChanged(cluster))
    await observeBoundKinds(context, kindsChanged)
    await context.observeStore((change, { cluster }) => {
      for (const key of graph.see(change, cluster)) queue.add(key)
    })
  },
}
