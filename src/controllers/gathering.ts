import type { ControllerContext } from './controller.js'

const MANY_TARGETS = 10
const MS_PER_TARGET = 1

export const areMany = (targets: number): boolean => targets >= MANY_TARGETS

/** Puts work off for a moment, so that one turn serves all that asks for it meanwhile. */
export class Gathering<Key extends string | readonly string[]> {
  /** By the JSON of a key, the `performance.now()` at which it is due. */
  readonly #due = new Map<string, number>()
  readonly #timers

  constructor(
    context: ControllerContext,
    private readonly start: (key: Key) => void,
  ) {
    this.#timers = context.queue<Key>((key) => Promise.resolve(void (this.forget(key) && start(key))))
  }

  /** For work that reads all of these targets, and that each of them asks for. With few, it starts at once. */
  among(targets: number, key: Key): void {
    if (areMany(targets)) this.within(key, targets * MS_PER_TARGET)
    else this.start(key)
  }

  /** Never makes a key wait longer than it already does. */
  within(key: Key, ms: number): void {
    const [id, at] = [JSON.stringify(key), performance.now() + ms]
    if (at >= (this.#due.get(id) ?? Infinity)) return
    this.#due.set(id, at)
    this.#timers.addAfter(key, ms)
  }

  /** For a key whose work is starting anyway. Says whether it was waiting. */
  forget(key: Key): boolean {
    return this.#due.delete(JSON.stringify(key))
  }
}
