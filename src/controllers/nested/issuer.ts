import type { KeyPair, Subject } from '../../runtime/certificates.js'

export interface Account {
  cluster: string
  namespace: string
  name: string
  uid: string
}

/** What the hub's authentication does for nested control planes. */
export interface Issuer {
  hubUrl: string
  /** The CA of the hub's serving certificate. */
  hubAuthority: string
  /** A hash, in hexadecimal, that only this hub can work out. */
  seal(text: string): string
  token(account: Account, seconds: number): Promise<string>
  /** When a token of this account expires, in epoch milliseconds. Undefined for any other text. */
  expiryOf(token: string, account: Account): Promise<number | undefined>
  authority(name: string): Promise<KeyPair>
  certificate(authority: KeyPair, subject: Subject): Promise<KeyPair>
  /** When the certificate should be replaced. Undefined if that is now, or if it does not fit CA and hosts. */
  renewalOf(pair: KeyPair, authority: KeyPair, hosts?: readonly string[]): number | undefined
}
