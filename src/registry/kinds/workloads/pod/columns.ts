import type { V1ContainerStateTerminated, V1ContainerStatus } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { findCondition, isTrue } from '../../../../runtime/conditions.js'
import { timeSince } from '../../../../runtime/duration.js'
import { ageColumn, column } from '../../../columns.js'
import type { Column } from '../../../kind.js'
import { isSidecar } from '../pod-spec/walk.js'
import { latest, sum } from '../status/rollout.js'
import type { Pod, StatusOf } from '../types.js'

type ContainerStatus = Wire<V1ContainerStatus>

export const hasEnded = (status: StatusOf<Pod> | undefined): boolean =>
  status?.phase === 'Succeeded' || status?.phase === 'Failed'

const exitReason = ({ reason, signal, exitCode }: Wire<V1ContainerStateTerminated>): string =>
  reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`)

/** How far the init containers have come, and which containers' readiness and restarts count at that point. */
function stageOf({ spec, status = {} }: Pod) {
  const sidecarNames = new Set(spec.initContainers?.filter(isSidecar).map(({ name }) => name))
  const inits = status.initContainerStatuses ?? []
  const at = inits.findIndex(
    ({ name, state, started }) => state?.terminated?.exitCode !== 0 && !(sidecarNames.has(name) && started),
  )
  const reached = at < 0 ? inits : inits.slice(0, at + 1)
  const sidecars = reached.filter(({ name }) => sidecarNames.has(name))
  const initialized = at < 0 || isTrue(status.conditions, 'Initialized')
  const main = initialized ? (status.containerStatuses ?? []) : []
  return {
    initReason: at < 0 ? undefined : initReason(inits[at], `${at}/${spec.initContainers?.length ?? 0}`),
    main,
    ready: sidecars.filter(({ started, ready }) => started && ready).length + main.filter(isServing).length,
    total: (spec.containers?.length ?? 0) + sidecarNames.size,
    counted: initialized ? [...sidecars, ...main] : reached,
  }
}

const isServing = ({ ready, state }: ContainerStatus): boolean => ready && state?.running !== undefined

function initReason(container: ContainerStatus | undefined, progress: string): string {
  const { terminated, waiting } = container?.state ?? {}
  if (terminated) return `Init:${exitReason(terminated)}`
  return `Init:${waiting?.reason && waiting.reason !== 'PodInitializing' ? waiting.reason : progress}`
}

/** The first container that is not running explains the Pod, unless it has merely completed. */
function containerReason(containers: ContainerStatus[], podIsReady: boolean): string | undefined {
  const reason = containers
    .map(({ state }) => state?.waiting?.reason ?? (state?.terminated && exitReason(state.terminated)))
    .find(Boolean)
  if (reason !== 'Completed' || !containers.some(isServing)) return reason
  return podIsReady ? 'Running' : 'NotReady'
}

function summary(pod: Pod): string {
  const { metadata, status = {} } = pod
  if (metadata.deletionTimestamp && status.reason === 'NodeLost') return 'Unknown'
  if (metadata.deletionTimestamp && !hasEnded(status)) return 'Terminating'
  const { initReason, main } = stageOf(pod)
  const gated =
    findCondition(status.conditions, 'PodScheduled')?.reason === 'SchedulingGated' ? 'SchedulingGated' : undefined
  return (
    containerReason(main, isTrue(status.conditions, 'Ready')) ??
    initReason ??
    gated ??
    status.reason ??
    status.phase ??
    ''
  )
}

function readiness(pod: Pod): string {
  const { ready, total } = stageOf(pod)
  return `${ready}/${total}`
}

function restarts(pod: Pod, now: number): string {
  const { counted } = stageOf(pod)
  const count = sum(counted.map(({ restartCount }) => restartCount))
  const last = latest(counted.map(({ lastState }) => lastState?.terminated?.finishedAt))
  return count && last ? `${count} (${timeSince(last, now)} ago)` : String(count)
}

function readinessGates({ spec: { readinessGates: gates }, status }: Pod): string | undefined {
  const passed = new Set(status?.conditions?.filter((found) => found.status === 'True').map(({ type }) => type))
  return gates && `${gates.filter(({ conditionType }) => passed.has(conditionType)).length}/${gates.length}`
}

export const podIp = ({ status }: Pod): string | undefined => status?.podIP ?? status?.podIPs?.[0]?.ip

const wide = (name: string, value: (pod: Pod) => string | undefined): Column<Pod> =>
  column(name, (pod) => value(pod) ?? '<none>', { priority: 1 })

export const podColumns: Column<Pod>[] = [
  column('Ready', readiness),
  column('Status', summary),
  column('Restarts', restarts),
  ageColumn,
  wide('IP', podIp),
  wide('Node', ({ spec }) => spec.nodeName),
  wide('Nominated Node', ({ status }) => status?.nominatedNodeName),
  wide('Readiness Gates', readinessGates),
]
