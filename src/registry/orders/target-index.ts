import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { labels } from '../../../apis/cellplane/names.js'
import { SetMap } from '../../runtime/set-map.js'
import { storageApi } from '../api.js'
import { decodeContinue, encodeContinue } from '../continue-token.js'
import { prefixOf, type Scope } from '../keys.js'
import { deliveryKind } from '../kinds/own/delivery.js'
import { list, revisionError, type Listing, type ListQuery } from '../listing.js'
import type { Registry } from '../registry.js'
import { Stored } from '../stored.js'
import { watch, type Watching } from '../watching.js'

const PREFIX = prefixOf(deliveryKind, {})
const READS_AT_ONCE = 100

interface Tracking {
  /** By the target's UID, the keys of its Deliveries without the prefix. */
  keys: SetMap
  watching: Watching
}

/** Finds one target's Deliveries without reading any other's. */
export class TargetIndex {
  #tracking?: Promise<Tracking>

  constructor(private readonly store: Registry['store']) {}

  /** A watch from the listing's revision misses nothing. A later page may lack what has been deleted since the first. */
  list(targetUID: string, query: ListQuery = {}): Listing {
    const metadata: Listing['metadata'] = {}
    return { metadata, [Symbol.asyncIterator]: () => this.#pages(targetUID, query, metadata) }
  }

  async *deliveriesOn(targetUID: string): AsyncGenerator<Stored<Delivery>> {
    for await (const page of this.list(targetUID)) yield* page as Stored<Delivery>[]
  }

  /** Those that hold any of its Deliveries. */
  async namespacesOn(targetUID: string): Promise<Required<Scope>[]> {
    const { keys } = await this.#snapshot(targetUID)
    return [...new Set(keys.map((key) => key.slice(0, key.lastIndexOf('/'))))].map((scope) => {
      const [cluster = '', namespace = ''] = scope.split('/')
      return { cluster, namespace }
    })
  }

  async *#pages(targetUID: string, query: ListQuery, metadata: Listing['metadata']): AsyncGenerator<Stored[]> {
    const resumed = query.continue ? decodeContinue(query.continue) : undefined
    const snapshot = await this.#snapshot(targetUID)
    const revision = resumed?.revision ?? snapshot.revision
    const following = snapshot.keys.filter((key) => key > (resumed?.after ?? '')).sort()
    const keys = query.limit && query.limit > 0 ? following.slice(0, query.limit) : following
    metadata.resourceVersion = String(revision)
    if (keys.length < following.length) metadata.continue = encodeContinue({ revision, after: keys.at(-1) ?? '' })
    try {
      for (let i = 0; i < keys.length; i += READS_AT_ONCE) {
        const reads = keys.slice(i, i + READS_AT_ONCE).map((key) => this.store.get(PREFIX + key, revision))
        const found = (await Promise.all(reads)).flatMap((entry) => (entry ? new Stored(deliveryKind, entry) : []))
        yield found.filter((stored) => stored.labels?.[labels.targetUID] === targetUID)
      }
    } catch (error) {
      throw revisionError(error, revision)
    }
  }

  async #snapshot(targetUID: string): Promise<{ keys: string[]; revision: number }> {
    for (;;) {
      const tracking = (this.#tracking ??= this.#track())
      const { keys, watching } = await tracking
      // By the next turn, all that the watch has handed out is in the index.
      await nextTurn()
      const revision = tracking === this.#tracking ? watching.progress() : undefined
      if (revision) return { keys: [...keys.get(targetUID)], revision }
    }
  }

  /** Runs until the store closes. After a failure, the next reader starts it over. */
  async #track(): Promise<Tracking> {
    const selection = { api: storageApi(deliveryKind) }
    const keys = new SetMap()
    const note = ({ labels: found, entry }: Stored, exists: boolean) =>
      keys.set(found?.[labels.targetUID] ?? '', entry.key.slice(PREFIX.length), exists)
    const forget = () => (this.#tracking = undefined)

    const listing = list(this.store, selection)
    try {
      for await (const page of listing) for (const stored of page) note(stored, true)
    } catch (error) {
      forget()
      throw error
    }
    const after = Number(listing.metadata.resourceVersion)
    const watching = watch(this.store, selection, { after, signal: new AbortController().signal })
    const follow = async () => {
      for await (const batch of watching) {
        for (const event of batch) if ('stored' in event) note(event.stored, event.type !== 'DELETED')
      }
    }
    follow().then(forget, forget)
    return { keys, watching }
  }
}
