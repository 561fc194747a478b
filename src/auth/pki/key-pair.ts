import { createPrivateKey, X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import type { KeyPair } from '../../runtime/certificates.js'

export type { KeyPair, Subject } from '../../runtime/certificates.js'

export const DAY_MS = 86_400_000
const RENEW_BEFORE_MS = 90 * DAY_MS

/** A URL writes an IPv6 address in brackets, and a certificate does not. */
export const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1')

function covers(certificate: X509Certificate, host: string): boolean {
  return (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host, { subject: 'never' })) !== undefined
}

/** The key fits the certificate, which covers the hosts and is not near its expiry. Damaged text is not good. */
export function isStillGood(pair: KeyPair, hosts: readonly string[] = [], now: number = Date.now()): boolean {
  try {
    const certificate = new X509Certificate(pair.certificate)
    return (
      Date.parse(certificate.validFrom) <= now &&
      Date.parse(certificate.validTo) - now > RENEW_BEFORE_MS &&
      certificate.checkPrivateKey(createPrivateKey(pair.key)) &&
      hosts.every((host) => covers(certificate, withoutBrackets(host)))
    )
  } catch {
    return false
  }
}

/** When the certificate should be replaced, in epoch milliseconds. Undefined unless it is good, and is this CA's. */
export function renewalOf(pair: KeyPair, ca: KeyPair, hosts?: readonly string[]): number | undefined {
  if (!isStillGood(pair, hosts)) return undefined
  const certificate = new X509Certificate(pair.certificate)
  const isIssued = certificate.verify(new X509Certificate(ca.certificate).publicKey)
  return isIssued ? Date.parse(certificate.validTo) - RENEW_BEFORE_MS : undefined
}
