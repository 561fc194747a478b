/** A control plane that is a child workspace. */
import { pathOfWorkspace } from '../../scheduling/policies.js'
import { findCondition } from '../../../runtime/conditions.js'
import { Obstacle } from '../obstacle.js'
import { publish, type Site } from '../site.js'
import { ensureWorkspace } from './child.js'
import { ensureKubeconfig } from './credential.js'

export async function runWorkspace(site: Site): Promise<void> {
  const { client, issuer, cluster } = site
  const { metadata, spec, status } = await ensureWorkspace(site)
  const { name } = metadata
  if (metadata.deletionTimestamp) throw new Obstacle('Deleting', `Workspace ${name} is being deleted`)
  const parentPath = await pathOfWorkspace(client, cluster)
  // Its Placements come before its credential, so that a first workload is not warned of having none.
  const isFurnished = status?.phase === 'Ready' && findCondition(site.conditions, 'WorkloadsPlaced')
  if (!isFurnished || !spec.cluster || !parentPath) {
    throw new Obstacle('WaitingForWorkspace', `Workspace ${name} is not ready`)
  }

  const workspace = `${parentPath}:${name}`
  const endpoint = `${issuer.hubUrl}/clusters/${workspace}`
  await ensureKubeconfig(site, spec.cluster, endpoint)
  await publish(site, endpoint, issuer.hubAuthority)
  const { hostname, port } = new URL(endpoint)
  const controlPlaneEndpoint = { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 443) }
  Object.assign(site.status, { initialized: true, workspace, endpoint, controlPlaneEndpoint })
}
