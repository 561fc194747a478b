import type { Copy } from '../../../kind.js'
import type { StatefulSet, StatusOf } from '../types.js'
import { all, nonZero, observedGeneration, scaled, type Share, sharesOf, wantedReplicas } from './rollout.js'

type Status = StatusOf<StatefulSet>

/** How many of so many Pods the strategy updates by itself. */
function dueForUpdate({ spec: { updateStrategy } }: StatefulSet, pods: number): number {
  return updateStrategy?.type === 'OnDelete' ? 0 : pods - (updateStrategy?.rollingUpdate?.partition ?? 0)
}

function isRolledOut(set: StatefulSet, { fresh, wanted, status }: Share<Status>): boolean {
  const { replicas = 0, readyReplicas = 0, updatedReplicas = 0 } = status
  return fresh && replicas <= wanted && readyReplicas >= wanted && updatedReplicas >= dueForUpdate(set, wanted)
}

export const isStatefulSetReady = (set: StatefulSet, copy: Copy<StatefulSet>): boolean =>
  sharesOf([copy], wantedReplicas(set.spec.replicas ?? 1)).every((share) => isRolledOut(set, share))

export function addUpStatefulSet(set: StatefulSet, copies: readonly Copy<StatefulSet>[]): Status {
  const { replicas: total = 1, minReadySeconds } = set.spec
  const shares = sharesOf(copies, wantedReplicas(total))
  const done = all(shares, (share) => isRolledOut(set, share))

  const replicas = scaled(shares, total, ({ status }) => status.replicas)
  const count = (pick: (share: Share<Status>) => number | undefined) => Math.min(replicas, scaled(shares, total, pick))
  const updated = count(({ fresh, status }) => (fresh ? status.updatedReplicas : 0))
  const ready = count(({ status }) => status.readyReplicas)
  // Scaling hides surplus Pods and shifts the partition, so the counts are made to agree with the verdict.
  const updatedReplicas = done ? Math.min(replicas, Math.max(updated, dueForUpdate(set, total))) : updated
  const readyReplicas = !done && ready === total && updated >= dueForUpdate(set, total) ? Math.max(total - 1, 0) : ready
  // Clusters before 1.22 do not count available Pods.
  const available = count(({ status }) => (minReadySeconds ? status.availableReplicas : status.readyReplicas))

  // Revisions are named by each cluster, so those of the first target that is still at work stand for all.
  const { currentRevision, updateRevision } =
    (shares.find((share) => !isRolledOut(set, share)) ?? shares[0])?.status ?? {}
  return {
    replicas,
    availableReplicas: Math.min(readyReplicas, available),
    ...nonZero({
      observedGeneration: observedGeneration(set, shares, done),
      readyReplicas,
      updatedReplicas,
      currentReplicas: count(({ status }) => status.currentReplicas),
    }),
    ...(currentRevision && { currentRevision }),
    ...(updateRevision && { updateRevision }),
  }
}
