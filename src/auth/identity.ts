import { randomBytes } from 'node:crypto'
import { untilCommitted } from '../registry/committing.js'
import { jsonEqual } from '../runtime/json.js'
import type { Logger } from '../runtime/log.js'
import type { Store } from '../storage/store.js'
import {
  createAuthority,
  issueClientCertificate,
  issueServingCertificate,
  isStillGood,
  type KeyPair,
} from './pki/index.js'
import { ADMIN_GROUP } from '../registry/authority.js'

/** A server's own keys. They live in the store, so that they go wherever its data goes. */
export interface Identity {
  authority: KeyPair
  serving: KeyPair
  admin: KeyPair
  /** Signs the tokens of syncers and ServiceAccounts. Base64. */
  tokenKey: string
  /** Keys the hashes in Deliveries, so that they give away nothing about a Secret. Base64. */
  hashKey: string
}

const RENEWAL_CHECK_MS = 6 * 3_600_000
const KEY = 'identity'
const newKey = () => randomBytes(32).toString('base64')

/**
 * Makes what is missing, and renews a certificate that nears its end or does not cover `hosts`. Replicas have hosts of
 * their own, so each keeps the serving certificate that it is `using`, whichever was stored last.
 */
export const loadIdentity = (store: Store, hosts: readonly string[], using?: KeyPair): Promise<Identity> =>
  untilCommitted(() => completeIdentity(store, hosts, using))

async function completeIdentity(store: Store, hosts: readonly string[], using?: KeyPair): Promise<Identity> {
  const entry = await store.get(KEY)
  const known = JSON.parse(entry?.value.toString() ?? '{}') as Partial<Identity>
  const { authority = await createAuthority(), serving, admin, tokenKey = newKey(), hashKey = newKey() } = known
  const good = [using, serving].find((pair) => pair && isStillGood(pair, hosts))
  const identity: Identity = {
    authority,
    serving: good ?? (await issueServingCertificate(authority, hosts)),
    admin:
      admin && isStillGood(admin)
        ? admin
        : await issueClientCertificate(authority, { user: 'cellplane-admin', groups: [ADMIN_GROUP] }),
    tokenKey,
    hashKey,
  }
  const value = Buffer.from(JSON.stringify({ ...identity, serving: (good && serving) ?? identity.serving }))
  if (!entry?.value.equals(value)) await store.put(KEY, value, entry?.revision ?? 0)
  return identity
}

/** Hands each renewal to `use`, until the returned function is called. */
export function keepRenewing(
  { store, hosts, log }: { store: Store; hosts: readonly string[]; log: Logger },
  first: Identity,
  use: (identity: Identity) => Promise<void>,
): () => Promise<void> {
  let inUse = first
  let checking = Promise.resolve()
  const check = async () => {
    const identity = await loadIdentity(store, hosts, inUse.serving)
    if (jsonEqual(identity, inUse)) return
    await use(identity)
    inUse = identity
    log.info('certificates renewed')
  }
  const timer = setInterval(() => {
    checking = check().catch((error: Error) => log.error('renewing certificates failed', { error }))
  }, RENEWAL_CHECK_MS).unref()
  return () => {
    clearInterval(timer)
    return checking
  }
}
