/** Remembers what was read from one kind's objects in a workspace or a namespace, until one of them changes. */
import { sharingOf } from '../storage/etcd/shared.js'
import type { Change, Store, Watch } from '../storage/store.js'
import { parseKey, prefixOf, type Keyed, type Scope } from './keys.js'

const MOST_SCOPES = 10_000

interface Asking {
  /** Names what is read. */
  question: string
  kind: Keyed
  scope: Scope & { cluster: string }
}

/** The answers to one question about one kind. They are held weakly, so an idle workspace's soon take no memory. */
class Recollection {
  readonly #answers = new Map<string, WeakRef<Promise<unknown>>>()
  #watch?: Watch

  constructor(
    private readonly store: Store,
    private readonly kind: Keyed,
  ) {}

  async of<Answer>(scope: Scope, read: () => Promise<Answer>): Promise<Answer> {
    const revision = await this.store.revision()
    if ((this.#watch ??= this.#follow(revision)).progress() < revision) return read()
    const prefix = prefixOf(this.kind, scope)
    const known = this.#answers.get(prefix)?.deref()
    if (known) return known as Promise<Answer>
    if (this.#answers.size >= MOST_SCOPES) this.#answers.clear()
    const answer = read()
    this.#answers.set(prefix, new WeakRef(answer))
    answer.catch(() => this.#answers.delete(prefix))
    return answer
  }

  /** Runs until the store closes. A router sees each change before its writer is answered, which a reader may not. */
  #follow(revision: number): Watch {
    const forget = ({ key }: Change) => {
      const { cluster, namespace } = parseKey(key) ?? {}
      for (const scope of [{ cluster }, { cluster, namespace }]) this.#answers.delete(prefixOf(this.kind, scope))
      return undefined
    }
    const options = { signal: new AbortController().signal, route: { by: forget, value: '' } }
    const watch = this.store.watch(prefixOf(this.kind, {}), revision, options)
    const end = () => {
      this.#watch = undefined
      this.#answers.clear()
    }
    watch[Symbol.asyncIterator]().next().then(end, end)
    return watch
  }
}

const memories = new WeakMap<object, { store: Store; recollections: Map<string, Recollection> }>()

/** All of a replica's views of a shared store read the same. */
const identityOf = (store: Store): object => sharingOf(store) ?? store

/** For the hub's own store. Nothing is remembered of one that is laid over it. */
export function rememberReadsOf(store: Store): void {
  memories.set(identityOf(store), { store, recollections: new Map() })
}

/** Gives what `read` would, and is never stale. `read` may read nothing but the kind's objects in the scope. */
export function remembering<Answer>(store: Store, { question, kind, scope }: Asking, read: () => Promise<Answer>) {
  const memory = memories.get(identityOf(store))
  if (!memory) return read()
  const name = `${question} ${prefixOf(kind, {})}`
  const recollection = memory.recollections.get(name) ?? new Recollection(memory.store, kind)
  memory.recollections.set(name, recollection)
  return recollection.of(scope, read)
}
