import { syncTargets } from '../../../../apis/workload/sync-target.js'
import type { CliCommand } from '../../cli-command.js'
import { talksToHub, type Result } from '../../client-command.js'
import type { HubClient } from '../../hub-client.js'
import { asList, invocation } from '../../output.js'
import { describeTarget, targetTable } from '../../target-report.js'
import { getTarget, onTarget } from '../../targets.js'

async function list(hub: HubClient): Promise<Result> {
  const targets = await hub.list(syncTargets)
  const none = `No targets in ${hub.path}. To add one: ${invocation()} target add NAME --syncer-kubeconfig FILE`
  return { value: asList(targets), lines: targets.length > 0 ? targetTable(targets, Date.now()) : [none] }
}

async function describe(hub: HubClient, name: string): Promise<Result> {
  const target = await getTarget(hub, name)
  return { value: target, lines: describeTarget(target, Date.now()) }
}

export function addShow(target: CliCommand): void {
  talksToHub(target.command('list').description('list the targets with their health, versions and cells'), list)
  talksToHub(
    onTarget(target, 'describe', 'show its health, the version agreed for each resource, and what needs attention'),
    describe,
  )
}
