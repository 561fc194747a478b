import type { TargetReport } from '../apis/cellplane/syncer-protocol.js'
import { ClusterWatches } from './cluster/watches.js'
import { ConnectionPuller } from './connections/puller.js'
import { Custody, type CustodySource } from './custody/custody.js'
import { Strays } from './custody/strays.js'
import { FieldProber } from './fields/prober.js'
import { Mirrors } from './mirrors/mirrors.js'
import type { Negotiator } from './negotiation/negotiator.js'
import { OrderBook, type HeldOrder } from './orders/book.js'
import { OrderWorker } from './orders/worker.js'
import type { Surroundings } from './surroundings.js'
import type { Target } from './target.js'
import { Tunnel } from './tunnel/tunnel.js'

export interface WorkOptions {
  negotiator: Negotiator
  ownNamespace: string | undefined
  /** Something that the target's report is made of may have changed. */
  refresh: () => void
}

const isForbidden = (order: HeldOrder | undefined) => order?.status.reason === 'Forbidden'

/** The parts that need to know the target, and what each tells the others. */
export class Work {
  readonly watches: ClusterWatches
  readonly worker: OrderWorker
  readonly #negotiator: Negotiator
  readonly #prober: FieldProber
  readonly #custody: Custody
  readonly #strays: Strays
  readonly #tunnel: Tunnel
  readonly #puller: ConnectionPuller
  readonly #mirrors: Mirrors

  constructor(
    around: Surroundings,
    private target: Target,
    { negotiator, ownNamespace, refresh }: WorkOptions,
  ) {
    this.#negotiator = negotiator
    this.#prober = new FieldProber(around.cluster, refresh)
    this.watches = new ClusterWatches(around, negotiator, target.key, {
      copyChanged: (resource, copy) => {
        this.worker.revisitCopy(resource, copy)
        this.#custody.noteCopy(copy)
        this.#strays.noteCopy({ resource, copy })
      },
      copyLeft: (resource, copy) => this.worker.revisitCopy(resource, copy, { hasLeft: true }),
      namespaceChanged: (namespace) => this.worker.revisitNamespace(namespace),
      capacityChanged: refresh,
      watchChanged: (resource) => {
        this.worker.revisit(resource)
        this.#noteChange()
        refresh()
      },
    })

    const self = { targetUID: target.uid, targetKey: target.key, namespace: ownNamespace }
    const context = { ...around, self, negotiator, watches: this.watches, book: new OrderBook() }
    const source: CustodySource = {
      target: () => this.target,
      orders: () => {
        const { listed, failure, items } = this.worker.orders
        return listed && !failure ? [...items.values()] : undefined
      },
      onDecided: () => {
        this.#revisit()
        this.#strays.noteChange()
      },
      onReport: refresh,
    }
    this.#custody = new Custody(context, source)
    this.#strays = new Strays(context, this.#custody, source)
    this.#tunnel = new Tunnel(context, () => this.target.paused)
    this.#puller = new ConnectionPuller(context)
    this.#mirrors = new Mirrors({
      ...context,
      knowsOrders: () => this.worker.orders.listed,
      mayWriteToCluster: () => !this.#custody.isPaused && !this.#custody.isUndecided,
    })
    this.worker = new OrderWorker(
      { ...context, prober: this.#prober, custody: this.#custody },
      {
        orderChanged: (next, previous) => {
          this.#puller.noteOrder(next, previous)
          this.#mirrors.noteOrder(next, previous)
          if (next?.generation !== previous?.generation) this.#noteChange()
          if (isForbidden(next) || isForbidden(previous)) refresh()
        },
        contactMade: () => {
          this.#custody.noteContact()
          this.#followTunnel()
          this.#puller.revisit()
          this.#mirrors.revisit()
          this.#strays.noteChange()
          refresh()
        },
        watchFailed: refresh,
      },
    )
  }

  /** The cluster's words for the orders that it forbids. */
  get refusals(): string[] {
    return [...this.worker.orders.items.values()].filter(isForbidden).map(({ status }) => status.message ?? '')
  }

  setTarget(target: Target): void {
    const wasPaused = this.target.paused
    this.target = target
    if (wasPaused !== target.paused) this.#revisit()
    this.#followTunnel()
    this.#noteChange()
  }

  followAgreements(): void {
    this.watches.followAgreements()
    this.#revisit()
    this.#noteChange()
  }

  report(): TargetReport {
    const findings = this.#negotiator.agreed.flatMap(({ resource, endpoint, version }) => {
      const found = this.#prober.findingsOn(endpoint)
      return found ? [{ ...resource, version, ...found }] : []
    })
    return {
      ...this.watches.capacity(),
      // A syncer that has just started knows less than the hub was told before.
      findings: findings.length > 0 ? findings : undefined,
      strays: this.#strays.report,
      takeover: this.#custody.takeover,
    }
  }

  async stop(): Promise<void> {
    const parts = [this.worker, this.watches, this.#custody, this.#strays, this.#tunnel, this.#puller, this.#mirrors]
    await Promise.all(parts.map((part) => part.stop()))
  }

  /** Calls are judged by the orders, so they wait for those. */
  #followTunnel(): void {
    this.#tunnel.switch(this.target.hasTunnel && this.worker.orders.listed)
  }

  #revisit(): void {
    this.worker.revisit()
    this.#mirrors.revisit()
  }

  #noteChange(): void {
    this.#custody.noteChange()
    this.#strays.noteChange()
  }
}
