/** Shares the server between top-level workspaces. Only a request that has been authorized takes from a share. */
import { ROOT } from '../../../apis/tenancy/workspace.js'
import { seenFrom } from '../../registry/authority.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import { readStored, type Registry } from '../../registry/registry.js'
import { logicalClusterAddress, pathOf } from '../../registry/workspaces.js'
import { errors } from '../../runtime/errors.js'
import type { Exchange } from '../exchange.js'
import { Dispatcher, type QueueLimits } from './dispatcher.js'

export interface RequestLimits extends QueueLimits {
  /** Open watches of one share. */
  watches: number
  /** Requests of one share that are open through tunnels. */
  streams: number
}

/** One request's claim on the server. */
export interface Turn {
  /** Resolves when the work may start, and throws a 429 if it may not. `cluster` is the workspace that pays. */
  take(cluster: string, verb: string): Promise<void>
  /** Trades the seat for a place among the share's open streams, and throws a 429 if there is none. */
  stream(): void
  end(): void
}

type Asker = Pick<Exchange, 'request' | 'user'>

const DEFAULTS: RequestLimits = {
  seats: 128,
  queueLength: 1024,
  queueBytes: 128 << 20,
  waitMs: 15_000,
  watches: 10_000,
  streams: 250,
}

/** One change makes all of a workspace's syncers ask at once. Refusing them costs nearly as much as serving them. */
const WAITING_OF_A_SYNCER = 16
/** It needs seven at most, and more only while the hub has yet to notice that earlier connections are dead. */
const WATCHES_OF_A_SYNCER = 100

/** The real user, under a name that no other workspace can give to one of its own. */
const nameOf = ({ user }: Asker) => seenFrom(user.impersonatedBy ?? user, undefined).name

/**
 * Syncers have a share beside that of their workspace's users, and heartbeats a third, so that no other load makes a
 * target look dead. In root, and across workspaces, each user has one.
 */
async function shareOf({ store }: Registry, asker: Asker, cluster: string, verb: string): Promise<string> {
  const stored =
    cluster === ROOT ? undefined : await readStored(store, logicalClusterKind, logicalClusterAddress(cluster))
  const topLevel = stored && pathOf(stored.object).split(':')[1]
  if (verb === 'heartbeat') return `heartbeats/${topLevel ?? ''}`
  if (asker.user.target) return `syncers/${topLevel ?? ''}`
  return topLevel ? `workspace/${topLevel}` : `user/${nameOf(asker)}`
}

export class Fairness {
  readonly #limits: RequestLimits
  readonly #dispatcher: Dispatcher
  readonly #open = new Map<string, number>()

  constructor(limits: Partial<RequestLimits> = {}) {
    const given = Object.entries(limits).filter(([, value]) => value !== undefined)
    this.#limits = { ...DEFAULTS, ...Object.fromEntries(given) }
    this.#dispatcher = new Dispatcher(this.#limits)
  }

  turnOf(registry: Registry, asker: Asker): Turn {
    let share: string | undefined
    let release: (() => void) | undefined
    const end = () => {
      release?.()
      release = undefined
    }
    return {
      take: async (cluster, verb) => {
        if (share !== undefined) return
        share = await shareOf(registry, asker, cluster, verb)
        release = await this.#admit(asker, share, verb)
      },
      stream: () => {
        end()
        release = this.#count('streams', share ?? '', this.#limits.streams)
      },
      end,
    }
  }

  async #admit(asker: Asker, share: string, verb: string): Promise<() => void> {
    const name = nameOf(asker)
    const bytes = (asker.request.body as Buffer | undefined)?.length ?? 0
    const leave = await this.#dispatcher.enter(share, name, bytes, asker.user.target ? WAITING_OF_A_SYNCER : 0)
    if (verb !== 'watch') return leave
    leave()
    return asker.user.target
      ? this.#count('watches', name, WATCHES_OF_A_SYNCER)
      : this.#count('watches', share, this.#limits.watches)
  }

  #count(what: 'watches' | 'streams', share: string, most: number): () => void {
    const key = `${what}/${share}`
    const open = this.#open.get(key) ?? 0
    if (open >= most) throw errors.tooManyRequests(`too many ${what}: at most ${most} may be open`)
    this.#open.set(key, open + 1)
    return () => {
      const left = (this.#open.get(key) ?? 1) - 1
      if (left > 0) this.#open.set(key, left)
      else this.#open.delete(key)
    }
  }
}
