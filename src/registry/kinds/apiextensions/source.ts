import { jsonEqual } from '../../../runtime/json.js'
import type { Entry, Store } from '../../../storage/store.js'
import { storageApi } from '../../api.js'
import type { KindSource } from '../../catalog.js'
import { keyOf } from '../../keys.js'
import type { Kind } from '../../kind.js'
import { list } from '../../listing.js'
import { Stored } from '../../stored.js'
import { crdKind } from './crd.js'
import { kindOfCrd } from './custom-kind.js'
import type { Crd } from './definition.js'

/** How much of the stored definitions is kept decoded, over all workspaces. */
const CACHED_BYTES = 16 * 2 ** 20

const definitionKey = (cluster: string, { group, plural }: Pick<Kind, 'group' | 'plural'>) =>
  keyOf(crdKind, { cluster, namespace: '', name: `${plural}.${group}` })

/** The kinds that a workspace's CustomResourceDefinitions describe. The store is asked each time, so none is stale. */
export class CrdKinds implements KindSource {
  /** By key, least recently used first. */
  readonly #recent = new Map<string, { revision: number; bytes: number; kind: Kind | undefined }>()
  readonly #definitions = new WeakMap<Kind, Crd>()
  #bytes = 0

  constructor(private readonly store: Store) {}

  async find(cluster: string, group: string, plural: string): Promise<Kind | undefined> {
    const entry = await this.store.get(definitionKey(cluster, { group, plural }))
    const kind = entry && this.#kindOf(entry)
    return kind?.group === group ? kind : undefined
  }

  async list(cluster: string): Promise<Kind[]> {
    const kinds: (Kind | undefined)[] = []
    for await (const page of list(this.store, { cluster, api: storageApi(crdKind) }, {})) {
      for (const { entry } of page) kinds.push(this.#kindOf(entry))
    }
    return kinds.filter((kind) => kind !== undefined)
  }

  untilRedefined(cluster: string, kind: Kind, signal: AbortSignal): Promise<void> | undefined {
    const crd = this.#definitions.get(kind)
    return crd && this.#untilChanged(definitionKey(cluster, kind), crd, signal)
  }

  async #untilChanged(key: string, { metadata, spec }: Crd, signal: AbortSignal): Promise<void> {
    const hasChanged = (entry?: Entry) => {
      const now = entry && Stored.shared(crdKind, entry).object
      return now?.metadata.uid !== metadata.uid || !jsonEqual(now?.spec, spec)
    }
    const revision = await this.store.revision()
    if (hasChanged(await this.store.get(key))) return
    for await (const changes of this.store.watch(key, revision, { signal })) {
      if (changes.some(({ current }) => hasChanged(current))) return
    }
  }

  #describe(entry: Entry): Kind | undefined {
    const crd = Stored.shared(crdKind, entry).object
    const kind = kindOfCrd(crd)
    if (kind) this.#definitions.set(kind, crd)
    return kind
  }

  #kindOf(entry: Entry): Kind | undefined {
    const { key, revision, value } = entry
    const known = this.#recent.get(key)
    const kind = known?.revision === revision ? known.kind : this.#describe(entry)
    this.#forget(key)
    this.#recent.set(key, { revision, bytes: value.length, kind })
    this.#bytes += value.length
    for (const oldest of this.#recent.keys()) {
      if (this.#bytes <= CACHED_BYTES) break
      this.#forget(oldest)
    }
    return kind
  }

  #forget(key: string): void {
    this.#bytes -= this.#recent.get(key)?.bytes ?? 0
    this.#recent.delete(key)
  }
}
