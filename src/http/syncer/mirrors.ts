/** A target's mirrors, as its syncer reads and writes them. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { MIRROR_ANNOTATION, MIRROR_LABEL, type MirrorReport } from '../../../apis/cellplane/mirror.js'
import { CLUSTER_ANNOTATION } from '../../../apis/tenancy/workspace.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import { storageApi, subjectOf } from '../../registry/api.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { list } from '../../registry/listing.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { TargetIndex } from '../../registry/orders/target-index.js'
import type { Stored } from '../../registry/stored.js'
import { labelRouter } from '../../registry/watching.js'
import { errors } from '../../runtime/errors.js'
import { readObject } from '../body.js'
import type { Exchange } from '../exchange.js'
import { sendList } from '../responses.js'
import { isSet } from '../url.js'
import { wholeView } from '../views.js'
import { streamWatch } from '../watch-stream.js'
import { readMirrorReport } from './messages.js'
import { readOwn, replaced } from './orders.js'

export interface MirrorParts {
  client: LocalClient
  index: TargetIndex
  recordMirror(
    this: void,
    about: { cluster: string; delivery: Delivery; kind: Kind },
    sent: MirrorReport,
  ): Promise<void>
}

interface MirrorCall extends MirrorParts {
  exchange: Exchange
  target: TargetRef
}

const byTarget = labelRouter(MIRROR_LABEL)

function markOf({ address, object: { apiVersion, kind, metadata } }: Stored) {
  const { name, namespace, uid, resourceVersion } = metadata
  const mark = metadata.annotations?.[MIRROR_ANNOTATION] ?? ''
  const annotations = { [MIRROR_ANNOTATION]: mark, [CLUSTER_ANNOTATION]: address.cluster }
  const labels = { [MIRROR_LABEL]: metadata.labels?.[MIRROR_LABEL] ?? '' }
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion, labels, annotations } }
}

export async function serveMirrors({ exchange, client, index, target }: MirrorCall, kind: Kind): Promise<void> {
  const { registry } = client
  const api = storageApi(kind)
  const matches = (stored: Stored) => stored.labels?.[MIRROR_LABEL] === target.uid
  const view = wholeView(api, markOf)
  if (isSet(exchange.query, 'watch')) {
    return streamWatch(exchange, registry, { api, matches }, view, { by: byTarget, value: target.uid })
  }
  const revision = await registry.store.revision()
  async function* pages() {
    for (const scope of await index.namespacesOn(target.uid)) {
      yield* list(registry.store, { api, matches, ...scope }, { revision })
    }
  }
  return sendList(exchange, { metadata: { resourceVersion: String(revision) }, pages: pages() }, view)
}

/** Its own Delivery is what lets a syncer into a namespace. */
export async function putMirror({ exchange, client, target, recordMirror }: MirrorCall, kind: Kind, order: Address) {
  const delivery = await readOwn(client, target, order)
  const report = await readMirrorReport((await readObject(exchange)).value)
  const { action, clusterScoped, resource } = delivery.spec
  if (delivery.metadata.uid !== report.uid || action === 'Release') throw replaced(order)
  if (clusterScoped || resource === 'namespaces') throw errors.badRequest('the order is for nothing in a namespace')
  await recordMirror({ cluster: order.cluster, delivery, kind }, report)
}

/** Any other object is as good as absent. */
export async function deleteMirror({ exchange, client, target }: MirrorCall, kind: Kind, address: Address) {
  const { labels, uid } = (await client.get(kind, address))?.metadata ?? {}
  if (labels?.[MIRROR_LABEL] !== target.uid || uid !== exchange.query.get('uid')) {
    throw errors.notFound(subjectOf(storageApi(kind), address.name))
  }
  await client.delete(kind, address, { preconditions: { uid }, propagationPolicy: 'Background' })
}
