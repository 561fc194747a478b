/** Stores that break one promise each, now and then. Run under a real hub, they show that the checker can fail. */
import { StaleRevision, type Change, type Store } from '../../src/storage/store.js'
import type { Violation } from './model/history.js'

/** `isDue` is true for every few calls about the recorder's keys. */
type Plant = (store: Store, isDue: (key: string) => boolean) => Partial<Store>

/** Alters what each watcher is handed. */
const inWatches =
  (alter: (change: Change, isDue: boolean, aside: Change[]) => Change[]): Plant =>
  (store, isDue) => ({
    watch(...args) {
      const watch = store.watch(...args)
      const aside: Change[] = []
      return {
        progress: () => watch.progress(),
        async *[Symbol.asyncIterator]() {
          for await (const batch of watch) yield batch.flatMap((change) => alter(change, isDue(change.key), aside))
        },
      }
    },
  })

export const planted: Record<string, { breaks: Violation['rule']; plant: Plant }> = {
  'acknowledges a write that it drops': {
    breaks: 'lost write',
    plant: (store, isDue) => ({
      put: async (key, value, ...rest) =>
        isDue(key) ? { key, value, revision: await store.revision() } : store.put(key, value, ...rest),
    }),
  },
  'refuses a write that it keeps': {
    breaks: 'unexplained change',
    plant: (store, isDue) => ({
      async put(key, ...rest) {
        const entry = await store.put(key, ...rest)
        if (isDue(key)) throw new StaleRevision()
        return entry
      },
    }),
  },
  'reads from the past': {
    breaks: 'not linearizable',
    plant: (store, isDue) => ({
      async get(key, revision) {
        const entry = await store.get(key, revision)
        return entry && isDue(key) ? store.get(key, entry.revision - 1) : entry
      },
    }),
  },
  'skips a change in a watch': { breaks: 'watch gap', plant: inWatches((it, isDue) => (isDue ? [] : [it])) },
  'repeats a change in a watch': {
    breaks: 'watch duplicate',
    plant: inWatches((it, isDue) => (isDue ? [it, it] : [it])),
  },
  'swaps two changes in a watch': {
    breaks: 'watch order',
    plant: inWatches((it, isDue, aside) => (isDue ? (aside.push(it), []) : [it, ...aside.splice(0)])),
  },
}

export function withPlant(store: Store, plant: Plant): Store {
  let calls = 0
  const faulty = plant(store, (key) => key.includes('/configmaps/') && ++calls % 5 === 0)
  return new Proxy(store, { get: (_, name) => faulty[name] ?? store[name]?.bind(store) })
}
