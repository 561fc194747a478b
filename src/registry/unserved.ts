/** Objects that no kind stands for any more, and that only their keys can reach. */
import type { Store } from '../storage/store.js'

export async function hasAny(store: Store, prefix: string): Promise<boolean> {
  return (await store.list(prefix, { limit: 1 })).entries.length > 0
}

/** Removes them without regard to finalizers, which nobody could take away. */
export async function discardAll(store: Store, prefix: string): Promise<void> {
  for (let more = true; more;) {
    const page = await store.list(prefix, { limit: 64 })
    await Promise.all(page.entries.map(({ key, revision }) => store.delete(key, revision)))
    more = page.more
  }
}
