import { CommandWithVariables } from '../runtime/command-line/environment.js'
import type { Terminal } from './terminal.js'

/** A command that knows its terminal, as all its subcommands do. An action gets it as its last argument. */
export class CliCommand extends CommandWithVariables {
  constructor(
    name: string | undefined,
    readonly terminal: Terminal,
  ) {
    super(name)
  }

  override createCommand(name?: string): CliCommand {
    return new CliCommand(name, this.terminal)
  }

  examples(...lines: string[]): this {
    return this.addHelpText('after', `\nExamples:\n${lines.map((line) => `  cellplane ${line}`).join('\n')}`)
  }
}
