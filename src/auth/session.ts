import { syncTargets, type TargetRef } from '../../apis/workload/sync-target.js'
import { isHubAdmin, type Right, type User } from '../registry/authority.js'
import { parseKey } from '../registry/keys.js'
import type { Change, Store, WatchOptions } from '../storage/store.js'
import type { Authenticator, Credential, Presented } from './authenticate.js'
import { rightsToWear, wear, type Disguise } from './impersonate.js'
import { refusal, type Authorizer } from './rbac/authorizer.js'
import { RBAC_SCOPE } from './rbac/policies.js'

/** What a server decides on access with. */
export interface Gate {
  store: Store
  authenticator: Authenticator
  authorizer: Authorizer
}

const LONGEST_TIMER_MS = 2 ** 31 - 1

const byWorkspace = ({ key }: Change) => parseKey(key)?.cluster

/** Who one request is from, and the rights that it has been found to have. */
export class Session {
  user: User
  readonly authenticator: Authenticator
  readonly authorizer: Authorizer
  readonly #store: Store
  readonly #granted: { user: User; cluster: string; right: Right }[] = []

  private constructor(
    gate: Gate,
    private readonly presented: Presented,
    readonly credential: Credential,
  ) {
    this.user = credential.user
    this.authenticator = gate.authenticator
    this.authorizer = gate.authorizer
    this.#store = gate.store
  }

  /** Throws Unauthorized. */
  static async open(gate: Gate, presented: Presented): Promise<Session> {
    return new Session(gate, presented, await gate.authenticator.authenticate(presented))
  }

  /** Throws Forbidden, alike for a workspace that is absent, and an unset one. A long request must keep the right. */
  async require(cluster: string | undefined, right: Right): Promise<void> {
    const { user } = this
    if (this.credential.permits?.(right) === false)
      throw refusal(user, cluster, right, 'this token reads only what the console shows')
    if (isHubAdmin(user)) return
    const { allowed, problem } = await this.authorizer.decide(user, cluster, right)
    if (!allowed || cluster === undefined) throw refusal(user, cluster, right, problem)
    this.#granted.push({ user, cluster, right })
  }

  /** A target's endpoint is open to its own syncer, and to those who may `sync` it. */
  async requireSync({ cluster, name, uid }: TargetRef): Promise<void> {
    const { target } = this.user
    if (target?.cluster === cluster && target.name === name && target.uid === uid) return
    await this.require(cluster, { verb: 'sync', group: syncTargets.group, resource: syncTargets.plural, name })
  }

  async impersonate(disguise: Disguise, cluster: string | undefined): Promise<void> {
    for (const right of rightsToWear(disguise)) await this.require(cluster, right)
    this.user = wear(disguise, this.user, cluster)
  }

  /**
   * Calls `end` once the credential has expired or is revoked, or a required right is gone. Gives a function whose
   * promise settles when no doubt is left about the changes made so far: nothing may be sent before that.
   */
  follow(signal: AbortSignal, end: () => void): () => Promise<void> {
    let settled = Promise.resolve()
    const doubt = () => (settled = settled.then(() => this.#confirm()).catch(end))
    const { expiresAt = Infinity, keys = [] } = this.credential
    const untilExpiry = expiresAt - Date.now()
    if (untilExpiry < LONGEST_TIMER_MS) {
      const timer = setTimeout(end, untilExpiry)
      signal.addEventListener('abort', () => clearTimeout(timer))
    }

    const clusters = new Set(this.#granted.map(({ cluster }) => cluster))
    if (keys.length + clusters.size === 0) return () => settled
    const doubtOnChange = async (scope: string, after: number, route?: WatchOptions['route']) => {
      for await (const changes of this.#store.watch(scope, after, { signal, route }))
        if (changes.length > 0) void doubt()
    }
    settled = this.#store.revision().then((after) => {
      for (const key of keys) doubtOnChange(key, after).catch(end)
      for (const value of clusters) doubtOnChange(RBAC_SCOPE, after, { by: byWorkspace, value }).catch(end)
    })
    // Something may have changed since the request was let in.
    void doubt()
    return () => settled
  }

  async #confirm(): Promise<void> {
    if (this.credential.keys) await this.authenticator.authenticate(this.presented)
    for (const { user, cluster, right } of this.#granted) {
      if (!(await this.authorizer.allows(user, cluster, right))) throw refusal(user, cluster, right)
    }
  }
}
