import { syncerPaths, type TargetReport } from '../apis/cellplane/syncer-protocol.js'
import type { SyncTarget } from '../apis/workload/sync-target.js'
import { messageOf } from '../src/runtime/errors.js'
import { Informer } from '../src/runtime/informer.js'
import { diagnose, missingRightsIn } from './health.js'
import type { Vitals } from './monitoring/vitals.js'
import { Negotiator } from './negotiation/negotiator.js'
import { Reporter } from './reporter.js'
import type { Surroundings } from './surroundings.js'
import { holdTarget, type Target } from './target.js'
import { Work } from './work.js'

/** Ties the parts of a syncer together, once it knows its cluster. */
export class Session {
  readonly #targets: Informer<SyncTarget, Target>
  readonly #negotiator: Negotiator
  readonly #reporter: Reporter
  #target?: Target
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
      keep: holdTarget,
      onChange: (target) => target && this.#onTarget(target),
      onListed: () => this.#reporter.repeat(),
      onHealth: (failure) => {
        around.troubles.note('watching the SyncTarget', failure)
        this.#reporter.refresh()
      },
    })
    this.#reporter = new Reporter(around, {
      report: (heardSince) => this.#report(heardSince),
      offers: () => this.#target?.offers,
    })
  }

  vitals(): Vitals {
    const { isHeard, heardAt } = this.#reporter
    const orders = this.#work?.worker.orders
    const namespaces = this.#work?.watches.namespaces
    return {
      hasHub: isHeard && orders?.listed === true && !orders.failure,
      // Until the hub has named the target nothing is watched, and the cluster has answered the one question put to it.
      hasCluster: !this.around.cluster.impostor && (!namespaces || (namespaces.listed && !namespaces.failure)),
      heardAt,
      orders: orders?.items.values() ?? [],
    }
  }

  async stop(): Promise<void> {
    await Promise.all([this.#targets, this.#negotiator, this.#reporter, this.#work].map(async (part) => part?.stop()))
  }

  #onTarget(target: Target): void {
    const { around, ownNamespace } = this
    if (!this.#target) around.log.info('connected to the hub', { target: target.name })
    this.#target = target
    const refresh = () => this.#reporter.refresh()
    this.#work ??= new Work(around, target, { negotiator: this.#negotiator, ownNamespace, refresh })
    this.#work.setTarget(target)
    this.#negotiator.setOffers(target.offers, target.imported)
  }

  #onSurveyed(changed: boolean): void {
    this.around.troubles.note('reading discovery', this.#negotiator.warning)
    this.#reporter.refresh()
    if (changed) this.#work?.followAgreements()
  }

  #report(heardSince: number): TargetReport | undefined {
    const { version, answers, warning, definitions } = this.#negotiator
    const { watches, worker, refusals = [] } = this.#work ?? {}
    const cluster = watches?.namespaces.failure
    const symptoms = {
      impostor: this.around.cluster.impostor,
      cluster,
      hub: worker?.orders.failure ?? this.#targets.failure,
      heardSince,
      watches: [...(watches?.failures ?? []), ...definitions.failures],
      // Discovery fails with the rest while the API server restarts.
      discovery: cluster ? undefined : warning,
    }
    const overdue = performance.now() - this.around.timings.patienceMs
    const health = diagnose(symptoms, overdue)
    const failures = [...(cluster ? [cluster] : []), ...symptoms.watches.map(([, failure]) => failure)]
    const lasting = failures.filter(({ alikeSince }) => alikeSince <= overdue).map(({ error }) => messageOf(error))
    const missingRights = missingRightsIn([...lasting, ...refusals])
    if (version === undefined) {
      const problem = health.problem ?? health.warning
      return problem ? { problem, missingRights } : undefined
    }
    const imports = definitions.answersTo(this.#target?.imported ?? [])
    return {
      ...health,
      missingRights,
      kubernetesVersion: version,
      resources: answers,
      imports,
      ...this.#work?.report(),
    }
  }
}
