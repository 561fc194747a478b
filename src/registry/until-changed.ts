import { sharingOf } from '../storage/etcd/shared.js'
import type { Entry, Store } from '../storage/store.js'

/** Settles once what a key holds, or its absence, counts as a change, or on abort. */
export async function untilChanged(
  store: Store,
  key: string,
  hasChanged: (entry?: Entry) => boolean,
  signal: AbortSignal,
): Promise<void> {
  const revision = await store.revision()
  if (hasChanged(await store.get(key))) return
  for await (const changes of store.watch(key, revision, { signal })) {
    if (changes.some(({ current }) => hasChanged(current))) return
  }
}

/** Calls `listener` if this replica loses touch with the store that it shares, and so hears of no more changes. */
export function onCutOff(store: Store, signal: AbortSignal, listener: () => void): void {
  sharingOf(store)?.onCutOff(signal, listener)
}
