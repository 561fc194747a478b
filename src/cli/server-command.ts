/** What `serve` and `demo` have in common. */
import { once } from 'node:events'
import { createServer } from 'node:net'
import { Option, type Command } from 'commander'
import { address, listenFailure, type Address } from '../runtime/command-line/address.js'
import { messageOf } from '../runtime/errors.js'
import { valueAt } from '../runtime/json.js'
import type { CliCommand } from './cli-command.js'
import { clientOptions } from './client-command.js'
import { externalUrl, nonEmpty } from './flags.js'
import { guardsOf, withGuardOptions, type GuardFlags } from './hub-flags.js'

export interface ServerFlags extends GuardFlags {
  dataDir: string
  listen: Address
  externalUrl?: string
}

const DEFAULT_LISTEN = '127.0.0.1:6443'

export function refuseClientOptions(command: Command): void {
  const given = clientOptions().find((option) => command.parent?.getOptionValueSource(option.attributeName()) === 'cli')
  if (given) command.error(`error: ${command.name()} takes no ${given.long}`)
}

/** A hub listens only after it has made or changed its store, which a start that is bound to fail should not do. */
async function tryAddress(command: Command): Promise<void> {
  const flags = command.opts<ServerFlags>()
  // Mistakes on the command line come first.
  hubOptionsOf(flags)
  // The demo moves on from a default port that is taken.
  if (command.name() === 'demo' && command.getOptionValueSource('listen') === 'default') return
  const trial = createServer((socket) => socket.destroy())
  await once(trial.listen(flags.listen), 'listening').catch((error: unknown) => {
    throw startFailure(error, flags)
  })
  await once(trial.close(), 'close')
}

export function withServerOptions(command: CliCommand, defaultDataDir: string): CliCommand {
  const listen = new Option('--listen <HOST:PORT>', 'the address to serve TLS on; port 0 takes a free one')
  command
    .option('--data-dir <DIR>', 'holds the store, the certificates and admin.kubeconfig', nonEmpty, defaultDataDir)
    .addOption(listen.argParser(address).default(address(DEFAULT_LISTEN), DEFAULT_LISTEN))
    .option('--external-url <URL>', 'how clients and syncers reach the hub, if not at that address', externalUrl)
    .hook('preAction', refuseClientOptions)
    .hook('preAction', tryAddress)
  return withGuardOptions(command)
}

export function hubOptionsOf(flags: ServerFlags) {
  const { dataDir, listen, externalUrl } = flags
  return { dataDir, listen, externalUrl, ...guardsOf(flags) }
}

/** Names the flag that gets around a failure to start. */
export function startFailure(error: unknown, { listen, dataDir }: ServerFlags): unknown {
  const syscall = valueAt(error, ['syscall'])
  if (syscall === 'listen' || syscall === 'getaddrinfo') return listenFailure(error, listen, '--listen')
  return folderFailure(error, dataDir)
}

export function folderFailure(error: unknown, dataDir: string): unknown {
  const [syscall, code] = ['syscall', 'code'].map((key) => valueAt(error, [key]))
  if (code === 'UNUSABLE_STORE') return new Error(`${messageOf(error)}; --data-dir chooses another folder`)
  if (syscall !== 'mkdir') return error
  return new Error(`cannot use the folder ${dataDir}: ${messageOf(error)}; choose another with --data-dir`)
}

export const aborted = (signal: AbortSignal): Promise<unknown> =>
  signal.aborted ? Promise.resolve() : new Promise((resolve) => signal.addEventListener('abort', resolve))
