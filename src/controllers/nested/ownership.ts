import { CLUSTER_NAME_LABEL } from '../../../apis/cluster/common.js'
import { controllerOf, type KubeObject, type OwnerReference } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import { AuthorClient } from '../../registry/author-client.js'
import { authorOf, jointly } from '../../registry/authorship.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import type { LocalClient } from '../../registry/local-client.js'
import { Obstacle } from './obstacle.js'

export const MANAGER = 'cellplane-nested'

export const isControlledBy = (object: KubeObject, owner: KubeObject): boolean =>
  controllerOf(object)?.uid === owner.metadata.uid

export const linkTo = ({ apiVersion, kind, metadata: { name, uid = '' } }: KubeObject): OwnerReference => ({
  apiVersion,
  kind,
  name,
  uid,
  controller: true,
  blockOwnerDeletion: true,
})

/** May do only what the authors of all these objects may. */
export const authorsOf = ({ registry }: LocalClient, cluster: string, objects: readonly KubeObject[]): AuthorClient =>
  new AuthorClient(registry, cluster, objects.map(authorOf).reduce(jointly), MANAGER)

export interface Adopter {
  client: LocalClient
  cluster: string
  owner: KubeObject
  clusterName: string
}

/** Gives the object that the owner names, once it is its controller. It then goes with the owner. */
export async function adopt<T extends KubeObject>(adopter: Adopter, kind: Kind<T>, name: string): Promise<T> {
  const { client, cluster, owner, clusterName } = adopter
  const address = { cluster, namespace: owner.metadata.namespace ?? '', name }
  const found = await client.get(kind, address)
  if (!found || !isControlledBy(found, owner)) {
    const author = authorsOf(client, cluster, [owner])
    for (const verb of ['get', 'patch', 'delete']) await author.require(verb, storageApi(kind), address)
  }
  const adopted = await client.change(kind, address, (next) => {
    const { metadata } = next
    const other = isControlledBy(next, owner) ? undefined : controllerOf(next)
    if (other) throw new Obstacle('AlreadyOwned', `${kind.kind} ${name} belongs to ${other.kind} ${other.name}`)
    if (metadata.deletionTimestamp) return
    if (!controllerOf(next)) metadata.ownerReferences = [...(metadata.ownerReferences ?? []), linkTo(owner)]
    metadata.labels = { ...metadata.labels, [CLUSTER_NAME_LABEL]: clusterName }
  })
  if (!adopted) throw new Obstacle('NotFound', `there is no ${kind.kind} ${name}`)
  if (adopted.metadata.deletionTimestamp) throw new Obstacle('Deleting', `${kind.kind} ${name} is being deleted`)
  return adopted
}

export async function hold(client: LocalClient, kind: Kind, cluster: string, object: KubeObject, finalizer: string) {
  const { metadata } = object
  if (metadata.finalizers?.includes(finalizer)) return
  const finalizers = [...(metadata.finalizers ?? []), finalizer]
  await client.update(kind, cluster, { ...object, metadata: { ...metadata, finalizers } })
}

/** Deletes the objects of these kinds that the owners control, as the garbage collector would. Names what remains. */
export async function removeDependents(
  client: LocalClient,
  cluster: string,
  kinds: readonly Kind[],
  owners: readonly KubeObject[],
): Promise<string[]> {
  const remaining: string[] = []
  const namespace = owners[0]?.metadata.namespace
  for (const kind of namespace ? kinds : []) {
    for await (const { object, address, isDeleting } of client.scan(kind, { cluster, namespace })) {
      if (!owners.some((owner) => isControlledBy(object, owner))) continue
      const preconditions = { uid: object.metadata.uid }
      const isGone = !isDeleting && (await client.delete(kind, address, { preconditions }))
      if (!isGone) remaining.push(`${kind.kind} ${address.name}`)
    }
  }
  return remaining
}

/** Deletes an object that would go on having its effect for as long as a tenant's finalizer held it. */
export async function purge(client: LocalClient, kind: Kind, address: Address): Promise<void> {
  if (await client.delete(kind, address)) return
  await client.change(kind, address, ({ metadata }) => (metadata.finalizers = undefined))
}
