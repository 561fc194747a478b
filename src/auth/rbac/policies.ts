import { setImmediate as nextTurn } from 'node:timers/promises'
import type { KubeObject } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import { parseKey } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { clusterRoleBindingKind, roleBindingKind } from '../../registry/kinds/rbac/bindings.js'
import { clusterRoleKind, RBAC_GROUP, roleKind } from '../../registry/kinds/rbac/roles.js'
import { list } from '../../registry/listing.js'
import type { Store, Watch } from '../../storage/store.js'
import { Policy } from './policy.js'

/** The watch scope that holds all roles and bindings. */
export const RBAC_SCOPE = `${RBAC_GROUP}/`

const IDLE_MS = 60_000

/** The policies of the workspaces that are in use. One watch and one timer serve them all. */
export class Policies {
  #recent = new Map<string, Promise<Policy>>()
  #older = new Map<string, Promise<Policy>>()
  #watch?: Watch
  #sweep?: NodeJS.Timeout
  readonly #stop = new AbortController()

  constructor(private readonly store: Store) {}

  /** Reflects every write that has returned. */
  async of(cluster: string): Promise<Policy> {
    const revision = await this.store.revision()
    const watch = (this.#watch ??= this.#follow(revision))
    if (watch.progress() < revision) await nextTurn()
    if (watch.progress() < revision) return this.#load(cluster)

    const policy = this.#recent.get(cluster) ?? this.#older.get(cluster) ?? this.#load(cluster)
    this.#recent.set(cluster, policy)
    this.#sweep ??= setTimeout(() => this.#age(), IDLE_MS).unref()
    return policy
  }

  close(): void {
    this.#stop.abort()
    clearTimeout(this.#sweep)
  }

  #age(): void {
    this.#older = this.#recent
    this.#recent = new Map()
    if (this.#older.size > 0) this.#sweep?.refresh()
    else this.#sweep = undefined
  }

  #forget(cluster: string): void {
    this.#recent.delete(cluster)
    this.#older.delete(cluster)
  }

  #follow(revision: number): Watch {
    const watch = this.store.watch(RBAC_SCOPE, revision, { signal: this.#stop.signal })
    const forgetChanged = async () => {
      for await (const changes of watch) for (const { key } of changes) this.#forget(parseKey(key)?.cluster ?? '')
    }
    forgetChanged().catch(() => {
      this.#watch = undefined
      this.#recent.clear()
      this.#older.clear()
    })
    return watch
  }

  async #load(cluster: string): Promise<Policy> {
    const revision = await this.store.revision()
    const read = async <T extends KubeObject>(kind: Kind<T>) => {
      const objects: T[] = []
      for await (const page of list(this.store, { api: storageApi(kind), cluster }, { revision })) {
        for (const stored of page) objects.push(stored.object as T)
      }
      return objects
    }
    try {
      const [clusterRoles, roles, ...bindings] = await Promise.all([
        read(clusterRoleKind),
        read(roleKind),
        read(clusterRoleBindingKind),
        read(roleBindingKind),
      ])
      return new Policy(clusterRoles, roles, bindings.flat())
    } catch (error) {
      this.#forget(cluster)
      throw error
    }
  }
}
