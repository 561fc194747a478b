/** The namespace of a Cluster, in which its objects are made with the rights of its authors. */
import { annotations } from '../../../apis/cellplane/names.js'
import type { Cluster } from '../../../apis/cluster/cluster.js'
import { CLUSTER_NAME_LABEL, CLUSTER_SECRET_TYPE } from '../../../apis/cluster/common.js'
import type { NestedControlPlane } from '../../../apis/cluster/control-plane.js'
import type { Condition, KubeObject, ObjectMeta } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import type { AuthorClient } from '../../registry/author-client.js'
import type { Kind } from '../../registry/kind.js'
import { configMapKind } from '../../registry/kinds/core/config-map.js'
import type { Secret } from '../../registry/kinds/core/secret.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Issuer } from './issuer.js'
import { Obstacle } from './obstacle.js'
import { isControlledBy, linkTo } from './ownership.js'

export interface Site {
  client: LocalClient
  issuer: Issuer
  author: AuthorClient
  /** The id of the workspace. */
  cluster: string
  namespace: string
  owner: Cluster
  plane: NestedControlPlane
  /** What has been found out so far. It is recorded even if a later step fails. */
  status: Omit<NonNullable<NestedControlPlane['status']>, 'conditions'>
  conditions: Condition[]
  /** Asks for another look at this time, in epoch milliseconds. */
  renewAt(this: void, time: number): void
}

export type Manifest = { metadata: ObjectMeta } & Record<string, unknown>

export const STAYS_ON_HUB = { [annotations.skipSync]: 'true' }

export const nameIn = ({ owner }: Pick<Site, 'owner'>, suffix: string): string => `${owner.metadata.name}-${suffix}`

export async function read<T extends KubeObject>(site: Site, kind: Kind<T>, name: string): Promise<T | undefined> {
  const found = await site.author.get<T>(storageApi(kind), { namespace: site.namespace, name })
  if (found?.metadata.deletionTimestamp) throw new Obstacle('Deleting', `${kind.kind} ${name} is being deleted`)
  return found
}

export const nameTaken = ({ kind, metadata }: KubeObject): Obstacle =>
  new Obstacle('NameTaken', `${kind} ${metadata.name} exists, and was not made for this control plane`)

/** Applies an object for its owner, unless the name is another's. */
export async function put<T extends KubeObject>(
  site: Site,
  kind: Kind<T>,
  manifest: Manifest,
  { owner = site.plane, dryRun }: { owner?: KubeObject; dryRun?: boolean } = {},
): Promise<T> {
  const { author, namespace } = site
  const found = await read(site, kind, manifest.metadata.name)
  if (found && !isControlledBy(found, owner)) throw nameTaken(found)
  const labels = { ...manifest.metadata.labels, [CLUSTER_NAME_LABEL]: site.owner.metadata.name }
  const metadata = { ...manifest.metadata, namespace, labels, ownerReferences: [linkTo(owner)] }
  return author.apply<T>(storageApi(kind), { ...manifest, metadata }, { dryRun })
}

export const secretManifest = (name: string, texts: Record<string, string>, marks: Record<string, string>) => ({
  metadata: { name, annotations: marks },
  type: CLUSTER_SECRET_TYPE,
  data: Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')])),
})

export const textIn = (secret: Secret | undefined, key: string): string =>
  Buffer.from(secret?.data?.[key] ?? '', 'base64').toString()

/** Says how to reach the control plane. It also gets the namespace its targets, for an empty one has none. */
export async function publish(site: Site, server: string, authority: string): Promise<void> {
  const data = { server, 'ca.crt': authority }
  await put(site, configMapKind, { metadata: { name: nameIn(site, 'cluster-info') }, data })
}
