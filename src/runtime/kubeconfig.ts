import { randomBytes } from 'node:crypto'
import { mkdir, open, rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'

export interface KubeconfigContent {
  /** Of its one cluster, and of its user and context unless they have their own. */
  name: string
  userName?: string
  contextName?: string
  server: string
  /** As PEM, like a user's certificate and key. */
  certificateAuthority: string
  user: { token: string } | { certificate: string; key: string }
}

// A JSON string is a YAML string too.
const quoted = (text: string): string => JSON.stringify(text)
const encoded = (pem: string): string => quoted(Buffer.from(pem).toString('base64'))

/** A kubeconfig that refers to no other file. */
export function kubeconfigText(content: KubeconfigContent): string {
  const { name, userName = name, contextName = name, server, certificateAuthority, user } = content
  const credentials =
    'token' in user
      ? [`token: ${quoted(user.token)}`]
      : [`client-certificate-data: ${encoded(user.certificate)}`, `client-key-data: ${encoded(user.key)}`]
  return `apiVersion: v1
kind: Config
current-context: ${quoted(contextName)}
clusters:
  - name: ${quoted(name)}
    cluster:
      server: ${quoted(server)}
      certificate-authority-data: ${encoded(certificateAuthority)}
contexts:
  - name: ${quoted(contextName)}
    context:
      cluster: ${quoted(name)}
      user: ${quoted(userName)}
users:
  - name: ${quoted(userName)}
    user:
      ${credentials.join('\n      ')}
`
}

/** Only its owner can read the file, and a reader or a crash finds the old text or the new, never a part. */
export async function writePrivateFile(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  const draft = `${path}.${randomBytes(6).toString('hex')}.tmp`
  const file = await open(draft, 'wx', 0o600)
  try {
    await file.writeFile(text)
    await file.sync()
    await file.close()
    await rename(draft, path)
  } catch (error) {
    await file.close()
    await rm(draft, { force: true })
    throw error
  }
}
