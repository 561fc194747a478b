/** A control plane that is etcd, kube-apiserver and kube-controller-manager on one target. */
import { annotations } from '../../../../apis/cellplane/names.js'
import { PARTS } from '../../../../apis/cluster/control-plane.js'
import { nestedClusterKind } from '../../../registry/kinds/nested/cluster.js'
import { componentKinds } from '../../../registry/kinds/nested/control-plane.js'
import { assignmentKind } from '../../../registry/kinds/own/assignment.js'
import { addressOf } from '../../../registry/local-client.js'
import { pinsOf } from '../../scheduling/shares.js'
import { Obstacle, obstacleOf } from '../obstacle.js'
import { adopt, authorsOf, isControlledBy } from '../ownership.js'
import { publish, STAYS_ON_HUB, type Site } from '../site.js'
import { verdict } from '../status.js'
import { chosenTargets } from '../workspace/placements.js'
import { ensureCertificates } from './certificates.js'
import { etcdAddresses, planComponentStatus, runComponent } from './component.js'
import { layOut, urlOf, type Layout } from './layout.js'
import { manifestsOf } from './manifests.js'

/** Each object that has a say in what is made also limits the rights that it is made with. */
async function gather(site: Site): Promise<{ site: Site; layout: Layout }> {
  const { client, cluster, namespace, owner, plane } = site
  const adopter = { client, cluster, owner: plane, clusterName: owner.metadata.name }
  const components = {} as Layout['components']
  for (const part of PARTS) components[part] = await adopt(adopter, componentKinds[part], plane.spec[part]?.name ?? '')

  const name = owner.spec.infrastructureRef?.name
  const found = name ? await client.get(nestedClusterKind, { cluster, namespace, name }) : undefined
  const infrastructure = found && isControlledBy(found, owner) ? found : undefined
  if (name && !infrastructure)
    throw new Obstacle('WaitingForInfrastructure', `the Cluster has no NestedCluster ${name}`)
  const authors = [owner, plane, ...Object.values(components), ...(infrastructure ? [infrastructure] : [])]
  return {
    site: { ...site, author: authorsOf(client, cluster, authors) },
    layout: layOut(owner, infrastructure, components),
  }
}

/**
 * Chosen once: on another target etcd would start empty. One that is asked for counts as chosen only when the namespace
 * has it, which the Secrets that name it bring about, so that a mistyped name can be corrected.
 */
async function targetOf({ client, cluster, namespace, plane }: Site): Promise<{ wanted?: string; target?: string }> {
  const known = plane.status?.target
  if (known) return { wanted: known, target: known }
  const assignments = await client.list(assignmentKind, { cluster, namespace })
  const wanted = pinsOf(plane)?.[0] ?? chosenTargets(assignments)[0]
  const isAssigned = assignments.some(({ status }) => status.targetRefs.some(({ name }) => name === wanted))
  return { wanted, target: isAssigned ? wanted : undefined }
}

async function certify(site: Site, layout: Layout, target: string | undefined) {
  try {
    const issued = await ensureCertificates(site, layout, target ? { [annotations.targets]: target } : STAYS_ON_HUB)
    site.conditions.push(verdict('CertificatesAvailable'))
    return issued
  } catch (error) {
    site.conditions.push(verdict('CertificatesAvailable', obstacleOf(error)))
    throw error
  }
}

export async function runDedicated(start: Site): Promise<void> {
  const { site, layout } = await gather(start)
  const { client, cluster, namespace } = site
  const { wanted, target } = await targetOf(site)
  site.status.target = target
  const { authority, contents } = await certify(site, layout, wanted)
  const endpoint = urlOf(layout.endpoint)
  await publish(site, endpoint, authority)
  Object.assign(site.status, {
    initialized: true,
    endpoint,
    controlPlaneEndpoint: layout.endpoint,
    etcd: { addresses: etcdAddresses(layout) },
    apiserver: { serviceCidr: layout.serviceRanges.join() },
  })
  if (!target) {
    const lacking = wanted ? `the target ${wanted}` : 'a target'
    throw new Obstacle('NoTarget', `no Placement gives the namespace ${namespace} ${lacking}`)
  }

  let first: Obstacle | undefined
  let awaits: Obstacle | undefined
  for (const part of PARTS) {
    const component = layout.components[part]
    const run = async () => runComponent(site, component, manifestsOf(part, layout, target, contents), awaits)
    const obstacle = await run().then(() => undefined, obstacleOf)
    const status = planComponentStatus(part, layout, obstacle)
    await client.setStatus(componentKinds[part], addressOf(cluster, component), () => status)
    first ??= obstacle
    if (obstacle)
      awaits = new Obstacle('WaitingForComponent', `waiting for ${component.kind} ${component.metadata.name}`)
  }
  if (first) throw first
}
