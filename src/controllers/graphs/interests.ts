import { deliveries } from '../../../apis/cellplane/delivery.js'
import { logicalClusters } from '../../../apis/tenancy/workspace.js'
import type { ParsedKey, Scope } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { crdKind } from '../../registry/kinds/apiextensions/index.js'
import { boundApiKind } from '../../registry/kinds/exports/records.js'
import { RBAC_GROUP } from '../../registry/kinds/rbac/roles.js'
import { SetMap } from '../../runtime/set-map.js'

type Resource = Pick<Kind, 'group' | 'plural'>

/** What one run of a reconciler depends on. It says so before it reads, and is run again after any change to that. */
export interface Attention {
  /** A name that ends in a dot is the `deliveryPrefix` of an object. */
  watch(resource: Resource, where: Required<Pick<Scope, 'cluster'>> & { namespace?: string; name?: string }): void
  /** The workspace's rights and kinds. */
  watchRules(cluster: string): void
  /** Something outside the store, which `Interests.tell` speaks of. */
  follow(topic: string): void
}

/** Who waits for what. It holds nothing for a reconciler whose last run depended on nothing. */
export class Interests {
  readonly #followers = new SetMap()
  readonly #topics = new Map<string, { topics: Set<string>; wake(): void }>()
  /** Told when a topic has lost its last follower. */
  onDeserted?: (topic: string) => void

  /** What `work` attends to replaces what the follower attended to before. */
  async during<T>(follower: string, wake: () => void, work: (attention: Attention) => Promise<T>): Promise<T> {
    const before = this.#topics.get(follower)?.topics ?? []
    const topics = new Set<string>()
    this.#topics.set(follower, { topics, wake })
    const follow = (topic: string) => {
      topics.add(topic)
      this.#followers.set(topic, follower, true)
    }
    const watch: Attention['watch'] = ({ group, plural }, { cluster, namespace = '', name = '' }) =>
      follow([cluster, group, plural, namespace, name].join('/'))
    const watchRules = (cluster: string) => {
      for (const group of [RBAC_GROUP, logicalClusters.group]) follow(`${cluster}/${group}`)
      for (const kind of [crdKind, boundApiKind]) watch(kind, { cluster })
    }
    try {
      return await work({ watch, watchRules, follow })
    } finally {
      for (const topic of before) if (!topics.has(topic)) this.#leave(topic, follower)
      if (topics.size === 0) this.#topics.delete(follower)
    }
  }

  tell(topic: string): void {
    for (const follower of this.#followers.get(topic)) this.#topics.get(follower)?.wake()
  }

  noteChange({ cluster, group, resource, namespace, name }: ParsedKey): void {
    if (this.#topics.size === 0) return
    const prefix = group === deliveries.group ? /^[^.]*\.[^.]*\./.exec(name)?.[0] : undefined
    const places = ['/', `${namespace}/`, `${namespace}/${name}`, ...(prefix ? [`${namespace}/${prefix}`] : [])]
    this.tell(`${cluster}/${group}`)
    for (const place of places) this.tell(`${cluster}/${group}/${resource}/${place}`)
  }

  #leave(topic: string, follower: string): void {
    this.#followers.set(topic, follower, false)
    if (!this.#followers.has(topic)) this.onDeserted?.(topic)
  }
}
