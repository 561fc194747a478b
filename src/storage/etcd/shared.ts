import { GuardFailed, type Store } from '../store.js'

/** Another replica wrote in the range that a write depended on. Nothing was changed. */
export class RangeChanged extends GuardFailed {}

/** Keys that start with `prefix`, of which none may have been put after `revision`. */
export interface Reliance {
  prefix: string
  revision: number
}

/** A store that other replicas write to as well, where taking turns within one process settles nothing. */
export interface SharedStore extends Store {
  /** While `task` runs, a write to `key` throws RangeChanged unless the reliance holds. One task a key at a time. */
  relying<T>(this: void, key: string, on: Reliance, task: () => Promise<T>): Promise<T>
}

/** Runs `task` again for as long as another replica puts a key under `prefix` between its start and its write to `key`. */
export async function whileUnchanged<T>(store: Store, key: string, prefix: string, task: () => Promise<T>): Promise<T> {
  const { relying } = store as Partial<SharedStore>
  if (!relying) return task()
  for (;;) {
    try {
      return await relying(key, { prefix, revision: await store.revision() }, task)
    } catch (error) {
      if (!(error instanceof RangeChanged)) throw error
    }
  }
}
