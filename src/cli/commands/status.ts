import { Option } from 'commander'
import { humanDuration } from '../../runtime/duration.js'
import { poll } from '../../runtime/poll.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, type Result } from '../client-command.js'
import { duration, kindAndName, nonEmpty, type Pair } from '../flags.js'
import type { HubClient } from '../hub-client.js'
import { headedTable, section } from '../output.js'
import { explain, isSettled, type Explanation, type OnTarget } from '../status/explain.js'
import { gatherFacts } from '../status/facts.js'
import { resolveKind } from '../status/resolve-kind.js'

interface StatusFlags {
  namespace?: string
  wait?: boolean
  timeout: number
}

function rowOf({ target, phase, version, namespace, replicas, targetReady, message, reason }: OnTarget): string[] {
  const notes = [targetReady === false && 'the target is not Ready', message ?? (phase !== 'Synced' && reason)]
  const ready = replicas ? `${replicas.ready}/${replicas.wanted}` : '-'
  return [target, phase, version ?? '-', namespace ?? '-', ready, notes.filter(Boolean).join('; ')]
}

function linesOf({ object, verdict, targets, rejected, notes }: Explanation): string[] {
  const rows = headedTable(['TARGET', 'PHASE', 'VERSION', 'NAMESPACE', 'READY', 'NOTE'], targets.map(rowOf))
  const lost = targets.flatMap(({ target, lostFields = [] }) => lostFields.map((field) => `${target}: ${field}`))
  const notChosen = rejected.map(({ target, placement, reason, message }) => [target, placement, reason, message])
  return [
    `${object.kind} ${object.namespace ? `${object.namespace}/` : ''}${object.name}: ${verdict}`,
    ...(rows.length > 0 ? ['', ...rows] : []),
    ...section('Fields that a target cannot hold:', lost),
    ...section('Targets that were not chosen:', headedTable(['TARGET', 'PLACEMENT', 'REASON', 'MESSAGE'], notChosen)),
    ...section('Notes:', notes),
  ]
}

function failureOf({ object, verdict, targets }: Explanation, timeoutMs: number): string | undefined {
  if (verdict === 'Synced') return undefined
  const subject = `${object.kind} ${object.name}`
  if (verdict === 'Unplaced') return `${subject} goes to no target`
  const names = targets.filter(({ phase }) => phase === verdict).map(({ target }) => target)
  const where = names.length > 0 ? ` on ${names.join(', ')}` : ''
  if (verdict !== 'Pending') return `${subject} is ${verdict}${where}`
  return `${subject} is still Pending${where} after ${humanDuration(timeoutMs)}; --timeout waits longer`
}

async function status(hub: HubClient, [word, name]: Pair, flags: StatusFlags): Promise<Result> {
  const kind = await resolveKind(hub, word)
  const ofContext = hub.kubeconfig.context.namespace
  const namespace = flags.namespace ?? (typeof ofContext === 'string' && ofContext ? ofContext : 'default')
  const look = async () => explain(await gatherFacts(hub, kind, name, namespace))
  const value = await poll(look, isSettled, { timeoutMs: flags.wait ? flags.timeout : 0 })
  return { value, lines: linesOf(value), failure: flags.wait ? failureOf(value, flags.timeout) : undefined }
}

export function addStatus(program: CliCommand): void {
  const timeout = new Option('--timeout <TIME>', 'how long to wait; implies --wait')
  talksToHub(
    program
      .command('status')
      .description('say where an object runs, in which version, and why not')
      .argument('<KIND/NAME>', 'such as deployment/web; short names work too', kindAndName)
      .option('-n, --namespace <NS>', "the object's namespace (default: the context's)", nonEmpty)
      .option('--wait', 'wait until all its targets hold it; fail if one is Blocked or Failed, or time is up')
      .addOption(timeout.argParser(duration).default(120_000, '2m').implies({ wait: true }))
      .examples('status cronjob/report -n shop', 'status deploy/web -n shop --wait --timeout 30s'),
    status,
  )
}
