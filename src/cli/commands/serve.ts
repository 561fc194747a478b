import { resolve } from 'node:path'
import { createLogger } from '../../runtime/log.js'
import type { CliCommand } from '../cli-command.js'
import { invocation, section, shellWord } from '../output.js'
import { aborted, hubOptionsOf, startFailure, withServerOptions, type ServerFlags } from '../server-command.js'

async function serve(flags: ServerFlags, { terminal }: CliCommand): Promise<void> {
  const options = hubOptionsOf(flags)
  const stop = terminal.io.stopSignal()
  const { startHub } = await import('../../hub/index.js')
  const hub = await startHub({ ...options, log: createLogger((line) => terminal.io.stderr.write(line)) }).catch(
    (error) => {
      throw startFailure(error, flags)
    },
  )
  terminal.print([
    `The hub is serving at ${hub.url}`,
    ...section('To use it, and to join a cluster:', [
      `export KUBECONFIG=${shellWord(resolve(hub.kubeconfigPath))}`,
      `${invocation()} target add NAME --syncer-kubeconfig FILE`,
    ]),
  ])
  await aborted(stop)
  await hub.close()
}

export function addServe(program: CliCommand): void {
  withServerOptions(program.command('serve').description('run the hub'), '.cellplane')
    .examples('serve', 'serve --listen 0.0.0.0:6443 --external-url https://hub.example.com:6443')
    .action(serve)
}
