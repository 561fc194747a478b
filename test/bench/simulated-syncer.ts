/**
 * A syncer without a cluster. To the hub it is a real one: it has the syncer's own client, holds the same watches, sends
 * heartbeats, takes a stamp before it applies an order, and reports the outcome.
 */
import { EventEmitter } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { MIRRORED_RESOURCES } from '../../apis/cellplane/mirror.js'
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { Backoff, pause } from '../../src/runtime/backoff.js'
import { hasCode, TransportError } from '../../src/runtime/client.js'
import { Informer, informerTimings } from '../../src/runtime/informer.js'
import { Stamps } from '../../syncer/custody/stamps.js'
import { Hub } from '../../syncer/hub.js'
import { hold } from '../../syncer/orders/book.js'
import { eventually } from '../support/eventually.js'
import type { Endpoint } from '../support/requester.js'
import { patience } from './delivering.js'

/** Stands in for a cluster's schemas: those of the hub, read once for all syncers. */
const shapes = new Map()

/** Emits `applied` with each order, once it could be written, and `reported` once the hub has the outcome. */
export class SimulatedSyncer extends EventEmitter {
  readonly #hub: Hub
  readonly #stamps: Stamps
  readonly #informers = []
  readonly #stop = new AbortController()

  constructor({ url, ca, token }: Endpoint) {
    super()
    const credentials = { ca, headers: { authorization: `Bearer ${token}` } }
    this.#hub = new Hub({ server: url, credentials: async () => credentials }, `cluster-${url.split('/').at(-1)}`)
    this.#stamps = new Stamps(this.#hub)
  }

  async join(): Promise<void> {
    const targets = this.#inform(syncerPaths.target)
    const offered = () => [...targets.items.values()][0]?.status?.syncedResources
    const answers = (await eventually('the hub has made its offers', offered, patience)).map((it) => this.#answer(it))
    const report = { kubernetesVersion: 'v1.34.0', resources: await Promise.all(answers) }
    await this.#patiently(() => this.#hub.reportTarget(report))
    this.#keepUp(this.#beat())
    this.#keepUp(this.#awaitCalls())
    for (const resource of MIRRORED_RESOURCES) this.#inform(syncerPaths.mirrors(resource))
    this.#inform(syncerPaths.orders, (next, previous) => {
      if (next?.body && next.metadata.generation !== previous?.metadata.generation)
        this.#keepUp(this.#apply(hold(next)))
    })
  }

  async stop(): Promise<void> {
    this.#stop.abort()
    await Promise.all([...this.#informers.map((informer) => informer.stop()), this.#hub.client.close()])
  }

  /** As the real syncer does, it tries again when the hub is too busy. */
  async #patiently<T>(request: () => Promise<T>): Promise<T> {
    for (const backoff = new Backoff(informerTimings.firstRetryMs, informerTimings.maxRetryMs); ;) {
      try {
        return await request()
      } catch (error) {
        const isBusy = hasCode(error, 429) || error instanceof TransportError
        if (!isBusy || this.#stop.signal.aborted) throw error
      }
      await sleep(backoff.next())
    }
  }

  #keepUp(work: Promise<unknown>): void {
    work.catch((error) => this.#stop.signal.aborted || this.emit('error', error))
  }

  #inform(path: string, onChange: (next, previous) => void = () => {}) {
    const options = { path, keyOf: ({ metadata }) => metadata.uid, keep: (object) => object, onChange }
    this.#informers.push(new Informer(this.#hub.client, options))
    return this.#informers.at(-1)
  }

  async #answer({ group, resource, versions }) {
    if (!shapes.has(resource)) shapes.set(resource, this.#hub.shape({ group, resource }, versions[0]))
    const shape = await shapes.get(resource)
    return { group, resource, versions, state: 'Accepted', negotiatedVersion: versions[0], shape }
  }

  async #beat(): Promise<void> {
    const { signal } = this.#stop
    while (!signal.aborted) await pause((await this.#patiently(() => this.#hub.heartbeat())).intervalMs, signal)
  }

  async #awaitCalls(): Promise<void> {
    const { signal } = this.#stop
    const listen = async () => {
      for await (const { type } of this.#hub.client.watch(syncerPaths.calls, { signal })) {
        if (type === 'ADDED') throw new Error('the hub has made a call that nobody asked for')
      }
    }
    while (!signal.aborted) await this.#patiently(listen)
  }

  async #apply(order): Promise<void> {
    const { uid, generation, body } = order
    const arrivedAt = performance.now()
    const stamp = await this.#patiently(() => this.#stamps.obtain(arrivedAt))
    if (stamp === undefined) throw new Error('the hub gave no stamp')
    this.#stamps.note(stamp)
    this.emit('applied', order)
    const copy = { apiVersion: body.object.apiVersion, uid: `copy-${uid}`, generation }
    const outcome = { phase: 'Synced' as const, copy, fingerprint: `hash=${order.spec.hash}` }
    if (await this.#patiently(() => this.#hub.reportOrder(order, { ...outcome, uid, generation })))
      this.emit('reported', order)
  }
}
