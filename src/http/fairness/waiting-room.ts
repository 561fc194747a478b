/** Those who wait for one share. Its users take turns, so that none of them can crowd out the rest. */
export class WaitingRoom<T extends { bytes: number }> {
  /** In the order of their turns. None is empty. */
  readonly #lines = new Map<string, T[]>()
  size = 0
  bytes = 0

  get users(): number {
    return this.#lines.size
  }

  add(user: string, waiter: T): void {
    const line = this.#lines.get(user) ?? []
    line.push(waiter)
    this.#lines.set(user, line)
    this.size++
    this.bytes += waiter.bytes
  }

  takeNext(): T | undefined {
    const [[user, line] = ['', []]] = this.#lines
    this.#lines.delete(user)
    if (line.length > 1) this.#lines.set(user, line)
    return this.#forget(line.shift())
  }

  /** Takes the newest waiter of the user whose line weighs most. */
  evict(weigh: (line: T[]) => number): T | undefined {
    const [user, line] = [...this.#lines].reduce((most, next) => (weigh(next[1]) >= weigh(most[1]) ? next : most))
    if (line.length === 1) this.#lines.delete(user)
    return this.#forget(line.pop())
  }

  #forget(waiter: T | undefined): T | undefined {
    if (!waiter) return undefined
    this.size--
    this.bytes -= waiter.bytes
    return waiter
  }
}
