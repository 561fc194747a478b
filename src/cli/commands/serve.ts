import { resolve } from 'node:path'
import { loggerFor, logOptions, type LogFlags } from '../../runtime/command-line/log-flags.js'
import type { CliCommand } from '../cli-command.js'
import { externalUrl } from '../flags.js'
import { invocation, section, shellWord } from '../output.js'
import { aborted, hubOptionsOf, startFailure, withServerOptions, type ServerFlags } from '../server-command.js'
import { storeOptionsOf, withStoreOptions, type StoreFlags } from '../store-flags.js'

interface ServeFlags extends ServerFlags, StoreFlags, LogFlags {
  peerUrl?: string
}

async function serve(flags: ServeFlags, { terminal }: CliCommand): Promise<void> {
  const options = { ...hubOptionsOf(flags), ...storeOptionsOf(flags), peerUrl: flags.peerUrl }
  if (options.peerUrl && !options.etcd) throw new Error('--peer-url needs --etcd')
  const stop = terminal.io.stopSignal()
  const { startHub } = await import('../../hub/index.js')
  const hub = await startHub({ ...options, log: loggerFor(flags, terminal.io.stderr) }).catch((error) => {
    throw startFailure(error, flags)
  })
  terminal.print([
    `The hub is serving at ${hub.url}`,
    ...section('To use it, and to join a cluster:', [
      `export KUBECONFIG=${shellWord(resolve(hub.kubeconfigPath))}`,
      `${invocation()} target add NAME --syncer-kubeconfig FILE`,
    ]),
  ])
  const loss = await Promise.race([hub.lost, aborted(stop).then(() => undefined)])
  await hub.close()
  if (loss) throw new Error(`${loss}; start this replica again`)
}

export function addServe(program: CliCommand): void {
  const command = program.command('serve').description('run the hub')
  withStoreOptions(withServerOptions(command, '.cellplane'))
    .option('--peer-url <URL>', 'how other replicas reach this one, if not at the address of --listen', externalUrl)
    .examples('serve', 'serve --listen 0.0.0.0:6443 --external-url https://hub.example.com:6443')
    .action(serve)
  for (const option of logOptions()) command.addOption(option.helpGroup('Logging:'))
}
