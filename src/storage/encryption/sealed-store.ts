import { sharingOf, type Sharing } from '../etcd/shared.js'
import type { Change, CompactOptions, Entry, Guard, ListOptions, Page, Store, Watch, WatchOptions } from '../store.js'
import type { Keyring } from './keyring.js'

type Router = NonNullable<WatchOptions['route']>['by']

function remembering<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new WeakMap<Key, Value>()
  return (key) => {
    if (!made.has(key)) made.set(key, make(key))
    return made.get(key) as Value
  }
}

/**
 * Encrypts the values of sensitive keys on their way to another store, and so in its history too. Each entry is
 * decrypted once, however many read it, and all others pass through untouched.
 */
export class SealedStore implements Store {
  constructor(
    readonly inner: Store,
    private readonly keyring: Keyring,
    private readonly isSensitive: (key: string) => boolean,
  ) {}

  readonly #openEntry = remembering((entry: Entry) => ({ ...entry, value: this.keyring.open(entry.key, entry.value) }))

  readonly #openChange = remembering(({ current, previous, ...rest }: Change): Change => {
    return { ...rest, current: current && this.#openEntry(current), previous: previous && this.#openEntry(previous) }
  })

  readonly #entry = (entry: Entry) => (this.isSensitive(entry.key) ? this.#openEntry(entry) : entry)
  readonly #change = (change: Change) => (this.isSensitive(change.key) ? this.#openChange(change) : change)

  /** Watchers that share a router must go on sharing one. */
  readonly #router = remembering((by: Router) => (change: Change) => by(this.#change(change)))

  get sharing(): Sharing | undefined {
    return sharingOf(this.inner)
  }

  revision(): Promise<number> {
    return this.inner.revision()
  }

  async get(key: string, revision?: number): Promise<Entry | undefined> {
    const entry = await this.inner.get(key, revision)
    return entry && this.#entry(entry)
  }

  async list(prefix: string, options?: ListOptions): Promise<Page> {
    const page = await this.inner.list(prefix, options)
    return { ...page, entries: page.entries.map(this.#entry) }
  }

  count(prefix: string, options?: ListOptions): Promise<number> {
    return this.inner.count(prefix, options)
  }

  async put(key: string, value: Buffer, expected: number, guard?: Guard): Promise<Entry> {
    const stored = this.isSensitive(key) ? this.keyring.seal(key, value) : value
    return this.#entry(await this.inner.put(key, stored, expected, guard))
  }

  delete(key: string, expected: number, guard?: Guard): Promise<number> {
    return this.inner.delete(key, expected, guard)
  }

  watch(scope: string, after: number, { route, ...options }: WatchOptions): Watch {
    const watch = this.inner.watch(scope, after, {
      ...options,
      route: route && { ...route, by: this.#router(route.by) },
    })
    const open = this.#change
    return {
      progress: () => watch.progress(),
      async *[Symbol.asyncIterator]() {
        for await (const batch of watch) yield batch.map(open)
      },
    }
  }

  compact(revision: number, options?: CompactOptions): Promise<void> {
    return this.inner.compact(revision, options)
  }

  get advance(): Store['advance'] {
    return this.inner.advance?.bind(this.inner)
  }

  trouble(): string | undefined {
    return this.inner.trouble?.()
  }

  close(): Promise<void> {
    return this.inner.close()
  }
}
