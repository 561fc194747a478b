/** What a list has learnt from the log, and its next page need not read again. */
export interface LaterWrites {
  /** For each key still to be listed that was written after the list's revision, the revision at which it stood then. */
  changed: Map<string, number>
  /** How far the log has been read. */
  reached: number
}

const MOST_KEPT = 32

/** Without this, a long list beside a busy writer would read all of a growing log for each page. */
export class UnfinishedLists {
  readonly #byPosition = new Map<string, LaterWrites>()

  /** The caller's own, until it is kept again. */
  take(revision: number, prefix: string, after?: string): LaterWrites {
    const position = JSON.stringify([revision, prefix, after])
    const known = this.#byPosition.get(position)
    this.#byPosition.delete(position)
    return known ?? { changed: new Map(), reached: revision }
  }

  keep(revision: number, prefix: string, after: string | undefined, writes: LaterWrites): void {
    if (writes.reached === revision) return
    this.#byPosition.set(JSON.stringify([revision, prefix, after]), writes)
    const [oldest = ''] = this.#byPosition.keys()
    if (this.#byPosition.size > MOST_KEPT) this.#byPosition.delete(oldest)
  }

  clear(): void {
    this.#byPosition.clear()
  }
}
