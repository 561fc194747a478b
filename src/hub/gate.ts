import { Authenticator, HUB_AUDIENCE, type Credential, type Presented, type TokenSource } from '../auth/authenticate.js'
import type { Identity } from '../auth/identity.js'
import { Authorizer } from '../auth/rbac/authorizer.js'
import { Policies } from '../auth/rbac/policies.js'
import { ConsoleTokens } from '../auth/tokens/console.js'
import { AccountTokens } from '../auth/tokens/service-accounts.js'
import { Signer } from '../auth/tokens/signer.js'
import { SyncerTokens } from '../auth/tokens/syncers.js'
import type { Store } from '../storage/store.js'

/** Every request passes here before it reads anything, so it sees all that other replicas have answered before. */
class CatchingUpAuthenticator extends Authenticator {
  constructor(
    sources: readonly TokenSource[],
    private readonly catchUp: () => Promise<void>,
  ) {
    super(sources)
  }

  override async authenticate(presented: Presented): Promise<Credential> {
    await this.catchUp()
    return super.authenticate(presented)
  }
}

/** What issues a server's tokens, and decides who its users are and what they may do. */
export function createGate(store: Store, identity: Identity, outside: TokenSource[], catchUp?: () => Promise<void>) {
  const signer = new Signer(identity.tokenKey)
  const tokens = new SyncerTokens(store, signer)
  const accountTokens = new AccountTokens(store, signer)
  const consoleTokens = new ConsoleTokens(identity.tokenKey, (token) => authenticator.review(token, [HUB_AUDIENCE]))
  const sources: TokenSource[] = [...outside, tokens, accountTokens, consoleTokens]
  const authenticator = catchUp ? new CatchingUpAuthenticator(sources, catchUp) : new Authenticator(sources)
  const authorizer = new Authorizer(new Policies(store))
  return { store, tokens, accountTokens, consoleTokens, authenticator, authorizer, catchUp }
}
