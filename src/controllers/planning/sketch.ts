/** A hub in which things can be tried: it reads what is stored, and what is written stays in memory. */
import type { KubeObject } from '../../../apis/meta.js'
import { keyOf } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { addressOf, LocalClient } from '../../registry/local-client.js'
import type { Registry } from '../../registry/registry.js'
import { encode } from '../../registry/stored.js'

type Store = Registry['store']
type Entry = Awaited<ReturnType<Store['put']>>

/** Far beyond any real revision, so that no cache takes a sketched entry for a stored one. */
const FIRST_REVISION = 2 ** 52

/** It reads one snapshot and has one writer, so no write conflicts. */
function overlaid(base: Store, snapshot: number): Store {
  const changed = new Map<string, Entry | undefined>()
  let revision = FIRST_REVISION
  const changesIn = (prefix: string, after = '', last?: string) =>
    [...changed].filter(([key]) => key.startsWith(prefix) && key > after && (last === undefined || key <= last))
  return {
    revision: () => Promise.resolve(snapshot),
    get: async (key) => (changed.has(key) ? changed.get(key) : base.get(key, snapshot)),
    async list(prefix, options) {
      const page = await base.list(prefix, { ...options, revision: snapshot })
      const changes = changesIn(prefix, options?.after, page.more ? page.entries.at(-1)?.key : undefined)
      const entries = [...page.entries.filter(({ key }) => !changed.has(key)), ...changes.flatMap(([, it]) => it ?? [])]
      return { ...page, entries: entries.sort((a, b) => (a.key < b.key ? -1 : 1)) }
    },
    async count(prefix, options) {
      let count = await base.count(prefix, { ...options, revision: snapshot })
      for (const [key, entry] of changesIn(prefix, options?.after)) {
        count += Number(entry !== undefined) - Number((await base.get(key, snapshot)) !== undefined)
      }
      return count
    },
    put(key, value) {
      const entry = { key, value, revision: ++revision }
      changed.set(key, entry)
      return Promise.resolve(entry)
    },
    delete(key) {
      changed.set(key, undefined)
      return Promise.resolve(++revision)
    },
    watch: (...args) => base.watch(...args),
    compact: () => Promise.resolve(),
    close: () => Promise.resolve(),
  }
}

/** Its writes pass no admission, whose rules keep state about the real hub. */
export class Sketch extends LocalClient {
  static async of(registry: Registry): Promise<Sketch> {
    const store = overlaid(registry.store, await registry.store.revision())
    return new Sketch({ ...registry, store, admission: [] }, 'cellplane-plan')
  }

  /** Takes an object that has been admitted for stored. */
  async assume(kind: Kind, cluster: string, object: KubeObject): Promise<void> {
    await this.registry.store.put(keyOf(kind, addressOf(cluster, object)), encode(object), 0)
  }
}
