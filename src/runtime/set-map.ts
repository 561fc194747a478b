/** For each key, a set of values. A key with none takes no memory. */
export class SetMap<Value = string> {
  readonly #sets = new Map<string, Set<Value>>()

  /** Puts the value under the key, or takes it away. */
  set(key: string, value: Value, isMember: boolean): void {
    const values = this.#sets.get(key) ?? new Set()
    if (isMember) values.add(value)
    else values.delete(value)
    if (values.size > 0) this.#sets.set(key, values)
    else this.#sets.delete(key)
  }

  has(key: string): boolean {
    return this.#sets.has(key)
  }

  get(key: string): Iterable<Value> {
    return this.#sets.get(key) ?? []
  }
}
