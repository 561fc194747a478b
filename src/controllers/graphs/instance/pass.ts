import type { Target } from '../../../../apis/kro/definition.js'
import { annotations, labels } from '../../../../apis/kro/names.js'
import type { Member } from '../../../../apis/kro/records.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { canonicalJson, isObject } from '../../../runtime/json.js'
import type { Graph } from '../compile/graph.js'
import { GraphError, Pending } from '../faults.js'
import { memberLabels, setIdOf } from '../marks.js'
import { Meter } from '../meter.js'
import { choosableIn, chooseTarget } from '../sites/choose.js'
import { openCluster, secretOf } from '../sites/direct.js'
import { HubSite } from '../sites/hub.js'
import type { Reach, Site } from '../sites/site.js'
import { inBatches } from './batches.js'
import { identityOf, type Inventory } from './inventory.js'
import { Redactor } from './redactor.js'

/** Definitions can contain each other. */
const DEEPEST_NESTING = 8

export const labelOf = ({ kind, metadata }: KubeObject): string => `${kind} ${metadata.name}`

/** With a `syncTarget`, the site is the hub, which delivers there. */
export interface Place {
  site: Site
  syncTarget?: string
}

/** One walk over an instance's graph: what its branches share. */
export class Pass {
  readonly hub: HubSite
  readonly meter = new Meter()
  readonly redactor = new Redactor()
  /** By identity, the id of the resource that wants the object. */
  readonly wanted = new Map<string, string>()
  /** The UIDs of what it has written. */
  readonly written = new Set<string | undefined>()
  /** The keys of the inventory's choices that are still in use. */
  readonly chosen = new Set<string>()
  readonly #shared = new Map<string, Promise<unknown>>()

  constructor(
    readonly reach: Reach,
    readonly instance: KubeObject,
    readonly graph: Graph,
    readonly inventory: Inventory,
  ) {
    this.hub = new HubSite(reach)
  }

  /** Does the work for the first who asks, and gives all the same result. */
  once<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (!this.#shared.has(key)) this.#shared.set(key, work())
    return this.#shared.get(key) as Promise<T>
  }

  async placeOf(target: Target = {}, namespace = this.instance.metadata.namespace): Promise<Place> {
    const { reach, inventory } = this
    const [given] = Object.values(target) as unknown[]
    if (given === undefined) return { site: this.hub }
    if ('cells' in target || 'cluster' in target ? !isObject(given) : !given || typeof given !== 'string') {
      throw new GraphError(`the target ${JSON.stringify(target)} names nothing`)
    }
    if (target.cluster) {
      const secret = secretOf(target.cluster)
      return { site: await this.once(canonicalJson(secret), () => openCluster(reach, secret)) }
    }
    if (!namespace) throw new GraphError('a resource on a SyncTarget needs a namespace')
    const key = canonicalJson([namespace, target])
    const choose = async () => {
      const among = await this.once(`placements of ${namespace}`, () => choosableIn(reach, namespace))
      const seed = this.instance.metadata.uid ?? ''
      const name = chooseTarget(target, among, { previous: inventory.choices.get(key), kinds: this.graph.synced, seed })
      if (!target.syncTarget) inventory.choices.set(key, name)
      this.chosen.add(key)
      return name
    }
    return { site: this.hub, syncTarget: await this.once(key, choose) }
  }

  /** Throws if another resource has rendered the same object. */
  claim(id: string, identity: string, label: string): void {
    const rival = this.wanted.get(identity)
    if (rival) throw new GraphError(`${label} is rendered ${rival === id ? 'twice' : `by ${rival} too`}`)
    this.wanted.set(identity, id)
  }

  /** Must come before `write`. An object that `outlasts` is deleted after the resource's others. */
  async enrol(id: string, objects: readonly { site: Site; object: KubeObject; outlasts?: boolean }[]): Promise<void> {
    const entries = objects.map(({ site, object, outlasts = false }) => {
      const {
        apiVersion,
        kind,
        metadata: { namespace, name },
      } = object
      const member: Member = {
        id,
        apiVersion,
        kind,
        namespace,
        name,
        order: this.#orderOf(id) - Number(outlasts),
        ...site.mark,
      }
      this.claim(id, identityOf(member), labelOf(object))
      return { site, member }
    })
    // A member that its cluster refuses to show could never be seen to be gone.
    const untried = entries.filter(({ member }) => member.kubeconfig && !this.inventory.find(member))
    await inBatches(untried, ({ site, member }) => site.find(member))
    await this.inventory.add(entries.map(({ member }) => member))
  }

  async write(id: string, site: Site, object: KubeObject): Promise<KubeObject> {
    const { instance } = this
    const { apiVersion, kind, metadata } = object
    const depth = Math.max(0, Number(instance.metadata.annotations?.[annotations.depth] ?? 0)) + 1
    if (!(depth <= DEEPEST_NESTING)) throw new GraphError(`instances nest at most ${DEEPEST_NESTING} deep`)
    this.redactor.note(object)

    // Before anything is said about what is there.
    if (site === this.hub) await this.reach.author.require('patch', await this.hub.apiOf(object), metadata)
    const existing = await site.find({ apiVersion, kind, namespace: metadata.namespace, name: metadata.name })
    if ((existing?.metadata.labels?.[labels.partOf] ?? setIdOf(instance)) !== setIdOf(instance)) {
      throw new GraphError(`${labelOf(object)} belongs to another instance or ApplySet`)
    }
    if (existing?.metadata.deletionTimestamp) throw new Pending(`${labelOf(object)} is being deleted`)
    const marks = { [annotations.order]: String(this.#orderOf(id)), [annotations.depth]: String(depth) }
    const marked = {
      ...metadata,
      labels: { 'app.kubernetes.io/managed-by': 'kro', ...metadata.labels, ...memberLabels(instance, id) },
      annotations: { ...metadata.annotations, ...marks },
    }
    const applied = await site.apply({ ...object, metadata: marked }, existing)
    this.redactor.note(applied)
    this.written.add(applied.metadata.uid)
    return applied
  }

  async put(id: string, site: Site, object: KubeObject): Promise<KubeObject> {
    await this.enrol(id, [{ site, object }])
    return this.write(id, site, object)
  }

  /** Leaves a gap below each level. */
  #orderOf(id: string): number {
    return 2 * (this.graph.levels.get(id) ?? 0) + 1
  }
}
