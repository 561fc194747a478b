/** The hub and syncers as processes of their own, which a test can kill. */
import { join } from 'node:path'
import { startCellplane } from './cli.js'
import { endpointOf } from './hub.js'
import { nodeArguments } from './node-program.js'
import { freePort, scratchDir, startProcess } from './process.js'
import { requesterFor } from './requester.js'

export function startSyncerProcess(hubKubeconfig: string, clusterKubeconfig: string, nodeFlags: string[] = []) {
  const flags = ['--hub-kubeconfig', hubKubeconfig, '--cluster-kubeconfig', clusterKubeconfig]
  return startProcess(process.execPath, [...nodeFlags, ...nodeArguments('syncer/main'), ...flags])
}

/** `cellplane serve`. After `kill`, `start` brings it back on the same folder and port. */
export async function startHubProcess(flags: string[] = []) {
  const dataDir = scratchDir('hub')
  const kubeconfig = join(dataDir, 'admin.kubeconfig')
  const args = ['serve', '--data-dir', dataDir, '--listen', `127.0.0.1:${await freePort()}`, ...flags]
  let child
  let requester

  async function start() {
    child = startCellplane(args)
    await child.until('the hub is ready', async () => {
      requester ??= requesterFor(endpointOf(kubeconfig))
      return (await requester.request('GET', '/readyz')).code === 200
    })
  }
  await start()
  return {
    dataDir,
    kubeconfig,
    request: requester.request,
    start,
    kill: () => child.kill(),
    output: () => child.output(),
    stop: () => Promise.all([requester.close(), child.stop()]),
  }
}
