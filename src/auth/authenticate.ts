import type { TLSSocket } from 'node:tls'
import { errors } from '../runtime/errors.js'
import { AUTHENTICATED_GROUP, type User } from '../registry/authority.js'

export interface TokenSource {
  userOf(token: string): Promise<User | undefined>
}

export interface Credentials {
  /** The same object for all requests of one connection. */
  socket: TLSSocket
  /** The Authorization header. */
  authorization?: string
}

function readCertificate(socket: TLSSocket): { user: User; validUntil: number } | undefined {
  // An untrusted certificate has a subject too.
  if (!socket.authorized) return undefined
  const { subject, valid_to: validTo } = socket.getPeerCertificate()
  if (typeof subject?.CN !== 'string') return undefined
  const groups = [subject.O ?? [], AUTHENTICATED_GROUP].flat()
  return { user: { name: subject.CN, groups }, validUntil: Date.parse(validTo) }
}

export class Authenticator {
  readonly #certificates = new WeakMap<TLSSocket, ReturnType<typeof readCertificate>>()

  constructor(private readonly tokens: readonly TokenSource[]) {}

  /** Throws Unauthorized: nobody is anonymous. */
  async authenticate({ socket, authorization }: Credentials): Promise<User> {
    if (!this.#certificates.has(socket)) this.#certificates.set(socket, readCertificate(socket))
    const certified = this.#certificates.get(socket)
    if (certified && certified.validUntil > Date.now()) return certified.user

    const token = /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1]
    for (const source of token ? this.tokens : []) {
      const user = await source.userOf(token ?? '')
      if (user) return user
    }
    throw errors.unauthorized()
  }
}
