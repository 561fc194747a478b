import type { CliCommand } from '../cli-command.js'
import { talksToHub, type Result } from '../client-command.js'
import { kindAndName, nonEmpty, type Pair } from '../flags.js'
import type { HubClient } from '../hub-client.js'
import { explain, isSettled } from '../status/explain.js'
import { gatherFacts } from '../status/facts.js'
import { progressLines, statusFailure, statusLines } from '../status/report.js'
import { resolveKind } from '../status/resolve-kind.js'
import { timeoutOption, waitWithProgress, type TimeoutFlag } from '../waiting.js'

interface StatusFlags extends TimeoutFlag {
  namespace?: string
  wait?: boolean
}

async function status(
  hub: HubClient,
  [word, name]: Pair,
  flags: StatusFlags,
  { terminal }: CliCommand,
): Promise<Result> {
  const kind = await resolveKind(hub, word)
  const look = async () => explain(await gatherFacts(hub, kind, name, flags.namespace ?? hub.defaultNamespace))
  const value = await waitWithProgress(terminal, flags.wait ? flags.timeout : 0, look, isSettled, progressLines)
  return { value, lines: statusLines(value), failure: flags.wait ? statusFailure(value, flags.timeout) : undefined }
}

export function addStatus(program: CliCommand): void {
  talksToHub(
    program
      .command('status')
      .description('say where an object runs, in which version, and why not')
      .argument('<KIND/NAME>', 'such as deployment/web; short names work too', kindAndName)
      .option('-n, --namespace <NS>', "the object's namespace (default: the context's)", nonEmpty)
      .option('--wait', 'wait until all its targets hold it; fail if one is Blocked or Failed, or time is up')
      .addOption(timeoutOption('2m', 'how long to wait; implies --wait').implies({ wait: true }))
      .examples('status cronjob/report -n shop', 'status deploy/web -n shop --wait --timeout 30s'),
    status,
  )
}
