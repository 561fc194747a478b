import { syncerPaths, type TargetReport } from '../apis/cellplane/syncer-protocol.js'
import type { SyncedResource, SyncTarget } from '../apis/workload/sync-target.js'
import { Informer } from '../src/runtime/informer.js'
import { ClusterWatches } from './cluster/watches.js'
import { FieldProber } from './fields/prober.js'
import { diagnose } from './health.js'
import { Negotiator } from './negotiation/negotiator.js'
import { OrderBook } from './orders/book.js'
import { OrderWorker } from './orders/worker.js'
import { Reporter } from './reporter.js'
import type { Surroundings } from './surroundings.js'

interface Target {
  name: string
  uid: string
  offers: SyncedResource[]
}

/** The parts that need to know the target. */
interface Work {
  watches: ClusterWatches
  worker: OrderWorker
}

/** Ties the parts of a syncer together, once it knows its cluster. */
export class Session {
  readonly #targets: Informer<SyncTarget, Target>
  readonly #negotiator: Negotiator
  readonly #reporter: Reporter
  #work?: Work

  constructor(
    private readonly around: Surroundings,
    private readonly ownNamespace: string | undefined,
  ) {
    this.#negotiator = new Negotiator(around, (changed) => this.#onSurveyed(changed))
    this.#targets = new Informer(around.hub.client, {
      path: syncerPaths.target,
      timings: around.timings,
      keyOf: ({ metadata }) => metadata.name,
      keep: ({ metadata: { name, uid = '' }, status }) => ({ name, uid, offers: status?.syncedResources ?? [] }),
      onChange: (target) => target && this.#onTarget(target),
      onHealth: (failure) => {
        around.troubles.note('watching the SyncTarget', failure)
        this.#reporter.refresh()
      },
    })
    this.#reporter = new Reporter(around, {
      report: (heardSince) => this.#report(heardSince),
      isAsked: () => [...this.#targets.items.values()].some(({ offers }) => offers.some(isPending)),
    })
  }

  async stop(): Promise<void> {
    const parts = [this.#targets, this.#negotiator, this.#reporter, this.#work?.worker, this.#work?.watches]
    await Promise.all(parts.map(async (part) => part?.stop()))
  }

  #onTarget(target: Target): void {
    this.#work ??= this.#startWork(target)
    this.#negotiator.setOffers(target.offers)
  }

  #startWork({ name, uid }: Target): Work {
    const { around } = this
    const negotiator = this.#negotiator
    const refresh = () => this.#reporter.refresh()
    around.log.info('connected to the hub', { target: name })
    const watches = new ClusterWatches(around, negotiator, uid, {
      copyChanged: (resource, copy) => worker.revisitCopy(resource, copy),
      namespaceChanged: (namespace) => worker.revisitNamespace(namespace),
      capacityChanged: refresh,
      watchChanged: (resource) => {
        worker.revisit(resource)
        refresh()
      },
    })
    const self = { targetUID: uid, namespace: this.ownNamespace }
    const prober = new FieldProber(around.cluster)
    const worker = new OrderWorker({ ...around, self, negotiator, watches, prober, book: new OrderBook() }, refresh)
    return { watches, worker }
  }

  #onSurveyed(changed: boolean): void {
    this.around.troubles.note('reading discovery', this.#negotiator.warning)
    this.#reporter.refresh()
    if (!changed) return
    this.#work?.watches.dropOutdated()
    this.#work?.worker.revisit()
  }

  #report(heardSince: number): TargetReport | undefined {
    const { version, answers, warning } = this.#negotiator
    const { watches, worker } = this.#work ?? {}
    const symptoms = {
      impostor: this.around.cluster.impostor,
      cluster: watches?.namespaces.failure,
      hub: worker?.orders.failure ?? this.#targets.failure,
      heardSince,
      watches: watches?.failures ?? [],
      // Discovery fails with the rest while the API server restarts.
      discovery: watches?.namespaces.failure ? undefined : warning,
    }
    const health = diagnose(symptoms, performance.now() - this.around.timings.patienceMs)
    if (version !== undefined)
      return { ...health, kubernetesVersion: version, resources: answers, ...watches?.capacity() }
    const problem = health.problem ?? health.warning
    return problem ? { problem } : undefined
  }
}

const isPending = ({ state }: SyncedResource) => state === 'Pending'
