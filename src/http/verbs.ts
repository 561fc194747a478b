/** From an HTTP request on a resource to the registry's verb, and back. */
import { hasMirrorLabel } from '../../apis/cellplane/mirror.js'
import type { Status } from '../../apis/meta.js'
import { subjectOf } from '../registry/api.js'
import { create } from '../registry/creating.js'
import { remove } from '../registry/deleting.js'
import { checkNotAhead, list, type Listing } from '../registry/listing.js'
import { patch } from '../registry/patching.js'
import { readStored, type ObjectRequest, type Registry } from '../registry/registry.js'
import { writeScale } from '../registry/scale.js'
import { select, type Selection } from '../registry/selection.js'
import type { Stored } from '../registry/stored.js'
import { update } from '../registry/updating.js'
import { errors, hasReason } from '../runtime/errors.js'
import { noteForAudit } from './audit/index.js'
import { readObject, readPatch } from './body.js'
import type { Exchange } from './exchange.js'
import { deleteOptions, listOptions, revisionOf, selectorsOf, writeOptions } from './options.js'
import { sendJson, sendList, sendPieces } from './responses.js'
import { isSet } from './url.js'
import type { View } from './views.js'
import { streamWatch } from './watch-stream.js'

export const ALL_WORKSPACES = '*'

export interface Call {
  exchange: Exchange
  registry: Registry
  request: ObjectRequest
  view: View
  /** Reads see these objects alone. */
  only?: (stored: Stored) => boolean
}

function sendObject({ exchange, view }: Call, code: number, stored: Stored): void | Promise<void> {
  const pieces = view.object(stored)
  return Array.isArray(pieces)
    ? sendPieces(exchange, code, pieces)
    : pieces.then((read) => sendPieces(exchange, code, read))
}

function selectionOf({ exchange, request, only }: Call): Selection {
  const { api, cluster, namespace, name } = request
  const selection = select(
    api,
    { cluster: cluster === ALL_WORKSPACES ? undefined : cluster, namespace },
    selectorsOf(exchange.query),
  )
  const { matches } = selection
  if (only) selection.matches = (stored) => only(stored) && (matches?.(stored) ?? true)
  return name ? { ...selection, name } : selection
}

async function startListing(call: Call): Promise<Listing> {
  const options = listOptions(call.exchange.query)
  const selection = selectionOf(call)
  await checkNotAhead(call.registry.store, options.notOlderThan)
  return list(call.registry.store, selection, { ...options, inPassing: true })
}

async function get(call: Call): Promise<void> {
  const { exchange, registry, request } = call
  const revision = revisionOf(exchange.query)
  if (revision) await checkNotAhead(registry.store, revision)
  const stored = await readStored(registry.store, request.api.kind, request)
  if (!stored || call.only?.(stored) === false) throw errors.notFound(subjectOf(request.api, request.name))
  return sendObject(call, 200, stored)
}

async function post(call: Call): Promise<void> {
  const { exchange, registry, request } = call
  const body = await readObject(exchange, request.api.kind)
  const stored = await create(registry, request, body.value, writeOptions(exchange, 'CreateOptions', body))
  noteForAudit(exchange.request, { name: stored.address.name })
  await sendObject(call, 201, stored)
}

async function put(call: Call): Promise<void> {
  const { exchange, registry, request } = call
  const isScale = request.subresource === 'scale'
  const body = await readObject(exchange, isScale ? undefined : request.api.kind)
  const options = writeOptions(exchange, 'UpdateOptions', body)
  if (isScale) return sendJson(exchange, 200, await writeScale(registry, request, { body: body.value }, options))
  const { stored, created } = await update(registry, request, body.value, options)
  await sendObject(call, created ? 201 : 200, stored)
}

async function patchOne(call: Call): Promise<void> {
  const { exchange, registry, request } = call
  const sent = { ...(await readPatch(exchange, request.api.kind)), force: isSet(exchange.query, 'force') }
  const options = writeOptions(exchange, 'PatchOptions', sent)
  if (request.subresource === 'scale')
    return sendJson(exchange, 200, await writeScale(registry, request, sent, options))
  const { stored, created } = await patch(registry, request, sent, options)
  await sendObject(call, created ? 201 : 200, stored)
}

async function deleteOne(call: Call): Promise<void> {
  const { exchange, registry, request } = call
  const { acceptsDelay, ...options } = await deleteOptions(exchange)
  const { stored, gone } = await remove(registry, request, { ...options, warn: exchange.warn })
  const { group, kind } = request.api
  if (!gone || kind.returnsDeleted) return sendObject(call, !gone && acceptsDelay ? 202 : 200, stored)
  const details = { name: request.name, group: group || undefined, kind: kind.plural, uid: stored.object.metadata.uid }
  sendJson(exchange, 200, {
    kind: 'Status',
    apiVersion: 'v1',
    metadata: {},
    status: 'Success',
    details,
  } satisfies Status)
}

async function deleteCollection(call: Call): Promise<void> {
  const { exchange, registry, request, view } = call
  const options = await deleteOptions(exchange)
  const listing = await startListing(call)
  const removeListed = ({ address }: Stored) =>
    remove(registry, { ...request, ...address }, { ...options, warn: exchange.warn }).catch((error: unknown) => {
      if (!hasReason(error, 'NotFound')) throw error
    })
  const pages: Stored[][] = []
  for await (const page of listing) {
    const deletable = page.filter(
      ({ kind, labels }) => !kind.mirrors || kind.mirrors.deletesSource || !hasMirrorLabel(labels),
    )
    await Promise.all(deletable.map(removeListed))
    pages.push(deletable)
  }
  await sendList(exchange, { metadata: listing.metadata, pages }, view)
}

export const verbs: Record<string, (call: Call) => Promise<void>> = {
  get,
  async list(call) {
    const listing = await startListing(call)
    await sendList(call.exchange, { metadata: listing.metadata, pages: listing }, call.view)
  },
  watch: (call) => streamWatch(call.exchange, call.registry, selectionOf(call), call.view),
  create: post,
  update: put,
  patch: patchOne,
  delete: deleteOne,
  deletecollection: deleteCollection,
}
