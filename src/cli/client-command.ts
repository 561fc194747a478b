/** What the commands that talk to a hub have in common. */
import { Option } from 'commander'
import { hasReason } from '../runtime/errors.js'
import type { CliCommand } from './cli-command.js'
import { nonEmpty } from './flags.js'
import type { HubClient } from './hub-client.js'
import type { Format, Lines } from './output.js'

export interface ClientFlags {
  kubeconfig?: string
  context?: string
  output?: Format
}

/** What a command has to say: `value` with -o, and `lines` without. A `failure` follows either, as an error. */
export interface Result {
  value: unknown
  lines: Lines
  failure?: string
  /** The format without -o, for a result that has no form for people. */
  format?: Format
}

/** They go on the program itself, so that they may come before a command as well as after it. */
export const clientOptions = (): Option[] => [
  new Option('--kubeconfig <FILE>', "the hub's kubeconfig (default: $KUBECONFIG, then ~/.kube/config)").argParser(
    nonEmpty,
  ),
  new Option('--context <NAME>', 'the context to use in place of the current one'),
  new Option('-o, --output <FORMAT>', 'print the result for programs').choices(['json', 'yaml']),
]

/** For what a command can do without. A workspace that is absent is Forbidden to all but the hub's admins. */
export function unlessForbidden<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error) => {
    if (hasReason(error, 'Forbidden', 'NotFound')) return undefined
    throw error
  })
}

/**
 * Gives `command` its action. `work` gets the kubeconfig's workspace, then the command's arguments, its flags and itself.
 * A command that leads elsewhere sets `anywhere`, so that it can leave a workspace that has been deleted.
 */
export function talksToHub<Inputs extends unknown[]>(
  command: CliCommand,
  work: (hub: HubClient, ...inputs: Inputs) => Result | Promise<Result>,
  { anywhere = false } = {},
): void {
  command.configureHelp({ showGlobalOptions: true }).action(async (...inputs) => {
    const { kubeconfig, context, output } = command.optsWithGlobals<ClientFlags>()
    const { HubClient } = await import('./hub-client.js')
    const hub = await HubClient.connect({ file: kubeconfig, context }, !anywhere)
    try {
      const { value, lines, failure, format } = await work(hub, ...(inputs as Inputs))
      await command.terminal.report(output ?? format, value, lines)
      if (failure) throw new Error(failure)
    } finally {
      await hub.close()
    }
  })
}
