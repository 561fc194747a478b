#!/usr/bin/env node
import { loggerFor } from '../src/runtime/command-line/log-flags.js'
import { messageOf } from '../src/runtime/errors.js'
import { connectionFromKubeconfig, podNamespace } from '../src/runtime/kubeconfig-connection.js'
import { proxyFromEnvironment } from '../src/runtime/proxy/choose.js'
import { oneLine, syncerCommand, type SyncerFlags } from './command.js'
import { amongAddresses, parseHubAddress } from './hub-addresses.js'
import { startListener } from './monitoring/listener.js'
import { ClientMeter } from './monitoring/requests.js'
import { checksOf, readingsOf } from './monitoring/vitals.js'
import { startSyncer } from './syncer.js'

/** Resolves on a signal, or when the parent that started this process with a channel has gone. */
function untilToldToStop(): Promise<unknown> {
  return new Promise((resolve) => {
    process.once('SIGTERM', resolve).once('SIGINT', resolve)
    if (!process.send) return
    process.once('disconnect', resolve)
    process.channel?.unref()
    if (!process.connected) resolve(undefined)
  })
}

async function run(flags: SyncerFlags): Promise<void> {
  const { hubKubeconfig, hubAddress = [], clusterKubeconfig, tunnel, metricsListen } = flags
  const toldToStop = untilToldToStop()
  const addresses = hubAddress.map(parseHubAddress)
  if (!clusterKubeconfig && !process.env.KUBERNETES_SERVICE_HOST) {
    throw new Error('this is not a Pod, so name the cluster with --cluster-kubeconfig FILE')
  }
  const hub = await connectionFromKubeconfig({ file: hubKubeconfig })
  if (!new URL(hub.server).pathname.includes('/services/syncer/')) {
    throw new Error(
      `${hubKubeconfig} is not a syncer's kubeconfig; get one with: cellplane target add NAME --syncer-kubeconfig FILE`,
    )
  }
  const cluster = await connectionFromKubeconfig(clusterKubeconfig ? { file: clusterKubeconfig } : 'in-cluster')
  const namespace = clusterKubeconfig ? undefined : await podNamespace()

  const log = loggerFor(flags, process.stderr)
  const proxyTo = proxyFromEnvironment()
  const servers = [hub.server, ...addresses, ...(clusterKubeconfig ? [cluster.server] : [])]
  const proxy = servers.map(proxyTo).find(Boolean)?.origin
  const requests = new ClientMeter(log)
  const requested = requests.count
  const monitored = {
    checks: () => checksOf(syncer.vitals()),
    readings: () => [...readingsOf(syncer.vitals()), ...requests.readings()],
  }
  // A port that is taken should fail the start before anything is done.
  const listener = metricsListen && (await startListener(metricsListen, monitored, log))
  log.info('starting', { hub: new URL(hub.server).origin, cluster: new URL(cluster.server).origin, proxy })
  const syncer = startSyncer({
    hub: amongAddresses({ ...hub, proxyTo, requested }, addresses, log),
    // No proxy can reach the API server's address inside the cluster, and few think of putting it in NO_PROXY.
    cluster: { ...cluster, proxyTo: clusterKubeconfig ? proxyTo : undefined, requested },
    namespace,
    log,
    refusesCalls: !tunnel,
  })
  await toldToStop
  listener?.close()
  await syncer.stop()
  log.info('stopped')
}

try {
  await syncerCommand().action(run).parseAsync()
} catch (error) {
  process.stderr.write(oneLine(`error: ${messageOf(error)}`))
  process.exitCode = 1
}
