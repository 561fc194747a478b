/** How commands find and show SyncTargets. */
import { qualified } from '../../apis/meta.js'
import { isReady, syncTargets, type SyncTarget } from '../../apis/workload/sync-target.js'
import { findCondition } from '../runtime/conditions.js'
import { timeSince } from '../runtime/duration.js'
import type { HubClient } from './hub-client.js'
import { headedTable, listed, pairs, section, table } from './output.js'

export async function getTarget(hub: HubClient, name: string): Promise<SyncTarget> {
  const target = await hub.find(syncTargets, { name })
  if (!target) throw new Error(`there is no target "${name}" in ${hub.path}; \`cellplane target list\` shows them`)
  return target
}

function statusOf(target: SyncTarget): string {
  const reason = findCondition(target.status?.conditions, 'Ready')?.reason
  const health = isReady(target) ? 'Ready' : reason ? `NotReady (${reason})` : 'NotReady'
  return target.spec.unschedulable ? `${health}, unschedulable` : health
}

export function targetTable(targets: readonly SyncTarget[], now: number): string[] {
  const rows = targets.map((target) => {
    const { kubernetesVersion = '<unknown>', syncedResources = [] } = target.status ?? {}
    const accepted = syncedResources.filter(({ state }) => state === 'Accepted')
    return [
      target.metadata.name,
      statusOf(target),
      kubernetesVersion,
      `${accepted.length}/${syncedResources.length}`,
      pairs(target.spec.cells),
      timeSince(target.metadata.creationTimestamp, now),
    ]
  })
  return table([['NAME', 'STATUS', 'KUBERNETES', 'RESOURCES', 'CELLS', 'AGE'], ...rows])
}

export function describeTarget(target: SyncTarget): string[] {
  const { metadata, spec, status = {} } = target
  const conditions = status.conditions?.map((it) => [it.type, it.status, it.reason ?? '', it.message ?? ''])
  const resources = status.syncedResources?.map((it) => [
    qualified(it.resource, it.group),
    it.state,
    it.negotiatedVersion ?? '-',
    listed(it.versions),
    it.message ?? '',
  ])
  return [
    ...table([
      ['Name:', metadata.name],
      ['Status:', statusOf(target)],
      ['Kubernetes:', status.kubernetesVersion ?? '<unknown>'],
      ['Cells:', pairs(spec.cells)],
      ['Labels:', pairs(metadata.labels)],
      ['Exports:', listed(spec.supportedAPIExports.map((it) => (it.path ? `${it.path}:${it.export}` : it.export)))],
      ['On field loss:', spec.onFieldLoss],
      ['Namespace mapping:', spec.namespaceMapping],
      ['Capacity:', pairs(status.capacity)],
      ['Allocatable:', pairs(status.allocatable)],
    ]),
    ...section('Conditions:', headedTable(['TYPE', 'STATUS', 'REASON', 'MESSAGE'], conditions)),
    ...section('Resources:', headedTable(['RESOURCE', 'STATE', 'VERSION', 'OFFERED', 'MESSAGE'], resources)),
  ]
}
