import type { TargetReport } from '../apis/cellplane/syncer-protocol.js'
import { Classifiers } from './classifiers/classifiers.js'
import { ClusterWatches } from './cluster/watches.js'
import { ConnectionPuller } from './connections/puller.js'
import { Custody, type CustodySource } from './custody/custody.js'
import { Strays } from './custody/strays.js'
import { FieldProber } from './fields/prober.js'
import { Lookups } from './lookups/lookups.js'
import { Mirrors } from './mirrors/mirrors.js'
import type { Negotiator } from './negotiation/negotiator.js'
import { OrderBook, type HeldOrder } from './orders/book.js'
import { OrderWorker } from './orders/worker.js'
import type { SideJob } from './side-job.js'
import type { Surroundings } from './surroundings.js'
import type { Target } from './target.js'
import { Tunnel } from './tunnel/tunnel.js'

interface WorkOptions {
  negotiator: Negotiator
  ownNamespace: string | undefined
  /** Something that the target's report is made of may have changed. */
  refresh: () => void
}

const SIDE_JOBS = [Tunnel, ConnectionPuller, Mirrors, Lookups, Classifiers]

const isForbidden = (order: HeldOrder | undefined) => order?.status.reason === 'Forbidden'

/** The parts that need to know the target, and what each tells the others. */
export class Work {
  readonly watches: ClusterWatches
  readonly worker: OrderWorker
  readonly #negotiator: Negotiator
  readonly #prober: FieldProber
  readonly #custody: Custody
  readonly #strays: Strays
  readonly #sideJobs: SideJob[]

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
    const beside = {
      ...context,
      custody: this.#custody,
      target: () => this.target,
      knowsOrders: () => this.worker.orders.listed,
    }
    this.#sideJobs = SIDE_JOBS.map((Job) => new Job(beside))
    this.worker = new OrderWorker(
      { ...context, prober: this.#prober, custody: this.#custody },
      {
        orderChanged: (next, previous) => {
          for (const job of this.#sideJobs) job.noteOrder?.(next, previous)
          if (next?.generation !== previous?.generation) this.#noteChange()
          if (isForbidden(next) || isForbidden(previous)) refresh()
        },
        contactMade: () => {
          this.#custody.noteContact()
          for (const job of this.#sideJobs) job.revisit?.()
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
    for (const job of this.#sideJobs) job.noteTarget?.()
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
    const parts = [this.worker, this.watches, this.#custody, this.#strays, ...this.#sideJobs]
    await Promise.all(parts.map((part) => part.stop()))
  }

  #revisit(): void {
    this.worker.revisit()
    for (const job of this.#sideJobs) job.revisit?.()
  }

  #noteChange(): void {
    this.#custody.noteChange()
    this.#strays.noteChange()
  }
}
