/** Joins the demo's clusters to its hub. */
import type { V1Lease } from '@kubernetes/client-node'
import { SYSTEM_NAMESPACE } from '../../apis/cellplane/names.js'
import type { BuiltIn, KubeObject } from '../../apis/meta.js'
import { isReady, syncTargets, type SyncerCredential, type SyncTarget } from '../../apis/workload/sync-target.js'
import { ApiClient } from '../runtime/client.js'
import { findCondition } from '../runtime/conditions.js'
import { messageOf } from '../runtime/errors.js'
import { readKubeconfig } from '../runtime/kubeconfig-files.js'
import { kubeconfigText, writePrivateFile } from '../runtime/kubeconfig.js'
import { quickConnection } from '../runtime/quick-connection.js'
import { namespaces, resourcePath } from '../runtime/resource-path.js'
import { createUnlessPresent, EXAMPLE_NAMESPACE } from './example.js'

export interface Cluster {
  name: string
  kubeconfig: string
}

/** Tells the demo's targets from those that the user has added. */
const DEMO_LABEL = 'cellplane.dev/demo'

const leases = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' }

export async function clientOf(file: string): Promise<ApiClient> {
  return new ApiClient(await quickConnection(await readKubeconfig({ file }), { file }))
}

async function inspect({ name, kubeconfig }: Cluster, signal: AbortSignal) {
  let client: ApiClient | undefined
  try {
    client = await clientOf(kubeconfig)
    const system = await client.request<KubeObject>('GET', resourcePath(namespaces, { name: 'kube-system' }), {
      signal,
    })
    const example = await client.find(resourcePath(namespaces, { name: EXAMPLE_NAMESPACE }), { signal })
    return { name, uid: system.metadata.uid, hasExampleNamespace: example !== undefined }
  } catch (error) {
    throw new Error(`cannot use the cluster ${name}: ${messageOf(error)}; check --cluster ${name}=${kubeconfig}`, {
      cause: error,
    })
  } finally {
    await client?.close()
  }
}

/** Refuses a hub that is in real use, whose clusters the example would land on. */
async function earlierTargets(hub: ApiClient): Promise<SyncTarget[]> {
  const { items } = await hub.list<SyncTarget>(resourcePath(syncTargets))
  const own = items.filter(({ metadata }) => metadata.labels?.[DEMO_LABEL])
  if (own.length > 0 || items.length === 0) return own
  throw new Error('the data folder holds a hub with targets of its own; give the demo another with --data-dir')
}

/** Leaves the hub with one target for each cluster, and without those of an earlier run on other clusters. */
export async function registerTargets(hub: ApiClient, clusters: Cluster[], signal: AbortSignal): Promise<void> {
  const found = await Promise.all(clusters.map((cluster) => inspect(cluster, signal)))
  const earlier = await earlierTargets(hub)
  const standsFor = ({ metadata, status }: SyncTarget, { name, uid }: (typeof found)[number]) =>
    metadata.name === name && status?.clusterUID === uid

  for (const cluster of found) {
    const first = found.find(({ uid }) => uid === cluster.uid)
    if (first !== cluster) throw new Error(`${first?.name} and ${cluster.name} are the same cluster; give it only once`)
    // The example's autoscaler and selectors would act on whatever else is in that namespace.
    if (cluster.hasExampleNamespace && !earlier.some((target) => standsFor(target, cluster))) {
      throw new Error(
        `the cluster ${cluster.name} has a namespace "${EXAMPLE_NAMESPACE}" that is not this demo's; if an earlier demo left it, delete it there`,
      )
    }
  }
  for (const target of earlier.filter((old) => !found.some((cluster) => standsFor(old, cluster)))) {
    await hub.request('DELETE', resourcePath(syncTargets, { name: target.metadata.name }))
  }
  for (const [i, { name }] of clusters.entries()) {
    const { apiVersion, kind } = syncTargets
    const spec = { cells: { network: i < clusters.length / 2 ? 'vpc-1' : 'vpc-2' } }
    await createUnlessPresent(hub, { apiVersion, kind, metadata: { name, labels: { [DEMO_LABEL]: 'true' } }, spec })
  }
}

export async function writeSyncerKubeconfig(hub: ApiClient, name: string, file: string): Promise<void> {
  const path = resourcePath(syncTargets, { name, subresource: 'token' })
  const { token, ...endpoint } = await hub.request<SyncerCredential>('POST', path, { body: {} })
  await writePrivateFile(file, kubeconfigText({ name, ...endpoint, user: { token } }))
}

/** The target, and what it `lacks` before it can take the example. What it said before `since` may be an earlier run's. */
export async function readTarget(
  hub: ApiClient,
  name: string,
  since: number,
): Promise<{ target: SyncTarget; lacks?: string }> {
  const lease = await hub.find<BuiltIn<V1Lease>>(resourcePath(leases, { namespace: SYSTEM_NAMESPACE, name }))
  const target = await hub.request<SyncTarget>('GET', resourcePath(syncTargets, { name }))
  const { conditions, syncedResources } = target.status ?? {}
  if (!isReady(target)) return { target, lacks: findCondition(conditions, 'Ready')?.message ?? 'it has no status' }
  if (!(Date.parse(lease?.spec?.renewTime ?? '') >= since)) return { target, lacks: 'its syncer has not connected' }
  const hasNegotiated = syncedResources?.every(({ state }) => state !== 'Pending')
  return { target, lacks: hasNegotiated ? undefined : 'its syncer has not negotiated versions' }
}
