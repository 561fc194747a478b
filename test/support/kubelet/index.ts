/** Stands in for the scheduler and one kubelet of a real cluster, for some of its namespaces. */
import { randomUUID } from 'node:crypto'
import { ApiClient } from '../../../src/runtime/client.js'
import { Informer } from '../../../src/runtime/informer.js'
import { jsonEqual } from '../../../src/runtime/json.js'
import { WorkQueue } from '../../../src/runtime/work-queue.js'
import { startKubeletServer } from './server.js'
import { statusOf } from './status.js'

const TAINT = { key: 'stand-in', effect: 'NoSchedule' }
/** The Node is tainted against other cases' DaemonSets. One that should get a Pod needs this in its Pod spec. */
export const onStandIn = ({ node }) => ({ nodeSelector: { node }, tolerations: [{ ...TAINT, operator: 'Exists' }] })

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases'
const MERGE = 'application/merge-patch+json'

/** Without capacity, so that the cluster's stays as other cases expect it. */
async function registerNode(client, name, port) {
  const lastHeartbeatTime = new Date().toISOString()
  const status = {
    conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime, lastTransitionTime: lastHeartbeatTime }],
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
  }
  const body = { metadata: { name, labels: { node: name } }, spec: { taints: [TAINT] }, status }
  const { metadata } = await client.request('POST', '/api/v1/nodes', { body })
  const spec = () => ({ renewTime: new Date().toISOString().replace('Z', '000Z') })
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid: metadata.uid }]
  await client.request('POST', LEASES, { body: { metadata: { name, ownerReferences }, spec: spec() } })
  const renew = () => client.request('PATCH', `${LEASES}/${name}`, { body: { spec: spec() }, contentType: MERGE })
  const timer = setInterval(() => renew().catch(() => {}), 10_000)
  return () => {
    clearInterval(timer)
    return client.request('DELETE', `/api/v1/nodes/${name}`)
  }
}

/**
 * Runs until the test ends. `namespaces` also cover the names that isolation gives them. What a Pod does is in
 * `status.ts`; one whose image has `stuck` never finishes going.
 */
export async function startKubelet(t, cluster, namespaces) {
  const server = await startKubeletServer()
  const node = `node-${randomUUID().slice(0, 8)}`
  const credentials = async () => ({ ca: cluster.ca, headers: { authorization: `Bearer ${cluster.token}` } })
  const client = new ApiClient({ server: cluster.url, credentials })
  const isOurs = (namespace) => namespaces.some((it) => new RegExp(`^${it}(-[0-9a-f]{8})?$`).test(namespace))
  const unregister = await registerNode(client, node, server.port)

  function announce({ metadata: { name, namespace, uid } }, { containerStatuses: [first] }) {
    const now = new Date().toISOString()
    const [type, reason] = first.state.waiting ? ['Warning', 'BackOff'] : ['Normal', 'Started']
    const body = {
      metadata: { generateName: `${name}.` },
      involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
      source: { component: 'kubelet', host: node },
      ...{ type, reason, message: `${reason} container ${first.name}`, count: 1 },
      ...{ firstTimestamp: now, lastTimestamp: now },
    }
    return client.request('POST', `/api/v1/namespaces/${namespace}/events`, { body })
  }

  async function run(path) {
    const pod = pods.items.get(path)
    if (!pod || (pod.spec.nodeName ?? pod.spec.nodeSelector?.node ?? node) !== node) return
    const { name, uid, deletionTimestamp } = pod.metadata
    if (deletionTimestamp) {
      if (pod.spec.containers.some(({ image }) => /stuck/.test(image))) return
      await client.request('DELETE', path, { body: { gracePeriodSeconds: 0, preconditions: { uid } } })
    } else if (!pod.spec.nodeName) {
      await client.request('POST', `${path}/binding`, { body: { metadata: { name, uid }, target: { name: node } } })
    } else if (!['Succeeded', 'Failed'].includes(pod.status.phase)) {
      const status = statusOf(pod)
      if (jsonEqual(status, pod.status)) return
      await client.request('PUT', `${path}/status`, { body: { ...pod, status } })
      if (!pod.status.startTime) await announce(pod, status)
    }
  }

  const pathOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`
  // A refused write is tried again, on the Pod as it is by then.
  const queue = new WorkQueue(run, { concurrency: 4, onError() {} })
  const pods = new Informer(client, {
    path: '/api/v1/pods',
    keyOf: pathOf,
    keep: (pod) => (isOurs(pod.metadata.namespace) ? pod : undefined),
    onChange: (pod) => pod && queue.add(pathOf(pod)),
  })
  t.teardown(async () => {
    await Promise.all([pods.stop(), queue.stop()])
    server.stop()
    await unregister()
    await client.close()
  })
  return { ...server, node }
}
