import { InvalidArgumentError } from 'commander'
import { valueAt } from '../../runtime/json.js'
import { dnsLabelProblems } from '../../runtime/names.js'
import type { CliCommand } from '../cli-command.js'
import { demoReport } from '../demo-report.js'
import { distinct, pair, type Address, type Pair } from '../flags.js'
import { aborted, hubOptionsOf, startFailure, withServerOptions, type ServerFlags } from '../server-command.js'
import { storeOptionsOf, withStoreOptions, type StoreFlags } from '../store-flags.js'
import { consoleLink } from './ui.js'

interface DemoFlags extends ServerFlags, StoreFlags {
  cluster?: Pair[]
}

function cluster(text: string): Pair {
  const [name, file] = pair('NAME=KUBECONFIG, such as edge-1=edge.kubeconfig')(text)
  if (dnsLabelProblems(name).length === 0) return [name, file]
  throw new InvalidArgumentError('Expected a NAME of lower-case letters, digits and hyphens.')
}

async function linkFor(kubeconfig: string): Promise<string> {
  const { HubClient } = await import('../hub-client.js')
  const hub = await HubClient.connect({ file: kubeconfig }, false)
  return (await consoleLink(hub).finally(() => hub.close())).url
}

async function demo(flags: DemoFlags, command: CliCommand): Promise<void> {
  const { terminal } = command
  const hub = { ...hubOptionsOf(flags), ...storeOptionsOf(flags) }
  const signal = terminal.io.stopSignal()
  terminal.print([
    `Starting a hub, ${flags.cluster ? 'and a syncer for each of your clusters' : 'three simulated clusters and their syncers'}...`,
  ])
  const { startDemo } = await import('../../demo/index.js')
  const clusters = flags.cluster?.map(([name, kubeconfig]) => ({ name, kubeconfig }))
  const start = (listen: Address) =>
    startDemo({ hub: { ...hub, listen }, clusters, signal, warn: (line) => terminal.print([line]) })
  const mayMove = command.getOptionValueSource('listen') === 'default' && !flags.externalUrl
  try {
    const running = await start(flags.listen).catch((error) => {
      if (mayMove && valueAt(error, ['code']) === 'EADDRINUSE') return start({ ...flags.listen, port: 0 })
      throw error
    })
    try {
      terminal.print(demoReport(running, await linkFor(running.kubeconfigPath)))
      await aborted(signal)
    } finally {
      await running.close()
    }
  } catch (error) {
    if (!signal.aborted) throw startFailure(error, flags)
  }
}

export function addDemo(program: CliCommand): void {
  const command = program
    .command('demo')
    .description('run a hub, three simulated clusters of different ages and an example app')
    .option(
      '--cluster <NAME=KUBECONFIG>',
      'use this real cluster in place of the simulated ones (repeatable)',
      distinct(cluster),
    )
    .examples('demo', 'demo --cluster old=old.kubeconfig --cluster new=new.kubeconfig')
    .action(demo)
  withStoreOptions(withServerOptions(command, '.cellplane-demo'))
}
