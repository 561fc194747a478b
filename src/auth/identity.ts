import { randomBytes } from 'node:crypto'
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
  /** Signs syncers' tokens. Base64. */
  tokenKey: string
  /** Keys the hashes in Deliveries, so that they give away nothing about a Secret. Base64. */
  hashKey: string
}

const KEY = 'identity'
const newKey = () => randomBytes(32).toString('base64')

/** Makes what is missing, and renews a certificate that nears its end or does not cover `hosts`. */
export async function loadIdentity(store: Store, hosts: readonly string[]): Promise<Identity> {
  const entry = await store.get(KEY)
  const known = JSON.parse(entry?.value.toString() ?? '{}') as Partial<Identity>
  const { authority = await createAuthority(), serving, admin, tokenKey = newKey(), hashKey = newKey() } = known
  const identity: Identity = {
    authority,
    serving: serving && isStillGood(serving, hosts) ? serving : await issueServingCertificate(authority, hosts),
    admin:
      admin && isStillGood(admin)
        ? admin
        : await issueClientCertificate(authority, { user: 'cellplane-admin', groups: [ADMIN_GROUP] }),
    tokenKey,
    hashKey,
  }
  const value = Buffer.from(JSON.stringify(identity))
  if (!entry?.value.equals(value)) await store.put(KEY, value, entry?.revision ?? 0)
  return identity
}
