const ALGORITHM = 'HS256'
const REMEMBERED_TOKENS = 2000
const LONGEST_REMEMBERED = 2048

/** Signs and verifies the hub's own tokens. A signature is checked once, so expiry is for the caller to check. */
export class Signer {
  readonly #key: Buffer
  readonly #verified = new Map<string, object>()

  /** @param key Base64. */
  constructor(key: string) {
    this.#key = Buffer.from(key, 'base64')
  }

  async sign(claims: object): Promise<string> {
    const { SignJWT } = await import('jose/jwt/sign')
    return new SignJWT({ ...claims }).setProtectedHeader({ alg: ALGORITHM }).sign(this.#key)
  }

  /** Undefined unless the hub signed it. The claims are those of any sort of token. */
  async claimsOf<Claims extends object>(token: string): Promise<Partial<Claims> | undefined> {
    const known = this.#verified.get(token)
    if (known) return known
    const { jwtVerify } = await import('jose/jwt/verify')
    const verified = await jwtVerify(token, this.#key, { algorithms: [ALGORITHM] }).catch(() => undefined)
    if (this.#verified.size >= REMEMBERED_TOKENS) this.#verified.clear()
    if (verified && token.length <= LONGEST_REMEMBERED) this.#verified.set(token, verified.payload)
    return verified?.payload as Partial<Claims> | undefined
  }
}
