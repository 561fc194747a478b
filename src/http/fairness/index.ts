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
}

/** One request's claim on the server. */
export interface Turn {
  /** Resolves when the work may start, and throws a 429 if it may not. `cluster` is the workspace that pays. */
  take(cluster: string, verb: string): Promise<void>
  end(): void
}

type Asker = Pick<Exchange, 'request' | 'user'>

const DEFAULTS: RequestLimits = {
  seats: 128,
  queueLength: 1024,
  queueBytes: 128 << 20,
  waitMs: 15_000,
  watches: 10_000,
}

/** It needs two, and more only while the hub has yet to notice that earlier connections are dead. */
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
  readonly #watches = new Map<string, number>()

  constructor(limits: Partial<RequestLimits> = {}) {
    const given = Object.entries(limits).filter(([, value]) => value !== undefined)
    this.#limits = { ...DEFAULTS, ...Object.fromEntries(given) }
    this.#dispatcher = new Dispatcher(this.#limits)
  }

  turnOf(registry: Registry, asker: Asker): Turn {
    let release: (() => void) | undefined
    return {
      take: async (cluster, verb) => {
        release ??= await this.#admit(registry, asker, cluster, verb)
      },
      end: () => release?.(),
    }
  }

  async #admit(registry: Registry, asker: Asker, cluster: string, verb: string): Promise<() => void> {
    const name = nameOf(asker)
    const share = await shareOf(registry, asker, cluster, verb)
    const leave = await this.#dispatcher.enter(share, name, (asker.request.body as Buffer | undefined)?.length ?? 0)
    if (verb !== 'watch') return leave
    leave()
    return asker.user.target
      ? this.#countWatch(name, WATCHES_OF_A_SYNCER)
      : this.#countWatch(share, this.#limits.watches)
  }

  #countWatch(share: string, watches: number): () => void {
    const open = this.#watches.get(share) ?? 0
    if (open >= watches) throw errors.tooManyRequests(`too many watches: at most ${watches} may be open`)
    this.#watches.set(share, open + 1)
    return () => {
      const left = (this.#watches.get(share) ?? 1) - 1
      if (left > 0) this.#watches.set(share, left)
      else this.#watches.delete(share)
    }
  }
}
