import { CommanderError } from 'commander'
import { packageVersion } from '../runtime/package-files.js'
import { messageOf } from '../runtime/errors.js'
import { CliCommand } from './cli-command.js'
import { clientOptions } from './client-command.js'
import { addBackup } from './commands/backup.js'
import { addBind } from './commands/bind.js'
import { addCell } from './commands/cell.js'
import { addCompletion } from './commands/completion.js'
import { addDemo } from './commands/demo.js'
import { addDoctor } from './commands/doctor.js'
import { addPlan } from './commands/plan.js'
import { addRestore } from './commands/restore.js'
import { addServe } from './commands/serve.js'
import { addStatus } from './commands/status.js'
import { addTarget } from './commands/target/index.js'
import { addUi } from './commands/ui.js'
import { addWs } from './commands/ws.js'
import { Terminal, type Io } from './terminal.js'

const COMMANDS = [
  addServe,
  addDemo,
  addWs,
  addTarget,
  addCell,
  addBind,
  addStatus,
  addPlan,
  addUi,
  addDoctor,
  addBackup,
  addRestore,
  addCompletion,
]

export function programFor(terminal: Terminal): CliCommand {
  const { stdout, stderr } = terminal.io
  const program = new CliCommand('cellplane', terminal)
    .description('One Kubernetes API endpoint in front of many clusters of different ages.')
    .version(packageVersion(), '--version', "print cellplane's version")
    .exitOverride()
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      outputError: (text) => terminal.fail(`${text} (see --help)`),
    })
    .addHelpText('after', '\nEach flag can be a variable too: CELLPLANE_DATA_DIR stands for --data-dir.')
    .examples(
      'demo',
      'serve',
      'target add edge-1 --syncer-kubeconfig edge-1-syncer.kubeconfig',
      'bind compute --targets All',
      'plan -f app.yaml',
      'status deployment/web --wait',
    )
  for (const option of clientOptions()) program.addOption(option)
  for (const add of COMMANDS) add(program)
  return program
}

/** Runs one command line, given without the program's name. Gives the exit code, and never throws. */
export async function run(argv: readonly string[], io: Io): Promise<number> {
  const terminal = new Terminal(io)
  try {
    await programFor(terminal).parseAsync(argv, { from: 'user' })
    return 0
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode
    terminal.fail(`error: ${messageOf(error)}`)
    return 1
  }
}
