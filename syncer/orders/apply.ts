import type { OrderBody } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { formatPath } from '../../src/runtime/body-limits.js'
import { hasCode } from '../../src/runtime/client.js'
import { isObject, jsonEqual } from '../../src/runtime/json.js'
import { AUTOSCALERS, readIsAutoscaled } from '../cluster/autoscalers.js'
import { NAMESPACES, type Address } from '../cluster/cluster.js'
import { replicasOf, summarize, withMarks, type Copy } from '../cluster/copy.js'
import { cachedCopy, type CopyWatch } from '../cluster/watches.js'
import { compare } from '../fields/loss.js'
import { isForNamespace, slotOfOrder, type HeldOrder } from './book.js'
import { isRefusal, type OrderContext } from './context.js'
import type { OrderMemory } from './memory.js'
import { lossOutcome, refusal, type Outcome, type Result } from './outcome.js'
import { fingerprintOf, isIntact, receiptOf, type Receipt } from './receipt.js'
import {
  clash,
  comesWithNamespace,
  entryBarrier,
  isMarkedFor,
  isOurs,
  namespaceBarrier,
  terminating,
} from './standing.js'

/** One look at an Apply order: from the watches' caches if they show that all is well, else from fresh reads. */
export class Application {
  readonly #hash: string
  /** What is known of the last attempt: from memory, or after a restart from the hub. */
  readonly #last: { receipt: Receipt; fingerprint?: string; lostFields: string[]; epoch: number }

  constructor(
    private readonly context: OrderContext,
    private readonly order: HeldOrder,
    private readonly body: OrderBody,
    private readonly address: Address,
    private readonly memory: OrderMemory,
  ) {
    const { fingerprint, lostFields = [], epoch } = memory.verdict ?? { ...order.status, epoch: 0 }
    const receipt = receiptOf(fingerprint)
    this.#hash = order.spec.hash ?? ''
    this.#last = { receipt, fingerprint, lostFields: receipt.lostOn === undefined ? [] : lostFields, epoch }
  }

  async run(): Promise<Result> {
    const { context, order, memory } = this
    const watch = context.watches.copies(order.resource, this.address.endpoint)
    if (!watch.listed && !watch.failure) return {}
    const cached = cachedCopy(watch, this.address)
    const ours = cached && this.#isOurs(cached) ? cached : undefined
    const known = this.#unwatchable(watch) ?? this.#judgeCache(cached, ours)
    if (known) return { outcome: { ...known, copy: ours?.state } }

    const delay = memory.delay(order)
    if (delay > 0) return { againInMs: delay }
    return this.#attempt(ours)
  }

  /** Drift would go unnoticed, so the order cannot count as carried out. */
  #unwatchable({ failure, listed }: CopyWatch): Outcome | undefined {
    if (!failure || !hasCode(failure.error, 403)) return undefined
    if (listed && performance.now() - failure.since < this.context.timings.patienceMs) return undefined
    return { ...refusal(failure.error), fingerprint: this.#last.fingerprint }
  }

  #judgeCache(cached: Copy | undefined, ours: Copy | undefined): Outcome | undefined {
    const { book, self, watches } = this.context
    if (ours?.finalizers) return terminating(ours, 'the copy')
    const autoscaled = this.#wantedReplicas !== undefined && watches.isAutoscaled(this.address)
    const settled = this.#settled(ours, autoscaled)
    if (settled) return settled
    if (isForNamespace(this.order)) return cached && !ours ? this.#judgeForeign(cached) : undefined
    if (!this.address.endpoint.namespaced) return undefined
    return namespaceBarrier(book.namespaceOrderOf(this.order), this.#namespace, self)
  }

  /** The last verdict, if it still stands. A loss is tried again when the cluster has changed. */
  #settled(copy: Copy | undefined, autoscaled: boolean): Outcome | undefined {
    const { receipt, fingerprint, lostFields, epoch } = this.#last
    const { cluster, negotiator } = this.context
    if (receipt.hash !== this.#hash) return undefined
    if (receipt.lostOn !== undefined) {
      if (receipt.lostOn !== negotiator.version || epoch !== cluster.epoch || lostFields.length === 0) return undefined
      if (receipt.fields === undefined) return { ...lossOutcome('Blocked', lostFields), fingerprint }
    }
    return this.#isIntact(copy, autoscaled) ? { ...lossOutcome('Synced', lostFields), fingerprint } : undefined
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
    const later = (outcome: Outcome): Result => {
      memory.noteAttempt(order)
      return { outcome, againInMs: memory.delay(order) }
    }
    try {
      copy = await context.cluster.read(this.address)
      if (copy && !this.#isOurs(copy) && !this.#mayTakeOver(copy)) return later(this.#judgeForeign(copy))
      if (copy?.finalizers) return later({ ...terminating(copy, 'the copy'), copy: copy.state })
      const autoscaled = copy !== undefined && (await this.#isAutoscaled(copy))
      const settled = this.#settled(copy, autoscaled)
      return { outcome: settled ? { ...settled, copy: copy?.state } : await this.#write(copy, autoscaled) }
    } catch (error) {
      if (!isRefusal(error)) throw error
      const ours = copy && this.#isOurs(copy) ? copy : undefined
      return later({ ...refusal(error, this.body.object), copy: ours?.state })
    }
  }

  async #write(copy: Copy | undefined, autoscaled: boolean): Promise<Outcome> {
    const { address, body, memory } = this
    const { cluster, negotiator, prober } = this.context
    const { epoch } = cluster
    const shape = negotiator.agreementOn(this.order.resource)?.answer.shape
    const candidate = { address, object: this.#desired(copy, autoscaled), shape, defaulted: body.defaulted }
    // Nothing of a namespace but its metadata is applied, and every cluster keeps that.
    const verdict = isForNamespace(this.order) ? { ...candidate, lostFields: [] } : await prober.check(candidate)
    let { lostFields } = verdict

    const conclude = (phase: 'Synced' | 'Blocked', receipt: Partial<Receipt>, result: Copy | undefined): Outcome => {
      const lostOn = lostFields.length > 0 ? negotiator.version : undefined
      const fingerprint = fingerprintOf({
        hash: this.#hash,
        fields: receipt.fields,
        replicas: receipt.replicas,
        lostOn,
      })
      memory.verdict = { fingerprint, lostFields, epoch }
      return { ...lossOutcome(phase, lostFields), fingerprint, copy: result?.state }
    }
    if (lostFields.length > 0 && body.onFieldLoss === 'Block') return conclude('Blocked', {}, copy)
    if (this.#isIntact(copy, autoscaled) && jsonEqual(lostFields, this.#last.lostFields)) {
      return conclude('Synced', this.#last.receipt, copy)
    }

    const reply = await cluster.apply(address, verdict.object)
    const applied = summarize(reply, address.endpoint)
    memory.noteAttempt(this.order)
    memory.copyUID = applied.state.uid
    // A cluster may keep a field for some values and not for others, which only this reply can show.
    lostFields = [...lostFields, ...compare(verdict.object, reply, shape, body.defaulted).lost.map(formatPath)]
    const { replicas } = applied.state
    const rewritten = replicas === replicasOf(verdict.object) ? undefined : replicas?.toString()
    return conclude('Synced', { fields: applied.ownedFields, replicas: rewritten }, applied)
  }

  /** The UID keeps the write off a successor. The resource version keeps it from undoing an autoscaler's next step. */
  #desired(copy: Copy | undefined, autoscaled: boolean): KubeObject {
    const { order, body } = this
    const origin = isForNamespace(order) && { workspace: order.workspace, hubNamespace: order.hubNamespace }
    const { targetUID } = this.context.self
    const object = withMarks(body.object, { ...origin, targetUID, sourceUID: order.spec.object.uid, hash: this.#hash })
    object.metadata.uid = copy?.state.uid
    if (!autoscaled || !isObject(object.spec)) return object
    object.metadata.resourceVersion = copy?.resourceVersion
    return { ...object, spec: { ...object.spec, replicas: copy?.state.replicas } }
  }

  async #isAutoscaled({ state }: Copy): Promise<boolean> {
    const { cluster, negotiator, watches } = this.context
    if (state.replicas === undefined) return false
    if (watches.isAutoscaled(this.address)) return true
    const autoscalers = negotiator.endpointOf(AUTOSCALERS)
    if (state.replicas === this.#wantedReplicas || autoscalers === 'absent') return false
    if (!autoscalers) throw new Error("the cluster's autoscalers cannot be discovered")
    return readIsAutoscaled(cluster.client, autoscalers, this.address)
  }

  #isIntact(copy: Copy | undefined, autoscaled: boolean): boolean {
    const wanted = { hash: this.#hash, replicas: autoscaled ? undefined : this.#wantedReplicas }
    return copy !== undefined && isIntact(copy, this.#last.receipt, wanted)
  }

  #isOurs(copy: Copy): boolean {
    return isOurs(copy, this.order, this.context.self, this.memory.copyUID)
  }

  #mayTakeOver(copy: Copy): boolean {
    const { book, self } = this.context
    const [namespace, namespaceOrder] = [this.#namespace, book.namespaceOrderOf(this.order)]
    if (!namespace || !namespaceOrder) return false
    return isMarkedFor(namespace, namespaceOrder, self) && comesWithNamespace(copy, this.order, self)
  }

  get #namespace(): Copy | undefined {
    const address = { endpoint: NAMESPACES, namespace: '', name: this.address.namespace }
    return cachedCopy(this.context.watches.namespaces, address)
  }

  get #wantedReplicas(): number | undefined {
    return replicasOf(this.body.object)
  }
}
