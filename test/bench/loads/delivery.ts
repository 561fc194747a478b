/** A hub, a syncer and a real kube-apiserver: how soon one object arrives, how fast many do, and what holding them costs. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { syncerPaths } from '../../../apis/cellplane/syncer-protocol.js'
import { ApiClient } from '../../../src/runtime/client.js'
import { Informer } from '../../../src/runtime/informer.js'
import { kubeconfigText } from '../../../src/runtime/kubeconfig.js'
import { startControlPlane } from '../../support/control-plane.js'
import { eventually } from '../../support/eventually.js'
import { startProxy } from '../../support/loopback.js'
import { scratchDir } from '../../support/process.js'
import { startHubProcess, startSyncerProcess } from '../../support/programs.js'
import { succeeded } from '../../support/synced-pair.js'
import { inParallel, median, quantile, type Benchmark, type Row, type Run } from '../benchmark.js'
import { aConfigMap, addNamespace, addPlacement, addTarget, aDeployment, apply } from '../delivering.js'
import { megabytes, patience, stoppingAll, untilIdle, verdict } from '../delivering.js'
import { cpuSeconds, peakResidentBytes, residentBytes } from '../usage.js'

const CLIENTS = 16
const UNSYNCED = '/apis/cellplane.dev/v1alpha1/deliveries?fieldSelector=status.phase!=Synced&limit=1'
const DISCOVERY = ['/version', '/readyz', '/api', '/apis']

function kubeconfigFor({ url, ca, token }): string {
  const file = join(scratchDir('syncer'), 'kubeconfig')
  writeFileSync(file, kubeconfigText({ name: 'bench', server: url, certificateAuthority: ca, user: { token } }))
  return file
}

/** A hub whose every namespace goes to one target. */
async function startHub(started, target: string, nodeFlags: string[]) {
  const hub = started(await startHubProcess([], nodeFlags))
  await addPlacement(hub, 'all', { namespaceSelector: {} })
  const isSynced = async (objects: number) => {
    const { metadata, items } = succeeded(await hub.request('GET', '/apis/cellplane.dev/v1alpha1/deliveries?limit=1'))
    const isOrdered = items.length + (metadata.remainingItemCount ?? 0) >= objects
    return isOrdered && succeeded(await hub.request('GET', UNSYNCED)).items.length === 0
  }
  return { ...hub, pid: hub.process().pid, endpoint: await addTarget(hub, target), isSynced }
}

/** Gives a way to wait for ConfigMaps on the cluster, which one watch tells of. */
async function watchCluster(started, { url, ca, token }) {
  const credentials = { ca, headers: { authorization: `Bearer ${token}` } }
  const client = new ApiClient({ server: url, credentials: async () => credentials })
  const awaited = new Map<string, () => void>()
  const informer = new Informer(client, {
    path: '/api/v1/configmaps',
    metadataOnly: true,
    keyOf: ({ metadata }) => `${metadata.namespace}/${metadata.name}`,
    keep: ({ metadata }) => `${metadata.namespace}/${metadata.name}`,
    onChange: (key) => awaited.get(key)?.(),
  })
  started({ stop: () => informer.stop().then(() => client.close()) })
  await eventually('the ConfigMaps are listed', () => informer.listed)
  /** Gives the `performance.now()` at which the last has come. */
  return (namespace: string, names: string[]) =>
    new Promise<number>((resolve, reject) => {
      setTimeout(() => reject(new Error(`${awaited.size} objects never arrived`)), patience.timeoutMs).unref()
      for (const key of names.map((name) => `${namespace}/${name}`)) {
        awaited.set(key, () => awaited.delete(key) && awaited.size === 0 && resolve(performance.now()))
      }
    })
}

async function speed(started, cluster, { size, repeats, nodeFlags, note }: Run): Promise<Row[]> {
  const hub = await startHub(started, 'fast', nodeFlags)
  const syncer = started(startSyncerProcess(kubeconfigFor(hub.endpoint), cluster.syncerKubeconfig, nodeFlags))
  const arrival = await watchCluster(started, cluster)
  await Promise.all([addNamespace(hub, 'delivered'), addNamespace(cluster, 'direct')])
  const sides = { delivered: hub, direct: cluster }
  let made = 0

  /** The milliseconds from the start of the first write until the cluster has told of the last object. */
  async function send(side: keyof typeof sides, count: number): Promise<number> {
    const names = Array.from({ length: count }, () => `object-${made++}`)
    const arrived = arrival(side, names)
    const from = performance.now()
    const writes = inParallel(count, CLIENTS, (i) => apply(sides[side], side, aConfigMap(names[i])))
    return (await Promise.all([arrived, writes]))[0] - from
  }

  const burst = Math.ceil(2000 * size)
  note(`${burst} objects at once`)
  await send('delivered', 1)
  const bursts = []
  for (let turn = 0; turn <= Math.min(repeats, 3); turn++) {
    await untilIdle(hub.pid, syncer.pid)
    const direct = await send('direct', burst)
    const before = [hub.pid, syncer.pid].map((pid) => cpuSeconds(pid))
    const delivered = await send('delivered', burst)
    await untilIdle(hub.pid, syncer.pid)
    const [ofHub, ofSyncer] = [hub.pid, syncer.pid].map((pid, i) => ((cpuSeconds(pid) - before[i]) / burst) * 1000)
    // The first turn warms both sides up.
    if (turn > 0)
      bursts.push({ direct: (burst / direct) * 1000, delivered: (burst / delivered) * 1000, ofHub, ofSyncer })
  }
  const typical = (name: string) => median(bursts.map((one) => one[name]))

  note('one object at a time')
  const times = { delivered: [], direct: [] }
  for (let turn = 0; turn < 5; turn++) {
    for (const side of ['direct', 'delivered'] as const) {
      for (let i = 0; i < 200 * size; i++) times[side].push(await send(side, 1))
    }
  }

  const latency = (name: string, share: number) => {
    const [delivered, direct] = [times.delivered, times.direct].map((all) => quantile(all, share))
    const row = {
      Measure: `From a write to the object on the cluster, ${name} of ${times.direct.length}`,
      'Through the hub': `${delivered.toFixed(1)} ms`,
      Direct: `${direct.toFixed(1)} ms`,
      Ratio: `${(delivered / direct).toFixed(1)}×`,
    }
    const goal = { Goal: 'within 10×, and under 100 ms', Met: verdict(delivered <= 10 * direct && delivered < 100) }
    return share > 0.5 ? { ...row, ...goal } : row
  }
  const share = typical('delivered') / typical('direct')
  return [
    latency('median', 0.5),
    latency('p99', 0.99),
    {
      Measure: `${burst} objects at once, from ${CLIENTS} clients`,
      'Through the hub': `${Math.round(typical('delivered'))} per s`,
      Direct: `${Math.round(typical('direct'))} per s`,
      Ratio: `${Math.round(share * 100)}%`,
      Goal: '60%',
      Met: verdict(share >= 0.6),
    },
    {
      Measure: '… CPU for each',
      'Through the hub': `hub ${typical('ofHub').toFixed(2)} ms, syncer ${typical('ofSyncer').toFixed(2)} ms`,
    },
  ]
}

function sortOf({ method, url }): string {
  const { pathname, searchParams } = new URL(url, 'http://host')
  if (searchParams.get('watch') === 'true') return 'watches'
  if (pathname.endsWith(syncerPaths.heartbeats)) return 'heartbeats'
  return method === 'GET' && DISCOVERY.includes(pathname) ? 'discovery' : 'others'
}

/** Both of the syncer's connections pass through proxies, which record its requests. */
async function holding(started, cluster, { size, nodeFlags, note }: Run): Promise<Row[]> {
  const hub = await startHub(started, 'full', nodeFlags)
  const count = Math.ceil(5000 * size)
  note(`a syncer takes ${count} objects`)
  await addNamespace(hub, 'held')
  const proxies = [await startProxy(hub.endpoint), await startProxy({ ...cluster, token: cluster.syncerToken })]
  const [toHub, toCluster] = proxies.map((proxy) =>
    kubeconfigFor({ url: started(proxy).connection.server, ca: cluster.ca, token: 'none' }),
  )
  const syncer = started(startSyncerProcess(toHub, toCluster, nodeFlags))
  await inParallel(count, CLIENTS, (i) => apply(hub, 'held', (i % 2 ? aDeployment : aConfigMap)(`object-${i}`)))
  const isSettled = () => untilIdle(hub.pid, syncer.pid).then(() => hub.isSynced(count + 1))
  await syncer.until('all objects are Synced', isSettled, patience)

  const restSeconds = Math.max(35 * size, 1)
  note(`it rests for ${restSeconds} s`)
  // It looks for stray copies a second after the last change, and may report.
  await sleep(2000)
  for (const { requests } of proxies) requests.length = 0
  await sleep(restSeconds * 1000)
  const requests = proxies.flatMap((proxy) => proxy.requests)
  const counted = (sort: string) => requests.filter((request) => sortOf(request) === sort)
  for (const { method, url } of counted('others')) note(`at rest: ${method} ${url}`)
  const [peak, atRest] = [peakResidentBytes(syncer.pid), residentBytes(syncer.pid)]
  return [
    {
      Measure: `Memory of a syncer with ${count} objects, half of them Deployments`,
      'Through the hub': `${megabytes(atRest)} at rest, ${megabytes(peak)} at its peak`,
      Goal: '200 MB',
      Met: verdict(atRest <= 200e6),
    },
    {
      Measure: `… its requests in ${restSeconds} s at rest`,
      'Through the hub': ['watches', 'heartbeats', 'discovery', 'others']
        .map((sort) => `${sort}: ${counted(sort).length}`)
        .join(', '),
      Goal: 'no others',
      Met: verdict(counted('others').length === 0),
    },
  ]
}

const benchmark: Benchmark = (run) =>
  stoppingAll(async (started) => {
    const cluster = started(await startControlPlane({ release: '1.34' }))
    const rows = await stoppingAll((own) => speed(own, cluster, run))
    return [...rows, ...(await stoppingAll((own) => holding(own, cluster, run)))]
  })

export default benchmark
