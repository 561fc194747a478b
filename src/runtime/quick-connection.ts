import { readFile } from 'node:fs/promises'
import type { Connection, Credentials } from './client.js'
import { messageOf } from './errors.js'
import type { JsonObject } from './json.js'
import { FILE_FIELDS, type Kubeconfig, type KubeconfigChoice } from './kubeconfig-files.js'

/** Ways to log in that are left to the Kubernetes client library, which takes over half a second to load. */
const LIBRARY_FIELDS = ['exec', 'auth-provider', 'username']

export const needsLibrary = ({ user }: Kubeconfig): boolean => LIBRARY_FIELDS.some((field) => user[field])

const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined)

/** A cluster's or user's entry with the contents of its files in place of their names. */
export async function withFilesInlined<Entry extends JsonObject>(entry: Entry): Promise<Entry> {
  const inlined: JsonObject = {}
  for (const field of FILE_FIELDS) {
    const file = textOf(entry[field])
    if (!file) continue
    const bytes = await readFile(file).catch((error) => {
      throw new Error(`cannot read the kubeconfig's ${field}: ${messageOf(error)}`)
    })
    inlined[field] = undefined
    if (field === 'tokenFile') inlined.token = bytes.toString().trim()
    else inlined[`${field}-data`] = bytes.toString('base64')
  }
  return { ...entry, ...inlined }
}

export async function plainCredentials(kubeconfig: Kubeconfig): Promise<Credentials> {
  const [cluster, user] = await Promise.all([withFilesInlined(kubeconfig.cluster), withFilesInlined(kubeconfig.user)])
  const decoded = (value: unknown) => (textOf(value) ? Buffer.from(String(value), 'base64') : undefined)
  const token = textOf(user.token)?.trim()
  return {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    ca: decoded(cluster['certificate-authority-data']),
    cert: decoded(user['client-certificate-data']),
    key: decoded(user['client-key-data']),
    servername: textOf(cluster['tls-server-name']),
    insecure: cluster['insecure-skip-tls-verify'] === true,
  }
}

/** For a program that should start fast, and ends before its credentials change. */
export async function quickConnection(kubeconfig: Kubeconfig, choice: KubeconfigChoice): Promise<Connection> {
  if (needsLibrary(kubeconfig)) {
    return (await import('./kubeconfig-connection.js')).connectionFromKubeconfig(choice)
  }
  const credentials = await plainCredentials(kubeconfig)
  return { server: kubeconfig.cluster.server, credentials: () => Promise.resolve(credentials) }
}
