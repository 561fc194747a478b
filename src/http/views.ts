/** The forms in which a client can ask to see objects: whole, as metadata, or as a Table. */
import type { KubeObject } from '../../apis/meta.js'
import { CLUSTER_ANNOTATION } from '../../apis/tenancy/workspace.js'
import { fromStorage, type Api } from '../registry/api.js'
import type { ObjectRequest } from '../registry/registry.js'
import { scaleOf } from '../registry/scale.js'
import { scaleApi } from '../registry/scale-api.js'
import type { Stored } from '../registry/stored.js'
import { tableLayout } from '../registry/table.js'
import { errors } from '../runtime/errors.js'
import { acceptedForm, ANSWER_TYPES } from './accept.js'
import type { Exchange } from './exchange.js'

/** JSON, in pieces that need not be joined. */
export type Pieces = Buffer[]

export interface View {
  /** One object, as an answer or in a watch event. */
  object(stored: Stored): Pieces | Promise<Pieces>
  /** A list up to and including the bracket that opens its items. */
  listStart: string
  item(stored: Stored): Pieces | Promise<Pieces>
  /** What a list's metadata holds unless the listing says otherwise. */
  listDefaults?: object
  /** What a watch's bookmarks are an empty one of. */
  type: { kind: string; apiVersion: string }
}

export const jsonPieces = (value: unknown): Pieces => [Buffer.from(JSON.stringify(value))]

const startOf = (fields: object, itemsName = 'items') => `${JSON.stringify(fields).slice(0, -1)},"${itemsName}":[`

type Reader = (stored: Stored) => KubeObject

/** Says which workspace an object is from, for those who read across workspaces. */
export function withWorkspace<T extends KubeObject>({ object, address }: Stored<T>): T {
  const annotations = { ...object.metadata.annotations, [CLUSTER_ANNOTATION]: address.cluster }
  return { ...object, metadata: { ...object.metadata, annotations } }
}

/** With no `read`, answers are assembled from the stored bytes. */
export function wholeView(api: Api, read?: (stored: Stored) => KubeObject | Promise<KubeObject>): View {
  const { kind, apiVersion } = api
  const encode = (withType: boolean) => {
    if (!read) return (stored: Stored) => stored.json(api, withType)
    return async (stored: Stored) => jsonPieces(fromStorage(api, await read(stored)))
  }
  return {
    object: encode(true),
    listStart: startOf({ kind: kind.listKind ?? `${kind.kind}List`, apiVersion }),
    item: encode(kind.custom ?? false),
    listDefaults: kind.custom ? { continue: '' } : undefined,
    type: { kind: kind.kind, apiVersion },
  }
}

const storedViews = new WeakMap<Api, View>()

function storedView(api: Api): View {
  let view = storedViews.get(api)
  if (!view) storedViews.set(api, (view = wholeView(api)))
  return view
}

const partial = ({ metadata }: KubeObject, apiVersion: string) => ({
  kind: 'PartialObjectMetadata',
  apiVersion,
  metadata,
})

function metadataView(api: Api, apiVersion: string, read: Reader): View {
  const object = (stored: Stored) => jsonPieces(partial(fromStorage(api, read(stored)), apiVersion))
  const listStart = startOf({ kind: 'PartialObjectMetadataList', apiVersion })
  return { object, item: object, listStart, type: { kind: 'PartialObjectMetadata', apiVersion } }
}

function tableView(api: Api, apiVersion: string, read: Reader, query: URLSearchParams): View {
  const include = query.get('includeObject') || 'Metadata'
  if (!['None', 'Metadata', 'Object'].includes(include)) {
    throw errors.badRequest(
      `Unable to convert to Table as requested: includeObject: Invalid value: ${JSON.stringify(include)}: must be 'Metadata', 'Object', 'None', or empty`,
    )
  }
  const layout = tableLayout(api)
  const type = { kind: 'Table', apiVersion }
  const row = (stored: Stored) => {
    const object = read(stored)
    const whole = include === 'None' ? undefined : fromStorage(api, object)
    const shown = whole && (include === 'Object' ? whole : partial(whole, apiVersion))
    return { cells: layout.cellsOf(object, Date.now()), object: shown ?? null }
  }
  // Of a watch's events, only the first describes the columns.
  let columnDefinitions: object[] | null = layout.columnDefinitions
  return {
    type,
    listStart: startOf({ ...type, columnDefinitions }, 'rows'),
    item: (stored) => jsonPieces(row(stored)),
    object(stored) {
      const { resourceVersion } = stored.object.metadata
      const table = { ...type, metadata: { resourceVersion }, columnDefinitions, rows: [row(stored)] }
      columnDefinitions = null
      return jsonPieces(table)
    },
  }
}

function readerFor({ api, subresource }: ObjectRequest, acrossWorkspaces: boolean): Reader | undefined {
  if (subresource === 'scale') return (stored) => scaleOf(api, stored.object)
  return acrossWorkspaces ? withWorkspace : undefined
}

export function negotiateView(
  exchange: Exchange,
  request: ObjectRequest,
  { acrossWorkspaces, isList }: { acrossWorkspaces: boolean; isList: boolean },
): View {
  const form = acceptedForm(exchange.request)
  if (!form) throw errors.notAcceptable(ANSWER_TYPES)
  const api = request.subresource === 'scale' ? scaleApi : request.api
  const special = readerFor(request, acrossWorkspaces)
  if (!form.shape) return special ? wholeView(api, special) : storedView(api)
  const { kind, apiVersion } = form.shape
  const read: Reader = special ?? ((stored) => stored.object)
  if (kind === 'Table') return tableView(api, apiVersion, read, exchange.query)
  if (kind.endsWith('List') !== isList) throw errors.wrongShape(kind, isList)
  return metadataView(api, apiVersion, read)
}
