import { hkdfSync } from 'node:crypto'
import { EncryptJWT } from 'jose/jwt/encrypt'
import { jwtDecrypt } from 'jose/jwt/decrypt'

const HEADER = { alg: 'dir', enc: 'A256GCM' }
const ONLY = { keyManagementAlgorithms: [HEADER.alg], contentEncryptionAlgorithms: [HEADER.enc] }

const keyFrom = (secret: string) => new Uint8Array(hkdfSync('sha256', secret, '', 'cellplane sealing', 32))

/** Text that can be neither read nor changed without the secret, which must be random. */
export const seal = (secret: string, value: object): Promise<string> =>
  new EncryptJWT({ value }).setProtectedHeader(HEADER).encrypt(keyFrom(secret))

/** Undefined unless the text was sealed with this secret. */
export async function unseal<T>(secret: string, text: string): Promise<T | undefined> {
  const opened = await jwtDecrypt<{ value: T }>(text, keyFrom(secret), ONLY).catch(() => undefined)
  return opened?.payload.value
}
