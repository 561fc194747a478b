import type { Condition } from '../../../../../apis/meta.js'
import { condition, findCondition, isTrue } from '../../../../runtime/conditions.js'
import type { Copy } from '../../../kind.js'
import type { Deployment, StatusOf } from '../types.js'
import {
  all,
  latest,
  nonZero,
  observedGeneration,
  quoting,
  scaled,
  type Share,
  sharesOf,
  wantedReplicas,
} from './rollout.js'

type Status = StatusOf<Deployment>
type Shares = readonly Share<Status>[]

const TIMED_OUT = 'ProgressDeadlineExceeded'

const names = (shares: Shares): string => shares.map(({ target }) => target).join(', ')

function isRolledOut({ fresh, wanted, status }: Share<Status>): boolean {
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status
  return fresh && updatedReplicas >= wanted && replicas <= updatedReplicas && availableReplicas >= updatedReplicas
}

/** What the targets say, by name, in those of their conditions of one type that `matter`. */
function complaints(shares: Shares, type: string, matters: (found: Condition) => boolean): Condition[] {
  return shares.flatMap(({ target, fresh, status }) => {
    const found = findCondition(status.conditions, type)
    return fresh && found && matters(found)
      ? [{ type, status: found.status, reason: found.reason, message: quoting(target, found) }]
      : []
  })
}

function merged([first, ...rest]: Condition[]): Condition | undefined {
  return first && { ...first, message: [first, ...rest].map(({ message }) => message).join('; ') }
}

/** Old Pods keep a Deployment available. But clients can tell that they are old only by a lagging observedGeneration. */
function availability(shares: Shares, showsGeneration: boolean): Condition {
  const isAvailable = (share: Share<Status>) =>
    isRolledOut(share) || (isTrue(share.status.conditions, 'Available') && (share.fresh || showsGeneration))
  const lacking = shares.filter((share) => !isAvailable(share))
  return lacking.length === 0
    ? condition('Available', true, 'MinimumReplicasAvailable', 'Deployment has minimum availability.')
    : condition(
        'Available',
        false,
        'MinimumReplicasUnavailable',
        `Deployment does not have minimum availability on ${names(lacking)}.`,
      )
}

function progress(shares: Shares, paused: boolean | undefined): Condition {
  const lagging = shares.filter((share) => !isRolledOut(share))
  if (paused)
    return { type: 'Progressing', status: 'Unknown', reason: 'DeploymentPaused', message: 'Deployment is paused' }
  return lagging.length === 0
    ? condition('Progressing', true, 'NewReplicaSetAvailable', `Rolled out to ${names(shares)}.`)
    : condition('Progressing', true, 'ReplicaSetUpdated', `Waiting for ${names(lagging)}.`)
}

function withTimes(next: Condition, { metadata, status }: Deployment, shares: Shares) {
  const previous = findCondition(status?.conditions, next.type)
  const reported = shares.map((share) => findCondition(share.status.conditions, next.type))
  const lastUpdateTime = latest([
    metadata.creationTimestamp,
    previous?.lastUpdateTime,
    ...reported.map((found) => found?.lastUpdateTime),
  ])
  const lastTransitionTime = previous?.status === next.status ? previous.lastTransitionTime : lastUpdateTime
  return { ...next, lastUpdateTime, lastTransitionTime }
}

function countsOf(shares: Shares, total: number) {
  const replicas = scaled(shares, total, ({ status }) => status.replicas)
  const readyReplicas = Math.min(
    replicas,
    scaled(shares, total, ({ status }) => status.readyReplicas),
  )
  const availableReplicas = Math.min(
    readyReplicas,
    scaled(shares, total, ({ status }) => status.availableReplicas),
  )
  const updated = Math.min(
    replicas,
    scaled(shares, total, ({ fresh, status }) => (fresh ? status.updatedReplicas : 0)),
  )
  // Old Pods that linger cannot show as a surplus, so they hold back the updated count instead.
  const lingering = updated === total && availableReplicas === total && !all(shares, isRolledOut)
  const updatedReplicas = lingering ? total - 1 : updated
  return nonZero({
    replicas,
    updatedReplicas,
    readyReplicas,
    availableReplicas,
    unavailableReplicas: total - availableReplicas,
  })
}

export const isDeploymentReady = ({ spec }: Deployment, copy: Copy<Deployment>): boolean =>
  sharesOf([copy], wantedReplicas(spec.replicas ?? 1)).every(isRolledOut)

export function addUpDeployment(deployment: Deployment, copies: readonly Copy<Deployment>[]): Status {
  const { replicas = 1, paused } = deployment.spec
  const shares = sharesOf(copies, wantedReplicas(replicas))
  const stalled = merged(
    complaints(shares, 'Progressing', ({ status }) => status === 'False').sort(
      (a, b) => Number(b.reason === TIMED_OUT) - Number(a.reason === TIMED_OUT),
    ),
  )
  // Clients look for a missed deadline only once the generation is observed.
  const observed = observedGeneration(deployment, shares, all(shares, isRolledOut) || stalled?.reason === TIMED_OUT)
  const conditions = [
    availability(shares, observed > 0),
    stalled ?? progress(shares, paused),
    merged(complaints(shares, 'ReplicaFailure', ({ status }) => status === 'True')),
  ].filter((next) => next !== undefined)
  return {
    ...nonZero({ observedGeneration: observed }),
    ...countsOf(shares, replicas),
    ...(shares.length > 0 && { conditions: conditions.map((next) => withTimes(next, deployment, shares)) }),
  }
}
