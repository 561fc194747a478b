import { DELIVERY_PHASES, type Delivery } from '../../../apis/cellplane/delivery.js'
import { prefixOf } from '../../registry/keys.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { Stored } from '../../registry/stored.js'
import { gauge, Histogram, samplesBy, type Reading } from '../../runtime/metrics/metric.js'
import type { Controller, ControllerContext } from '../controller.js'

const PREFIX = prefixOf(deliveryKind, {})
const DELAY = 'cellplane_delivery_delay_seconds'
const DELAY_BUCKETS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300]

/** Only observes, so every replica has the same figures. */
export class DeliveryMeter implements Controller {
  readonly name = 'delivery-metrics'
  readonly #delays = new Histogram(DELAY_BUCKETS)
  /** By key: when each order that is still open was given. */
  readonly #orderedAt = new Map<string, number>()
  #context?: ControllerContext
  #phases?: Promise<Map<string, number>>

  start(context: ControllerContext): Promise<void> {
    this.#context = context
    return context.observeEverything(({ key, current, previous }) => {
      if (!key.startsWith(PREFIX)) return
      const [now, then] = [current, previous].map((entry) => entry && Stored.shared(deliveryKind, entry).object)
      this.#time(key, now, then)
    })
  }

  async readings(): Promise<Reading[]> {
    const help = 'From an order to apply a version until its target is known to hold it.'
    // From the first scrape on, so that a start does not wait for the count.
    this.#phases ??= this.#countPhases()
    this.#phases.catch(() => (this.#phases = undefined))
    return [
      { name: DELAY, help, type: 'histogram', values: this.#delays.samples(DELAY) },
      gauge('cellplane_deliveries', 'Deliveries in all workspaces.', samplesBy('phase', await this.#phases)),
    ]
  }

  #time(key: string, now: Delivery | undefined, then: Delivery | undefined): void {
    if (now?.spec.action !== 'Apply') return void this.#orderedAt.delete(key)
    if (now.spec.hash !== then?.spec.hash) return void this.#orderedAt.set(key, performance.now())
    const since = this.#orderedAt.get(key)
    if (since === undefined || now.status.phase !== 'Synced') return
    this.#orderedAt.delete(key)
    this.#delays.observe((performance.now() - since) / 1000)
  }

  async #countPhases(): Promise<Map<string, number>> {
    const phases = new Map<string, number>(DELIVERY_PHASES.map((phase) => [phase, 0]))
    const count = (stored: Stored<Delivery> | undefined, change: number) => {
      const phase = stored?.object.status.phase
      if (phase) phases.set(phase, (phases.get(phase) ?? 0) + change)
    }
    await this.#context?.observe(deliveryKind, ({ current, previous }) => {
      count(previous, -1)
      count(current, 1)
    })
    return phases
  }
}
