/** A hub and a real cluster with a syncer between them, whose connections pass through proxies. */
import { randomUUID } from 'node:crypto'
import { createLogger } from '../../src/runtime/log.js'
import { startSyncer, type Syncer } from '../../syncer/syncer.js'
import type { ControlPlane } from './control-plane.js'
import { eventually } from './eventually.js'
import type { TestHub } from './hub.js'
import { startProxy } from './loopback.js'
import type { Requester } from './requester.js'

const TARGETS = '/apis/workload.kcp.io/v1alpha1/synctargets'
const timings = { firstRetryMs: 20, maxRetryMs: 200, maxAttemptMs: 300, soundMs: 200, patienceMs: 1000 }

const GROUP_VERSIONS = {
  deployments: 'apis/apps/v1',
  jobs: 'apis/batch/v1',
  horizontalpodautoscalers: 'apis/autoscaling/v1',
  deliveries: 'apis/cellplane.dev/v1alpha1',
}

/** Objects of one namespace, named as in `configmaps/a`. Writes throw unless they succeed. */
function objectsIn(request: Requester['request'], namespace: string) {
  const pathOf = (name: string) => `/${GROUP_VERSIONS[name.split('/')[0]] ?? 'api/v1'}/namespaces/${namespace}/${name}`
  async function get(name: string) {
    const { code, body } = await request('GET', pathOf(name))
    return code === 404 ? undefined : succeeded({ code, body })
  }
  return {
    get,
    create: async (resource: string, object: object) => succeeded(await request('POST', pathOf(resource), object)),
    patch: async (name: string, patch: object) => succeeded(await request('PATCH', pathOf(name), patch)),
    delete: async (name: string) => succeeded(await request('DELETE', pathOf(name))),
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

export async function syncPair(hub: TestHub, cluster: ControlPlane) {
  const { request } = hub
  succeeded(
    await request('POST', TARGETS, {
      apiVersion: 'workload.kcp.io/v1alpha1',
      kind: 'SyncTarget',
      metadata: { name: 'edge' },
    }),
  )
  const placement = {
    apiVersion: 'scheduling.kcp.io/v1alpha1',
    kind: 'Placement',
    metadata: { name: 'all' },
    spec: { namespaceSelector: {} },
  }
  succeeded(await request('POST', '/apis/scheduling.kcp.io/v1alpha1/placements', placement))
  const { server, token } = succeeded(await request('POST', `${TARGETS}/edge/token`, {}))
  const toHub = await startProxy({ url: server, ca: hub.endpoint.ca, token })
  const toCluster = await startProxy({ ...cluster, token: cluster.syncerToken })

  const logs: string[] = []
  const log = createLogger((line) => logs.push(line) && process.env.CELLPLANE_TEST_LOG && process.stderr.write(line))
  const options = { hub: toHub.connection, cluster: toCluster.connection, log, timings, namespace: 'agent' }
  let syncer: Syncer | undefined
  const start = (extra = {}) => void (syncer = startSyncer({ ...options, timings: { ...timings, ...extra } }))
  const stop = async () => syncer?.stop()

  async function namespace(name: string) {
    succeeded(await request('POST', '/api/v1/namespaces', { metadata: { name } }))
    const onHub = objectsIn(request, name)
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
    return { onHub, onCluster: objectsIn(cluster.request, name), delivered }
  }

  const sentinel = await namespace('sentinel')
  await sentinel.onHub.create('configmaps', { metadata: { name: 'sentinel' } })

  /** Takes a change to the cluster and an undoing of it back again, and with them whatever was already on its way. */
  async function roundTrip() {
    const data = { turn: randomUUID() }
    const arrived = () => sentinel.onCluster.until('configmaps/sentinel', (copy) => copy.data?.turn === data.turn)
    await sentinel.onHub.patch('configmaps/sentinel', { data })
    await arrived()
    await sentinel.onCluster.delete('configmaps/sentinel')
    const { metadata } = await arrived()
    await sentinel.delivered('ConfigMap', 'sentinel', (status) => status.copy?.uid === metadata.uid)
  }

  /** What the syncer writes about a namespace, to either side, during `action` and until all has settled. */
  async function writesDuring(name: string, action: () => unknown = () => {}) {
    await roundTrip()
    const before = [toHub.requests.length, toCluster.requests.length]
    await action()
    await roundTrip()
    return [toHub, toCluster]
      .flatMap(({ requests }, i) => requests.slice(before[i]))
      .filter(({ method, url }) => method !== 'GET' && new RegExp(`/namespaces/${name}[/?]`).test(url))
      .map(({ method, url }) => `${method} ${url}`)
  }

  const target = async () => succeeded(await request('GET', `${TARGETS}/edge`))
  const close = () => stop().then(() => Promise.all([toHub.stop(), toCluster.stop()]))
  const restart = (extra = {}) => stop().then(() => start(extra))
  start()
  return { options, toHub, toCluster, logs, start, stop, restart, close, namespace, roundTrip, writesDuring, target }
}
