import { scopesOf } from './keys.js'
import type { Change, WatchOptions } from './store.js'

type Route = NonNullable<WatchOptions['route']>
type Router = Route['by']

export interface Subscriber {
  receive(change: Change): void
  /** No more changes will come: the store closed, or the subscriber's router threw `error`. */
  end(error?: Error): void
}

type ByValue = Map<string, Set<Subscriber>>

const everything: Route = { by: () => '', value: '' }

function valuesOf(change: Change, by: Router): string[] {
  const taken = by(change) ?? []
  return typeof taken === 'string' ? [taken] : taken
}

export function isOnRoute(change: Change, route = everything): boolean {
  return valuesOf(change, route.by).includes(route.value)
}

/** Hands each committed change to those it concerns, found by lookup, so that other subscribers cost nothing. */
export class Fanout {
  readonly #scopes = new Map<string, Map<Router, ByValue>>()
  #closed = false

  /** @param revision The newest revision that has been published. */
  constructor(public revision: number) {}

  get closed(): boolean {
    return this.#closed
  }

  /** The subscriber receives what is published from here on, until the returned function is called. */
  subscribe(scope: string, subscriber: Subscriber, { by, value }: Route = everything): () => void {
    const routers = ensure(this.#scopes, scope, () => new Map<Router, ByValue>())
    const values = ensure(routers, by, (): ByValue => new Map())
    const subscribers = ensure(values, value, () => new Set<Subscriber>()).add(subscriber)
    return () => {
      if (!subscribers.delete(subscriber)) return
      if (subscribers.size === 0) values.delete(value)
      if (values.size === 0) routers.delete(by)
      if (routers.size === 0) this.#scopes.delete(scope)
    }
  }

  /** Changes must come in revision order. */
  publish(change: Change): void {
    if (this.#scopes.size > 0) this.#deliver(change)
    this.revision = change.revision
  }

  close(): void {
    this.#closed = true
    for (const routers of this.#scopes.values()) for (const values of routers.values()) endAll(values)
  }

  #deliver(change: Change): void {
    const taken = new Map<Router, string[]>()
    for (const scope of scopesOf(change.key)) {
      for (const [by, values] of this.#scopes.get(scope) ?? []) {
        try {
          for (const value of ensure(taken, by, () => valuesOf(change, by))) {
            values.get(value)?.forEach((subscriber) => subscriber.receive(change))
          }
        } catch (error) {
          // The write stands, and nobody knows whose it was, so all on this router must start over.
          endAll(values, error as Error)
        }
      }
    }
  }
}

function endAll(values: ByValue, error?: Error): void {
  for (const subscribers of values.values()) for (const subscriber of subscribers) subscriber.end(error)
}

function ensure<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  if (!map.has(key)) map.set(key, create())
  return map.get(key) as V
}
