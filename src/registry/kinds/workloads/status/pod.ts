import { isTrue } from '../../../../runtime/conditions.js'
import type { Copy } from '../../../kind.js'
import type { Pod, StatusOf } from '../types.js'
import { all, nonZero, observedGeneration, quoting } from './rollout.js'

type Status = StatusOf<Pod>

const WORST_FIRST = ['Failed', 'Unknown', 'Pending', 'Running', 'Succeeded']

const rank = ({ phase = 'Pending', conditions }: Status): number =>
  WORST_FIRST.indexOf(phase) * 2 + Number(isTrue(conditions, 'Ready'))

/** A copy that is behind can be running, but neither ready nor finished. */
function reportOf({ target, current, generation = 0, status }: Copy<Pod>): {
  target: string
  fresh: boolean
  status: Status
} {
  // Clusters before 1.34 do not say which generation of a Pod they have seen.
  const fresh = current && status !== undefined && (status.observedGeneration ?? generation) >= generation
  if (fresh) return { target, fresh, status }
  if (status?.phase !== 'Running')
    return { target, fresh, status: { phase: 'Pending', message: `Waiting for ${target}.` } }
  const unready = { status: 'False', reason: 'CopyOutdated', message: `Waiting for ${target}.` }
  const conditions = status.conditions?.map((found) => (found.type === 'Ready' ? { ...found, ...unready } : found))
  return { target, fresh, status: { ...status, conditions } }
}

/** One that has ended, however, has nothing more to wait for. */
export function isPodReady(_pod: Pod, copy: Copy<Pod>): boolean {
  const { fresh, status } = reportOf(copy)
  return fresh && (isTrue(status.conditions, 'Ready') || status.phase === 'Succeeded' || status.phase === 'Failed')
}

/** A Pod shows the status of the copy that is worst off. */
export function addUpPod(pod: Pod, copies: readonly Copy<Pod>[]): Status {
  const reports = copies.map(reportOf)
  const [worst] = reports.toSorted((a, b) => rank(a.status) - rank(b.status))
  const { observedGeneration: copyGeneration, conditions, ...shown } = worst?.status ?? {}
  return {
    phase: 'Pending',
    ...shown,
    ...(worst && shown.phase === 'Failed' && { message: quoting(worst.target, shown) }),
    ...(conditions && { conditions: conditions.map(({ observedGeneration, ...rest }) => rest) }),
    ...nonZero({
      observedGeneration: observedGeneration(
        pod,
        reports,
        all(reports, ({ fresh }) => fresh),
      ),
    }),
    qosClass: pod.status?.qosClass,
  }
}

/** What a Pod that has ended came to stays true. */
export function doubtPod({ status }: Pod, message: string): boolean {
  if (!status || status.phase === 'Succeeded' || status.phase === 'Failed') return false
  Object.assign(status, { phase: 'Unknown', reason: undefined, message })
  for (const found of status.conditions ?? []) {
    if (found.type.endsWith('Ready')) Object.assign(found, { status: 'Unknown', reason: 'TargetNotReady', message })
  }
  // `kubectl get` would show a container's state rather than the phase.
  status.initContainerStatuses = undefined
  for (const container of status.containerStatuses ?? []) Object.assign(container, { ready: false, state: {} })
  return true
}
