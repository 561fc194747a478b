import { DELIVERY_PHASES } from '../../apis/cellplane/delivery.js'
import { gauge, samplesBy, type Reading } from '../../src/runtime/metrics/metric.js'
import type { HeldOrder } from '../orders/book.js'

/** How a syncer is doing. */
export interface Vitals {
  /** The hub took the last heartbeat, and its orders are being watched. */
  hasHub: boolean
  /** The target's own cluster is being watched. */
  hasCluster: boolean
  /** The `performance.now()` of the last heartbeat that the hub took. At 0, the start of the process, there was none. */
  heardAt: number
  orders: Iterable<HeldOrder>
}

export const BEFORE_CONTACT: Vitals = { hasHub: false, hasCluster: false, heardAt: 0, orders: [] }

export const checksOf = ({ hasHub, hasCluster }: Vitals) => ({ hub: hasHub, cluster: hasCluster })

export function readingsOf(vitals: Vitals): Reading[] {
  const phases = new Map<string, number>(DELIVERY_PHASES.map((phase) => [phase, 0]))
  for (const { status } of vitals.orders) phases.set(status.phase, (phases.get(status.phase) ?? 0) + 1)
  const sides = Object.entries(checksOf(vitals)).map(([side, holds]) => ({ labels: { side }, value: Number(holds) }))
  return [
    gauge('cellplane_syncer_connected', 'Whether the syncer is in touch with each side.', sides),
    gauge(
      'cellplane_syncer_heartbeat_age_seconds',
      'Time since the hub took a heartbeat, or since the start if it never has.',
      (performance.now() - vitals.heardAt) / 1000,
    ),
    gauge('cellplane_syncer_deliveries', "This target's Deliveries.", samplesBy('phase', phases)),
  ]
}
