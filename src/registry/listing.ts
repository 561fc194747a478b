import type { KubeList } from '../../apis/meta.js'
import { errors } from '../runtime/errors.js'
import { Compacted, FutureRevision, type ListOptions, type Page, type Store } from '../storage/store.js'
import { decodeContinue, encodeContinue } from './continue-token.js'
import { prefixOf } from './keys.js'
import type { Selection } from './selection.js'
import { Stored } from './stored.js'

/** Nothing else runs while a page is turned into an answer. */
const PAGE_SIZE = 250

export interface ListQuery extends Pick<ListOptions, 'inPassing'> {
  limit?: number
  continue?: string
  /** Read exactly this revision, rather than the newest. */
  revision?: number
}

/** One snapshot, read a page at a time so that a list of any size takes bounded memory. */
export interface Listing extends AsyncIterable<Stored[]> {
  /** Complete once the last page has been read. */
  metadata: KubeList['metadata']
}

/** Words the store's complaints about a revision as kube-apiserver does. */
export function revisionError(error: unknown, asked: number): unknown {
  if (error instanceof Compacted) return errors.expired(`too old resource version: ${asked} (${error.oldest})`)
  return error instanceof FutureRevision ? errors.futureRevision(asked, error.newest) : error
}

/** A reader may ask for data that is at least as new as a revision which this store has never reached. */
export async function checkNotAhead(store: Store, revision: number | undefined): Promise<void> {
  if (!revision) return
  const newest = await store.revision()
  if (revision > newest) throw errors.futureRevision(revision, newest)
}

const keyPrefix = (selection: Selection) => prefixOf(selection.api.kind, selection) + (selection.namePrefix ?? '')

async function readPage(store: Store, selection: Selection, options: ListOptions): Promise<Page> {
  const prefix = keyPrefix(selection)
  try {
    if (selection.name === undefined || options.after !== undefined) return await store.list(prefix, options)
    const revision = options.revision ?? (await store.revision())
    const entry = await store.get(prefix + selection.name, revision)
    return { entries: entry ? [entry] : [], revision, more: false }
  } catch (error) {
    if (error instanceof Compacted && options.after !== undefined) {
      throw errors.expiredPage(encodeContinue({ after: options.after.slice(prefix.length) }))
    }
    throw revisionError(error, options.revision ?? 0)
  }
}

export function list(store: Store, selection: Selection, query: ListQuery = {}): Listing {
  const { api, matches } = selection
  const prefix = keyPrefix(selection)
  const metadata: Listing['metadata'] = {}

  async function* pages(): AsyncGenerator<Stored[], void, undefined> {
    const resumed = query.continue ? decodeContinue(query.continue) : undefined
    let position = { revision: (resumed ?? query).revision, after: resumed && prefix + resumed.after }
    const wanted = query.limit && query.limit > 0 ? query.limit : Infinity
    let room = wanted
    const read = () =>
      readPage(store, selection, {
        ...position,
        inPassing: query.inPassing,
        limit: matches ? PAGE_SIZE : Math.min(room, PAGE_SIZE),
      })
    let next: Promise<Page> | undefined = read()

    // Not in the generator, whose frame would keep each page alive until the next has come.
    async function take({ entries, revision, more }: Page): Promise<Stored[]> {
      const all = entries.map((entry) => new Stored(api.kind, entry))
      const items = (matches ? all.filter(matches) : all).slice(0, room)
      room -= items.length
      const after = (room === 0 ? items : all).at(-1)?.entry.key ?? position.after ?? prefix
      const continues = more || (all.length > 0 && after !== entries.at(-1)?.key)
      position = { revision, after }
      metadata.resourceVersion = String(revision)
      if (continues && room === 0) {
        if (!matches) {
          const known = (resumed?.remaining ?? 0) - wanted
          metadata.remainingItemCount = known > 0 ? known : await store.count(prefix, position)
        }
        const remaining = metadata.remainingItemCount
        metadata.continue = encodeContinue({ revision, after: after.slice(prefix.length), remaining })
      }
      // The store reads on while this page is used. A failure waits for whoever asks for that page.
      next = continues && room > 0 ? read() : undefined
      next?.catch(() => undefined)
      return items
    }
    while (next !== undefined) yield next.then(take)
  }
  return { metadata, [Symbol.asyncIterator]: pages }
}
