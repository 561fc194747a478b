/** The hub and syncers as processes of their own, which a test can kill. */
import { join } from 'node:path'
import { endpointOf } from './hub.js'
import { nodeArguments } from './node-program.js'
import { type Child, freePort, scratchDir, startProcess } from './process.js'
import { type Requester, requesterFor } from './requester.js'

const startNode = (nodeFlags: string[], main: string, args: string[]) => {
  const node = nodeArguments(main)
  // After the loader, if there is one, so that a module which they preload may be TypeScript.
  return startProcess(process.execPath, [...node.slice(0, -1), ...nodeFlags, ...node.slice(-1), ...args])
}

export function startSyncerProcess(
  hubKubeconfig: string,
  clusterKubeconfig: string,
  nodeFlags: string[] = [],
  flags: string[] = [],
) {
  const kubeconfigs = ['--hub-kubeconfig', hubKubeconfig, '--cluster-kubeconfig', clusterKubeconfig]
  return startNode(nodeFlags, 'syncer/main', [...kubeconfigs, ...flags])
}

/** `cellplane serve`. After `kill`, `start` brings it back on the same folder and port. */
export async function startHubProcess(flags: string[] = [], nodeFlags: string[] = []) {
  const dataDir = scratchDir('hub')
  const kubeconfig = join(dataDir, 'admin.kubeconfig')
  const port = await freePort()
  const args = ['serve', '--data-dir', dataDir, '--listen', `127.0.0.1:${port}`, ...flags]
  let child: Child
  let requester: Requester

  async function start() {
    child = startNode(nodeFlags, 'src/cli/main', args)
    await child.until('the hub is ready', async () => {
      requester ??= requesterFor(endpointOf(kubeconfig))
      return (await requester.request('GET', '/readyz')).code === 200
    })
  }
  await start()
  return {
    dataDir,
    kubeconfig,
    port,
    request: requester.request,
    start,
    process: () => child,
    kill: () => child.kill(),
    output: () => child.output(),
    stop: () => Promise.all([requester.close(), child.stop()]),
  }
}
