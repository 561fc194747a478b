import type { Command } from 'commander'
import { resolve } from 'node:path'
import { createLogger } from '../../runtime/log.js'
import { examples } from '../client-command.js'
import { invocation, print, section, shellWord } from '../output.js'
import { aborted, startFailure, stopSignal, withServerOptions, type ServerFlags } from '../server-command.js'

async function serve(flags: ServerFlags): Promise<void> {
  const stop = stopSignal()
  const { startHub } = await import('../../hub/index.js')
  const hub = await startHub({ ...flags, log: createLogger() }).catch((error) => {
    throw startFailure(error, flags)
  })
  print([
    `The hub is serving at ${hub.url}`,
    ...section('To use it, and to join a cluster:', [
      `export KUBECONFIG=${shellWord(resolve(hub.kubeconfigPath))}`,
      `${invocation()} target add NAME --syncer-kubeconfig FILE`,
    ]),
  ])
  await aborted(stop)
  await hub.close()
}

export function addServe(program: Command): void {
  withServerOptions(program.command('serve').description('run the hub'), '.cellplane')
    .addHelpText('after', examples('serve', 'serve --listen 0.0.0.0:6443 --external-url https://hub.example.com:6443'))
    .action(serve)
}
