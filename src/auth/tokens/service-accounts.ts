import { randomUUID } from 'node:crypto'
import { AUTHENTICATED_GROUP } from '../../registry/authority.js'
import { keyOf } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { secretKind } from '../../registry/kinds/core/secret.js'
import { serviceAccountKind } from '../../registry/kinds/core/service-account.js'
import { podKind } from '../../registry/kinds/workloads/pod.js'
import { readStored } from '../../registry/registry.js'
import type { Store } from '../../storage/store.js'
import { accountGroups, accountUserName } from '../accounts.js'
import { HUB_AUDIENCE, type Credential, type TokenSource } from '../authenticate.js'
import type { Signer } from './signer.js'

interface Ref {
  name: string
  uid: string
}

/** The objects that must live for a token to be good. */
export interface Bonds {
  /** The id of their workspace. */
  clusterName: string
  namespace: string
  serviceaccount: Ref
  pod?: Ref
  secret?: Ref
}

interface Claims {
  aud: string[]
  exp: number
  jti: string
  'kubernetes.io': Bonds
}

const EXTRA = 'authentication.kubernetes.io'

export const bondKinds = { serviceaccount: serviceAccountKind, pod: podKind, secret: secretKind }

export class AccountTokens implements TokenSource {
  constructor(
    private readonly store: Store,
    private readonly signer: Signer,
  ) {}

  async issue(bonds: Bonds, aud: string[], seconds: number): Promise<{ token: string; expiresAt: number }> {
    const iat = Math.floor(Date.now() / 1000)
    const claims: Claims = { aud, exp: iat + seconds, jti: randomUUID(), 'kubernetes.io': bonds }
    const sub = accountUserName(bonds.namespace, bonds.serviceaccount.name)
    return { token: await this.signer.sign({ ...claims, iat, iss: HUB_AUDIENCE, sub }), expiresAt: claims.exp * 1000 }
  }

  async credentialOf(token: string): Promise<Credential | undefined> {
    const { aud, exp = 0, jti, 'kubernetes.io': bonds } = (await this.signer.claimsOf<Claims>(token)) ?? {}
    if (!bonds) return undefined
    const { clusterName: cluster, namespace, serviceaccount, pod } = bonds
    const keys: string[] = []
    for (const [field, kind] of Object.entries<Kind>(bondKinds)) {
      const ref = bonds[field as keyof typeof bondKinds]
      if (!ref) continue
      const address = { cluster, namespace, name: ref.name }
      const stored = await readStored(this.store, kind, address)
      // Otherwise a finalizer would let the token's holder outlast the revocation.
      if (stored?.object.metadata.uid !== ref.uid || stored.isDeleting) return undefined
      keys.push(keyOf(kind, address))
    }
    const user = {
      name: accountUserName(namespace, serviceaccount.name),
      uid: serviceaccount.uid,
      groups: [...accountGroups(namespace), AUTHENTICATED_GROUP],
      extra: {
        [`${EXTRA}/credential-id`]: [`JTI=${jti}`],
        ...(pod && { [`${EXTRA}/pod-name`]: [pod.name], [`${EXTRA}/pod-uid`]: [pod.uid] }),
      },
      home: cluster,
    }
    return { user, keys, audiences: aud, expiresAt: exp * 1000 }
  }
}
