import { randomUUID } from 'node:crypto'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import { AUTHENTICATED_GROUP } from '../../registry/authority.js'
import { untilCommitted } from '../../registry/committing.js'
import { keyOf } from '../../registry/keys.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { readStored } from '../../registry/registry.js'
import type { Store } from '../../storage/store.js'
import type { Credential, TokenSource } from '../authenticate.js'
import type { Signer } from './signer.js'

interface Claims {
  target: TargetRef
  /** Unset until the target's tokens are first revoked. */
  epoch?: string
}

/** Apart from the SyncTarget, so that putting back an older manifest of it revives no token. */
const epochKey = ({ cluster, name }: TargetRef) => `syncer-epochs/${cluster}/${name}`

/** A syncer's token has no expiry, so that it outlasts any outage. It ends when revoked, or with its SyncTarget. */
export class SyncerTokens implements TokenSource {
  constructor(
    private readonly store: Store,
    private readonly signer: Signer,
  ) {}

  async issue(target: TargetRef): Promise<string> {
    return this.signer.sign({ target, epoch: await this.#epochOf(target), jti: randomUUID() })
  }

  /** Ends all tokens that the target has been issued so far. */
  async revoke(target: TargetRef): Promise<void> {
    const key = epochKey(target)
    await untilCommitted(async () =>
      this.store.put(key, Buffer.from(randomUUID()), (await this.store.get(key))?.revision ?? 0),
    )
  }

  async credentialOf(token: string): Promise<Credential | undefined> {
    const { target, epoch } = (await this.signer.claimsOf<Claims>(token)) ?? {}
    if (!target) return undefined
    const address = { ...target, namespace: '' }
    const stored = await readStored(this.store, syncTargetKind, address)
    if (stored?.object.metadata.uid !== target.uid || epoch !== (await this.#epochOf(target))) return undefined
    const name = `system:cellplane:syncer:${target.cluster}:${target.name}`
    return {
      user: { name, groups: [AUTHENTICATED_GROUP], target },
      keys: [keyOf(syncTargetKind, address), epochKey(target)],
    }
  }

  async #epochOf(target: TargetRef): Promise<string | undefined> {
    return (await this.store.get(epochKey(target)))?.value.toString()
  }
}
