/** Writes mirrors: as a syncer reports their sources, and as the namespace around them changes. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { mirrorMarkOf, type MirrorMark, type MirrorReport, type RealObject } from '../../../apis/cellplane/mirror.js'
import type { KubeObject } from '../../../apis/meta.js'
import { isReady } from '../../../apis/workload/sync-target.js'
import { storageApi, subjectOf } from '../../registry/api.js'
import { decode } from '../../registry/decoding.js'
import type { Kind } from '../../registry/kind.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import type { LocalClient } from '../../registry/local-client.js'
import { saveMirror } from '../../registry/mirroring.js'
import { refusalOf } from '../../registry/orders/refusal.js'
import type { Stored } from '../../registry/stored.js'
import { errors } from '../../runtime/errors.js'
import { targetRefOf } from '../deliveries/names.js'
import { warnAbout } from '../events.js'
import { readTarget } from '../targets/read.js'
import { Home, type Place } from './home.js'
import { pictureOf } from './picture.js'

interface Content {
  source: KubeObject
  mark: MirrorMark
  delivery: Delivery
}

async function drop(client: LocalClient, { kind, address, object: { metadata } }: Stored): Promise<void> {
  const preconditions = { uid: metadata.uid, resourceVersion: metadata.resourceVersion }
  await client.delete(kind, address, { preconditions, propagationPolicy: 'Background' })
}

async function write(home: Home, kind: Kind, { name, present, outdated }: Place, content: Content): Promise<void> {
  const { client, namespace } = home
  const { source, mark, delivery } = content
  const [parent, delivered, target] = await Promise.all([
    home.parentOf(mark, delivery),
    home.delivered(delivery),
    readTarget(client, mark.target),
  ])
  const isTargetReady = target !== undefined && isReady(target)
  const mirror = pictureOf(kind, source, { namespace, name, mark, parent, delivered, isTargetReady })
  const replaced = present?.address.name === name ? present : undefined
  for (const other of [present, outdated]) if (other && other !== replaced) await drop(client, other)
  await saveMirror(client.registry, { ...home.addressOf(name), api: storageApi(kind) }, mirror, replaced)
}

/** `delivery` is the reporting syncer's own. */
export async function recordMirror(
  client: LocalClient,
  { cluster, delivery, kind }: { cluster: string; delivery: Delivery; kind: Kind },
  { object, parent, deletionRefused }: MirrorReport,
): Promise<void> {
  const { metadata, spec } = delivery
  const api = storageApi(kind)
  const request = { cluster, namespace: spec.namespace, name: '', api }
  const source = decode(request, object, { manager: '', fieldValidation: 'Ignore' })
  const { name, uid = '', resourceVersion: version } = source.metadata
  const real: RealObject = { target: targetRefOf(delivery), namespace: spec.namespace, name, uid }
  const home = await Home.of(client, cluster, metadata.namespace ?? '')
  const place = await home.placeOf(kind, real)
  if (!place) throw errors.alreadyExists(subjectOf(api, name))

  const old = place.present?.object
  const deletion = old && !deletionRefused ? mirrorMarkOf(old)?.deletion : undefined
  if (deletion) source.metadata.deletionTimestamp ??= old?.metadata.deletionTimestamp
  const isOperators = spec.identityHash ? true : undefined
  const mark = { ...real, delivery: metadata.name, parent, isOperators, version, deletion }
  await write(home, kind, place, { source, mark, delivery })
  if (!old || !deletionRefused) return
  const message = `the target ${spec.target} did not delete it: ${deletionRefused}`
  await warnAbout(client, cluster, old, {
    reason: 'DeletionRefused',
    message,
    occasion: old.metadata.deletionTimestamp ?? '',
  })
}

/** Brings a mirror's name, owner and health up to date, or drops it once nothing delivered stands behind it. */
export async function reviewMirror(home: Home, stored: Stored): Promise<void> {
  const { kind, object } = stored
  const mark = mirrorMarkOf(object)
  if (!mark) return
  const delivery = await home.client.get(deliveryKind, home.addressOf(mark.delivery))
  if (!delivery || delivery.spec.action === 'Release') return drop(home.client, stored)
  const place = await home.placeOf(kind, mark)
  if (!place?.present) return
  const source = place.present.object
  // One that can no longer be stored would go on looking current.
  const refusal = await refusalOf(write(home, kind, place, { source, mark: mirrorMarkOf(source) ?? mark, delivery }))
  if (refusal) await drop(home.client, place.present)
}
