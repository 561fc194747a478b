import type { OpenDelivery } from '../../../../apis/cellplane/delivery.js'
import { isPaused, type SyncTarget } from '../../../../apis/workload/sync-target.js'
import { humanDuration } from '../../../runtime/duration.js'
import { poll } from '../../../runtime/poll.js'
import { RESTORED } from '../../../runtime/restored.js'
import type { CliCommand } from '../../cli-command.js'
import { talksToHub, type Result } from '../../client-command.js'
import { withConsent, withConsentOptions, type ConsentFlags } from '../../consent.js'
import type { HubClient } from '../../hub-client.js'
import { headedTable, invocation, objectLabel, section } from '../../output.js'
import { takeoverLines } from '../../target-report.js'
import { changeTarget, getTarget, onTarget, openDeliveries } from '../../targets.js'
import { timeoutOption, type TimeoutFlag } from '../../waiting.js'

async function pause(hub: HubClient, name: string): Promise<Result> {
  const value = await changeTarget(hub, name, { paused: true })
  const lines = [
    `Target ${name} is paused: nothing is applied, deleted or failed over there, and its status still comes in.`,
    ...section('To go on:', [`${invocation()} target resume ${name}`]),
  ]
  return { value, lines }
}

function changeOf({ action, phase, hasCopy }: OpenDelivery): string {
  if (action === 'Release') return action
  if (action === 'Delete' || phase === 'Deleting') return 'Delete'
  return hasCopy ? 'Update' : 'Create'
}

/** What the hub has kept back from a target that its admin paused. A Blocked object stays as it is in any case. */
async function heldChanges(hub: HubClient, name: string) {
  const open = (await openDeliveries(hub, name)).items.filter(({ phase }) => phase !== 'Blocked')
  const changes = open.map((it) => {
    const { workspace, kind, namespace, name } = it
    return { action: changeOf(it), workspace, kind, namespace: kind === 'Namespace' ? undefined : namespace, name }
  })
  const rows = changes.map((it) => [it.action, it.workspace, objectLabel(it)])
  return { changes, lines: section('What would change:', headedTable(['CHANGE', 'WORKSPACE', 'OBJECT'], rows)) }
}

async function unpause(hub: HubClient, target: SyncTarget, timeoutMs: number) {
  const { name } = target.metadata
  const takeOver = target.status?.takeover?.id
  await changeTarget(hub, name, { paused: null, takeOver })
  const awaited = (it: SyncTarget) => isPaused(it) && it.status?.takeover?.id === takeOver
  const now = await poll(
    () => getTarget(hub, name),
    (it) => !awaited(it),
    { timeoutMs },
  )
  if (!isPaused(now)) return { lines: [`Target ${name} is resumed.`] }
  const failure = awaited(now)
    ? `the syncer of ${name} has not taken over after ${humanDuration(timeoutMs)}; it does once it is connected`
    : `the syncer of ${name} has found other copies, and stays paused; run this again to see them`
  return { lines: [], failure }
}

/** After a restore, only the syncer can say what would change. */
async function targetWithChanges(hub: HubClient, name: string, timeoutMs: number): Promise<SyncTarget> {
  const isKnown = ({ spec, status }: SyncTarget) => spec.takeOver !== RESTORED || status?.takeover !== undefined
  const target = await poll(() => getTarget(hub, name), isKnown, { timeoutMs })
  if (isKnown(target)) return target
  throw new Error(`the syncer of ${name} has not reported since the restore; run this again once it is connected`)
}

async function resume(
  hub: HubClient,
  name: string,
  flags: ConsentFlags & TimeoutFlag,
  { terminal }: CliCommand,
): Promise<Result> {
  const target = await targetWithChanges(hub, name, flags.timeout)
  if (!isPaused(target)) return { value: { target: name, changes: [] }, lines: [`Target ${name} is not paused.`] }
  const takeover = target.status?.takeover
  const { changes = [], lines } = takeover
    ? { changes: takeover.changes, lines: takeoverLines(takeover) }
    : await heldChanges(hub, name)
  const proposal = {
    value: { target: name, changes },
    lines: [`Target ${name} is paused.`, ...lines, ...(changes.length === 0 ? ['Nothing would change.'] : [])],
    question: takeover ? `Let this hub take over the copies on ${name}?` : `Resume ${name}?`,
    carryOut: () => unpause(hub, target, flags.timeout),
  }
  return withConsent(proposal, flags, terminal)
}

export function addPause(target: CliCommand): void {
  talksToHub(onTarget(target, 'pause', 'stop all applies, deletes and failover there; status goes on'), pause)
  talksToHub(
    withConsentOptions(onTarget(target, 'resume', "list what would change, ask, and end its pause or its syncer's own"))
      .addOption(timeoutOption('2m'))
      .examples('target resume edge-1', 'target resume edge-1 --dry-run -o json'),
    resume,
  )
}
