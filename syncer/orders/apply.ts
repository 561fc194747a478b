import type { OrderBody } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { formatPath } from '../../src/runtime/body-limits.js'
import { hasCode } from '../../src/runtime/client.js'
import { isObject, jsonEqual } from '../../src/runtime/json.js'
import { AUTOSCALERS, readIsAutoscaled } from '../cluster/autoscalers.js'
import { namespaceAddress, type Address } from '../cluster/cluster.js'
import { replicasOf, summarize, type Copy } from '../cluster/copy.js'
import { withMarks } from '../cluster/marks.js'
import { cachedCopy, type CopyWatch } from '../cluster/watches.js'
import { compare } from '../fields/loss.js'
import { adoptionBarrier } from './adopt.js'
import { isForNamespace, slotOfOrder, type HeldOrder } from './book.js'
import { isRefusal, type OrderContext } from './context.js'
import type { OrderMemory } from './memory.js'
import { outcomeOfVanished, vanishedWork } from './once.js'
import { heldByPause, refusal, type Outcome, type Result } from './outcome.js'
import { isIntact, outcomeOf, stillStands, verdictOf, type Receipt, type Verdict, type Wanted } from './receipt.js'
import {
  clash,
  comesWithNamespace,
  entryBarrier,
  isAdoptable,
  isClaimable,
  isMarkedFor,
  isOurs,
  namespaceBarrier,
  terminating,
} from './standing.js'
import { writeCopy } from './write.js'

/** What a fresh read has shown at the copy's place. */
interface Found {
  live?: KubeObject
  copy?: Copy
  autoscaled: boolean
}

/** One look at an Apply order: from the watches' caches if they show that all is well, else from fresh reads. */
export class Application {
  readonly #hash: string
  readonly #last: Verdict

  constructor(
    private readonly context: OrderContext,
    private readonly order: HeldOrder,
    private readonly body: OrderBody,
    private readonly address: Address,
    private readonly memory: OrderMemory,
  ) {
    this.#hash = order.spec.hash ?? ''
    this.#last = memory.verdict ?? verdictOf(order.status)
  }

  async run(): Promise<Result> {
    const { context, order, memory } = this
    const watch = context.watches.copies(order.resource, this.address.endpoint)
    if (context.custody.isUndecided || (!watch.listed && !watch.failure)) return {}
    const cached = cachedCopy(watch, this.address)
    const ours = cached && this.#isOurs(cached) ? cached : undefined
    if (ours) memory.lastCopy = ours.state
    const known = this.#unwatchable(watch) ?? this.#judgeCache(cached, ours)
    if (known) return { outcome: { ...known, copy: ours?.state } }

    const delay = memory.delay(order)
    if (delay > 0) return { againInMs: delay }
    return this.#attempt(ours)
  }

  /** Drift would go unnoticed, so the order cannot count as carried out. */
  #unwatchable({ failure, listed }: CopyWatch): Outcome | undefined {
    if (!failure || !hasCode(failure.error, 403)) return undefined
    if (listed && performance.now() - failure.alikeSince < this.context.timings.patienceMs) return undefined
    return { ...refusal(failure.error), fingerprint: this.order.status.fingerprint }
  }

  #judgeCache(cached: Copy | undefined, ours: Copy | undefined): Outcome | undefined {
    const { book, custody, self, watches } = this.context
    if (ours?.finalizers) return terminating(ours, 'the copy')
    const autoscaled = this.#wantedReplicas !== undefined && watches.isAutoscaled(this.address)
    const settled = this.#settled(ours, autoscaled)
    if (settled) return settled
    const isForeign = cached && !ours && !isClaimable(cached, this.order, self)
    const entry = isForeign && isForNamespace(this.order) ? this.#judgeForeign(cached) : undefined
    if (custody.isPaused) return entry?.phase === 'Synced' ? entry : heldByPause(this.order)
    if (isForNamespace(this.order)) return entry
    if (!this.address.endpoint.namespaced) return undefined
    return namespaceBarrier(book.namespaceOrderOf(this.order), this.#namespace, self)
  }

  #settled(copy: Copy | undefined, autoscaled: boolean): Outcome | undefined {
    const cluster = { version: this.context.negotiator.version, epoch: this.context.cluster.epoch }
    return stillStands(this.#last, copy, this.#wanted(autoscaled), cluster) ? outcomeOf(this.#last) : undefined
  }

  #judgeForeign(found: Copy): Outcome {
    const { order } = this
    const { book, self } = this.context
    if (!isForNamespace(order)) return clash(found, order, self, book.inSlot(slotOfOrder(order)))
    return entryBarrier(found, order, self) ?? (found.finalizers ? terminating(found, 'it') : { phase: 'Synced' })
  }

  async #attempt(cached: Copy | undefined): Promise<Result> {
    const { context, order, memory } = this
    let copy = cached
    const ownState = () => (copy && this.#isOurs(copy) ? copy.state : undefined)
    const later = (outcome: Outcome): Result => {
      memory.noteAttempt(order)
      return { outcome: { ...outcome, copy: ownState() }, againInMs: memory.delay(order) }
    }
    try {
      const live = await context.cluster.readWhole(this.address)
      copy = live && summarize(live, this.address.endpoint)
      const vanished = ownState() ? undefined : vanishedWork(order, memory)
      if (vanished) return { outcome: outcomeOfVanished(order, vanished) }
      const isForeign = copy !== undefined && !this.#isOurs(copy) && !this.#mayTakeOver(copy)
      if (copy && isForeign && !this.#mayAdopt(copy)) return later(this.#judgeForeign(copy))
      if (copy?.finalizers) return later(terminating(copy, 'the copy'))
      const found = { live, copy, autoscaled: copy !== undefined && (await this.#isAutoscaled(copy)) }
      const settled = this.#settled(copy, found.autoscaled)
      if (settled) return { outcome: { ...settled, copy: ownState() } }

      const stamp = await context.custody.stampFor(memory.arrivedAt, copy)
      if (stamp === undefined) return later(heldByPause(order))
      const outcome = await this.#write(found, stamp, isForeign)
      return outcome.fingerprint ? { outcome: { copy: ownState(), ...outcome } } : later(outcome)
    } catch (error) {
      if (!isRefusal(error)) throw error
      return later(refusal(error, this.body.object))
    }
  }

  /** An outcome without a fingerprint is no verdict, and is worth another attempt. */
  async #write({ live, copy, autoscaled }: Found, stamp: number, adopts: boolean): Promise<Outcome> {
    const { address, body, memory } = this
    const { cluster, negotiator, prober } = this.context
    const { epoch } = cluster
    const shape = negotiator.agreementOn(this.order.resource)?.answer.shape
    const candidate = { address, object: this.#desired(copy, autoscaled, stamp), shape, defaulted: body.defaulted }
    // Nothing of a namespace but its metadata is applied, and every cluster keeps that.
    const { object, lostFields } = isForNamespace(this.order)
      ? { ...candidate, lostFields: [] }
      : await prober.check(candidate)

    const conclude = ({ fields, replicas, idle }: Partial<Receipt>, lost: string[]): Outcome => {
      const lostOn = lost.length > 0 ? negotiator.version : undefined
      memory.verdict = { receipt: { hash: this.#hash, fields, replicas, idle, lostOn }, lostFields: lost, epoch }
      return outcomeOf(memory.verdict)
    }
    const last = this.#last
    if (lostFields.length > 0 && body.onFieldLoss === 'Block') return conclude({ idle: last.receipt.idle }, lostFields)
    const unchanged = isIntact(copy, last.receipt, this.#wanted(autoscaled)) && jsonEqual(lostFields, last.lostFields)
    if (unchanged) return conclude(last.receipt, lostFields)

    const barrier = live && adopts && body.adopt !== 'overwrite' && (await this.#adoptionBarrier(live, object))
    if (barrier) return barrier
    const reply = await writeCopy(cluster, address, object, live, adopts)
    const applied = summarize(reply, address.endpoint)
    memory.noteAttempt(this.order)
    memory.lastCopy = applied.state
    // A cluster may keep a field for some values and not for others, which only this reply can show.
    const unforeseen = compare(object, reply, shape, body.defaulted).lost.map(formatPath)
    const { replicas } = applied.state
    const rewritten = replicas === replicasOf(object) ? undefined : replicas?.toString()
    const idle = replicas === 0 && this.#wantedReplicas === 0 ? 'true' : undefined
    const outcome = conclude({ fields: applied.ownedFields, replicas: rewritten, idle }, [...lostFields, ...unforeseen])
    return { ...outcome, copy: applied.state }
  }

  /** The dry run is repeated only when either side has changed. */
  async #adoptionBarrier(live: KubeObject, object: KubeObject): Promise<Outcome | undefined> {
    const { memory } = this
    const state = `${this.#hash} ${live.metadata.resourceVersion}`
    if (memory.adoption?.state !== state) {
      const preview = await this.context.cluster.apply(this.address, object, 'All')
      memory.adoption = { state, barrier: adoptionBarrier(live, preview) }
    }
    return memory.adoption.barrier
  }

  /** The UID keeps the write off a successor. The resource version keeps it from undoing an autoscaler's next step. */
  #desired(copy: Copy | undefined, autoscaled: boolean, stamp: number): KubeObject {
    const { order, body } = this
    const origin = isForNamespace(order) && { workspace: order.workspace, hubNamespace: order.hubNamespace }
    const { targetUID, targetKey } = this.context.self
    const marks = { ...origin, targetUID, targetKey, sourceUID: order.spec.object.uid, hash: this.#hash }
    const object = withMarks(body.object, { ...marks, stamp: String(stamp), holdsReleased: undefined })
    object.metadata.uid = copy?.state.uid
    if (!autoscaled || !isObject(object.spec)) return object
    object.metadata.resourceVersion = copy?.resourceVersion
    return { ...object, spec: { ...object.spec, replicas: copy?.state.replicas } }
  }

  async #isAutoscaled({ state }: Copy): Promise<boolean> {
    const { cluster, negotiator, watches } = this.context
    // No autoscaler acts on a count of 0, so one that the hub has set is the hub's to raise.
    if (state.replicas === undefined || (state.replicas === 0 && this.#last.receipt.idle)) return false
    if (watches.isAutoscaled(this.address)) return true
    const autoscalers = negotiator.endpointOf(AUTOSCALERS)
    if (state.replicas === this.#wantedReplicas || autoscalers === 'absent') return false
    if (!autoscalers) throw new Error("the cluster's autoscalers cannot be discovered")
    return readIsAutoscaled(cluster.client, autoscalers, this.address)
  }

  #wanted(autoscaled: boolean): Wanted {
    return { hash: this.#hash, replicas: autoscaled ? undefined : this.#wantedReplicas }
  }

  #isOurs(copy: Copy): boolean {
    return isOurs(copy, this.order, this.context.self, this.memory.lastCopy?.uid)
  }

  #mayAdopt(copy: Copy): boolean {
    const { book, self } = this.context
    return isAdoptable(copy, this.order, self, book.inSlot(slotOfOrder(this.order)))
  }

  #mayTakeOver(copy: Copy): boolean {
    const { book, self } = this.context
    if (isClaimable(copy, this.order, self)) return true
    const [namespace, namespaceOrder] = [this.#namespace, book.namespaceOrderOf(this.order)]
    if (!namespace || !namespaceOrder) return false
    return isMarkedFor(namespace, namespaceOrder, self) && comesWithNamespace(this.address, copy, this.order, self)
  }

  get #namespace(): Copy | undefined {
    return cachedCopy(this.context.watches.namespaces, namespaceAddress(this.address.namespace))
  }

  get #wantedReplicas(): number | undefined {
    return replicasOf(this.body.object)
  }
}
