import { setTimeout as sleep } from 'node:timers/promises'
import { createLocalJWKSet, decodeJwt, errors, jwtVerify, type JSONWebKeySet, type JWTPayload } from 'jose'
import { Agent, request } from 'undici'
import { AUTHENTICATED_GROUP, type User } from '../../registry/authority.js'
import { messageOf } from '../../runtime/errors.js'
import { getOwn, isObject, type JsonObject } from '../../runtime/json.js'
import type { Logger } from '../../runtime/log.js'
import type { Credential, TokenSource } from '../authenticate.js'

/** As kube-apiserver's `--oidc-` flags. */
export interface OidcOptions {
  issuerUrl: string
  /** The audience that a token must have. */
  clientId: string
  caFile?: string
  usernameClaim?: string
  usernamePrefix?: string
  groupsClaim?: string
  groupsPrefix?: string
  requiredClaims?: Record<string, string>
}

const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512']
/** A key that the issuer has withdrawn counts for no longer than this, while the issuer can be reached. */
const KEYS_FRESH_MS = 5 * 60_000
/** Strangers can ask for unknown keys, and must not be able to flood the issuer that way. */
const FETCH_INTERVAL_MS = 1000
const FETCH_TIMEOUT_MS = 5000
const LARGEST_ANSWER = 1 << 20

const isReserved = (name: string) => name.startsWith('system:')

function userOf(claims: JWTPayload, options: OidcOptions): User | undefined {
  const { issuerUrl, groupsClaim, groupsPrefix = '', requiredClaims = {} } = options
  const usernameClaim = options.usernameClaim || 'sub'
  const isEmail = usernameClaim === 'email'
  const prefix = options.usernamePrefix || (isEmail ? '-' : `${issuerUrl}#`)
  const claimed = getOwn(claims, usernameClaim)
  const groups: unknown[] = [(groupsClaim ? getOwn(claims, groupsClaim) : undefined) ?? []].flat()
  if (typeof claimed !== 'string' || !claimed || !groups.every((group) => typeof group === 'string')) return undefined
  if (isEmail && (claims.email_verified ?? true) !== true) return undefined
  if (Object.entries(requiredClaims).some(([claim, value]) => getOwn(claims, claim) !== value)) return undefined
  const name = prefix === '-' ? claimed : prefix + claimed
  const ordinary = groups.map((group) => groupsPrefix + group).filter((group) => !isReserved(group))
  return isReserved(name) ? undefined : { name, groups: [...ordinary, AUTHENTICATED_GROUP] }
}

/** ID tokens of one issuer, which is first asked for its keys when a token of its own arrives. */
export class OidcTokens implements TokenSource {
  #keys = createLocalJWKSet({ keys: [] })
  #fetchedAt = -Infinity
  #fetching?: Promise<void>

  constructor(
    private readonly options: OidcOptions,
    private readonly ca: string | undefined,
    private readonly log: Logger,
  ) {}

  async credentialOf(token: string): Promise<Credential | undefined> {
    try {
      if (decodeJwt(token).iss !== this.options.issuerUrl) return undefined
      if (Date.now() - this.#fetchedAt > KEYS_FRESH_MS) await this.#refresh()
      const claims = await this.#verify(token).catch(async (error: unknown) => {
        if (!(error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWSSignatureVerificationFailed))
          throw error
        await this.#refresh()
        return this.#verify(token)
      })
      const user = userOf(claims, this.options)
      return user && { user, expiresAt: (claims.exp ?? 0) * 1000 }
    } catch {
      return undefined
    }
  }

  async #verify(token: string): Promise<JWTPayload> {
    // The tolerance is for an issuer whose clock is ahead. The Authenticator holds a token to its exact expiry.
    const checks = { audience: this.options.clientId, algorithms: ALGORITHMS, clockTolerance: 60 }
    try {
      return (await jwtVerify(token, this.#keys, checks)).payload
    } catch (error) {
      if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error
      for await (const key of error) {
        const verified = await jwtVerify(token, key, checks).catch(() => undefined)
        if (verified) return verified.payload
      }
      throw new errors.JWSSignatureVerificationFailed()
    }
  }

  /** If the issuer cannot be reached, the keys that it gave last stay in use. */
  #refresh(): Promise<void> {
    const fetchKeys = async () => {
      await sleep(Math.max(0, Math.min(this.#fetchedAt - Date.now(), 0) + FETCH_INTERVAL_MS))
      const { issuerUrl } = this.options
      const about = await this.#read(`${issuerUrl.replace(/\/$/, '')}/.well-known/openid-configuration`)
      if (about.issuer !== issuerUrl) throw new Error(`it calls itself ${JSON.stringify(about.issuer)}`)
      this.#keys = createLocalJWKSet((await this.#read(String(about.jwks_uri))) as unknown as JSONWebKeySet)
    }
    return (this.#fetching ??= fetchKeys()
      .catch((error: unknown) => this.log.warn("cannot read the OIDC issuer's keys", { error: messageOf(error) }))
      .finally(() => {
        this.#fetchedAt = Date.now()
        this.#fetching = undefined
      }))
  }

  async #read(url: string): Promise<JsonObject> {
    if (!url.startsWith('https://')) throw new Error(`${url} is not an https URL`)
    const dispatcher = new Agent({ connect: { ca: this.ca }, maxResponseSize: LARGEST_ANSWER })
    try {
      const { statusCode, body } = await request(url, { dispatcher, signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) })
      const text = await body.text()
      const answer: unknown = statusCode === 200 && JSON.parse(text)
      if (!isObject(answer)) throw new Error(`${url} answered ${statusCode}, without a JSON object`)
      return answer
    } finally {
      await dispatcher.destroy()
    }
  }
}
