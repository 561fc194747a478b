import type { Cluster } from '../../../apis/cluster/cluster.js'
import { kubeconfigText, type KubeconfigContent } from '../../runtime/kubeconfig.js'
import type { KeyPair } from '../../runtime/certificates.js'

/** With the names that Cluster API gives to cluster, user and context. */
export function writeKubeconfig({ metadata }: Cluster, role: string, access: Omit<KubeconfigContent, 'name'>): string {
  const { name } = metadata
  const userName = `${name}-${role}`
  return kubeconfigText({ ...access, name, userName, contextName: `${userName}@${name}` })
}

/** The credentials in what `writeKubeconfig` wrote. Those that the text lacks are empty. */
export function readKubeconfig(text: string): KeyPair & { token: string } {
  const valueOf = (key: string) => new RegExp(`^ {6}${key}: "([^"\\s]+)"$`, 'm').exec(text)?.[1] ?? ''
  const pemOf = (key: string) => Buffer.from(valueOf(key), 'base64').toString()
  return { token: valueOf('token'), certificate: pemOf('client-certificate-data'), key: pemOf('client-key-data') }
}
