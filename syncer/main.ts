#!/usr/bin/env node
import { Command } from 'commander'
import { messageOf } from '../src/runtime/errors.js'
import { connectionFromKubeconfig, podNamespace } from '../src/runtime/kubeconfig-connection.js'
import { createLogger, printable } from '../src/runtime/log.js'
import { amongAddresses, parseHubAddress } from './hub-addresses.js'
import { startSyncer } from './syncer.js'

interface Flags {
  hubKubeconfig: string
  hubAddress: string[]
  clusterKubeconfig?: string
  tunnel: boolean
}

const EXAMPLE = `
Example:
  cellplane target add edge-1 --syncer-kubeconfig edge-1.kubeconfig
  cellplane-syncer --hub-kubeconfig edge-1.kubeconfig --cluster-kubeconfig ~/.kube/config

It only dials out, and waits for a side that is away. Stopping it leaves everything on the cluster running.`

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

async function run({ hubKubeconfig, hubAddress, clusterKubeconfig, tunnel }: Flags): Promise<void> {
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

  const log = createLogger()
  log.info('starting', { hub: new URL(hub.server).origin, cluster: new URL(cluster.server).origin })
  const syncer = startSyncer({
    hub: amongAddresses(hub, addresses, log),
    cluster,
    namespace,
    log,
    refusesCalls: !tunnel,
  })
  await toldToStop
  await syncer.stop()
  log.info('stopped')
}

try {
  await new Command('cellplane-syncer')
    .description('Keeps one Kubernetes cluster in step with what a cellplane hub places on it, and reports back.')
    .requiredOption('--hub-kubeconfig <file>', 'the kubeconfig that `cellplane target add` wrote for this target')
    .option(
      '--hub-address <url>',
      'another replica of that hub, to turn to when one fails (repeatable)',
      (url, all: string[]) => [...all, url],
      [],
    )
    .option('--cluster-kubeconfig <file>', "the cluster's kubeconfig (default: the credentials of the Pod it runs in)")
    .option('--no-tunnel', 'refuse logs, exec, attach, port-forward and debug containers, whatever the hub says')
    .addHelpText('after', EXAMPLE)
    .action(run)
    .parseAsync()
} catch (error) {
  process.stderr.write(`error: ${printable(messageOf(error).replace(/\s*\n\s*/g, ' '))}\n`)
  process.exitCode = 1
}
