import type { KubeObject } from '../../apis/meta.js'
import type { Address, Cluster } from '../cluster/cluster.js'
import { isOurApply, withSoleOwnership } from '../cluster/ownership.js'

const isApplied = ({ metadata }: KubeObject) => metadata.managedFields?.some(isOurApply) ?? false

const onto = ({ metadata: { uid, resourceVersion } }: KubeObject, object: KubeObject): KubeObject => ({
  ...object,
  metadata: { ...object.metadata, uid, resourceVersion },
})

/** The fields change hands before the marks appear, so that a crash in between leaves an adoption still to be made. */
async function takeOver(cluster: Cluster, address: Address, object: KubeObject, live: KubeObject) {
  const preview = await cluster.apply(address, onto(live, object), 'All')
  const { uid, resourceVersion } = live.metadata
  const managedFields = withSoleOwnership(preview.metadata)
  const handedOver = await cluster.patchMetadata(address, { uid, resourceVersion, managedFields })
  return cluster.apply(address, onto(handedOver, object))
}

/** Writes `object` over `live`, which a fresh read has shown, and over nothing that has come in its place since. */
export async function writeCopy(
  cluster: Cluster,
  address: Address,
  object: KubeObject,
  live: KubeObject | undefined,
  adopts: boolean,
): Promise<KubeObject> {
  if (live && !adopts && isApplied(live)) return cluster.apply(address, object)
  if (live) return takeOver(cluster, address, object, live)
  const created = await cluster.create(address, object)
  return isApplied(created) ? created : takeOver(cluster, address, object, created)
}
