import { Channel, type Subscriber } from './channel.js'
import { scopesOf } from './keys.js'
import type { Change, WatchOptions } from './store.js'

type Route = NonNullable<WatchOptions['route']>
type Router = Route['by']

export interface Subscription extends Pick<Channel, 'revisionsAfter'> {
  leave(): void
}

type ByValue = Map<string, Channel>

const IDLE_MS = 30_000
const MOST_IDLE = 20_000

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
  /** Channels without a subscriber, oldest first. They are kept for a client that is only renewing its watch. */
  readonly #idle = new Map<Channel, { since: number; drop: () => void }>()
  #closed = false

  /** @param revision The newest revision that has been published. */
  constructor(public revision: number) {}

  get closed(): boolean {
    return this.#closed
  }

  /** The subscriber receives what is published from here on, until it leaves. */
  subscribe(scope: string, subscriber: Subscriber, { by, value }: Route = everything): Subscription {
    const routers = ensure(this.#scopes, scope, () => new Map<Router, ByValue>())
    const values = ensure(routers, by, (): ByValue => new Map())
    const channel = ensure(values, value, () => new Channel(this.revision))
    this.#idle.delete(channel)
    channel.subscribers.add(subscriber)
    const drop = () => {
      values.delete(value)
      if (values.size === 0) routers.delete(by)
      if (routers.size === 0) this.#scopes.delete(scope)
    }
    return {
      revisionsAfter: (revision) => channel.revisionsAfter(revision),
      leave: () => {
        if (channel.subscribers.delete(subscriber) && channel.subscribers.size === 0) this.#rest(channel, drop)
      },
    }
  }

  /** Changes must come in revision order. */
  publish(change: Change): void {
    if (this.#scopes.size > 0) this.#deliver(change)
    this.revision = change.revision
  }

  close(): void {
    this.#closed = true
    for (const routers of this.#scopes.values()) {
      for (const values of routers.values()) for (const channel of values.values()) channel.end(this.revision)
    }
  }

  #rest(channel: Channel, drop: () => void): void {
    const now = performance.now()
    this.#idle.set(channel, { since: now, drop })
    for (const [oldest, { since, drop }] of this.#idle) {
      if (now - since < IDLE_MS && this.#idle.size <= MOST_IDLE) return
      this.#idle.delete(oldest)
      drop()
    }
  }

  #deliver(change: Change): void {
    const taken = new Map<Router, string[]>()
    for (const scope of scopesOf(change.key)) {
      for (const [by, values] of this.#scopes.get(scope) ?? []) {
        try {
          for (const value of ensure(taken, by, () => valuesOf(change, by))) values.get(value)?.deliver(change)
        } catch (error) {
          // The write stands, and nobody knows whose it was, so all on this router must start over.
          for (const channel of values.values()) channel.end(change.revision, error as Error)
        }
      }
    }
  }
}

function ensure<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  if (!map.has(key)) map.set(key, create())
  return map.get(key) as V
}
