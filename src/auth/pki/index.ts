/** The hub's certificates. Making one loads a large library, so a start that finds them good never does. */
import type { KeyPair } from './key-pair.js'

export { isStillGood, type KeyPair } from './key-pair.js'

export async function createAuthority(): Promise<KeyPair> {
  return (await import('./issue.js')).authority()
}

/** Each host is a DNS name or an IP address, the latter with or without a URL's brackets. */
export async function issueServingCertificate(ca: KeyPair, hosts: readonly string[]): Promise<KeyPair> {
  return (await import('./issue.js')).serving(ca, hosts)
}

/** Names the user and groups as Kubernetes reads them: in the subject's CN and its Os. */
export async function issueClientCertificate(
  ca: KeyPair,
  { user, groups }: { user: string; groups: readonly string[] },
): Promise<KeyPair> {
  return (await import('./issue.js')).client(ca, user, groups)
}
