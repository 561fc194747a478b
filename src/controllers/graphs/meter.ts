import { setImmediate as nextTurn } from 'node:timers/promises'
import { GraphError } from './faults.js'

const SLICE_MS = 10
const MOST_MS = 10_000
const MOST_BYTES = 32 * 2 ** 20

/** Bounds the work of compiling one definition, or of one pass over an instance, and lets others run in between. */
export class Meter {
  #spentMs = 0
  #sliceMs = 0
  #bytes = 0

  async run<T>(work: () => T): Promise<T> {
    while (this.#sliceMs > SLICE_MS) {
      const before = this.#spentMs
      await nextTurn()
      // Of the branches that wake together, only one gets a new slice.
      if (before === this.#spentMs) this.#sliceMs = 0
    }
    if (this.#spentMs > MOST_MS) throw new GraphError(`the expressions exceed the limit of ${MOST_MS} ms together`)
    const started = performance.now()
    try {
      return work()
    } finally {
      const ms = performance.now() - started
      this.#spentMs += ms
      this.#sliceMs += ms
    }
  }

  charge(bytes: number): void {
    this.#bytes += bytes
    if (this.#bytes > MOST_BYTES) throw new GraphError(`the results exceed the limit of ${MOST_BYTES} bytes together`)
  }
}
