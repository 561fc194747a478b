import type { Member } from '../../../../apis/kro/records.js'
import type { KubeObject } from '../../../../apis/meta.js'
import type { AuthorClient } from '../../../registry/author-client.js'
import type { LocalClient } from '../../../registry/local-client.js'
import type { ObjectType, Query } from '../compile/resource.js'
import type { Attention } from '../interests.js'
import type { Connections } from './connections.js'

/** What one run of a reconciler works with. */
export interface Workplace {
  client: LocalClient
  connections: Connections
  attention: Attention
  cluster: string
}

export interface Reach extends Workplace {
  author: AuthorClient
  /** A cluster without a syncer is only read, and a write to it throws Pending with what it would have done. */
  isPaused?: boolean
}

export type Located = ObjectType & Pick<Member, 'namespace' | 'name'>

/** An API server that a graph writes to: the hub's workspace, or a cluster. Whatever is read there is also watched. */
export interface Site {
  /** What an inventory needs to find the site again. */
  mark: Pick<Member, 'kubeconfig' | 'isCanonical'>
  /** Throws if the kind is not served. */
  isNamespaced(type: ObjectType): Promise<boolean>
  read(type: ObjectType, query: Query): Promise<KubeObject[]>
  /** For an object that the graph writes. Undefined if it, or its kind, is absent. */
  find(member: Located): Promise<KubeObject | undefined>
  apply(object: KubeObject, existing: KubeObject | undefined): Promise<KubeObject>
  /** Spares a successor of the same name. */
  delete(existing: KubeObject): Promise<void>
}
