import type { Negotiated, Shape } from '../../apis/cellplane/syncer-protocol.js'
import { qualified, type GroupResource } from '../../apis/meta.js'
import type { SyncedResource } from '../../apis/workload/sync-target.js'
import { Backoff } from '../../src/runtime/backoff.js'
import { messageOf } from '../../src/runtime/errors.js'
import { jsonEqual } from '../../src/runtime/json.js'
import { isCustom } from '../../src/runtime/syncer-manifest.js'
import { WorkQueue } from '../../src/runtime/work-queue.js'
import type { Surroundings } from '../surroundings.js'
import { chooseVersion, lookUpOffer, type Agreement } from './choose.js'
import { Definitions } from './definitions.js'
import { discover, lacksResource, servedVersions, type Discovery, type Endpoint } from './discovery.js'
import { ClusterShapes, kindKey } from './openapi.js'

export const resourceKey = ({ group, resource }: GroupResource): string => qualified(resource, group)

/** By offered version. */
type HubShapes = Map<string, Shape | 'absent'>

const SURVEY = 'survey'

/** Keeps an agreement for each of the hub's offers. What cannot be read leaves the last agreement standing. */
export class Negotiator {
  /** The API server's version, once it has been read. */
  version?: string
  /** What could not be read at the last look. */
  warning?: string
  readonly definitions: Definitions
  #offers: readonly SyncedResource[] = []
  #agreements = new Map<string, Agreement>()
  #discovery?: Discovery
  #builtInShapes?: { key: string; shapes: Map<string, Shape> }
  readonly #hubShapes = new Map<string, HubShapes>()
  readonly #clusterShapes: ClusterShapes
  readonly #backoff: Backoff
  readonly #queue = new WorkQueue(() => this.#run(), {
    concurrency: 1,
    onError: (error) => this.around.troubles.note('negotiating', error),
  })

  constructor(
    private readonly around: Surroundings,
    /** Called after each look, with whether it found anything new. */
    private readonly onSurveyed: (changed: boolean) => void,
  ) {
    this.definitions = new Definitions(around, () => this.lookAgain())
    this.#clusterShapes = new ClusterShapes(around.cluster.client)
    this.#backoff = new Backoff(around.timings.firstRetryMs, around.timings.maxRetryMs)
  }

  get answers(): Negotiated[] {
    return [...this.#agreements.values()].map(({ answer }) => answer)
  }

  /** The accepted resources. */
  get agreed(): { resource: GroupResource; endpoint: Endpoint; version: string }[] {
    return [...this.#agreements.values()].flatMap(
      ({ answer: { group, resource, negotiatedVersion = '' }, endpoint }) =>
        endpoint ? [{ resource: { group, resource }, endpoint, version: negotiatedVersion }] : [],
    )
  }

  agreementOn(resource: GroupResource): Agreement | undefined {
    return this.#agreements.get(resourceKey(resource))
  }

  /** Where existing objects can be reached: in the agreed version, or else in any. Undefined while that is unknown. */
  endpointOf(resource: GroupResource): Endpoint | 'absent' | undefined {
    const discovery = this.#discovery
    if (!discovery) return undefined
    const endpoint = this.agreementOn(resource)?.endpoint ?? servedVersions(discovery, resource)[0]
    return endpoint ?? (lacksResource(discovery, resource) ? 'absent' : undefined)
  }

  /** Where the cluster serves a kind in this very version. Undefined while that is unknown. */
  endpointOfKind(apiVersion: string, kind: string): Endpoint | 'absent' | undefined {
    const discovery = this.#discovery
    const endpoint = discovery?.served.get(apiVersion)?.find((it) => it.kind === kind && !it.resource.includes('/'))
    return endpoint ?? (discovery?.ready && !discovery.broken.includes(apiVersion) ? 'absent' : undefined)
  }

  /** The definitions of `imported` are followed too, whether they are offered yet or not. */
  setOffers(offers: readonly SyncedResource[], imported: readonly GroupResource[]): void {
    this.definitions.follow([...offers, ...imported])
    const termsOf = (list: typeof offers) =>
      list.map((one) => [resourceKey(one), one.versions, one.identityHash, one.definitionHash])
    const pending = offers.filter(({ state }) => state === 'Pending')
    const changed = !jsonEqual(termsOf(offers), termsOf(this.#offers))
    this.#offers = offers
    // An offer is made anew when the hub's schema changes.
    for (const offer of changed ? offers : pending) this.#hubShapes.delete(resourceKey(offer))
    if (changed || pending.length > 0 || !this.#discovery) this.lookAgain()
  }

  lookAgain(): void {
    this.#queue.add(SURVEY)
  }

  async stop(): Promise<void> {
    await Promise.all([this.#queue.stop(), this.definitions.stop()])
  }

  async #run(): Promise<void> {
    const before = this.#findings()
    const settled = await this.#survey().catch((error: unknown) => {
      this.warning = `discovery fails: ${messageOf(error)}`
      return false
    })
    if (settled) this.#backoff.reset()
    this.#queue.addAfter(SURVEY, settled ? this.around.timings.discoveryMs : this.#backoff.next())
    this.onSurveyed(!jsonEqual(before, this.#findings()))
  }

  #findings(): unknown {
    const { served = [], broken, ready } = this.#discovery ?? {}
    return [this.version, this.answers, [...served], broken, ready]
  }

  /** True if every offer could be answered. */
  async #survey(): Promise<boolean> {
    const { cluster } = this.around
    const offers = this.#offers
    await cluster.confirmIdentity()
    const { gitVersion } = await cluster.client.request<{ gitVersion: string }>('GET', '/version')
    const discovery = await discover(cluster.client)
    const { definitions } = this
    const published = offers.filter((offer) => definitions.of(offer) === 'none')
    const { shapes, failure } = await this.#readShapes(published, discovery, gitVersion)

    const agreements = new Map<string, Agreement>()
    let settled = true
    for (const offer of offers) {
      const hubShapes = await this.#hubShapesOf(offer, discovery)
      const found = chooseVersion(offer, discovery, {
        hub: (version) => hubShapes.get(version),
        cluster: (endpoint) => definitions.shapeOf(offer, endpoint) ?? shapes.get(kindKey(endpoint)),
      })
      const agreement = found ?? this.agreementOn(offer)
      if (agreement) agreements.set(resourceKey(offer), agreement)
      settled &&= found !== undefined && definitions.agreeWith(discovery, offer)
    }

    if (this.#differsFrom(gitVersion, agreements)) cluster.noteChange()
    this.#logNews(agreements)
    this.version = gitVersion
    this.#discovery = discovery
    this.#agreements = agreements
    this.warning = warningOf(discovery, failure)
    return settled
  }

  /** Built-in kinds change only with the release, whereas an old cluster's one large document changes with every CRD. */
  async #readShapes(
    offers: SyncedResource[],
    discovery: Discovery,
    version: string,
  ): ReturnType<ClusterShapes['read']> {
    const wanted = offers.flatMap((offer) => servedOf(offer, discovery))
    const key = [version, ...wanted.map(kindKey)].join()
    if (this.#builtInShapes?.key === key) return this.#builtInShapes
    const read = await this.#clusterShapes.read(wanted)
    const areBuiltIn = !offers.some((offer) => isCustom(offer) && servedOf(offer, discovery).length > 0)
    const areWhole = discovery.ready && wanted.every((kind) => read.shapes.get(kindKey(kind))?.fields)
    this.#builtInShapes = areBuiltIn && areWhole ? { key, shapes: read.shapes } : undefined
    return read
  }

  /** Whether the cluster has another version than before, or another schema for an agreed version. */
  #differsFrom(version: string, agreements: Map<string, Agreement>): boolean {
    if (this.version !== undefined && this.version !== version) return true
    return [...agreements].some(([key, { answer }]) => {
      const old = this.#agreements.get(key)?.answer
      return (
        old !== undefined && old.negotiatedVersion === answer.negotiatedVersion && !jsonEqual(old.shape, answer.shape)
      )
    })
  }

  #logNews(agreements: Map<string, Agreement>): void {
    for (const [resource, { answer }] of agreements) {
      const { state, negotiatedVersion: version, message } = answer
      const old = this.#agreements.get(resource)?.answer
      if (old?.state === state && old.negotiatedVersion === version) continue
      this.around.log.info('negotiated', { resource, state, version, message })
    }
  }

  /** Those of the served versions that the hub gives. */
  async #hubShapesOf(offer: SyncedResource, discovery: Discovery): Promise<HubShapes> {
    const known = this.#hubShapes.get(resourceKey(offer)) ?? new Map<string, Shape | 'absent'>()
    this.#hubShapes.set(resourceKey(offer), known)
    try {
      for (const version of offer.versions) {
        if (known.has(version) || typeof lookUpOffer(discovery, offer, version) === 'string') continue
        known.set(version, await this.around.hub.shape(offer, version))
      }
    } catch (error) {
      this.around.troubles.note("reading the hub's schemas", error)
    }
    return known
  }
}

function servedOf(offer: SyncedResource, discovery: Discovery): Endpoint[] {
  return offer.versions
    .map((version) => lookUpOffer(discovery, offer, version))
    .filter((one) => typeof one !== 'string')
}

function warningOf({ broken }: Discovery, schemaFailure: unknown): string | undefined {
  if (schemaFailure !== undefined) return `reading the cluster's OpenAPI fails: ${messageOf(schemaFailure)}`
  return broken.length > 0 ? `discovery fails for ${broken.toSorted().join(', ')}` : undefined
}
