/** For how long targets have been out, on a clock that stands still while the hub does. */
import { isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { findCondition } from '../../runtime/conditions.js'
import type { Outage } from './plan/model.js'

/** While a failover is pending the clock must be read this often, for a longer gap is taken for a frozen hub. */
export const TICK_MS = 1000
const LONGEST_GAP_MS = 5 * TICK_MS

const hasConnected = (target: SyncTarget) => isReady(target) || target.status?.lastSyncerHeartbeatTime !== undefined

function silentSince({ status }: SyncTarget): number {
  const heartbeat = findCondition(status?.conditions, 'HeartbeatHealthy')
  return heartbeat?.status === 'False' ? Date.parse(heartbeat.lastTransitionTime ?? '') : Infinity
}

/** Those that fell silent within `windowMs` of more than half of the targets that were then alive, and not alone. */
export function silentTogether(targets: readonly SyncTarget[], windowMs: number): SyncTarget[] {
  const connected = targets.filter(hasConnected)
  const times = connected.map(silentSince)
  return connected.filter((_, i) => {
    const time = times[i] ?? Infinity
    if (time === Infinity) return false
    const alive = times.filter((other) => other >= time - windowMs)
    const together = alive.filter((other) => other <= time + windowMs).length
    return together > 1 && together > alive.length / 2
  })
}

export class Outages {
  readonly #known = new Map<string, { since: number; began?: string; isWidespread: boolean }>()
  #readAt: number
  #elapsed = 0

  constructor(
    private readonly heartbeatMs: number,
    private readonly now: () => number = () => performance.now(),
  ) {
    this.#readAt = now()
  }

  clock(): number {
    const now = this.now()
    this.#elapsed += Math.min(now - this.#readAt, LONGEST_GAP_MS)
    this.#readAt = now
    return this.#elapsed
  }

  forget(uid: string): void {
    this.#known.delete(uid)
  }

  /** By UID, the outages among all the targets of one workspace. Each counts from when this process first sees it. */
  measure(targets: readonly SyncTarget[]): Map<string, Outage> {
    const clock = this.clock()
    // Conditions carry whole seconds.
    const widespread = new Set(silentTogether(targets, 3 * this.heartbeatMs + 1000))
    const outages = new Map<string, Outage>()
    for (const target of targets.filter((it) => hasConnected(it) && !isReady(it))) {
      const uid = target.metadata.uid ?? ''
      const began = findCondition(target.status?.conditions, 'Ready')?.lastTransitionTime
      const known = this.#known.get(uid)
      // Targets come back one by one from a common silence, so the rest get their full time again.
      const since = known && known.began === began && !known.isWidespread ? known.since : clock
      const isWidespread = widespread.has(target)
      this.#known.set(uid, { since, began, isWidespread })
      // Targets that lose the hub together are noticed up to a heartbeat apart, and the first must wait for the last.
      outages.set(uid, { ms: clock - since, settlesInMs: 1.2 * this.heartbeatMs - (clock - since), isWidespread })
    }
    return outages
  }
}
