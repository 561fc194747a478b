/** A workspace whose every namespace goes to one target, and ways to look at both sides. */
import { randomUUID } from 'node:crypto'
import { eventually } from './eventually.js'
import { TARGETS } from './fake-syncer.js'
import type { Requester } from './requester.js'

const GROUP_VERSIONS = {
  deployments: 'apis/apps/v1',
  statefulsets: 'apis/apps/v1',
  daemonsets: 'apis/apps/v1',
  controllerrevisions: 'apis/apps/v1',
  replicasets: 'apis/apps/v1',
  jobs: 'apis/batch/v1',
  horizontalpodautoscalers: 'apis/autoscaling/v1',
  roles: 'apis/rbac.authorization.k8s.io/v1',
  overrides: 'apis/cellplane.dev/v1alpha1',
  deliveries: 'apis/cellplane.dev/v1alpha1',
}

/** Objects of one namespace, named as in `configmaps/a`. Writes throw unless they succeed. */
export function objectsIn(request: Requester['request'], namespace: string, groupVersions = {}) {
  const prefixes = { ...GROUP_VERSIONS, ...groupVersions }
  const pathOf = (name: string) => `/${prefixes[name.split(/[/?]/)[0]] ?? 'api/v1'}/namespaces/${namespace}/${name}`
  async function get(name: string) {
    const { code, body } = await request('GET', pathOf(name))
    return code === 404 ? undefined : succeeded({ code, body })
  }
  return {
    get,
    create: async (resource: string, object: object) => succeeded(await request('POST', pathOf(resource), object)),
    patch: async (name: string, patch: object) => succeeded(await request('PATCH', pathOf(name), patch)),
    delete: async (name: string, options?: object) => succeeded(await request('DELETE', pathOf(name), options)),
    /** The object, once it exists and passes the check. */
    until: (name: string, check = (object): unknown => object) =>
      eventually(`${namespace}/${name} passes ${check}`, async () => {
        const object = await get(name)
        return object && check(object) && object
      }),
    untilGone: (name: string) => eventually(`${namespace}/${name} is gone`, async () => !(await get(name))),
  }
}

export function succeeded({ code, body }) {
  if (code >= 300) throw new Error(`${code}: ${body.message ?? body}`)
  return body
}

/** A cluster's own controllers make Pods and Events when they please. */
export const OF_MIRRORS = /\/(deliveries|mirrors)\/[^/]+\/(pods|jobs|events)\b/

/** A target's status without what a shared cluster adds at any time: discovery fails while another case deletes its CRD. */
export function withoutPassingTrouble({ conditions, ...status }) {
  const calm = ({ message, ...it }) =>
    it.reason === 'Degraded' && /^discovery fails for (\S+example.com\/\w+(, )?)+$/.test(message)
      ? { ...it, reason: 'Working' }
      : { ...it, ...(message && { message }) }
  return { ...status, conditions: conditions.map(calm) }
}

export const PLACEMENTS = '/apis/scheduling.kcp.io/v1alpha1/placements'

export const aPlacement = (name, spec) => ({
  apiVersion: 'scheduling.kcp.io/v1alpha1',
  kind: 'Placement',
  metadata: { name },
  spec,
})

/** The oldest release has the most habits of its own. The other options are those of the fleet's `join`. */
export async function syncPair(t, fleet, { release = '1.20', hub = fleet.hub, ...options } = {}) {
  const workspace = await hub.workspace()
  const { request } = workspace
  const joined = await fleet.join(t, workspace, 'edge', release, options)
  const { cluster, toHub, toCluster } = joined

  /** Places all of a workspace's namespaces on the target, and gives a function that makes one. */
  async function admit(tenant) {
    const spec = { namespaceSelector: {}, locationWorkspace: workspace.path }
    succeeded(await tenant.request('POST', PLACEMENTS, aPlacement('all', spec)))
    return (options = {}) => namespaceIn(tenant, options)
  }
  const namespace = await admit(workspace)

  /** With `existing`, someone else has made one of that name on the cluster. */
  async function namespaceIn(
    { request },
    { name = fleet.unique('pair'), existing = false, groupVersions = {}, ...metadata },
  ) {
    if (existing) succeeded(await cluster.request('POST', '/api/v1/namespaces', { metadata: { name } }))
    succeeded(await request('POST', '/api/v1/namespaces', { metadata: { name, ...metadata } }))
    const onHub = objectsIn(request, name, groupVersions)
    /** The status of an object's newest Delivery, once it passes the check. */
    const delivered = (kind: string, object: string, check = (status): unknown => status.phase === 'Synced') =>
      eventually(`the Delivery of ${kind} ${name}/${object} passes ${check}`, async () => {
        const { items } = await onHub.get('deliveries')
        const statuses = items
          .filter(({ spec }) => spec.object.kind === kind && spec.object.name === object)
          .map((one) => one.status)
        if (statuses.length !== 1 || !check(statuses[0])) throw new Error(JSON.stringify(statuses))
        return statuses[0]
      })
    const onCluster = objectsIn(cluster.request, name, groupVersions)
    return { name, onHub, onCluster, delivered, writesDuring: (action?: () => unknown) => writesDuring(name, action) }
  }

  let sentinel

  /** Takes a change to the cluster and an undoing of it back again, and with them whatever was already on its way. */
  async function roundTrip() {
    if (!sentinel) {
      sentinel = await namespace()
      await sentinel.onHub.create('configmaps', { metadata: { name: 'sentinel' } })
    }
    const data = { turn: randomUUID() }
    const arrived = () => sentinel.onCluster.until('configmaps/sentinel', (copy) => copy.data?.turn === data.turn)
    await sentinel.onHub.patch('configmaps/sentinel', { data })
    await arrived()
    await sentinel.onCluster.delete('configmaps/sentinel')
    const { metadata } = await arrived()
    await sentinel.delivered('ConfigMap', 'sentinel', (status) => status.copy?.uid === metadata.uid)
  }

  /** What the syncer writes about a namespace, to either side, during `action` and until all has settled, but for mirrors. */
  async function writesDuring(name: string, action: () => unknown = () => {}) {
    await roundTrip()
    const before = [toHub.requests.length, toCluster.requests.length]
    await action()
    await roundTrip()
    return [toHub, toCluster]
      .flatMap(({ requests }, i) => requests.slice(before[i]))
      .filter(({ method, url }) => method !== 'GET' && new RegExp(`/namespaces/${name}[/?]`).test(url))
      .filter(({ url }) => !OF_MIRRORS.test(url))
      .map(({ method, url }) => `${method} ${url}`)
  }

  /** The target's condition of this type, once its message matches. */
  const untilCondition = (type: string, pattern: RegExp) =>
    eventually(`${type} says ${pattern}`, async () => {
      const found = (await joined.target()).status.conditions.find((condition) => condition.type === type)
      if (!pattern.test(found?.message ?? '')) throw new Error(JSON.stringify(found))
      return found
    })
  const untilStatus = (check) =>
    eventually(`the target's status passes ${check}`, async () => {
      const { status } = await joined.target()
      if (!check(status)) throw new Error(JSON.stringify({ ...status, syncedResources: undefined }))
      return status
    })
  const setSpec = async (spec: object) => succeeded(await request('PATCH', `${TARGETS}/edge`, { spec }))
  const restart = (options = {}) => joined.stop().then(() => joined.start(options))
  return { ...joined, workspace, restart, admit, namespace, roundTrip, untilCondition, untilStatus, setSpec }
}
