import type { MirroredResource, MirrorMark, MirrorReport } from '../apis/cellplane/mirror.js'
import {
  CLUSTER_UID_HEADER,
  syncerPaths,
  type HeartbeatReply,
  type OrderReport,
  type Shape,
  type StampReply,
  type StampRequest,
  type TargetReport,
} from '../apis/cellplane/syncer-protocol.js'
import type { GroupResource } from '../apis/meta.js'
import { ApiClient, hasCode, type Connection } from '../src/runtime/client.js'
import type { HeldOrder } from './orders/book.js'

/** Well below the silence after which a target is not Ready, so that one lost connection does not cost its health. */
const HEARTBEAT_TIMEOUT_MS = 10_000

/** Where a mirror is on the hub, and what it says of its source. */
export interface HubMirror {
  workspace: string
  namespace: string
  name: string
  uid: string
  mark?: MirrorMark
}

/** The syncer's endpoint on the hub. */
export class Hub {
  readonly client: ApiClient

  /** Without `clusterUID` it is good only for saying that the cluster cannot be reached. */
  constructor(connection: Connection, clusterUID?: string) {
    this.client = new ApiClient({
      ...connection,
      multiplexes: true,
      pacesBookmarks: true,
      get server() {
        return connection.server
      },
      async credentials() {
        const credentials = await connection.credentials()
        if (clusterUID === undefined) return credentials
        return { ...credentials, headers: { ...credentials.headers, [CLUSTER_UID_HEADER]: clusterUID } }
      },
    })
  }

  heartbeat(): Promise<HeartbeatReply> {
    return this.client.request('POST', syncerPaths.heartbeats, { body: {}, timeoutMs: HEARTBEAT_TIMEOUT_MS })
  }

  stamp(request: StampRequest): Promise<StampReply> {
    return this.client.request('POST', syncerPaths.stamps, { body: request })
  }

  /** 'absent' for a version that the hub lacks, which a target's preferences may name. */
  async shape({ group, resource }: GroupResource, version: string): Promise<Shape | 'absent'> {
    try {
      return await this.client.request<Shape>('GET', syncerPaths.shapes, { query: { group, resource, version } })
    } catch (error) {
      if (hasCode(error, 404) && error.details?.name === version) return 'absent'
      throw error
    }
  }

  async reportTarget(report: TargetReport): Promise<void> {
    await this.client.text('POST', syncerPaths.reports, { body: report })
  }

  /** False if the order has been replaced. */
  reportOrder(order: HeldOrder, report: OrderReport): Promise<boolean> {
    return unlessReplaced(this.client.text('PUT', `${pathOf(order)}/status`, { body: report }))
  }

  /** False if the order has been replaced, or another write got in between. */
  putMirror(order: HeldOrder, resource: MirroredResource, report: Omit<MirrorReport, 'uid'>): Promise<boolean> {
    return unlessReplaced(
      this.client.text('PUT', `${pathOf(order)}/${resource}`, { body: { ...report, uid: order.uid } }),
    )
  }

  /** False if it is gone, or another has its name. */
  deleteMirror(resource: MirroredResource, { workspace, namespace, name, uid }: HubMirror): Promise<boolean> {
    const path = syncerPaths.mirror(workspace, namespace, resource, encodeURIComponent(name))
    return unlessReplaced(this.client.text('DELETE', path, { query: { uid } }))
  }

  /** False if the order has been replaced. */
  confirmRemoval(order: HeldOrder): Promise<boolean> {
    return unlessReplaced(this.client.text('DELETE', pathOf(order), { query: { uid: order.uid } }))
  }
}

const pathOf = (order: HeldOrder) => syncerPaths.order(order.workspace, order.hubNamespace, order.name)

async function unlessReplaced(request: Promise<unknown>): Promise<boolean> {
  try {
    await request
    return true
  } catch (error) {
    if (hasCode(error, 404, 409)) return false
    throw error
  }
}
