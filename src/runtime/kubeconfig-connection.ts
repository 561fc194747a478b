import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { isIPv6 } from 'node:net'
import { homedir } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'
import type { KubeConfig } from '@kubernetes/client-node'
import type { Connection, Credentials } from './client.js'
import { messageOf } from './errors.js'
import { isObject, valueAt } from './json.js'
import { parseYamlDocuments, yamlText } from './yaml.js'

/** With no file, the files are those of KUBECONFIG, or else ~/.kube/config. */
export type KubeconfigSource = { file?: string; context?: string } | 'in-cluster'

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount'
const REREAD_MS = 30_000

/** Reads the files anew now and then, and whenever the server refuses what they held. The server stays the same. */
export async function connectionFromKubeconfig(source: KubeconfigSource = {}): Promise<Connection> {
  if (source === 'in-cluster') return inClusterConnection()
  let loaded = await loadKubeconfig(source)
  const { server } = loaded
  const context = loaded.config.getCurrentContext()
  return cachingConnection(server, async (wasRefused) => {
    const latest = await loadKubeconfig({ ...source, context }).catch(() => loaded)
    // The loaded one remembers its plugin's token until that expires.
    if (latest.server === server && (wasRefused || latest.text !== loaded.text)) loaded = latest
    return credentialsOf(loaded)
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
  config: KubeConfig
  server: string
  text: string
  /** The library does not know a user's `tokenFile`. */
  tokenFile?: string
}

function filesOf(file: string | undefined): string[] {
  if (file) return [file]
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean)
  const present = listed.filter((path) => existsSync(path))
  return present.length > 0 ? present : [listed[0] ?? join(homedir(), '.kube', 'config')]
}

async function readDocument(file: string): Promise<object> {
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    throw new Error(error.code === 'ENOENT' ? 'there is no such file' : error.message)
  })
  const [document] = await parseYamlDocuments(yamlText(bytes))
  if (!isObject(document)) throw new Error('it holds no clusters, users and contexts')
  return document
}

async function loadFile(file: string) {
  const { KubeConfig } = await import('@kubernetes/client-node')
  try {
    const document = await readDocument(file)
    const config = new KubeConfig()
    const text = JSON.stringify(document)
    config.loadFromString(text, { onInvalidEntry: 'filter' })
    config.makePathsAbsolute(dirname(resolve(file)))
    return { file, document, config, text }
  } catch (error) {
    throw new Error(`cannot use the kubeconfig ${file}: ${messageOf(error)}`, { cause: error })
  }
}

function tokenFileOf({ file, document }: { file: string; document: object }, user: string | undefined) {
  const users = valueAt(document, ['users'])
  const entry: unknown = Array.isArray(users) && users.find((candidate) => valueAt(candidate, ['name']) === user)
  const path = valueAt(entry, ['user', 'tokenFile'])
  return typeof path === 'string' ? resolve(dirname(file), path) : undefined
}

/** As in kubectl, the first file that has a name or a current context decides it. */
async function loadKubeconfig({ file, context }: Exclude<KubeconfigSource, string>): Promise<Loaded> {
  const files = filesOf(file)
  const parts = await Promise.all(files.map(loadFile))
  const config = new (await import('@kubernetes/client-node')).KubeConfig()
  const currentContext = context ?? parts.map((part) => part.config.currentContext).find(Boolean) ?? ''
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.config.clusters),
    users: parts.flatMap((part) => part.config.users),
    contexts: parts.flatMap((part) => part.config.contexts),
    currentContext,
  })

  const unusable = (why: string) => new Error(`cannot use the kubeconfig ${files.join(delimiter)}: ${why}`)
  if (!currentContext) throw unusable('it has no current context')
  if (!config.getContextObject(currentContext)) throw unusable(`it has no context "${currentContext}"`)
  const server = config.getCurrentCluster()?.server
  if (!server) throw unusable(`the context "${currentContext}" names no cluster with a server`)
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) throw unusable(`the server "${server}" is not a URL`)
  const tokenFile = parts.map((part) => tokenFileOf(part, config.getCurrentUser()?.name)).find(Boolean)
  return { config, server, tokenFile, text: parts.map((part) => part.text).join() }
}

async function credentialsOf({ config, tokenFile }: Loaded): Promise<Credentials> {
  const options: Credentials & { auth?: string; rejectUnauthorized?: boolean } = {}
  try {
    await config.applyToHTTPSOptions(options)
    const { ca, cert, key, servername, auth } = options
    const named = Object.entries(options.headers ?? {})
    const headers = Object.fromEntries(named.map(([name, value]) => [name.toLowerCase(), value]))
    if (auth) headers.authorization = `Basic ${Buffer.from(auth).toString('base64')}`
    if (tokenFile) headers.authorization = await bearer(tokenFile)
    return { headers, ca, cert, key, servername, insecure: options.rejectUnauthorized === false }
  } catch (error) {
    throw new Error(`the kubeconfig's credentials cannot be had: ${messageOf(error).trim()}`, { cause: error })
  }
}
