/** Pure: how SyncTargets are shown. */
import { qualified, type GroupResource } from '../../apis/meta.js'
import { isPaused, isReady, type Stray, type SyncTarget, type Takeover } from '../../apis/workload/sync-target.js'
import { findCondition } from '../runtime/conditions.js'
import { timeSince } from '../runtime/duration.js'
import { headedTable, invocation, listed, pairs, section, someOf, table } from './output.js'

const nameOf = ({ resource, group }: GroupResource) => qualified(resource, group)

const UNFAMILIAR: Record<Takeover['reason'], string> = {
  OtherHub: 'another hub, or an earlier target of this name, made the copies on its cluster',
  OlderHub: 'this hub is older than the copies on its cluster, as after a restore',
}

function statusOf(target: SyncTarget, now: number): string {
  const { unschedulable, evictAfter, removal } = target.spec
  const reason = findCondition(target.status?.conditions, 'Ready')?.reason
  const states = [
    isReady(target) ? 'Ready' : reason ? `NotReady (${reason})` : 'NotReady',
    unschedulable && 'unschedulable',
    evictAfter && (Date.parse(evictAfter) <= now ? 'evicting' : `evicts after ${evictAfter}`),
    isPaused(target) && 'paused',
    removal && 'being removed',
  ]
  return states.filter(Boolean).join(', ')
}

export function targetTable(targets: readonly SyncTarget[], now: number): string[] {
  const rows = targets.map((target) => {
    const { kubernetesVersion = '<unknown>', syncedResources = [] } = target.status ?? {}
    const accepted = syncedResources.filter(({ state }) => state === 'Accepted')
    return [
      target.metadata.name,
      statusOf(target, now),
      kubernetesVersion,
      `${accepted.length}/${syncedResources.length}`,
      pairs(target.spec.cells),
      timeSince(target.metadata.creationTimestamp, now),
    ]
  })
  return table([['NAME', 'STATUS', 'KUBERNETES', 'RESOURCES', 'CELLS', 'AGE'], ...rows])
}

/** A syncer names only so many. */
const unnamed = (named: number, count = named) => (count > named ? [`and ${count - named} more`] : [])

export function strayLines(strays: readonly Stray[], count?: number): string[] {
  const rows = strays.map((it) => [nameOf(it), it.namespace || '-', it.name])
  return [...headedTable(['RESOURCE', 'NAMESPACE', 'NAME'], rows), ...unnamed(rows.length, count)]
}

export function takeoverLines({ reason, changes = [], changeCount }: Takeover): string[] {
  const rows = changes.map(({ action, namespace, name, fields = [], ...resource }) => {
    const note = action === 'Stray' ? 'left running until it is pruned' : someOf(fields)
    return [action, nameOf(resource), namespace || '-', name, note]
  })
  return [
    `Its syncer has paused by itself: ${UNFAMILIAR[reason]}.`,
    ...section('What would change:', [
      ...headedTable(['CHANGE', 'RESOURCE', 'NAMESPACE', 'NAME', 'DETAIL'], rows),
      ...unnamed(rows.length, changeCount),
    ]),
  ]
}

const isUnstable = (version: string) => /\d(alpha|beta)\d+$/.test(version)

/** An upgrade of the cluster may take these versions away. */
function betaLines({ status }: SyncTarget): string[] {
  const rows = status?.syncedResources?.flatMap(({ negotiatedVersion = '', versions, ...resource }) => {
    if (!isUnstable(negotiatedVersion)) return []
    const stable = versions.find((version) => !isUnstable(version))
    const outlook = !stable
      ? 'no stable version is offered'
      : versions.indexOf(stable) < versions.indexOf(negotiatedVersion)
        ? `moves to ${stable} once the cluster serves it`
        : `moves to ${stable} once the cluster drops this one`
    return [[nameOf(resource), negotiatedVersion, outlook]]
  })
  return headedTable(['RESOURCE', 'VERSION', 'AFTER AN UPGRADE'], rows)
}

function pauseLines(target: SyncTarget): string[] {
  if (!isPaused(target)) return []
  const takeover = target.status?.takeover
  return [
    ...(target.spec.paused ? ['spec.paused is set, so nothing is applied, deleted or failed over.'] : []),
    ...(takeover ? takeoverLines(takeover) : []),
    `To go on: ${invocation()} target resume ${target.metadata.name}`,
  ]
}

function missingRights({ metadata, status }: SyncTarget): string[] {
  const authorized = findCondition(status?.conditions, 'SyncerAuthorized')
  if (authorized?.status !== 'False') return []
  const manifest = `${invocation()} target add ${metadata.name} --manifest FILE --image IMAGE`
  return [authorized.message ?? '', `For a manifest with the rights that it needs: ${manifest}`]
}

function facts(target: SyncTarget, now: number): string[] {
  const { metadata, spec, status = {} } = target
  const grants = spec.namespaceGrants?.flatMap((it) => it.namespaces.map((name) => `${it.workspace}/${name}`))
  return table([
    ['Name:', metadata.name],
    ['Status:', statusOf(target, now)],
    ['Kubernetes:', status.kubernetesVersion ?? '<unknown>'],
    ['Cells:', pairs(spec.cells)],
    ['Labels:', pairs(metadata.labels)],
    ['Exports:', listed(spec.supportedAPIExports.map((it) => (it.path ? `${it.path}:${it.export}` : it.export)))],
    ['Imported APIs:', listed(spec.importedAPIs?.map(nameOf))],
    ['Extra resources:', listed(spec.extraResources?.map(nameOf))],
    ['On field loss:', spec.onFieldLoss],
    ['Namespace mapping:', spec.namespaceMapping],
    ['Namespace grants:', listed(grants)],
    ['Capacity:', pairs(status.capacity)],
    ['Allocatable:', pairs(status.allocatable)],
  ])
}

export function describeTarget(target: SyncTarget, now: number): string[] {
  const { metadata, status = {} } = target
  const conditions = status.conditions?.map((it) => [it.type, it.status, it.reason ?? '', it.message ?? ''])
  const resources = status.syncedResources?.map((it) => [
    nameOf(it),
    it.state,
    it.negotiatedVersion ?? '-',
    listed(it.versions),
    it.message ?? '',
  ])
  const strays = strayLines(status.strays ?? [], status.strayCount)
  return [
    ...facts(target, now),
    ...section('Conditions:', headedTable(['TYPE', 'STATUS', 'REASON', 'MESSAGE'], conditions)),
    ...section('Resources:', headedTable(['RESOURCE', 'STATE', 'VERSION', 'OFFERED', 'MESSAGE'], resources)),
    ...section('Resources that still depend on a beta or alpha version:', betaLines(target)),
    ...section('Rights that its syncer lacks on the cluster:', missingRights(target)),
    ...section(`Stray copies, which \`${invocation()} target prune ${metadata.name}\` deletes:`, strays),
    ...section('Paused:', pauseLines(target)),
  ]
}
