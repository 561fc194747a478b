import { Option } from 'commander'
import { isPaused, isReady, syncTargets, type SyncTarget } from '../../../../apis/workload/sync-target.js'
import { findCondition, isTrue } from '../../../runtime/conditions.js'
import { humanDuration } from '../../../runtime/duration.js'
import { resourcePath } from '../../../runtime/resource-path.js'
import type { CliCommand } from '../../cli-command.js'
import { talksToHub, type Result } from '../../client-command.js'
import type { HubClient } from '../../hub-client.js'
import { changeTarget, getTarget, onTarget } from '../../targets.js'
import { timeoutOption, waitWithProgress, type TimeoutFlag } from '../../waiting.js'

interface RemoveFlags extends TimeoutFlag {
  keepWorkloads?: boolean
  deleteWorkloads?: boolean
  force?: boolean
}

const OUTCOMES = {
  KeepWorkloads: {
    vacated: "Its copies remain on the cluster and keep running, without cellplane's marks.",
    unconfirmed: "Its copies remain on the cluster and keep running. They may still carry cellplane's marks.",
  },
  DeleteWorkloads: {
    vacated: 'Its copies have been deleted. Strays, and namespaces that the syncer did not make, may remain.',
    unconfirmed: 'Its syncer has not confirmed the deletions, so copies may remain on the cluster and keep running.',
  },
}

const isVacated = ({ status }: SyncTarget) => isTrue(status?.conditions, 'Vacated')

const whatIsLeft = ({ status }: SyncTarget) =>
  findCondition(status?.conditions, 'Vacated')?.message ?? 'the hub has yet to give its orders'

function removalOf({ keepWorkloads, deleteWorkloads }: RemoveFlags): keyof typeof OUTCOMES {
  if (keepWorkloads) return 'KeepWorkloads'
  if (deleteWorkloads) return 'DeleteWorkloads'
  throw new Error('say what becomes of its workloads, with --keep-workloads or --delete-workloads')
}

/** A syncer that is away, or will not act for this hub, confirms nothing however long one waits. */
const canAnswer = (target: SyncTarget) => isReady(target) && !target.status?.takeover

async function remove(hub: HubClient, name: string, flags: RemoveFlags, { terminal }: CliCommand): Promise<Result> {
  const removal = removalOf(flags)
  if (isPaused(await getTarget(hub, name)) && flags.deleteWorkloads) {
    throw new Error(`${name} is paused, so nothing is deleted there; resume it first, or use --keep-workloads`)
  }
  await changeTarget(hub, name, { removal })
  const target = await waitWithProgress(
    terminal,
    flags.timeout,
    () => getTarget(hub, name),
    (it) => isVacated(it) || !canAnswer(it),
    (it) => [whatIsLeft(it)],
  )
  const vacated = isVacated(target)
  if (!vacated && canAnswer(target) && !flags.force) {
    const ways = 'run this again to wait longer, or with --force to leave copies behind'
    throw new Error(`${name} is not removed after ${humanDuration(flags.timeout)}: ${whatIsLeft(target)}; ${ways}`)
  }
  const body = { preconditions: { uid: target.metadata.uid } }
  await hub.request('DELETE', resourcePath(syncTargets, { name }), { body })
  const lines = [
    `Target ${name} removed from ${hub.path}.`,
    OUTCOMES[removal][vacated ? 'vacated' : 'unconfirmed'],
    'Its syncer has no access any more, and can be stopped or uninstalled.',
  ]
  return { value: { target: name, removal, vacated }, lines }
}

export function addRemove(target: CliCommand): void {
  const keep = new Option('--keep-workloads', "leave its copies running, without cellplane's marks")
  talksToHub(
    onTarget(target, 'remove', 'let a cluster go; if its syncer is away, copies remain either way')
      .addOption(keep.conflicts('deleteWorkloads'))
      .option('--delete-workloads', 'delete its copies, claims too, without waiting for replacements (drain waits)')
      .addOption(timeoutOption('5m'))
      .option('--force', 'remove it when time is up, even if copies are left')
      .examples('target remove edge-1 --keep-workloads'),
    remove,
  )
}
