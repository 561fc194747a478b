import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { HubOptions } from '../../src/hub/index.js'
import { eventually } from './eventually.js'
import { startTestHub } from './hub.js'
import { scratchDir } from './process.js'
import { requesterFor, type Requester } from './requester.js'

export const RBAC = '/apis/rbac.authorization.k8s.io/v1'
export const WORKSPACES = '/apis/tenancy.kcp.io/v1alpha1/workspaces'
export const TARGETS = '/apis/workload.kcp.io/v1alpha1/synctargets'

type Request = Requester['request']

/** Sends the request, and throws unless it succeeds. */
export async function must(request: Request, ...args: Parameters<Request>) {
  const { code, body } = await request(...args)
  if (code >= 300) throw new Error(`${args[0]} ${args[1]} answered ${code}: ${body.message}`)
  return body
}

let grants = 0

/** Binds a ClusterRole, or a new one with these rules, to a user or another subject. Gives the binding's path. */
export async function grant(request: Request, subject: string | object, role: string | object[]) {
  const metadata = { name: `grant-${++grants}` }
  if (typeof role !== 'string') await must(request, 'POST', `${RBAC}/clusterroles`, { metadata, rules: role })
  await must(request, 'POST', `${RBAC}/clusterrolebindings`, {
    metadata,
    subjects: [typeof subject === 'string' ? { kind: 'User', name: subject } : subject],
    roleRef: { kind: 'ClusterRole', name: typeof role === 'string' ? role : metadata.name },
  })
  return `${RBAC}/clusterrolebindings/${metadata.name}`
}

/** A new ServiceAccount in `default`, with a token. */
export async function account(request: Request, name: string, spec = {}) {
  const accounts = '/api/v1/namespaces/default/serviceaccounts'
  await must(request, 'POST', accounts, { metadata: { name } })
  const { status } = await must(request, 'POST', `${accounts}/${name}/token`, { spec })
  return {
    token: status.token,
    path: `${accounts}/${name}`,
    subject: { kind: 'ServiceAccount', namespace: 'default', name },
  }
}

export async function createWorkspace(request: Request, name: string): Promise<string> {
  await must(request, 'POST', WORKSPACES, {
    apiVersion: 'tenancy.kcp.io/v1alpha1',
    kind: 'Workspace',
    metadata: { name },
  })
  return eventually(`workspace ${name} is ready`, async () => {
    const { spec, status } = await must(request, 'GET', `${WORKSPACES}/${name}`)
    return status.phase === 'Ready' && spec.cluster
  })
}

/** A hub on which each of these users has their own name as a token. */
export async function startHubWithUsers(names: string[], options: Partial<HubOptions> = {}) {
  const tokenFile = join(scratchDir('users'), 'tokens.csv')
  writeFileSync(tokenFile, names.map((name) => `${name},${name},uid-${name}\n`).join(''))
  const hub = await startTestHub({ ...options, authentication: { tokenFile, ...options.authentication } })
  const stranger = requesterFor({ url: hub.url, ca: hub.endpoint.ca })

  /** Requests with this token, or none. Their paths are within the workspace, if one is given. */
  function as(token?: string, workspace?: string, always: Record<string, string> = {}) {
    const through =
      <T>(send: (...args: Parameters<Request>) => T) =>
      (...[method, path, body, headers]: Parameters<Request>) =>
        send(method, workspace ? `/clusters/${workspace}${path}` : path, body, {
          ...(token && { authorization: `Bearer ${token}` }),
          ...always,
          ...headers,
        })
    return Object.assign(through(stranger.request), { open: through(stranger.open) })
  }

  return { ...hub, as, stop: () => stranger.close().then(hub.stop) }
}
