/** `/services/syncer/<cluster>/<target>/<uid>`: one target's share of the hub, and nothing else. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { MIRRORED_RESOURCES } from '../../../apis/cellplane/mirror.js'
import { GROUP, labels } from '../../../apis/cellplane/names.js'
import { apiVersionOfOffer, CLUSTER_UID_HEADER, syncerPaths } from '../../../apis/cellplane/syncer-protocol.js'
import { PATH_ANNOTATION } from '../../../apis/tenancy/workspace.js'
import {
  addressOfTarget,
  syncTargets,
  type SyncedResource,
  type SyncTarget,
  type TargetRef,
} from '../../../apis/workload/sync-target.js'
import { shapeOf } from '../../../schemas/shape.js'
import { findApi, storageApi } from '../../registry/api.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { mirroredKinds } from '../../registry/kinds/mirrored.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { list } from '../../registry/listing.js'
import type { Stored } from '../../registry/stored.js'
import { labelRouter } from '../../registry/watching.js'
import { errors } from '../../runtime/errors.js'
import { readObject } from '../body.js'
import type { Exchange, Service } from '../exchange.js'
import { listOptions } from '../options.js'
import { sendJson, sendList } from '../responses.js'
import type { Switchboard } from '../tunnel/switchboard.js'
import { announceCalls, answerCall } from '../tunnel/syncer-side.js'
import { isSet, parseResourcePath, splitWorkspace } from '../url.js'
import { wholeView, withWorkspace } from '../views.js'
import { streamWatch } from '../watch-stream.js'
import { pulledName, recordPull } from './connections.js'
import { readOrderReport, readPullReport, readStampRequest, readTargetReport } from './messages.js'
import { deleteMirror, putMirror, serveMirrors, type MirrorParts } from './mirrors.js'
import { confirmRemoval, orderOf, recordOrderReport } from './orders.js'
import { nextStamp } from './stamps.js'
import { checkCluster, recordTargetReport, renewLease, type ReportKeepers } from './target-reports.js'
import { workspacePathOf } from './workspace-path.js'

export interface SyncerTimers {
  /** How often syncers are asked to renew their Lease. */
  heartbeatMs: number
  /** After so long without a renewal, a target is not Ready. */
  silenceMs: number
}

export interface EndpointParts extends ReportKeepers, MirrorParts {
  timers: SyncerTimers
  switchboard: Switchboard
  kindOfOffer(this: void, cluster: string, offer: SyncedResource): Promise<Kind | undefined>
}

/** By method and path, as in `GET /clusters/…`. The syncer has been authorized, and tied to its cluster. */
export type SyncerRoutes = Map<string, (call: SyncerCall) => Promise<void>>

export interface SyncerCall extends EndpointParts {
  exchange: Exchange
  target: TargetRef
  object: SyncTarget
}

const byTarget = labelRouter(labels.targetUID)

async function serveTarget({ exchange, client, target }: SyncerCall): Promise<void> {
  const api = storageApi(syncTargetKind)
  const matches = ({ object }: Stored) => object.metadata.uid === target.uid
  const selection = { api, ...addressOfTarget(target), matches }
  const path = await workspacePathOf(client, target.cluster)
  const view = wholeView(api, (stored) => {
    const { metadata, ...rest } = withWorkspace(stored)
    return { ...rest, metadata: { ...metadata, annotations: { ...metadata.annotations, [PATH_ANNOTATION]: path } } }
  })
  if (isSet(exchange.query, 'watch')) return streamWatch(exchange, client.registry, selection, view)
  const listing = list(client.registry.store, selection, listOptions(exchange.query))
  return sendList(exchange, { metadata: listing.metadata, pages: listing }, view)
}

function serveOrders({ exchange, client, target, index }: SyncerCall): Promise<void> {
  const api = storageApi(deliveryKind)
  const matches = (stored: Stored) => stored.labels?.[labels.targetUID] === target.uid
  const view = wholeView(api, (stored) => orderOf(client, stored as Stored<Delivery>))
  if (isSet(exchange.query, 'watch')) {
    return streamWatch(exchange, client.registry, { api, matches }, view, { by: byTarget, value: target.uid })
  }
  const listing = index.list(target.uid, listOptions(exchange.query))
  return sendList(exchange, { metadata: listing.metadata, pages: listing }, view)
}

async function serveShape({ exchange, target, object, kindOfOffer }: SyncerCall): Promise<void> {
  const [group = '', resource = '', version = ''] = ['group', 'resource', 'version'].map(
    (name) => exchange.query.get(name) ?? '',
  )
  const offer = object.status?.syncedResources?.find((it) => it.group === group && it.resource === resource)
  const kind = offer && (await kindOfOffer(target.cluster, offer))
  const api = kind && findApi(kind, apiVersionOfOffer(group, version))
  if (!api) throw errors.notFound({ group, resource, name: version })
  sendJson(exchange, 200, shapeOf(api.version.schema()))
}

const routes: SyncerRoutes = new Map([
  [`GET ${syncerPaths.target}`, serveTarget],
  [`GET ${syncerPaths.orders}`, serveOrders],
  [`GET ${syncerPaths.shapes}`, serveShape],
  [`GET ${syncerPaths.calls}`, announceCalls],
  [`GET ${syncerPaths.answers}`, answerCall],
  [
    `POST ${syncerPaths.reports}`,
    async ({ exchange, target, object, ...keepers }) => {
      await recordTargetReport(keepers, target, object, await readTargetReport((await readObject(exchange)).value))
      sendJson(exchange, 200, {})
    },
  ],
  [
    `POST ${syncerPaths.stamps}`,
    async ({ exchange, client, target, object }) => {
      sendJson(
        exchange,
        200,
        await nextStamp(client, target, object, await readStampRequest((await readObject(exchange)).value)),
      )
    },
  ],
  [
    `POST ${syncerPaths.heartbeats}`,
    async ({ exchange, client, target, timers }) => {
      await renewLease(client, target, timers.silenceMs)
      sendJson(exchange, 200, { intervalMs: timers.heartbeatMs })
    },
  ],
])

type ObjectRoute = (call: SyncerCall, address: Address) => Promise<object | void>

const bodyOf = async ({ exchange }: SyncerCall) => (await readObject(exchange)).value

/** By method, resource and subresource: the routes about one Delivery or mirror. */
const objectRoutes = new Map<string, ObjectRoute>([
  [
    'PUT deliveries/status',
    async (call, at) => recordOrderReport(call.client, call.target, at, await readOrderReport(await bodyOf(call))),
  ],
  [
    'PUT deliveries/connection',
    async (call, at) => recordPull(call.client, call.target, at, await readPullReport(await bodyOf(call))),
  ],
  ['GET deliveries/connection', ({ client, target }, at) => pulledName(client, target, at)],
  [
    'DELETE deliveries/',
    ({ client, target, exchange }, at) => confirmRemoval(client, target, at, exchange.query.get('uid')),
  ],
])

for (const resource of MIRRORED_RESOURCES) {
  const kind = mirroredKinds[resource]
  routes.set(`GET ${syncerPaths.mirrors(resource)}`, (call) => serveMirrors(call, kind))
  objectRoutes.set(`PUT deliveries/${resource}`, (call, at) => putMirror(call, kind, at))
  objectRoutes.set(`DELETE mirrors/${resource}`, (call, at) => deleteMirror(call, kind, at))
}

async function answerAboutObject(call: SyncerCall, segments: string[]): Promise<void> {
  const { exchange } = call
  const { workspace: cluster, rest } = splitWorkspace(segments)
  const { group, namespace, name, resource, subresource = '' } = parseResourcePath(rest) ?? {}
  const route = objectRoutes.get(`${exchange.request.method} ${resource}/${subresource}`)
  if (!route || group !== GROUP || !namespace || !name) throw errors.noSuchRoute()
  sendJson(exchange, 200, (await route(call, { cluster, namespace, name })) ?? {})
}

export function syncerEndpoint(parts: EndpointParts, furtherRoutes: SyncerRoutes): Service {
  const { client } = parts
  return async (exchange, [cluster = '', name = '', uid = '', ...segments]) => {
    const { request, session } = exchange
    const target = { cluster, name, uid }
    await session.requireSync(target)
    const route = `${request.method} /${segments.join('/')}`
    const verb = request.method === 'GET' && isSet(exchange.query, 'watch') ? 'watch' : request.method.toLowerCase()
    await exchange.turn.take(cluster, route === `POST ${syncerPaths.heartbeats}` ? 'heartbeat' : verb)
    const object = await client.get(syncTargetKind, addressOfTarget(target))
    if (object?.metadata.uid !== uid)
      throw errors.notFound({ group: syncTargets.group, resource: syncTargets.plural, name })
    const claimed = request.headers[CLUSTER_UID_HEADER]
    if (typeof claimed === 'string') await checkCluster(client, target, object.status?.clusterUID, claimed)

    const bookmarkSeconds = Number(exchange.query.get('bookmarkSeconds'))
    if (bookmarkSeconds >= 1 && bookmarkSeconds < 60) exchange.bookmarkMs = bookmarkSeconds * 1000

    const call = { ...parts, exchange, target, object }
    await ((routes.get(route) ?? furtherRoutes.get(route))?.(call) ?? answerAboutObject(call, segments))
  }
}
