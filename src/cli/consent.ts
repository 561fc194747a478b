/** For commands that say what they would do, and ask first. */
import type { CliCommand } from './cli-command.js'
import type { Result } from './client-command.js'
import type { Lines } from './output.js'
import type { Terminal } from './terminal.js'

export interface ConsentFlags {
  yes?: boolean
  dryRun?: boolean
}

interface Proposal extends Pick<Result, 'value' | 'lines'> {
  question: string
  /** Gives what is to be said after the list. */
  carryOut(): Promise<Pick<Result, 'lines' | 'failure'>>
}

export const withConsentOptions = (command: CliCommand): CliCommand =>
  command.option('-y, --yes', 'go on without asking').option('--dry-run', 'only show the list')

export async function withConsent(proposal: Proposal, flags: ConsentFlags, terminal: Terminal): Promise<Result> {
  const { value, lines, question } = proposal
  const goOn = async (unsaid: Lines) => {
    const outcome = await proposal.carryOut()
    return { ...outcome, value, lines: [...unsaid, ...outcome.lines] }
  }
  if (flags.dryRun) return { value, lines }
  if (flags.yes) return goOn([...lines, ''])
  if (!terminal.isInteractive) {
    return { value, lines, failure: 'nothing was changed, as there is no terminal to ask on; --yes goes on without' }
  }
  terminal.tell([...lines, ''])
  return (await terminal.confirm(question)) ? goOn([]) : { value, lines: [], failure: 'nothing was changed' }
}
