import { Option, type Command } from 'commander'
import { address, type Address } from '../src/runtime/command-line/address.js'
import { CommandWithVariables } from '../src/runtime/command-line/environment.js'
import { logOptions, type LogFlags } from '../src/runtime/command-line/log-flags.js'
import { printable } from '../src/runtime/log.js'

export interface SyncerFlags extends LogFlags {
  hubKubeconfig: string
  hubAddress?: string[]
  clusterKubeconfig?: string
  tunnel: boolean
  metricsListen?: Address
}

const EXAMPLE = `
Example:
  cellplane target add edge-1 --syncer-kubeconfig edge-1.kubeconfig
  cellplane-syncer --hub-kubeconfig edge-1.kubeconfig --cluster-kubeconfig ~/.kube/config

Each flag can be a variable too: CELLPLANE_HUB_KUBECONFIG stands for --hub-kubeconfig. HTTPS_PROXY and NO_PROXY apply.
It only dials out, and waits for a side that is away. Stopping it leaves everything on the cluster running.`

export const oneLine = (text: string): string => `${printable(text.trim().replace(/\s*\n\s*/g, ' '))}\n`

export function syncerCommand(): Command {
  const listen = new Option('--metrics-listen <HOST:PORT>', 'serve /metrics, /livez and /readyz there, over plain HTTP')
  const command = new CommandWithVariables('cellplane-syncer')
    .description('Keeps one Kubernetes cluster in step with what a cellplane hub places on it, and reports back.')
    .configureOutput({ outputError: (text, write) => write(oneLine(text)) })
    .requiredOption('--hub-kubeconfig <FILE>', 'the kubeconfig that `cellplane target add` wrote for this target')
    .option(
      '--hub-address <URL>',
      'another replica of that hub, to turn to when one fails (repeatable)',
      (url, earlier: string[] = []) => [...earlier, url],
    )
    .option('--cluster-kubeconfig <FILE>', "the cluster's kubeconfig (default: the credentials of the Pod it runs in)")
    .option('--no-tunnel', 'refuse logs, exec, attach, port-forward and debug containers, whatever the hub says')
    .addOption(listen.argParser(address))
    .addHelpText('after', EXAMPLE)
  for (const option of logOptions()) command.addOption(option)
  return command
}
