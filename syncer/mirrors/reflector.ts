import { mirrorMarkOf, type MirroredResource, type MirrorMark } from '../../apis/cellplane/mirror.js'
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { CLUSTER_ANNOTATION } from '../../apis/tenancy/workspace.js'
import { pause } from '../../src/runtime/backoff.js'
import { hasCode, TransportError } from '../../src/runtime/client.js'
import { Informer } from '../../src/runtime/informer.js'
import { jsonEqual } from '../../src/runtime/json.js'
import { WorkQueue } from '../../src/runtime/work-queue.js'
import type { Address } from '../cluster/cluster.js'
import type { HubMirror } from '../hub.js'
import { isRefusal } from '../orders/context.js'
import { refusal } from '../orders/outcome.js'
import { Pace } from '../pace.js'
import type { SideJobContext } from '../side-job.js'
import type { Descent, Lineage, Sighting } from './lineage.js'

/** However many sources change, a target writes at most 80 Pods, 40 Jobs and 10 Events in a second. */
const LANES = { pods: 8, jobs: 4, events: 1 }
const REST_MS = 100

type ReflectorContext = SideJobContext & { lineage: Lineage }

type Place = Pick<Sighting, 'namespace' | 'name'>

const keyOf = (place: Place | undefined) => `${place?.namespace}/${place?.name}`

function holdMirror(object: KubeObject): HubMirror {
  const { namespace = '', name, uid = '', annotations } = object.metadata
  return { workspace: annotations?.[CLUSTER_ANNOTATION] ?? '', namespace, name, uid, mark: mirrorMarkOf(object) }
}

function isCurrent(mark: MirrorMark | undefined, { uid, version }: Sighting, { order, parent }: Descent): boolean {
  return mark?.uid === uid && mark.version === version && mark.delivery === order.name && jsonEqual(mark.parent, parent)
}

function isDeletionDue({ uid, deletion }: MirrorMark, source: Sighting): boolean {
  if (!deletion || uid !== source.uid) return false
  return (
    source.gracePeriodSeconds === undefined || (deletion.gracePeriodSeconds ?? Infinity) < source.gracePeriodSeconds
  )
}

/** Keeps the hub's mirrors of one resource like their sources, and deletes the sources that users have deleted there. */
export class Reflector {
  readonly #mirrors: Informer<KubeObject, HubMirror>
  readonly #paces = new Map<string, Pace>()
  /** By source, the deletion that the cluster has accepted. Its watch may not show that yet. */
  readonly #deleted = new Map<string, string>()
  readonly #stop = new AbortController()
  readonly #queue: WorkQueue

  constructor(
    private readonly context: ReflectorContext,
    private readonly resource: MirroredResource,
  ) {
    const { hub, timings, troubles } = context
    this.#queue = new WorkQueue((key) => this.#reconcile(key), {
      name: 'mirrors',
      concurrency: LANES[resource],
      firstRetryMs: timings.firstMirrorMs,
      maxRetryMs: timings.maxMirrorMs,
      // The watches tell of a side that is away. A namespace that is being deleted forbids new mirrors.
      onError: (error) =>
        error instanceof TransportError || hasCode(error, 403) || troubles.note(`mirroring ${resource}`, error),
    })
    this.#mirrors = new Informer(hub.client, {
      path: syncerPaths.mirrors(resource),
      timings,
      keyOf: (object) => keyOf(mirrorMarkOf(object)),
      keep: holdMirror,
      onChange: (next, previous) => this.#queue.add(keyOf((next ?? previous)?.mark)),
      onListed: () => context.lineage.tellAll(),
    })
  }

  look(place: Place): void {
    this.#queue.add(keyOf(place))
  }

  lookAtMirrors(): void {
    // This starts the watch of the sources.
    this.context.lineage.watchOf(this.resource)
    for (const key of this.#mirrors.items.keys()) this.#queue.add(key)
  }

  async stop(): Promise<void> {
    this.#stop.abort()
    await Promise.all([this.#mirrors.stop(), this.#queue.stop()])
  }

  async #reconcile(key: string): Promise<void> {
    const { context, resource } = this
    const watch = context.lineage.watchOf(resource)
    if (!watch?.listed) return
    const [namespace = '', name = ''] = key.split('/')
    const [source, mirror] = [watch.get(namespace, name), this.#mirrors.items.get(key)]
    // Asked even if it is too early to act, since this starts the watches through which the source is found again.
    const descent = source && context.lineage.descentOf(source)
    if (descent === 'unknown' || !this.#mirrors.listed || !context.knowsOrders()) return
    if (source && descent)
      return this.#reflect({ endpoint: watch.endpoint, namespace, name }, source, descent, mirror?.mark)

    this.#paces.delete(key)
    this.#deleted.delete(key)
    // An Event outlasts what it is about.
    if (!mirror || (resource === 'events' && source?.uid === mirror.mark?.uid)) return
    await context.hub.deleteMirror(resource, mirror)
    await pause(REST_MS, this.#stop.signal)
  }

  async #reflect(address: Address, source: Sighting, descent: Descent, mark: MirrorMark | undefined): Promise<void> {
    const { cluster, custody, hub, timings } = this.context
    const mayDelete = this.resource !== 'events' && !custody.isPaused && !custody.isUndecided
    const key = keyOf(source)
    const isDoomed = mayDelete && mark && isDeletionDue(mark, source)
    const deletionRefused = isDoomed ? await this.#delete(key, address, mark) : undefined
    if (!deletionRefused && (isDoomed || isCurrent(mark, source, descent))) return

    const pace = this.#paces.get(key) ?? new Pace(timings.firstMirrorMs, timings.maxMirrorMs)
    this.#paces.set(key, pace)
    if (!deletionRefused && pace.delay > 0) return this.#queue.addAfter(key, pace.delay)
    pace.noteAttempt()
    const object = await cluster.readWhole(address)
    if (object?.metadata.uid !== source.uid) return
    delete object.metadata.managedFields
    const isStored = await hub.putMirror(descent.order, this.resource, {
      object,
      parent: descent.parent,
      deletionRefused,
    })
    if (!isStored) this.#queue.addAfter(key, pace.delay)
    await pause(REST_MS, this.#stop.signal)
  }

  /** Gives the cluster's words if it refuses. */
  async #delete(key: string, address: Address, { uid, deletion }: MirrorMark): Promise<string | undefined> {
    const terms = JSON.stringify([uid, deletion])
    if (this.#deleted.get(key) === terms) return undefined
    try {
      await this.context.cluster.confirmIdentity()
      await this.context.cluster.delete(address, uid, deletion)
      this.#deleted.set(key, terms)
      return undefined
    } catch (error) {
      if (isRefusal(error)) return refusal(error).message
      throw error
    }
  }
}
