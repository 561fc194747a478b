import { randomUUID } from 'node:crypto'
import type { TargetRef } from '../../apis/workload/sync-target.js'
import { syncTargetKind } from '../registry/kinds/own/sync-target.js'
import { readStored } from '../registry/registry.js'
import type { Store } from '../storage/store.js'
import { AUTHENTICATED_GROUP, type User } from '../registry/authority.js'

const AUDIENCE = 'cellplane-syncer'
const ALGORITHM = 'HS256'

/** A syncer's token has no expiry, so that it outlasts any outage. It is good for as long as its SyncTarget exists. */
export class SyncerTokens {
  readonly #key: Buffer

  constructor(
    private readonly store: Store,
    key: string,
  ) {
    this.#key = Buffer.from(key, 'base64')
  }

  async issue(target: TargetRef): Promise<string> {
    const { SignJWT } = await import('jose/jwt/sign')
    return new SignJWT({ target })
      .setProtectedHeader({ alg: ALGORITHM })
      .setAudience(AUDIENCE)
      .setIssuedAt()
      .setJti(randomUUID())
      .sign(this.#key)
  }

  async userOf(token: string): Promise<User | undefined> {
    const { jwtVerify } = await import('jose/jwt/verify')
    const checks = { algorithms: [ALGORITHM], audience: AUDIENCE }
    const verified = await jwtVerify<{ target: TargetRef }>(token, this.#key, checks).catch(() => undefined)
    if (!verified) return undefined
    const { target } = verified.payload
    const stored = await readStored(this.store, syncTargetKind, { ...target, namespace: '' })
    if (stored?.object.metadata.uid !== target.uid) return undefined
    return { name: `system:cellplane:syncer:${target.cluster}:${target.name}`, groups: [AUTHENTICATED_GROUP], target }
  }
}
