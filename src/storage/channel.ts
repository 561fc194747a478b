import type { Change } from './store.js'

export interface Subscriber {
  receive(change: Change): void
  /** No more changes will come: the store closed, or the subscriber's router threw `error`. */
  end(error?: Error): void
}

const REMEMBERED = 16

/**
 * The subscribers of one scope and route. It remembers when its latest changes were, so that a watch which resumes
 * need not search the history of all others for them.
 */
export class Channel {
  readonly subscribers = new Set<Subscriber>()
  #revisions: number[] = []

  /** @param knownAfter Every change later than this is in `#revisions`. */
  constructor(private knownAfter: number) {}

  /** Those of its changes that are later than `revision`. Undefined if it cannot tell. */
  revisionsAfter(revision: number): number[] | undefined {
    return revision < this.knownAfter ? undefined : this.#revisions.filter((one) => one > revision)
  }

  deliver(change: Change): void {
    if (this.#revisions.push(change.revision) > REMEMBERED) this.knownAfter = this.#revisions.shift()!
    for (const subscriber of this.subscribers) subscriber.receive(change)
  }

  /** The change of that revision may have been one of its own. */
  end(revision: number, error?: Error): void {
    this.knownAfter = revision
    this.#revisions = []
    for (const subscriber of this.subscribers) subscriber.end(error)
  }
}
