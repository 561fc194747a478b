import type { Condition } from '../../../apis/meta.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { condition, findCondition } from '../../runtime/conditions.js'

/** HeartbeatHealthy, and Ready, which also takes in what the syncer has said about itself. */
export function healthConditions({ status }: SyncTarget, isHeard: boolean): Condition[] {
  const why = status?.lastSyncerHeartbeatTime ? 'the syncer has fallen silent' : 'no syncer has connected yet'
  const heartbeat = isHeard
    ? condition('HeartbeatHealthy', true, 'Heartbeat')
    : condition('HeartbeatHealthy', false, 'ErrorHeartbeat', why)
  const syncer =
    findCondition(status?.conditions, 'SyncerReady') ??
    condition('SyncerReady', false, 'NoReport', 'the syncer has yet to report on its cluster')
  const failing = [heartbeat, syncer].find((part) => part.status !== 'True')
  return [condition('Ready', !failing, failing?.reason ?? 'Ready', failing?.message), heartbeat, syncer]
}

/** When each syncer was last heard, on a clock that only runs while the hub does. */
export class Liveness {
  readonly #heardAt = new Map<string, number>()

  constructor(
    private readonly silenceMs: number,
    private readonly now: () => number = () => performance.now(),
  ) {}

  hear(id: string): void {
    this.#heardAt.set(id, this.now())
  }

  forget(id: string): void {
    this.#heardAt.delete(id)
  }

  isHeard(id: string): boolean {
    return this.#heardAt.has(id)
  }

  /** How long until the syncer counts as silent. At 0 it does, until it is heard again. */
  remainingMs(id: string): number {
    const remaining = (this.#heardAt.get(id) ?? -Infinity) + this.silenceMs - this.now()
    if (remaining > 0) return remaining
    // The caller looks when the time is up. If it is this late, the hub itself was frozen and could hear nobody.
    if (this.isHeard(id) && remaining < -this.silenceMs / 4) {
      this.hear(id)
      return this.silenceMs
    }
    this.forget(id)
    return 0
  }
}
