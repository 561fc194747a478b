import type { CliCommand } from '../cli-command.js'
import type { ClientFlags } from '../client-command.js'
import { countOf, findingLines } from '../doctor/finding.js'
import { counted } from '../output.js'
import { timeoutOption, type TimeoutFlag } from '../waiting.js'

async function doctor({ timeout }: TimeoutFlag, command: CliCommand): Promise<void> {
  const { kubeconfig, context, output } = command.optsWithGlobals<ClientFlags>()
  const { examine } = await import('../doctor/index.js')
  const findings = await examine({ file: kubeconfig, context }, timeout)
  const errors = countOf(findings, 'error')
  await command.terminal.report(output, { healthy: errors === 0, findings }, findingLines(findings))
  if (errors > 0) throw new Error(`${counted(errors, 'check')} failed`)
}

export function addDoctor(program: CliCommand): void {
  program
    .command('doctor')
    .description('check the kubeconfig, the hub and each target, and say what to do about each finding')
    .addOption(timeoutOption('10s', 'how long the hub may take to answer'))
    .configureHelp({ showGlobalOptions: true })
    .examples('doctor', 'doctor -o json')
    .action(doctor)
}
