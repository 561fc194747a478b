import { once } from 'node:events'
import type { OutgoingHttpHeaders } from 'node:http'
import { ROOT } from '../../apis/tenancy/workspace.js'
import type { Registry } from '../registry/registry.js'
import type { Selection } from '../registry/selection.js'
import { onCutOff } from '../registry/until-changed.js'
import { watch, type WatchEvent, type WatchQuery } from '../registry/watching.js'
import { untilWorkspaceIsGone } from '../registry/workspaces.js'
import { ApiError } from '../runtime/errors.js'
import { memoize } from '../runtime/memoize.js'
import { onAbortUntil } from '../runtime/signals.js'
import type { Exchange } from './exchange.js'
import { watchOptions, type WatchOptions } from './options.js'
import { onTurnToWrite } from './pacing.js'
import { jsonPieces, type Pieces, type View } from './views.js'

const BOOKMARK_INTERVAL_MS = 60_000
const LONGEST_TIMEOUT_SECONDS = 3600
/** Given, since the default reason is a new exception for each watch. */
const ENDED = new Error('the watch has ended')
const EVENT_END = Buffer.from('}\n')

const startOfEvent = memoize((type) => Buffer.from(`{"type":"${type}","object":`))

const event = (type: string, object: Pieces): Pieces => [startOfEvent(type), ...object, EVENT_END]

function bookmark(view: View, revision: number, annotations?: Record<string, string>): Pieces {
  return event('BOOKMARK', jsonPieces({ ...view.type, metadata: { resourceVersion: String(revision), annotations } }))
}

async function encode(batch: WatchEvent[], view: View, { marksInitialEvents }: WatchOptions): Promise<Buffer> {
  const pieces: Pieces = []
  for (const next of batch) {
    if (next.type !== 'INITIAL_EVENTS_END') {
      const object = view.object(next.stored)
      pieces.push(startOfEvent(next.type), ...(Array.isArray(object) ? object : await object), EVENT_END)
    } else if (marksInitialEvents)
      pieces.push(...bookmark(view, next.revision, { 'k8s.io/initial-events-end': 'true' }))
  }
  return Buffer.concat(pieces)
}

/** A watch must not outlast what its URL stood for, or it would stay silent about the objects that are there now. */
function onObsolete({ store, catalog }: Registry, { cluster, api }: Selection, signal: AbortSignal, end: () => void) {
  if (!cluster) return
  catalog.onRedefined(cluster, api.kind, signal, end)
  if (cluster !== ROOT) untilWorkspaceIsGone(store, cluster, signal).then(end, end)
}

function startTimers(
  { timeoutSeconds }: WatchOptions,
  tickMs: number,
  signal: AbortSignal,
  end: () => void,
  tick: () => void,
): void {
  const seconds = Math.min(timeoutSeconds || Infinity, LONGEST_TIMEOUT_SECONDS)
  const timers = [setTimeout(end, Math.max(seconds, 0) * 1000), setInterval(tick, tickMs)]
  signal.addEventListener('abort', () => timers.forEach((timer) => clearTimeout(timer)))
}

/** Answers with the selection's events until the client leaves or loses access, the time is up or the server shuts down. */
export async function streamWatch(
  { request, reply, query, closing, session, bookmarkMs = BOOKMARK_INTERVAL_MS }: Exchange,
  registry: Registry,
  selection: Selection,
  view: View,
  route?: WatchQuery['route'],
): Promise<void> {
  const options = watchOptions(query)
  const stop = new AbortController()
  const end = () => stop.abort(ENDED)
  const { signal } = stop
  const watching = watch(registry.store, selection, { ...options, route, signal, onOverflow: end })
  const response = reply.raw

  let [isBusy, isStalled, isEnding] = [false, false, false]
  let skipWait = () => {}
  const markProgress = () => {
    const revision = watching.progress()
    if (options.bookmarks && revision && !isBusy) response.write(Buffer.concat(bookmark(view, revision)))
  }
  // A turn later, so that events which the store has already handed out come before the bookmark.
  function endWithBookmark() {
    isEnding = true
    skipWait()
    setImmediate(() => {
      if (!signal.aborted) markProgress()
      end()
    })
  }

  reply.hijack()
  response.writeHead(200, { ...(reply.getHeaders() as OutgoingHttpHeaders), 'content-type': 'application/json' })
  response.flushHeaders()
  response.once('close', end)
  onAbortUntil(closing, signal, endWithBookmark)
  onObsolete(registry, selection, signal, endWithBookmark)
  // Silence would pass for no change, where another replica could tell more.
  onCutOff(registry.store, signal, endWithBookmark)
  startTimers(options, bookmarkMs, signal, endWithBookmark, markProgress)
  const untilConfirmed = session.follow(signal, end)
  if (closing.aborted || request.raw.socket.destroyed) end()
  try {
    for await (const batch of watching) {
      isBusy = true
      if (!isEnding) await new Promise<void>((resume) => onTurnToWrite((skipWait = resume)))
      await untilConfirmed()
      const lines = signal.aborted ? undefined : await encode(batch, view, options)
      isStalled = lines !== undefined && lines.length > 0 && !response.write(lines)
      if (isStalled) await once(response, 'drain', { signal })
      isBusy = isStalled = false
    }
  } catch (error) {
    if (error instanceof ApiError) response.write(Buffer.concat(event('ERROR', jsonPieces(error.toStatus()))))
    else if (!signal.aborted) throw error
  } finally {
    // An orderly end would wait, with all that is buffered, for a reader that may never read again.
    if (signal.aborted && isStalled) response.destroy()
    else response.end()
    end()
  }
}
