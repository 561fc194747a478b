import type { Change, Version } from './history.js'

/** Changes in the order of their revisions, and the state after each. */
export class Ledger {
  readonly changes: Change[]
  readonly #byKey = new Map<string, Change[]>()

  constructor(changes: Iterable<Change>) {
    this.changes = [...changes].sort((a, b) => a.revision - b.revision)
    for (const change of this.changes) {
      if (!this.#byKey.has(change.key)) this.#byKey.set(change.key, [])
      this.#byKey.get(change.key).push(change)
    }
  }

  at(key: string, revision: number): Version | undefined {
    const changes = this.#byKey.get(key) ?? []
    const last = changes[firstAfter(changes, revision) - 1]
    return last && last.type !== 'DELETED' ? { value: last.value, revision: last.revision } : undefined
  }

  allAt(revision: number): Record<string, Version> {
    const entries = [...this.#byKey.keys()].map((key) => [key, this.at(key, revision)])
    return Object.fromEntries(entries.filter(([, version]) => version))
  }

  /** Later than `after`, up to and including `until`, of one key or of all. */
  between(after: number, until: number, key?: string): Change[] {
    const changes = key === undefined ? this.changes : (this.#byKey.get(key) ?? [])
    return changes.slice(firstAfter(changes, after), firstAfter(changes, until))
  }
}

function firstAfter(changes: Change[], revision: number): number {
  let [low, high] = [0, changes.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (changes[middle].revision > revision) high = middle
    else low = middle + 1
  }
  return low
}
