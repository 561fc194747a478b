import type { Change, Entry, Store, Watch, WatchOptions } from '../storage/store.js'
import { prefixOf } from './keys.js'
import { checkNotAhead, list, revisionError } from './listing.js'
import type { Selection } from './selection.js'
import { labelsOfEntry, Stored } from './stored.js'

export { Overflow, type Change } from '../storage/store.js'

export interface ObjectEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED'
  stored: Stored
  /** What a MODIFIED event replaces. */
  previous?: Stored
}

/** Marks the end of the ADDED events that describe the state at the start. */
export interface InitialEventsEnd {
  type: 'INITIAL_EVENTS_END'
  revision: number
}

export type WatchEvent = ObjectEvent | InitialEventsEnd

export interface WatchQuery extends WatchOptions {
  /** Changes after this revision. Unset: after the newest. */
  after?: number
  /** Starts with an ADDED event for each object there is, and goes on from that snapshot. */
  initialEvents?: boolean
}

export interface Watching extends AsyncIterable<WatchEvent[]> {
  /** A revision to resume from once everything handed out is dealt with. Unset during the initial events. */
  progress(): number | undefined
}

/** Routes changes by a label that never changes, so that each reaches only the watchers of its value. */
export function labelRouter(label: string): (change: Change) => string | undefined {
  return ({ current, previous }) => {
    const entry = current ?? previous
    return entry && labelsOfEntry(entry)?.[label]
  }
}

function selected({ api, matches }: Selection, entry: Entry | undefined): Stored | undefined {
  const stored = entry && Stored.shared(api.kind, entry)
  return stored && (matches?.(stored) ?? true) ? stored : undefined
}

/** An object that starts or stops matching the selectors is ADDED or DELETED, as far as this watcher knows. */
function eventOf(selection: Selection, change: Change): ObjectEvent | undefined {
  const current = selected(selection, change.current)
  const previous = selected(selection, change.previous)
  if (current) return { type: previous ? 'MODIFIED' : 'ADDED', stored: current, previous }
  return previous && { type: 'DELETED', stored: previous.at(change.revision) }
}

export function watch(store: Store, selection: Selection, query: WatchQuery): Watching {
  let changes: Watch | undefined

  async function* events(): AsyncGenerator<WatchEvent[]> {
    let after = query.after ?? (await store.revision())
    if (query.initialEvents) {
      await checkNotAhead(store, after)
      const listing = list(store, selection)
      for await (const page of listing) {
        if (query.signal.aborted) return
        yield page.map((stored) => ({ type: 'ADDED', stored }))
      }
      after = Number(listing.metadata.resourceVersion)
      yield [{ type: 'INITIAL_EVENTS_END', revision: after }]
    }
    try {
      const route = query.route ?? selection.route
      changes = store.watch(prefixOf(selection.api.kind, selection) + (selection.name ?? ''), after, {
        ...query,
        route,
      })
      for await (const batch of changes) {
        yield batch.map((change) => eventOf(selection, change)).filter((event) => event !== undefined)
      }
    } catch (error) {
      throw revisionError(error, after)
    }
  }
  return { progress: () => changes?.progress(), [Symbol.asyncIterator]: events }
}
