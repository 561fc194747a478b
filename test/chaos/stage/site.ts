/** A real cluster and its syncer, whose connections all run through wires. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { kubeconfigText } from '../../../src/runtime/kubeconfig.js'
import type { ControlPlane } from '../../support/control-plane.js'
import { aTarget, TARGETS } from '../../support/fake-syncer.js'
import { nodeArguments } from '../../support/node-program.js'
import { scratchDir } from '../../support/process.js'
import { startSyncerProcess } from '../../support/programs.js'
import type { Requester } from '../../support/requester.js'
import { succeeded } from '../../support/synced-pair.js'
import { startWire } from './wire.js'

/** As they come, a syncer would need up to 35 s to get over each half-open watch. */
const TIMINGS = { watchMs: 6000, graceMs: 1000, soundMs: 500, maxRetryMs: 500, maxAttemptMs: 1000 }
const HASTE = `import { defaultTimings } from '${pathToFileURL(nodeArguments('syncer/timings').at(-1)).href}'
Object.assign(defaultTimings, ${JSON.stringify(TIMINGS)})`

export type Site = Awaited<ReturnType<typeof startSite>>

/** The syncer tries `hubUrls` in their order. */
export async function startSite(name: string, cluster: ControlPlane, request: Requester['request'], hubUrls: string[]) {
  succeeded(await request('POST', TARGETS, aTarget(name)))
  const { server, token, certificateAuthority } = succeeded(await request('POST', `${TARGETS}/${name}/token`, {}))
  const [toCluster, ...toHub] = await Promise.all([cluster.url, ...hubUrls].map(startWire))
  const dir = scratchDir(name)
  function kubeconfig(file: string, server: string, certificateAuthority: string, token: string) {
    writeFileSync(join(dir, file), kubeconfigText({ name, server, certificateAuthority, user: { token } }))
    return join(dir, file)
  }
  const ofHub = kubeconfig('hub', toHub[0].origin + new URL(server).pathname, certificateAuthority, token)
  const ofCluster = kubeconfig('cluster', toCluster.origin, cluster.ca, cluster.syncerToken)
  const nodeFlags = ['--import', `data:text/javascript,${encodeURIComponent(HASTE)}`]
  const flags = toHub.slice(1).flatMap(({ origin }) => ['--hub-address', origin])

  const launch = () => startSyncerProcess(ofHub, ofCluster, nodeFlags, flags)
  let child = launch()
  const syncer = { process: () => child, kill: () => child.kill(), start: () => void (child = launch()) }
  async function stop() {
    await child.kill()
    for (const wire of [toCluster, ...toHub]) wire.stop()
  }
  return { name, cluster, syncer, toCluster, toHub, stop }
}
