import type { Copy } from '../../../kind.js'
import type { DaemonSet, StatusOf } from '../types.js'
import { all, nonZero, observedGeneration, scaled, type Share, sharesOf, sum } from './rollout.js'

type Status = StatusOf<DaemonSet>

const nodesOf = ({ status }: Copy<DaemonSet>) => status?.desiredNumberScheduled ?? 0

function isRolledOut({ spec }: DaemonSet, { fresh, wanted, status }: Share<Status>): boolean {
  const { numberAvailable = 0, updatedNumberScheduled = 0 } = status
  const isUpdated = spec.updateStrategy?.type === 'OnDelete' || updatedNumberScheduled >= wanted
  return fresh && numberAvailable >= wanted && isUpdated
}

export const isDaemonSetReady = (set: DaemonSet, copy: Copy<DaemonSet>): boolean =>
  sharesOf([copy], nodesOf).every((share) => isRolledOut(set, share))

/** A DaemonSet names no count of its own, so its counts are sums over all targets' nodes. */
export function addUpDaemonSet(set: DaemonSet, copies: readonly Copy<DaemonSet>[]): Status {
  // A target that has yet to count its nodes is taken to have one, so that it shows as missing.
  const shares = sharesOf(copies, nodesOf).map((share) =>
    share.fresh ? share : { ...share, wanted: Math.max(share.wanted, 1) },
  )

  const desired = sum(shares.map(({ wanted }) => wanted))
  const numberAvailable = scaled(shares, desired, ({ status }) => status.numberAvailable)
  return {
    desiredNumberScheduled: desired,
    currentNumberScheduled: scaled(shares, desired, ({ status }) => status.currentNumberScheduled),
    numberReady: scaled(shares, desired, ({ status }) => status.numberReady),
    numberMisscheduled: sum(shares.map(({ status }) => status.numberMisscheduled)),
    ...nonZero({
      observedGeneration: observedGeneration(
        set,
        shares,
        all(shares, (share) => isRolledOut(set, share)),
      ),
      updatedNumberScheduled: scaled(shares, desired, ({ fresh, status }) =>
        fresh ? status.updatedNumberScheduled : 0,
      ),
      numberAvailable,
      numberUnavailable: desired - numberAvailable,
    }),
  }
}
