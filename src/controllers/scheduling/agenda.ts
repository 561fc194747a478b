import { SetMap } from '../../runtime/set-map.js'
import type { ControllerContext, Queue } from '../controller.js'
import { TICK_MS, type Outages } from './outages.js'
import type { Sources } from './policies.js'
import { reconcileWorkspace, type Deadlines } from './reconcile.js'

/** Stands for the location workspaces that do not exist. */
export const NOWHERE = ''

/** What is left to schedule, and when. A workspace is scheduled by one worker, for its namespaces share cells. */
export class Agenda {
  /** By workspace, the namespaces to look at, or `all`. */
  readonly #pending = new Map<string, Set<string> | 'all'>()
  /** By workspace, those whose schedule depends on its targets or its rights; and the reverse. */
  readonly #guests = new SetMap()
  readonly #hosts = new SetMap()
  /** By workspace, when its next failover is due, on the clock of the outages. */
  readonly #failovers = new Map<string, number>()
  readonly #workspaces: Queue<string>
  readonly #evictions: Queue<string>
  readonly #ticks: Queue<string>

  constructor(
    private readonly context: ControllerContext,
    private readonly outages: Outages,
    private readonly hasAssignments: (cluster: string, placement: string) => boolean,
  ) {
    this.#workspaces = context.queue((cluster) => this.#work(cluster))
    this.#evictions = context.queue((cluster) => Promise.resolve(this.addWorkspace(cluster)))
    this.#ticks = context.queue(() => Promise.resolve(this.#tick()))
  }

  addWorkspace(cluster: string): void {
    this.#pending.set(cluster, 'all')
    this.#workspaces.add(cluster)
  }

  /** With no names, only the status of its Placements. */
  addNamespaces(cluster: string, ...names: string[]): void {
    const pending = this.#pending.get(cluster) ?? new Set()
    if (pending !== 'all') for (const name of names) pending.add(name)
    this.#pending.set(cluster, pending)
    this.#workspaces.add(cluster)
  }

  addGuestsOf(host: string, except?: string): void {
    for (const guest of this.#guests.get(host)) if (guest !== except) this.addWorkspace(guest)
  }

  #link(guest: string, host: string, isLinked: boolean): void {
    this.#guests.set(host, guest, isLinked)
    this.#hosts.set(guest, host, isLinked)
  }

  async #work(cluster: string): Promise<void> {
    const pending = this.#pending.get(cluster) ?? 'all'
    this.#pending.delete(cluster)
    if (pending === 'all') for (const host of [...this.#hosts.get(cluster)]) this.#link(cluster, host, false)
    const sources: Sources = {
      client: this.context.client,
      outagesOf: (targets) => this.outages.measure(targets),
      consulting: (host = NOWHERE) => this.#link(cluster, host, true),
    }
    try {
      const names = pending === 'all' ? undefined : pending
      const due = await reconcileWorkspace(sources, cluster, names, (name) => this.hasAssignments(cluster, name))
      // Deadlines that only some namespaces have seen pass must still come for the others.
      if (!names) this.#await(cluster, due)
    } catch (error) {
      this.#pending.set(cluster, 'all')
      throw error
    }
  }

  #await(cluster: string, { evictionInMs, failoverInMs }: Deadlines): void {
    if (evictionInMs < Infinity) this.#evictions.addAfter(cluster, evictionInMs)
    this.#failovers.delete(cluster)
    if (failoverInMs === Infinity) return
    this.#failovers.set(cluster, this.outages.clock() + failoverInMs)
    this.#ticks.add('tick')
  }

  #tick(): void {
    const clock = this.outages.clock()
    let next = TICK_MS
    for (const [cluster, due] of this.#failovers) {
      if (due > clock) {
        next = Math.min(next, due - clock)
        continue
      }
      this.#failovers.delete(cluster)
      this.addWorkspace(cluster)
    }
    if (this.#failovers.size > 0) this.#ticks.addAfter('tick', next)
  }
}
