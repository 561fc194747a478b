/** For code that runs on either back end. Where replicas share a store, taking turns in one process settles nothing. */
import { GuardFailed, type Store } from '../store.js'

/** Another replica wrote in the range that a write depended on. Nothing was changed. */
export class RangeChanged extends GuardFailed {}

/** Keys that start with `prefix`, of which none may have been put after `revision`. */
export interface Reliance {
  prefix: string
  revision: number
}

export interface Sharing {
  /** While `task` runs, a write to `key` throws RangeChanged unless the reliance holds. One task a key at a time. */
  relying<T>(key: string, on: Reliance, task: () => Promise<T>): Promise<T>
  /** Runs `task`, which must be short, while no other replica runs one of that name, and with their writes in view. */
  exclusively<T>(name: string, task: () => Promise<T>): Promise<T>
  /** Calls `listener` when this replica finds that it hears of no changes, unless the signal has aborted by then. */
  onCutOff(signal: AbortSignal, listener: () => void): void
}

/** Undefined for a store that is this process's alone. */
export const sharingOf = (store: Store): Sharing | undefined => (store as { sharing?: Sharing }).sharing

/** Runs `task` again for as long as a key under `prefix` is put between its start and its write to `key`. */
export async function whileUnchanged<T>(store: Store, key: string, prefix: string, task: () => Promise<T>): Promise<T> {
  const sharing = sharingOf(store)
  if (!sharing) return task()
  for (;;) {
    try {
      return await sharing.relying(key, { prefix, revision: await store.revision() }, task)
    } catch (error) {
      if (!(error instanceof RangeChanged)) throw error
    }
  }
}
