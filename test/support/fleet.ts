/** A hub and two real clusters with their controller managers, which many cases share. */
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createLogger } from '../../src/runtime/log.js'
import { startSyncer } from '../../syncer/syncer.js'
import { startControlPlane } from './control-plane.js'
import { eventually } from './eventually.js'
import { aTarget, TARGETS } from './fake-syncer.js'
import { startTestHub } from './hub.js'
import { startProxy } from './loopback.js'
import { requesterFor } from './requester.js'
import { succeeded } from './synced-pair.js'
import { manifestRights } from './syncer-rights.js'

export const RELEASES = ['1.20', '1.34'] as const

export const hubTimers = { heartbeatMs: 500, silenceMs: 5000 }
const timings = {
  firstRetryMs: 20,
  maxRetryMs: 200,
  maxAttemptMs: 300,
  soundMs: 200,
  patienceMs: 1000,
  firstMirrorMs: 50,
  maxMirrorMs: 1000,
}

/** FLEET_CLUSTERS names a JSON file of control planes that are already running, by release. */
async function clusterOf(release) {
  if (!process.env.FLEET_CLUSTERS) return startControlPlane({ release, controllers: true })
  const known = JSON.parse(readFileSync(process.env.FLEET_CLUSTERS, 'utf8'))[release]
  const { request, close } = requesterFor(known)
  return { ...known, request, stop: close }
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>

export async function startFleet() {
  const [hub, ...planes] = await Promise.all([startTestHub({ timers: hubTimers }), ...RELEASES.map(clusterOf)])
  const stop = () => Promise.all([hub, ...planes].map((part) => part.stop()))
  return { ...fleetOf(hub, Object.fromEntries(RELEASES.map((release, i) => [release, planes[i]]))), stop }
}

/** A hub for one case. While it is down, `meanwhile` gets its folder, and may return another to go on with. */
export async function restartableHub(t) {
  let hub = await startTestHub({ timers: hubTimers })
  t.teardown(() => hub.stop())
  async function workspace() {
    const made = await hub.workspace()
    return { ...made, request: (method, url, ...rest) => hub.request(method, `/clusters/${made.path}${url}`, ...rest) }
  }
  async function restart(meanwhile = (dataDir) => dataDir) {
    await hub.stop()
    const dataDir = meanwhile(hub.dataDir) ?? hub.dataDir
    hub = await startTestHub({ timers: hubTimers, dataDir, listen: { host: '127.0.0.1', port: hub.port } })
  }
  return { workspace, restart }
}

/** `clusters` are by release. */
export function fleetOf(hub, clusters) {
  /** A name that no other case uses, on the hub or on a cluster. */
  const unique = (prefix) => `${prefix}-${randomUUID().slice(0, 8)}`

  /**
   * Adds a target to a workspace and runs its syncer in this process until the test ends. Both of the syncer's
   * connections pass through proxies, which record its requests and can be made to fail. Unless it is given a `token`,
   * it has the rights of the target's manifest, which are renewed whenever it turns to another resource.
   */
  async function join(t, workspace, name, release, { spec = {}, labels = undefined, token = undefined, ...rest } = {}) {
    const cluster = clusters[release]
    const target = async () => succeeded(await workspace.request('GET', `${TARGETS}/${name}`))
    succeeded(await workspace.request('POST', TARGETS, aTarget(name, spec, labels)))
    const credential = succeeded(await workspace.request('POST', `${TARGETS}/${name}/token`, {}))
    const toHub = await startProxy({
      url: credential.server,
      ca: credential.certificateAuthority,
      token: credential.token,
    })
    const rights = token ? undefined : await manifestRights(cluster, unique('syncer'), target)
    const toCluster = await startProxy({ ...cluster, token: token ?? cluster.token }, rights)
    const logs = []
    const log = createLogger((line) => {
      logs.push(line)
      if (process.env.CELLPLANE_TEST_LOG) process.stderr.write(`${name} ${line}`)
    })

    let syncer
    const options = { hub: toHub.connection, cluster: toCluster.connection, log, namespace: rest.ownNamespace }
    const start = ({ timings: own = {}, ...other } = {}) =>
      void (syncer = startSyncer({ ...options, ...other, timings: { ...timings, ...own } }))
    const stop = () => syncer.stop()
    const untilReady = (status = 'True') =>
      eventually(`Ready is ${status} on ${name}`, async () => {
        return (await target()).status?.conditions.some((it) => it.type === 'Ready' && it.status === status)
      })
    t.teardown(() => stop().then(() => Promise.all([toHub.stop(), toCluster.stop()])))
    start()
    await untilReady()
    return { name, cluster, toHub, toCluster, options, logs, editRights: rights?.edit, start, stop, target, untilReady }
  }

  return { hub, clusters, unique, join }
}
