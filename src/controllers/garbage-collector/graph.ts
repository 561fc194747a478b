/** Who owns whom, as far as the store's changes have told. Objects that have no owner and own nothing take no memory. */
import { headerOf, metadataOfEntry } from '../../registry/stored.js'
import type { Change } from '../../registry/watching.js'

interface Owner {
  /** Their keys in the store. */
  dependents: Set<string>
  /** Its deletion was seen, which settles the matter even if its kind is no longer served. */
  gone?: true
}

const idOf = (cluster: string, uid = ''): string => `${cluster}/${uid}`

export class OwnerGraph {
  readonly #owners = new Map<string, Owner>()
  /** The objects that are being deleted: their keys by id, and the revision last seen by key. */
  readonly #leaving = new Map<string, string>()
  readonly #seenAt = new Map<string, number>()
  /** By workspace, the ids of the owners whose kinds it lacks. */
  readonly #kindless = new Map<string, Set<string>>()

  dependentsOf(cluster: string, uid?: string): ReadonlySet<string> {
    return this.#owners.get(idOf(cluster, uid))?.dependents ?? new Set()
  }

  isGone(cluster: string, uid: string): boolean {
    return this.#owners.get(idOf(cluster, uid))?.gone ?? false
  }

  /** Whether every dependent written before this revision of an object that is being deleted is known here. */
  hasCaughtUpWith(key: string, revision: number): boolean {
    return this.#seenAt.get(key) === revision
  }

  awaitKindOf(cluster: string, uid: string): void {
    const id = idOf(cluster, uid)
    if (this.#owners.has(id)) this.#kindless.set(cluster, (this.#kindless.get(cluster) ?? new Set<string>()).add(id))
  }

  /** Gives the keys of the objects that need another look once a workspace's kinds have changed. */
  seeNewKinds(cluster: string): string[] {
    const ids = [...(this.#kindless.get(cluster) ?? [])]
    this.#kindless.delete(cluster)
    return ids.flatMap((id) => [...(this.#owners.get(id)?.dependents ?? [])])
  }

  /** Takes in a change, and gives the keys of the objects that need a look because of it. */
  see(change: Change, cluster: string): string[] {
    const { key, current, previous } = change
    const [now, then] = [current, previous].map((entry) => entry && headerOf(entry.value))
    const affected = this.#relink(key, cluster, then?.owners ?? [], now?.owners ?? [])
    const leaving = current ? now?.deleting && current : previous
    const hasNewOwners = now?.owners && now.owners.join() !== then?.owners?.join()
    if (hasNewOwners || now?.deleting) affected.push(key)
    if (!leaving) return affected

    const id = idOf(cluster, metadataOfEntry(leaving).uid)
    const owner = this.#owners.get(id)
    if (current) {
      this.#leaving.set(id, key)
      this.#seenAt.set(key, current.revision)
    } else {
      this.#leaving.delete(id)
      this.#seenAt.delete(key)
      if (owner) owner.gone = true
    }
    return [...affected, ...(owner?.dependents ?? [])]
  }

  #forget(cluster: string, id: string): void {
    this.#owners.delete(id)
    const kindless = this.#kindless.get(cluster)
    if (kindless?.delete(id) && kindless.size === 0) this.#kindless.delete(cluster)
  }

  /** Gives the former owners that are being deleted, because they may have been waiting for this dependent. */
  #relink(key: string, cluster: string, former: string[], present: string[]): string[] {
    const kept = new Set(present)
    for (const id of former.filter((uid) => !kept.has(uid)).map((uid) => idOf(cluster, uid))) {
      const dependents = this.#owners.get(id)?.dependents
      if (dependents?.delete(key) && dependents.size === 0) this.#forget(cluster, id)
    }
    for (const id of present.map((uid) => idOf(cluster, uid))) {
      const owner = this.#owners.get(id) ?? { dependents: new Set() }
      owner.dependents.add(key)
      this.#owners.set(id, owner)
    }
    return former.flatMap((uid) => this.#leaving.get(idOf(cluster, uid)) ?? [])
  }
}
