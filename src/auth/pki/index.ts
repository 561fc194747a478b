/** The hub's certificates. A start that finds them good does not load what makes them. */
import type { KeyPair, Subject } from './key-pair.js'

export { isStillGood, renewalOf, type KeyPair } from './key-pair.js'

export async function createAuthority(name = 'cellplane-ca'): Promise<KeyPair> {
  return (await import('./issue.js')).authority(name)
}

export async function issueCertificate(ca: KeyPair, subject: Subject): Promise<KeyPair> {
  return (await import('./issue.js')).leaf(ca, subject)
}

export const issueServingCertificate = (ca: KeyPair, hosts: readonly string[]): Promise<KeyPair> =>
  issueCertificate(ca, { name: 'cellplane', hosts })

export const issueClientCertificate = (
  ca: KeyPair,
  { user, groups }: { user: string; groups: readonly string[] },
): Promise<KeyPair> => issueCertificate(ca, { name: user, groups, isClient: true })
