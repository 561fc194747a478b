/** Pure: what is wrong with one target. */
import type { OpenDelivery } from '../../../apis/cellplane/delivery.js'
import { qualified } from '../../../apis/meta.js'
import { isPaused, isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { findCondition } from '../../runtime/conditions.js'
import { timeSince } from '../../runtime/duration.js'
import { counted, invocation, objectLabel, someOf } from '../output.js'
import { findingsOn, type Finding } from './finding.js'

/** The conditions that judge a field of the spec. */
const FIELD_OF: Record<string, string> = {
  ExportsValid: 'supportedAPIExports',
  VersionPreferencesValid: 'versionPreferences',
  ExtraResourcesValid: 'extraResources',
  APIImporterReady: 'importedAPIs',
}

const on = ({ metadata }: SyncTarget) => ({
  ...findingsOn(`target/${metadata.name}`),
  command: (verb: string) => `${invocation()} target ${verb} ${metadata.name}`,
})

function firstContact(target: SyncTarget): Finding {
  const { error, command } = on(target)
  const url = target.status?.virtualWorkspaces?.[0]?.syncerURL ?? ''
  const loopback = /^https:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/.test(url)
    ? " The hub's address is a loopback one: a syncer elsewhere needs the hub's --listen and --external-url set first."
    : ''
  const advice = `Start one, as \`${command('add')} --syncer-kubeconfig FILE\` shows. If one runs, see its log.${loopback}`
  return error('NoSyncer', 'no syncer has connected yet', advice)
}

function health(target: SyncTarget, now: number): Finding[] {
  const { error, warning, command } = on(target)
  const { conditions, lastSyncerHeartbeatTime: heardAt } = target.status ?? {}
  const syncer = findCondition(conditions, 'SyncerReady')
  if (findCondition(conditions, 'HeartbeatHealthy')?.status !== 'True') {
    if (!heardAt) return [firstContact(target)]
    const advice = `See whether it runs, and what it logs. If the hub refuses its credential: ${command('rotate')} --syncer-kubeconfig FILE`
    return [error('Silent', `its syncer was last heard ${timeSince(heardAt, now)} ago`, advice)]
  }
  if (!isReady(target)) {
    const advice = "See the syncer's log, and check that its credential for the cluster works."
    return [error('NotReady', syncer?.message ?? 'its syncer has yet to report on its cluster', advice)]
  }
  if (syncer?.reason !== 'Degraded') return []
  return [warning('Degraded', syncer.message ?? '', 'Mend that API on the cluster. The other resources are synced.')]
}

function setup(target: SyncTarget): Finding[] {
  const { error, command } = on(target)
  const failing = target.status?.conditions?.filter(({ status }) => status === 'False') ?? []
  return failing.flatMap(({ type, reason = type, message = '' }) => {
    if (type === 'SyncerAuthorized') {
      return error(
        reason,
        message,
        `Apply a new manifest to the cluster: ${command('add')} --manifest FILE --image IMAGE`,
      )
    }
    const advice = `Mend spec.${FIELD_OF[type]}, or what it names: kubectl edit synctarget ${target.metadata.name}`
    return FIELD_OF[type] ? error(reason, message, advice) : []
  })
}

function leftovers(target: SyncTarget): Finding[] {
  const { warning, command } = on(target)
  const { spec, status = {} } = target
  const lacking = (status.syncedResources ?? []).filter(({ state }) => state === 'Incompatible')
  const names = lacking.map(({ resource, group }) => qualified(resource, group))
  const pause = status.takeover ? 'its syncer has paused by itself before an unfamiliar hub' : 'it is paused'
  return [
    isPaused(target) && warning('Paused', `${pause}, so nothing is applied`, `To see what waits: ${command('resume')}`),
    spec.unschedulable && warning('Cordoned', 'it gets no new namespaces', `To end that: ${command('uncordon')}`),
    names.length > 0 &&
      warning('Incompatible', `no version is agreed for ${someOf(names)}`, `For the reasons: ${command('describe')}`),
    status.strayCount &&
      warning(
        'Strays',
        `its cluster has ${counted(status.strayCount, 'copy', 'copies')} that no Delivery accounts for`,
        `To list them, and delete them if you agree: ${command('prune')}`,
      ),
  ].flatMap((finding) => finding || [])
}

/** Blocked is the hub doing its job, and the owner's to settle. Failed is the cluster's refusal. */
function heldUp(target: SyncTarget, open: readonly OpenDelivery[]): Finding[] {
  const { warning, error } = on(target)
  return (['Failed', 'Blocked'] as const).flatMap((phase) => {
    const held = open.filter((delivery) => delivery.phase === phase)
    const [first] = held
    if (!first) return []
    const { kind, name, namespace, workspace, message = first.reason } = first
    const summary = `${counted(held.length, 'Delivery is', 'Deliveries are')} ${phase}`
    const example = `${held.length > 1 ? 'such as ' : ''}${objectLabel(first)}${message ? `: ${message}` : ''}`
    const advice = `In ${workspace}: ${invocation()} status ${kind.toLowerCase()}/${name} -n ${namespace}`
    return (phase === 'Failed' ? error : warning)(phase, `${summary}, ${example}`, advice)
  })
}

export function examineTarget(target: SyncTarget, open: readonly OpenDelivery[], now: number): Finding[] {
  const findings = [...health(target, now), ...setup(target), ...leftovers(target), ...heldUp(target, open)]
  if (findings.length > 0) return findings
  return [on(target).ok('Ready', `Ready, on Kubernetes ${target.status?.kubernetesVersion ?? '<unknown>'}`)]
}
