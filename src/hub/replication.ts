/** What a hub does differently when other replicas share its store. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import { NEEDS_KEY } from '../storage/encryption/index.js'
import { Election } from '../storage/etcd/election.js'
import type { EtcdStore } from '../storage/etcd/index.js'
import { isAt } from '../storage/etcd/messages.js'
import type { Store } from '../storage/store.js'
import { untilChanged } from '../registry/until-changed.js'
import { errors } from '../runtime/errors.js'

export interface Replication {
  /** Reads from this replica's memory. They show others' writes after `catchUp`, or a moment later by themselves. */
  store: Store
  /** After it, the store and all that is derived from it in memory show every write that any replica has answered. */
  catchUp(this: void): Promise<void>
  /** `onTerm` gets a store that takes writes only during the term that begins, or nothing when one ends. */
  elect(name: string, onTerm: (store?: Store) => void): Election
  /** Resolves, with the reason, if this replica has to be started again. */
  lost: Promise<string>
}

const REKEYED = 'another replica has changed the key that the store is encrypted with'

export async function replicate(
  etcd: EtcdStore,
  { seal, needsRevision }: { seal: (store: Store) => Store; needsRevision: number },
): Promise<Replication> {
  const { replica } = etcd
  const { keys, offset } = replica.layout
  // A replica that went on with the old key would write what the others cannot read once that key is dropped.
  const sameKey = {
    compare: isAt(keys.of(NEEDS_KEY), needsRevision && needsRevision - offset),
    refusal: () => errors.unavailable(REKEYED),
  }
  const local = etcd.view({ isLocal: true, fences: [sameKey] })
  const stopIfRekeyed = () => replica.fanout.closed || replica.lose(REKEYED)
  untilChanged(
    local,
    NEEDS_KEY,
    (entry) => (entry?.revision ?? 0) !== needsRevision,
    new AbortController().signal,
  ).then(stopIfRekeyed, (error: Error) => replica.lose(error.message))
  await replica.feed.sync()
  return {
    store: seal(local),
    // By the next turn, observers have taken in all that was published.
    catchUp: () => replica.feed.sync().then(() => nextTurn()),
    elect: (name, onTerm) =>
      new Election(replica, {
        name,
        onTerm: (fence) => onTerm(fence && seal(etcd.view({ isLocal: true, fences: [sameKey, fence] }))),
      }),
    lost: replica.lost,
  }
}
