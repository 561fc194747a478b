import { mirrorMarkOf, type MirrorMark, type RealObject } from '../../../apis/cellplane/mirror.js'
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { resourceOfOrder } from '../../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import { prefixOf } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { mirroredKinds } from '../../registry/kinds/mirrored.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { deploymentKind } from '../../registry/kinds/workloads/deployment.js'
import { replicaSetKind } from '../../registry/kinds/workloads/replica-set.js'
import { revisionName } from '../../registry/kinds/workloads/revision.js'
import type { LocalClient } from '../../registry/local-client.js'
import { readStored } from '../../registry/registry.js'
import { Stored } from '../../registry/stored.js'
import { deliveryPrefix, isNamespace, subjectOfDelivery, targetRefOf } from '../deliveries/names.js'
import { mirrorUID, possibleNames } from './names.js'

export interface Place {
  name: string
  /** The mirror as it is now, under whichever name. */
  present?: Stored
  /** That of an earlier source of the same name, as a StatefulSet's Pods have. */
  outdated?: Stored
}

/** What a mirror's owner reference, or its Event, names. Without `object` it is not on the hub, or on its way out. */
export interface Relative {
  reference: { apiVersion: string; kind: string; name: string; uid: string }
  object?: KubeObject
}

const referenceTo = ({ apiVersion, kind, metadata: { name, uid = '' } }: KubeObject) => ({
  apiVersion,
  kind,
  name,
  uid,
})

const isSamePlace = (a: RealObject | undefined, b: RealObject) =>
  a?.target.uid === b.target.uid && a.namespace === b.namespace && a.name === b.name

/** Reads a few of the Namespace's Deliveries at a time, for it may have a thousand. */
async function isOnSeveral({ registry: { store } }: LocalClient, cluster: string, namespace: string) {
  const prefix = prefixOf(deliveryKind, { cluster, namespace }) + deliveryPrefix(namespaceKind.kind, namespace)
  const targets = new Set<string>()
  for (let after: string | undefined; ;) {
    const { entries, more } = await store.list(prefix, { after, limit: 4 })
    for (const { object } of entries.map((entry) => Stored.shared(deliveryKind, entry))) {
      if (isNamespace(resourceOfOrder(object))) targets.add(targetRefOf(object).uid)
    }
    if (targets.size > 1 || !more) return targets.size > 1
    after = entries.at(-1)?.key
  }
}

/** One namespace of the hub, as its mirrors need to know it. */
export class Home {
  private constructor(
    readonly client: LocalClient,
    readonly cluster: string,
    readonly namespace: string,
    private readonly hasSeveralTargets: boolean,
  ) {}

  /** A target that the namespace is leaving counts until it has let go. */
  static async of(client: LocalClient, cluster: string, namespace: string): Promise<Home> {
    return new Home(client, cluster, namespace, await isOnSeveral(client, cluster, namespace))
  }

  addressOf(name: string) {
    return { cluster: this.cluster, namespace: this.namespace, name }
  }

  /** Undefined if other objects have all of its names. */
  async placeOf(kind: Kind, source: RealObject): Promise<Place | undefined> {
    const [names, uid] = [possibleNames(source), mirrorUID(source)]
    const found = await Promise.all(names.map((it) => readStored(this.client.registry.store, kind, this.addressOf(it))))
    const alike = found.filter((stored) => stored && isSamePlace(mirrorMarkOf(stored.object), source))
    const name = names.find((_, i) => (i > 0 || !this.hasSeveralTargets) && (!found[i] || alike.includes(found[i])))
    const [present, outdated] = [true, false].map((is) => alike.find((it) => (it?.object.metadata.uid === uid) === is))
    return name === undefined ? undefined : { name, present, outdated }
  }

  async delivered(delivery: Delivery): Promise<Relative> {
    const { group, resource, name } = subjectOfDelivery(this.cluster, delivery)
    const kind = await this.client.registry.catalog.findKind(this.cluster, group, resource)
    const found = kind && (await this.client.get(kind, this.addressOf(name)))
    const reference = delivery.spec.object
    return { reference, object: found?.metadata.uid === reference.uid ? living(found) : undefined }
  }

  async parentOf({ parent: { mirrored, revision }, target, namespace }: MirrorMark, delivery: Delivery) {
    if (mirrored) return this.#mirrorOf(mirroredKinds[mirrored.resource], { ...mirrored, target, namespace })
    const { kind, name, uid } = delivery.spec.object
    if (!revision || kind !== deploymentKind.kind) return undefined
    const set = await this.client.get(replicaSetKind, this.addressOf(revisionName(name, revision)))
    const isIts = set?.metadata.ownerReferences?.some((owner) => owner.uid === uid)
    return set && isIts ? { reference: referenceTo(set), object: living(set) } : undefined
  }

  async #mirrorOf(kind: Kind, source: RealObject): Promise<Relative | undefined> {
    const { name, present } = (await this.placeOf(kind, source)) ?? {}
    if (present) return { reference: referenceTo(present.object), object: living(present.object) }
    const { apiVersion } = storageApi(kind)
    return name === undefined ? undefined : { reference: { apiVersion, kind: kind.kind, name, uid: mirrorUID(source) } }
  }
}

const living = (object: KubeObject) => (object.metadata.deletionTimestamp ? undefined : object)
