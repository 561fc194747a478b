/** The two servers, each with a user who has a token and, through RBAC, only the rights that the loads need. */
import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { startControlPlane } from '../../support/control-plane.js'
import { eventually } from '../../support/eventually.js'
import { endpointOf } from '../../support/hub.js'
import { scratchDir } from '../../support/process.js'
import { startHubProcess } from '../../support/programs.js'
import type { Endpoint } from '../../support/requester.js'
import { succeeded } from '../../support/synced-pair.js'
import { grantRights } from '../../support/syncer-rights.js'

export interface Server {
  endpoint: Endpoint
  pids: number[]
  stop(): Promise<unknown>
}

const RULES = [
  { apiGroups: [''], resources: ['namespaces'], verbs: ['create'] },
  { apiGroups: [''], resources: ['configmaps'], verbs: ['create', 'get', 'list', 'watch'] },
  { apiGroups: ['apps'], resources: ['deployments'], verbs: ['create', 'get', 'patch'] },
]
const WORKSPACES = '/apis/tenancy.kcp.io/v1alpha1/workspaces'

export async function startKubernetes(): Promise<Server> {
  const { url, ca, syncerToken, request, pids, stop } = await startControlPlane({ release: '1.34' })
  await grantRights(request, 'syncer', RULES)
  return { endpoint: { url, ca, token: syncerToken }, pids: pids(), stop }
}

/** The user works in a workspace below root, as tenants do. */
export async function startHub(nodeFlags: string[]): Promise<Server> {
  const [token, tokenFile] = [randomUUID(), join(scratchDir(), 'tokens.csv')]
  writeFileSync(tokenFile, `${token},tenant,1\n`)
  const hub = await startHubProcess(['--token-auth-file', tokenFile], nodeFlags)
  succeeded(await hub.request('POST', WORKSPACES, { kind: 'Workspace', metadata: { name: 'team' } }))
  await eventually('the workspace is ready', async () => {
    return succeeded(await hub.request('GET', `${WORKSPACES}/team`)).status.phase === 'Ready'
  })
  await grantRights((method, path, ...rest) => hub.request(method, `:team${path}`, ...rest), 'tenant', RULES)
  const { url, ca } = endpointOf(hub.kubeconfig)
  return { endpoint: { url: `${url}:team`, ca, token }, pids: [hub.process().pid], stop: hub.stop }
}
