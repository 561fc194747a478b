import { isPaused, type Stray, type SyncTarget } from '../../../../apis/workload/sync-target.js'
import { humanDuration } from '../../../runtime/duration.js'
import type { CliCommand } from '../../cli-command.js'
import { talksToHub, type Result } from '../../client-command.js'
import { withConsent, withConsentOptions, type ConsentFlags } from '../../consent.js'
import type { HubClient } from '../../hub-client.js'
import { counted, indent, section } from '../../output.js'
import { strayLines } from '../../target-report.js'
import { changeTarget, getTarget, onTarget } from '../../targets.js'
import type { Terminal } from '../../terminal.js'
import { timeoutOption, waitWithProgress, type TimeoutFlag } from '../../waiting.js'

const copies = (count: number) => counted(count, 'stray copy', 'stray copies')

/** Only those that were listed go, by UID, whatever has become a stray since. */
async function deleteStrays(hub: HubClient, target: SyncTarget, timeoutMs: number, terminal: Terminal) {
  const { name } = target.metadata
  if (isPaused(target)) throw new Error(`${name} is paused, so nothing is deleted there; resume it first`)
  const uids = new Set(target.status?.strays?.map(({ uid }) => uid))
  await changeTarget(hub, name, { prune: [...uids] })
  const left = await waitWithProgress<Stray[]>(
    terminal,
    timeoutMs,
    async () => (await getTarget(hub, name)).status?.strays?.filter(({ uid }) => uids.has(uid)) ?? [],
    ({ length }) => length === 0,
    ({ length }) => [`${copies(length)} left`],
  )
  const { status } = await changeTarget(hub, name, { prune: null })
  const deleted = `Deleted ${copies(uids.size - left.length)} from ${name}.`
  if (left.length === 0) {
    return { lines: [deleted, ...(status?.strayCount ? [`Run this again for ${status.strayCount} more.`] : [])] }
  }
  return {
    lines: [deleted, ...section('Still there:', strayLines(left))],
    failure: `${copies(left.length)} left after ${humanDuration(timeoutMs)}; the syncer must be connected, and keeps a namespace that holds claims or other copies`,
  }
}

async function prune(
  hub: HubClient,
  name: string,
  flags: ConsentFlags & TimeoutFlag,
  { terminal }: CliCommand,
): Promise<Result> {
  const target = await getTarget(hub, name)
  const { strays = [], strayCount } = target.status ?? {}
  const value = { target: name, strays }
  if (strays.length === 0) return { value, lines: [`The syncer of ${name} has reported no stray copies.`] }
  const proposal = {
    value,
    lines: [`On ${name}, no object of the hub accounts for these copies:`, ...indent(strayLines(strays, strayCount))],
    question: `Delete ${copies(strays.length)} from the cluster?`,
    carryOut: () => deleteStrays(hub, target, flags.timeout, terminal),
  }
  return withConsent(proposal, flags, terminal)
}

export function addPrune(target: CliCommand): void {
  talksToHub(
    withConsentOptions(
      onTarget(target, 'prune', 'list the copies that the hub does not account for, ask, and delete them'),
    )
      .addOption(timeoutOption('2m'))
      .examples('target prune edge-1 --dry-run', 'target prune edge-1 --yes'),
    prune,
  )
}
