import { Authenticator, type TokenSource } from '../auth/authenticate.js'
import type { Identity } from '../auth/identity.js'
import { Authorizer } from '../auth/rbac/authorizer.js'
import { Policies } from '../auth/rbac/policies.js'
import { AccountTokens } from '../auth/tokens/service-accounts.js'
import { Signer } from '../auth/tokens/signer.js'
import { SyncerTokens } from '../auth/tokens/syncers.js'
import type { Store } from '../storage/store.js'

/** What issues a server's tokens, and decides who its users are and what they may do. */
export function createGate(store: Store, identity: Identity, outside: TokenSource[]) {
  const signer = new Signer(identity.tokenKey)
  const tokens = new SyncerTokens(store, signer)
  const accountTokens = new AccountTokens(store, signer)
  const authenticator = new Authenticator([...outside, tokens, accountTokens])
  return { store, tokens, accountTokens, authenticator, authorizer: new Authorizer(new Policies(store)) }
}
