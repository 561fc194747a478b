import type { Condition, KubeObject } from '../../../../../apis/meta.js'
import type { Copy } from '../../../kind.js'

/** What adding up the status of Deployments, StatefulSets and DaemonSets has in common. */

interface Workload extends KubeObject {
  status?: { observedGeneration?: number }
}

type Counts<Key extends string> = Partial<Record<Key, number>>

/** One target's part in a rollout. */
export interface Share<Status> {
  target: string
  /** The status describes the spec that the hub has. */
  fresh: boolean
  /** How many Pods the target should run. */
  wanted: number
  status: Partial<Status>
}

export function sharesOf<T extends Workload>(
  copies: readonly Copy<T>[],
  wanted: (copy: Copy<T>) => number,
): Share<NonNullable<T['status']>>[] {
  return copies.map((copy) => ({
    target: copy.target,
    fresh: copy.current && (copy.status?.observedGeneration ?? 0) >= (copy.generation ?? 1),
    wanted: wanted(copy),
    status: copy.status ?? {},
  }))
}

/** A copy that is behind may be about to grow to its share of the hub's count. */
export const wantedReplicas =
  (replicas: number) =>
  ({ current, share = replicas, replicas: actual = share }: Omit<Copy<KubeObject>, 'status'>): number =>
    Math.max(actual, current ? 0 : share)

export const sum = (numbers: readonly (number | undefined)[]): number =>
  numbers.reduce<number>((total, n) => total + (n ?? 0), 0)

/** Like `every`, but an empty list proves nothing. */
export const all = <T>(items: readonly T[], holds: (item: T) => unknown): boolean =>
  items.length > 0 && items.every(holds)

/**
 * A count over all targets, on a scale of 0 to `total`. It reaches `total` only when every target has its own count and
 * speaks of the hub's spec; one target's surplus never makes up for another's lack.
 */
export function scaled<Status>(
  shares: readonly Share<Status>[],
  total: number,
  count: (share: Share<Status>) => number | undefined,
): number {
  const fresh = all(shares, (share) => share.fresh)
  const wanted = sum(shares.map((share) => share.wanted))
  if (wanted === 0) return fresh ? total : 0
  const reached = sum(shares.map((share) => Math.min(count(share) ?? 0, share.wanted)))
  return Math.min(Math.floor((total * reached) / wanted), fresh ? total : Math.max(total - 1, 0))
}

/**
 * In the hub's generations. Once caught up it stays so while Pods merely come and go, and falls back by one when a
 * target no longer holds this spec, as when a new target joins.
 */
export function observedGeneration(
  { metadata, status }: Workload,
  shares: readonly { fresh: boolean }[],
  caughtUp: boolean,
): number {
  const generation = metadata.generation ?? 1
  if (caughtUp) return generation
  return Math.min(status?.observedGeneration ?? 0, all(shares, (share) => share.fresh) ? generation : generation - 1)
}

/** As the API stores them: without the zeros. */
export const nonZero = <Key extends string>(counts: Record<Key, number>): Counts<Key> =>
  Object.fromEntries(Object.entries<number>(counts).filter(([, count]) => count > 0)) as Counts<Key>

const inOrder = (times: readonly (string | undefined)[]) => times.filter(Boolean).sort()
export const earliest = (times: readonly (string | undefined)[]): string | undefined => inOrder(times)[0]
export const latest = (times: readonly (string | undefined)[]): string | undefined => inOrder(times).at(-1)

/** A target's own words, under its name. */
export const quoting = (target: string, { message, reason }: Pick<Condition, 'message' | 'reason'>): string =>
  `${target}: ${message ?? reason ?? 'failed'}`
