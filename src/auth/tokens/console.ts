import { assignments } from '../../../apis/cellplane/assignment.js'
import { deliveries } from '../../../apis/cellplane/delivery.js'
import { placements } from '../../../apis/scheduling/placement.js'
import { workspaces } from '../../../apis/tenancy/workspace.js'
import { syncTargets } from '../../../apis/workload/sync-target.js'
import { READ_VERBS, type Right, type User } from '../../registry/authority.js'
import { CONSOLE_AUDIENCE, type Credential, type TokenSource } from '../authenticate.js'

const PREFIX = 'console.'

/** None of these holds a Secret's data. Overrides may, so the console knows them by name only. */
const SHOWN = [workspaces, syncTargets, placements, assignments, deliveries]

const isShown = (right: Right) =>
  'resource' in right &&
  READ_VERBS.includes(right.verb) &&
  !right.subresource &&
  SHOWN.some(({ group, plural }) => group === right.group && plural === right.resource)

/** The viewer's own token, which is checked anew at each use, or else the user whom a certificate named. */
type Claims = { expiresAt: number } & ({ token: string } | { user: User })

/** A console's token stands for its viewer's credential, ends when that does, and only reads what the console shows. */
export class ConsoleTokens implements TokenSource {
  constructor(
    private readonly key: string,
    private readonly review: (token: string) => Promise<Credential | undefined>,
  ) {}

  async issue({ token, user }: Credential, expiresAt: number): Promise<string> {
    const { seal } = await import('./sealing.js')
    return PREFIX + (await seal(this.key, { expiresAt, ...(token ? { token } : { user }) } satisfies Claims))
  }

  credentialOf(token: string): Promise<Credential | undefined> | undefined {
    return token.startsWith(PREFIX) ? this.#open(token.slice(PREFIX.length)) : undefined
  }

  async #open(sealed: string): Promise<Credential | undefined> {
    const { unseal } = await import('./sealing.js')
    const claims = await unseal<Claims>(this.key, sealed)
    if (!claims) return undefined
    const own: Credential | undefined = 'token' in claims ? await this.review(claims.token) : claims
    const { expiresAt } = claims
    return own && { user: own.user, keys: own.keys, expiresAt, audiences: [CONSOLE_AUDIENCE], permits: isShown }
  }
}
