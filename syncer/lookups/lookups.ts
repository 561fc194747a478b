import { ANSWERS_PATH, digestOf, type Answer } from '../../apis/cellplane/lookups.js'
import { qualified, type KubeObject } from '../../apis/meta.js'
import { hasCode, TransportError } from '../../src/runtime/client.js'
import { messageOf } from '../../src/runtime/errors.js'
import { Informer } from '../../src/runtime/informer.js'
import type { WorkQueue } from '../../src/runtime/work-queue.js'
import { collectionPath, namespaceAddress } from '../cluster/cluster.js'
import { namespaceSlot, type HeldOrder } from '../orders/book.js'
import { sideQueue, type SideJob, type SideJobContext } from '../side-job.js'
import { isOpenTo } from '../tunnel/admit.js'
import { answerWith, parseQuestion, questionIn } from './answer.js'

const ACTIVITY = 'answering a lookup'

interface Lookup {
  order: HeldOrder
  question: string
  watch?: { key: string; informer: Informer<KubeObject, KubeObject> }
  /** The digest of what the hub was last told. */
  sent?: string
}

/** Tells the hub of the objects that resource graphs refer to. It watches nothing unless an order asks. */
export class Lookups implements SideJob {
  readonly #lookups = new Map<string, Lookup>()
  readonly #queue: WorkQueue

  constructor(private readonly context: SideJobContext) {
    this.#queue = sideQueue(context, { name: 'lookups', activity: ACTIVITY, concurrency: 4 }, (uid) =>
      this.#reconcile(uid),
    )
  }

  noteOrder(next: HeldOrder | undefined, previous: HeldOrder | undefined): void {
    const { uid = '' } = next ?? previous ?? {}
    const [question, known] = [questionIn(next), this.#lookups.get(uid)]
    if (next && question !== undefined) {
      this.#lookups.set(uid, Object.assign(known ?? {}, { order: next, question }))
      this.#queue.add(uid)
    } else if (known) {
      this.#lookups.delete(uid)
      void known.watch?.informer.stop()
    }
  }

  revisit(): void {
    for (const [uid, lookup] of this.#lookups) {
      lookup.sent = undefined
      this.#queue.add(uid)
    }
  }

  async stop(): Promise<void> {
    await this.#queue.stop()
    await Promise.all([...this.#lookups.values()].map(async ({ watch }) => watch?.informer.stop()))
  }

  async #reconcile(uid: string): Promise<void> {
    const { hub, troubles } = this.context
    const lookup = this.#lookups.get(uid)
    if (!lookup?.order.status.copy) return
    const { order, question } = lookup
    const findings = await this.#find(lookup)
    if (!findings) return
    const { workspace, hubNamespace: namespace, name } = order
    const answer: Answer = { order: { workspace, namespace, name, uid }, question: digestOf(question), ...findings }
    const body = JSON.stringify(answer)
    if (digestOf(body) === lookup.sent) return
    await hub.client.text('PUT', ANSWERS_PATH, { body })
    lookup.sent = digestOf(body)
    troubles.note(ACTIVITY)
  }

  /** Only in the order's own namespace, and only of a resource that the target syncs. Undefined while unknown. */
  async #find(lookup: Lookup): Promise<Pick<Answer, 'items' | 'problem'> | undefined> {
    const { book, cluster, negotiator, self, timings } = this.context
    const { uid, workspace, spec } = lookup.order
    const question = parseQuestion(lookup.question)
    if (!question) return { problem: 'the syncer does not understand the question' }
    if (negotiator.version === undefined) throw new TransportError('the cluster is not known yet')
    const endpoint = negotiator.agreementOn(question)?.endpoint
    if (!endpoint?.namespaced) return { problem: `it does not sync ${qualified(question.resource, question.group)}` }
    const namespace = await cluster.read(namespaceAddress(spec.namespace))
    if (!namespace || !isOpenTo(workspace, namespace, book.inSlot(namespaceSlot(spec.namespace)), self)) {
      throw new TransportError('the syncer does not hold the namespace for this workspace')
    }
    if (this.#lookups.get(uid) !== lookup) return undefined

    const path = collectionPath(endpoint, spec.namespace)
    const { name, labelSelector } = question
    const query = { labelSelector, fieldSelector: name && `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}` }
    const key = JSON.stringify([path, query])
    if (lookup.watch?.key !== key) {
      void lookup.watch?.informer.stop()
      const again = () => this.#queue.add(uid)
      const informer = new Informer<KubeObject, KubeObject>(cluster.client, {
        path,
        query,
        timings,
        keyOf: ({ metadata }) => metadata.name,
        keep: (object) => ({ ...object, metadata: { ...object.metadata, managedFields: undefined } }),
        onChange: again,
        onListed: again,
        onHealth: again,
      })
      lookup.watch = { key, informer }
    }
    const { failure, listed, items } = lookup.watch.informer
    if (hasCode(failure?.error, 400, 403)) return { problem: messageOf(failure.error).slice(0, 4096) }
    return listed ? answerWith(items.values(), endpoint) : undefined
  }
}
