/** A tenant's kubeconfig. It is data: nothing in it makes the hub run a program, read a file or take a detour. */
import type { Credentials } from '../../../runtime/client.js'
import { ApiError } from '../../../runtime/errors.js'
import { isObject, valueAt, type JsonObject } from '../../../runtime/json.js'
import { FILE_FIELDS } from '../../../runtime/kubeconfig-files.js'
import { parseYamlDocuments } from '../../../runtime/yaml.js'
import { GraphError } from '../faults.js'

interface Access {
  server: string
  credentials: Credentials
}

const REFUSED = new Map<string, string>([
  ['exec', 'an exec plugin'],
  ['auth-provider', 'an auth provider'],
  ['proxy-url', 'a proxy'],
  ...FILE_FIELDS.map((field) => [field, 'a local file'] as const),
  ...['as', 'as-uid', 'as-groups', 'as-user-extra'].map((field) => [field, 'a user to impersonate'] as const),
])

function refuse(why: string): never {
  throw new GraphError(`the kubeconfig ${why}`)
}

/** A pattern is HOST or *.DOMAIN, and allows every port unless it names one. */
export function isAllowedHost({ hostname, port }: URL, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => {
    const [, host = '', onlyPort] = /^(.*?)(?::(\d+))?$/.exec(pattern.toLowerCase()) ?? []
    const isHost = host.startsWith('*.') ? hostname.endsWith(host.slice(1)) : hostname === host
    return isHost && (onlyPort === undefined || onlyPort === (port || '443'))
  })
}

function entriesOf(document: unknown, section: string): { name: unknown; body: JsonObject }[] {
  const list = valueAt(document, [`${section}s`])
  return (Array.isArray(list) ? list : []).map((entry) => {
    const body = valueAt(entry, [section])
    return { name: valueAt(entry, ['name']), body: isObject(body) ? body : {} }
  })
}

function textIn(entry: JsonObject, field: string): string | undefined {
  const value = entry[field] ?? ''
  return typeof value === 'string' ? value.trim() || undefined : refuse(`has a ${field} that is no text`)
}

function serverOf(cluster: JsonObject, allowedHosts: readonly string[]): string {
  const text = textIn(cluster, 'server') ?? ''
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol !== 'https:' || url.username || url.password) refuse('needs a server of the form https://HOST')
  if (isAllowedHost(url, allowedHosts)) return url.origin + url.pathname
  return refuse(`names the host ${url.host}, which the hub's operator has not allowed with --allow-cluster-host`)
}

function credentialsOf(cluster: JsonObject, user: JsonObject): Credentials {
  const decoded = (entry: JsonObject, field: string) => {
    const text = textIn(entry, `${field}-data`)
    return text && Buffer.from(text, 'base64')
  }
  const [token, username] = [textIn(user, 'token'), textIn(user, 'username')]
  const basic = username && Buffer.from(`${username}:${textIn(user, 'password') ?? ''}`).toString('base64')
  return {
    headers: token || basic ? { authorization: token ? `Bearer ${token}` : `Basic ${basic}` } : {},
    ca: decoded(cluster, 'certificate-authority'),
    cert: decoded(user, 'client-certificate'),
    key: decoded(user, 'client-key'),
    servername: textIn(cluster, 'tls-server-name'),
    insecure: cluster['insecure-skip-tls-verify'] === true,
  }
}

/** Throws a GraphError, which quotes nothing of the text but its host. */
export async function readAccess(text: string, allowedHosts: readonly string[]): Promise<Access> {
  const [document] = await parseYamlDocuments(text).catch((error: unknown) => {
    if (error instanceof ApiError && error.code < 429) refuse('is not YAML')
    throw error
  })
  for (const { body } of [...entriesOf(document, 'cluster'), ...entriesOf(document, 'user')]) {
    for (const [field, what] of REFUSED) if (body[field]) refuse(`may not name ${what} (${field})`)
  }
  const named = (section: string, name: unknown) => entriesOf(document, section).find((it) => it.name === name)?.body
  const context = named('context', valueAt(document, ['current-context'])) ?? refuse('has no current context')
  const cluster = named('cluster', context.cluster) ?? refuse('lacks the cluster of its current context')
  const user = context.user ? (named('user', context.user) ?? refuse('lacks the user of its current context')) : {}
  return { server: serverOf(cluster, allowedHosts), credentials: credentialsOf(cluster, user) }
}
