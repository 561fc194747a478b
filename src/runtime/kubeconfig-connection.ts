import { readFile } from 'node:fs/promises'
import { isIPv6 } from 'node:net'
import { join } from 'node:path'
import type { KubeConfig } from '@kubernetes/client-node'
import type { Connection, Credentials } from './client.js'
import { messageOf } from './errors.js'
import { kubeconfigDocument, readKubeconfig, type KubeconfigChoice } from './kubeconfig-files.js'
import { needsLibrary, plainCredentials } from './quick-connection.js'

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount'
const REREAD_MS = 30_000

/** Reads the files anew now and then, and whenever the server refuses what they held. The server stays the same. */
export async function connectionFromKubeconfig(source: KubeconfigChoice | 'in-cluster' = {}): Promise<Connection> {
  if (source === 'in-cluster') return inClusterConnection()
  let loaded = await loadKubeconfig(source)
  const { server, context } = loaded
  return cachingConnection(server, async (wasRefused) => {
    const latest = await loadKubeconfig({ ...source, context }).catch(() => loaded)
    // The loaded one remembers its plugin's token until that expires.
    if (latest.server === server && (wasRefused || latest.text !== loaded.text)) loaded = latest
    return loaded.credentials().catch((error: unknown) => {
      throw new Error(`the kubeconfig's credentials cannot be had: ${messageOf(error).trim()}`, { cause: error })
    })
  })
}

/** The namespace of the Pod that this process runs in, if it runs in one. */
export const podNamespace = (): Promise<string | undefined> =>
  readFile(join(SERVICE_ACCOUNT, 'namespace'), 'utf8').catch(() => undefined)

function cachingConnection(server: string, read: (wasRefused: boolean) => Promise<Credentials>): Connection {
  let cached: Promise<Credentials> | undefined
  let readAt = 0
  let wasRefused = false
  return {
    server,
    credentials() {
      if (cached && !wasRefused && performance.now() - readAt < REREAD_MS) return cached
      cached = read(wasRefused)
      cached.catch(() => (cached = undefined))
      readAt = performance.now()
      wasRefused = false
      return cached
    },
    refused: () => (wasRefused = true),
  }
}

const bearer = async (file: string) => `Bearer ${(await readFile(file, 'utf8')).trim()}`

function inClusterConnection(): Connection {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env
  if (!host) throw new Error('this is not a Pod (KUBERNETES_SERVICE_HOST is unset), so a kubeconfig is needed')
  return cachingConnection(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`, async () => ({
    ca: await readFile(join(SERVICE_ACCOUNT, 'ca.crt')),
    headers: { authorization: await bearer(join(SERVICE_ACCOUNT, 'token')) },
  }))
}

interface Loaded {
  server: string
  context: string
  text: string
  credentials(): Promise<Credentials>
}

async function loadKubeconfig(choice: KubeconfigChoice): Promise<Loaded> {
  const found = await readKubeconfig(choice)
  const text = JSON.stringify(kubeconfigDocument('current', found))
  const loaded = { text, server: found.cluster.server, context: found.contextName }
  // Without `as`, which the library sends, a syncer would have more rights than its kubeconfig gives it.
  if (!needsLibrary(found) && !found.user.as) return { ...loaded, credentials: () => plainCredentials(found) }
  const config = new (await import('@kubernetes/client-node')).KubeConfig()
  config.loadFromString(text)
  return { ...loaded, credentials: () => libraryCredentials(config, found.user.tokenFile) }
}

/** The library does not know a user's `tokenFile`. */
async function libraryCredentials(config: KubeConfig, tokenFile: unknown): Promise<Credentials> {
  const options: Credentials & { auth?: string; rejectUnauthorized?: boolean } = {}
  await config.applyToHTTPSOptions(options)
  const { ca, cert, key, servername, auth } = options
  const named = Object.entries(options.headers ?? {})
  const headers = Object.fromEntries(named.map(([name, value]) => [name.toLowerCase(), value]))
  if (auth) headers.authorization = `Basic ${Buffer.from(auth).toString('base64')}`
  if (tokenFile && typeof tokenFile === 'string') headers.authorization = await bearer(tokenFile)
  return { headers, ca, cert, key, servername, insecure: options.rejectUnauthorized === false }
}
