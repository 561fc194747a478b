import { once } from 'node:events'
import type { OutgoingHttpHeaders } from 'node:http'
import type { Selection } from '../registry/selection.js'
import type { Registry } from '../registry/registry.js'
import { watch, type WatchEvent, type WatchQuery } from '../registry/watching.js'
import { ApiError } from '../runtime/errors.js'
import type { Exchange } from './exchange.js'
import { watchOptions } from './options.js'
import { jsonPieces, type Pieces, type View } from './views.js'

const BOOKMARK_INTERVAL_MS = 60_000
const LONGEST_TIMEOUT_SECONDS = 3600
const EVENT_END = Buffer.from('}\n')

const event = (type: string, object: Pieces): Pieces => [
  Buffer.from(`{"type":"${type}","object":`),
  ...object,
  EVENT_END,
]

function bookmark(view: View, revision: number, annotations?: Record<string, string>): Pieces {
  return event('BOOKMARK', jsonPieces({ ...view.type, metadata: { resourceVersion: String(revision), annotations } }))
}

/** Answers with the selection's events until the client leaves, the time is up or the server shuts down. */
export async function streamWatch(
  { request, reply, query, closing }: Exchange,
  { store, catalog }: Registry,
  selection: Selection,
  view: View,
  route?: WatchQuery['route'],
): Promise<void> {
  const options = watchOptions(query)
  const stop = new AbortController()
  const end = () => stop.abort()
  const { signal } = stop
  const watching = watch(store, selection, { ...options, route, signal, onOverflow: end })
  const response = reply.raw

  let isBusy = false
  const markProgress = () => {
    const revision = watching.progress()
    if (options.bookmarks && revision && !isBusy) response.write(Buffer.concat(bookmark(view, revision)))
  }
  const encode = async (next: WatchEvent): Promise<Pieces> => {
    if (next.type !== 'INITIAL_EVENTS_END') return event(next.type, await view.object(next.stored))
    return options.marksInitialEvents ? bookmark(view, next.revision, { 'k8s.io/initial-events-end': 'true' }) : []
  }
  const endWithBookmark = () => {
    if (!signal.aborted) markProgress()
    end()
  }

  reply.hijack()
  response.writeHead(200, { ...(reply.getHeaders() as OutgoingHttpHeaders), 'content-type': 'application/json' })
  response.flushHeaders()
  response.once('close', end)
  closing.addEventListener('abort', endWithBookmark, { signal })
  if (selection.cluster) catalog.onRedefined(selection.cluster, selection.api.kind, signal, endWithBookmark)
  const seconds = Math.min(options.timeoutSeconds || Infinity, LONGEST_TIMEOUT_SECONDS)
  const timers = [
    setTimeout(endWithBookmark, Math.max(seconds, 0) * 1000),
    setInterval(markProgress, BOOKMARK_INTERVAL_MS),
  ]
  if (closing.aborted || request.raw.socket.destroyed) end()
  try {
    for await (const batch of watching) {
      isBusy = true
      const pieces: Pieces = []
      for (const next of batch) pieces.push(...(await encode(next)))
      const hasRoom = pieces.length === 0 || response.write(Buffer.concat(pieces))
      if (!hasRoom) await once(response, 'drain', { signal })
      isBusy = false
    }
  } catch (error) {
    if (error instanceof ApiError) response.write(Buffer.concat(event('ERROR', jsonPieces(error.toStatus()))))
    else if (!signal.aborted) throw error
  } finally {
    timers.forEach((timer) => clearTimeout(timer))
    // An orderly end would wait, with all that is buffered, for a reader that may never read again.
    if (signal.aborted && isBusy) response.destroy()
    else response.end()
    end()
  }
}
