import type { Cluster } from '../../../apis/cluster/cluster.js'
import type { KubeconfigContent } from '../../runtime/kubeconfig.js'
import type { KeyPair } from './issuer.js'

const encoded = (pem: string) => Buffer.from(pem).toString('base64')

/** With the names that Cluster API gives to cluster, user and context. */
export function writeKubeconfig({ metadata }: Cluster, role: string, access: Omit<KubeconfigContent, 'name'>): string {
  const { server, certificateAuthority, user } = access
  const userName = `${metadata.name}-${role}`
  const [cluster, name, context] = [metadata.name, userName, `${userName}@${metadata.name}`].map((it) => `"${it}"`)
  const credentials =
    'token' in user
      ? [`token: ${user.token}`]
      : [`client-certificate-data: ${encoded(user.certificate)}`, `client-key-data: ${encoded(user.key)}`]
  return `apiVersion: v1
kind: Config
current-context: ${context}
clusters:
  - name: ${cluster}
    cluster:
      server: ${JSON.stringify(server)}
      certificate-authority-data: ${encoded(certificateAuthority)}
contexts:
  - name: ${context}
    context: { cluster: ${cluster}, user: ${name} }
users:
  - name: ${name}
    user:
      ${credentials.join('\n      ')}
`
}

/** The credentials in what `writeKubeconfig` wrote. Those that the text lacks are empty. */
export function readKubeconfig(text: string): KeyPair & { token: string } {
  const valueOf = (key: string) => new RegExp(`^ {6}${key}: (\\S+)$`, 'm').exec(text)?.[1] ?? ''
  const pemOf = (key: string) => Buffer.from(valueOf(key), 'base64').toString()
  return { token: valueOf('token'), certificate: pemOf('client-certificate-data'), key: pemOf('client-key-data') }
}
