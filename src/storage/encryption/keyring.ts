import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto'

const CIPHER = 'aes-256-gcm'
/** A sealed value is this mark, the key's id, a nonce, the ciphertext and a tag. No JSON starts with a zero byte. */
const MARK = Buffer.from('\0gcm')
const ID_END = MARK.length + 8
const NONCE_END = ID_END + 12
const TAG_BYTES = 16

const idOf = (secret: Buffer) => createHmac('sha256', secret).update('cellplane key id').digest('hex').slice(0, 16)

/** The id of the key that sealed a value, if one did. */
export const sealerOf = (value: Buffer): string | undefined =>
  value.subarray(0, MARK.length).equals(MARK) ? value.toString('hex', MARK.length, ID_END) : undefined

/** Seals with its first key and opens with any. A value is bound to its place, so that it cannot be moved to another. */
export class Keyring {
  readonly firstId: string
  readonly #first: Buffer
  readonly #byId: Map<string, Buffer>

  constructor(secrets: readonly [Buffer, ...Buffer[]]) {
    this.#first = secrets[0]
    this.firstId = idOf(this.#first)
    this.#byId = new Map(secrets.map((secret) => [idOf(secret), secret]))
  }

  has(id: string): boolean {
    return this.#byId.has(id)
  }

  seal(place: string, value: Buffer): Buffer {
    const nonce = randomBytes(NONCE_END - ID_END)
    const cipher = createCipheriv(CIPHER, this.#first, nonce).setAAD(Buffer.from(place))
    const head = [MARK, Buffer.from(this.firstId, 'hex'), nonce]
    return Buffer.concat([...head, cipher.update(value), cipher.final(), cipher.getAuthTag()])
  }

  /** A value that is not sealed is given as it is. */
  open(place: string, value: Buffer): Buffer {
    const id = sealerOf(value)
    if (id === undefined) return value
    const secret = this.#byId.get(id)
    if (!secret) throw new Error(`${place} is encrypted with the key ${id}, which the key file lacks`)
    try {
      const decipher = createDecipheriv(CIPHER, secret, value.subarray(ID_END, NONCE_END), { authTagLength: TAG_BYTES })
      decipher.setAAD(Buffer.from(place)).setAuthTag(value.subarray(-TAG_BYTES))
      const plain = decipher.update(value.subarray(NONCE_END, -TAG_BYTES))
      decipher.final()
      return plain
    } catch (cause) {
      throw new Error(`${place} cannot be decrypted: its stored value has been altered`, { cause })
    }
  }
}
