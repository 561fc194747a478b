import type { TargetUse } from '../../../../apis/cellplane/assignment.js'
import type { OpenDelivery } from '../../../../apis/cellplane/delivery.js'
import { isPaused, isReady, type SyncTarget } from '../../../../apis/workload/sync-target.js'
import { humanDuration } from '../../../runtime/duration.js'
import type { CliCommand } from '../../cli-command.js'
import { talksToHub, type Result } from '../../client-command.js'
import type { HubClient } from '../../hub-client.js'
import { counted, invocation, objectLabel, section } from '../../output.js'
import { askTarget, changeTarget, getTarget, onTarget, openDeliveries } from '../../targets.js'
import { timeoutOption, waitWithProgress, type TimeoutFlag } from '../../waiting.js'

/** What is still on a target. */
interface Remains {
  target: SyncTarget
  assignments: TargetUse[]
  /** Of the namespaces that have left: their copies are yet to go. */
  deliveries: OpenDelivery[]
  /** All its Deliveries, with those that the hub has yet to turn into deletions. */
  total: number
}

async function cordon(hub: HubClient, name: string): Promise<Result> {
  const value = await changeTarget(hub, name, { unschedulable: true })
  return { value, lines: [`Target ${name} is cordoned: it gets no more namespaces, and keeps those that it has.`] }
}

async function uncordon(hub: HubClient, name: string): Promise<Result> {
  const value = await changeTarget(hub, name, { unschedulable: false, evictAfter: null })
  return { value, lines: [`Target ${name} is uncordoned: it can get namespaces, and no drain is under way.`] }
}

async function readRemains(hub: HubClient, name: string): Promise<Remains> {
  const target = await getTarget(hub, name)
  if (!target.spec.evictAfter) throw new Error(`the drain of ${name} has been called off`)
  const { items: assignments } = await askTarget<{ items: TargetUse[] }>(hub, name, 'assignments')
  const assigned = new Set(assignments.map(({ workspace, namespace }) => `${workspace}/${namespace}`))
  const { items: open, total } = await openDeliveries(hub, name)
  return {
    target,
    assignments,
    total,
    deliveries: open.filter((it) => !assigned.has(`${it.workspace}/${it.namespace}`)),
  }
}

const isDrained = ({ assignments, total }: Remains) => assignments.length + total === 0

function obstacles(remains: Remains): string[] {
  const { target, assignments, deliveries } = remains
  if (isDrained(remains)) return []
  const place = ({ workspace, namespace }: TargetUse | OpenDelivery) => `namespace ${namespace} of ${workspace}`
  const whyStill = (it: OpenDelivery) =>
    it.phase === 'Blocked' || it.phase === 'Failed'
      ? `${objectLabel({ kind: it.kind, name: it.name })} is ${it.phase}: ${it.message ?? it.reason}`
      : 'its copies are being removed'
  const lines = [
    ...assignments.map((it) => `${place(it)}: ${it.waitingFor ?? 'it has yet to be given another target'}`),
    ...deliveries.map((it) => `${place(it)}: ${whyStill(it)}`),
  ]
  if (lines.length === 0) lines.push('the hub has yet to order the removal of its copies')
  if (isPaused(target)) lines.push('the target is paused, so nothing is removed from it until it is resumed')
  else if (!isReady(target)) lines.push('the target is not Ready, so its copies stay until its syncer is back')
  return [...new Set(lines)]
}

async function drain(hub: HubClient, name: string, flags: TimeoutFlag, { terminal }: CliCommand): Promise<Result> {
  // By the hub's clock this is surely past, which this machine's present time may not be.
  const { creationTimestamp } = (await getTarget(hub, name)).metadata
  await changeTarget(hub, name, { unschedulable: true, evictAfter: creationTimestamp })
  const remains = await waitWithProgress(terminal, flags.timeout, () => readRemains(hub, name), isDrained, obstacles)
  const { assignments, deliveries } = remains
  const value = { target: name, drained: isDrained(remains), assignments, deliveries }
  if (value.drained) {
    const next = `${invocation()} target uncordon ${name}`
    return { value, lines: [`Target ${name} is drained, and stays cordoned.`, ...section('To use it again:', [next])] }
  }
  const left = new Set([...assignments, ...deliveries].map((it) => `${it.workspace}/${it.namespace}`)).size
  return {
    value,
    lines: [
      `Target ${name} still holds ${counted(left, 'namespace')}.`,
      ...section('Waiting for:', obstacles(remains)),
    ],
    failure: `${name} is not drained after ${humanDuration(flags.timeout)}; the drain goes on until \`cellplane target uncordon ${name}\``,
  }
}

export function addDrain(target: CliCommand): void {
  talksToHub(onTarget(target, 'cordon', 'give it no more namespaces; those that it has stay'), cordon)
  talksToHub(onTarget(target, 'uncordon', 'let it get namespaces again, and call off a drain'), uncordon)
  talksToHub(
    onTarget(target, 'drain', 'cordon it, and move each namespace away once its replacement is ready')
      .addOption(timeoutOption('10m'))
      .examples('target drain edge-1 --timeout 30m'),
    drain,
  )
}
