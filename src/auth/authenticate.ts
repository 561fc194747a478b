import type { TLSSocket } from 'node:tls'
import { AUTHENTICATED_GROUP, type Right, type User } from '../registry/authority.js'
import { errors } from '../runtime/errors.js'

/** The audience of a token that is meant for the hub itself. */
export const HUB_AUDIENCE = 'https://kubernetes.default.svc'
/** The hub accepts this one too. It is apart so that a TokenReview takes no console's token for its viewer's own. */
export const CONSOLE_AUDIENCE = 'cellplane.dev/console'

/** A certificate or token that is good at present. */
export interface Credential {
  user: User
  /** In epoch milliseconds. */
  expiresAt?: number
  /** The keys in the store whose change may revoke it. */
  keys?: readonly string[]
  /** Whom it is meant for. Unset: the hub. */
  audiences?: readonly string[]
  /** Unset for a certificate. */
  token?: string
  /** Narrows its user's rights, a hub admin's too. */
  permits?(right: Right): boolean
}

export interface TokenSource {
  credentialOf(token: string): Promise<Credential | undefined> | Credential | undefined
}

export interface Presented {
  /** The same object for all requests of one connection. */
  socket: TLSSocket
  /** The Authorization header. */
  authorization?: string
}

function readCertificate(socket: TLSSocket): Credential | undefined {
  // An untrusted certificate has a subject too, and a socket that has closed has forgotten its peer.
  if (!socket.authorized || socket.destroyed) return undefined
  const { subject, valid_to: validTo } = socket.getPeerCertificate()
  if (typeof subject?.CN !== 'string') return undefined
  const groups = [subject.O ?? [], AUTHENTICATED_GROUP].flat()
  return { user: { name: subject.CN, groups }, expiresAt: Date.parse(validTo) }
}

const isCurrent = (credential?: Credential): credential is Credential =>
  credential !== undefined && (credential.expiresAt ?? Infinity) > Date.now()

export class Authenticator {
  readonly #certificates = new WeakMap<TLSSocket, Credential | undefined>()

  constructor(private readonly sources: readonly TokenSource[]) {}

  /** Throws Unauthorized: nobody is anonymous. */
  async authenticate({ socket, authorization }: Presented): Promise<Credential> {
    if (!this.#certificates.has(socket)) this.#certificates.set(socket, readCertificate(socket))
    const certified = this.#certificates.get(socket)
    if (isCurrent(certified)) return certified

    const token = /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1]
    const credential = token && (await this.review(token, [HUB_AUDIENCE, CONSOLE_AUDIENCE]))
    if (!credential) throw errors.unauthorized()
    return credential
  }

  /** The token's credential, with those of the audiences that it is meant for, if there are any. */
  async review(token: string, wanted: readonly string[]): Promise<Credential | undefined> {
    for (const source of this.sources) {
      const credential = await source.credentialOf(token)
      if (!isCurrent(credential)) continue
      const audiences = (credential.audiences ?? [HUB_AUDIENCE]).filter((audience) => wanted.includes(audience))
      return audiences.length > 0 ? { ...credential, audiences, token } : undefined
    }
    return undefined
  }
}
