/** Answers the one request that the hub sends over a connection. */
import type { IncomingMessage, ServerResponse } from 'node:http'
import { DEBUG_MANAGER, POD_UID_HEADER } from '../../apis/cellplane/tunnel.js'
import { hasCode } from '../../src/runtime/client.js'
import { ApiError, errors, messageOf } from '../../src/runtime/errors.js'
import { isObject, valueAt } from '../../src/runtime/json.js'
import { limits } from '../../src/runtime/limits.js'
import { ask, handshakeOf, passBack, readText } from '../../src/runtime/relay.js'
import { canSwitch } from '../../src/runtime/upgrades.js'
import { collectionPath, isUnservedPath, namespaceAddress, type Cluster } from '../cluster/cluster.js'
import { missingRightsIn } from '../health.js'
import { namespaceSlot, type OrderBook } from '../orders/book.js'
import type { Self } from '../orders/standing.js'
import { isOpenTo, readCall, refusal, type PodCall } from './admit.js'

interface Gateway {
  cluster: Cluster
  book: OrderBook
  self: Self
  isPaused: boolean
}

const PODS = { apiVersion: 'v1', resource: 'pods', kind: 'Pod', namespaced: true }

const pathOf = ({ namespace, name, subresource }: PodCall) =>
  `${collectionPath(PODS, namespace)}/${name}/${subresource}`

/** From fresh reads. */
async function checkPod({ cluster, book, self }: Gateway, call: PodCall, uid: unknown): Promise<void> {
  const { workspace, namespace, name } = call
  const orders = book.inSlot(namespaceSlot(namespace))
  const found = orders.length > 0 && (await cluster.read(namespaceAddress(namespace)))
  if (!found || !isOpenTo(workspace, found, orders, self)) {
    throw refusal(`the syncer does not hold the namespace "${namespace}" for this workspace`)
  }
  const pod = await cluster.readWhole({ endpoint: PODS, namespace, name })
  if (!pod || pod.metadata.uid !== uid) throw errors.notFound({ group: '', resource: 'pods', name })
}

async function readContainers(request: IncomingMessage): Promise<unknown[]> {
  const text = await readText(request, limits.requestBodyBytes)
  const sent: unknown = await Promise.resolve(text ?? '')
    .then(JSON.parse)
    .catch(() => undefined)
  if (Array.isArray(sent) && sent.every((it) => isObject(it) && typeof it.name === 'string')) return sent as unknown[]
  throw errors.badRequest('the body is not a list of containers')
}

async function addContainers(gateway: Gateway, call: PodCall, request: IncomingMessage): Promise<void> {
  if (gateway.isPaused) throw errors.unavailable('the target is paused, so nothing is written to its cluster')
  const ephemeralContainers = await readContainers(request)
  const answer = await gateway.cluster.client
    .request('PATCH', pathOf(call), {
      body: { metadata: { uid: request.headers[POD_UID_HEADER] }, spec: { ephemeralContainers } },
      contentType: 'application/strategic-merge-patch+json',
      query: { ...Object.fromEntries(call.query), fieldManager: DEBUG_MANAGER, fieldValidation: 'Strict' },
    })
    .catch((error: unknown) => {
      if (!isUnservedPath(error)) throw error
    })
  // Before 1.22 the subresource, if it is served at all, has a kind of its own, which ignores this patch.
  if (valueAt(answer, ['kind']) === 'Pod') return
  throw errors.badRequest(
    'the cluster has no ephemeral containers, which are on by default from Kubernetes 1.23; debug a copy with --copy-to',
  )
}

export async function serveCall(
  gateway: Gateway,
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
) {
  const { method = '', url = '' } = request
  const isUpgrade = canSwitch(response)
  const call = readCall(method, url, isUpgrade)
  await checkPod(gateway, call, request.headers[POD_UID_HEADER])
  if (call.subresource === 'ephemeralcontainers')
    return addContainers(gateway, call, request).then(() => response.end())
  const path = `${pathOf(call)}?${call.query.toString()}`
  const headers = isUpgrade ? handshakeOf(request) : {}
  await passBack(await ask(gateway.cluster.client.connection, { method, path, headers, signal }), response, signal)
}

export function failureOf(error: unknown): ApiError {
  const [right] = hasCode(error, 403) ? missingRightsIn([error.message]) : []
  if (right) return refusal(`the cluster does not let the syncer ${right}; a new manifest has that right`)
  return error instanceof ApiError ? error : errors.unavailable(messageOf(error))
}
