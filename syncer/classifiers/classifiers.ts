import { findingIn, LONGEST_FAILURE, QUESTIONS_PATH, type Question } from '../../apis/lib/questions.js'
import { TransportError } from '../../src/runtime/client.js'
import { Informer } from '../../src/runtime/informer.js'
import { jsonEqual } from '../../src/runtime/json.js'
import { restAfter } from '../../src/runtime/lua/evaluator.js'
import type { WorkQueue } from '../../src/runtime/work-queue.js'
import { sideQueue, type SideJob, type SideJobContext } from '../side-job.js'
import { Inquiry } from './inquiry.js'

const ACTIVITY = 'evaluating a Classifier'

/** Keeps the hub's Questions answered. It watches nothing until the SyncTarget says that there are some. */
export class Classifiers implements SideJob {
  #questions?: Informer<Question, Question>
  /** By the name of a Question. */
  readonly #inquiries = new Map<string, { hash: string; inquiry: Inquiry; restsUntil: number }>()
  readonly #queue: WorkQueue
  #isStopped = false

  constructor(private readonly context: SideJobContext) {
    this.#queue = sideQueue(context, { name: 'classifiers', activity: ACTIVITY, concurrency: 2 }, (name) =>
      this.#answer(name),
    )
  }

  noteTarget(): void {
    const { hub, timings, troubles, target } = this.context
    if (this.#isStopped || target().hasClassifiers === (this.#questions !== undefined)) return
    void this.#questions?.stop()
    this.#questions = undefined
    this.revisit()
    if (!target().hasClassifiers) return
    this.#questions = new Informer(hub.client, {
      path: QUESTIONS_PATH,
      timings,
      keyOf: ({ metadata }) => metadata.name,
      keep: (question) => question,
      onChange: (next, previous) => this.#queue.add((next ?? previous)?.metadata.name ?? ''),
      onHealth: (failure) => failure instanceof TransportError || troubles.note('watching Classifiers', failure),
    })
  }

  revisit(): void {
    for (const name of this.#inquiries.keys()) this.#queue.add(name)
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    await Promise.all([this.#queue.stop(), this.#questions?.stop()])
    await Promise.all([...this.#inquiries.values()].map(({ inquiry }) => inquiry.stop()))
  }

  /** The inquiry into the Question as it is now, in place of any into what it was before. */
  async #inquiryInto(name: string, question: Question | undefined) {
    const [hash, constraints] = [question?.status?.hash, question?.constraints]
    const old = this.#inquiries.get(name)
    if (old && old.hash === hash && constraints) return old
    this.#inquiries.delete(name)
    await old?.inquiry.stop()
    if (!hash || !constraints) return undefined
    // It may be about a kind that has just been installed.
    if (constraints.deployedResourceConstraint) this.context.negotiator.lookAgain()
    const made = { hash, inquiry: new Inquiry(this.context, constraints, () => this.#queue.add(name)), restsUntil: 0 }
    this.#inquiries.set(name, made)
    return made
  }

  async #answer(name: string): Promise<void> {
    const question = this.#questions?.items.get(name)
    const open = await this.#inquiryInto(name, question)
    if (!question || !open) return
    const { hash, inquiry, restsUntil } = open
    const start = performance.now()
    if (restsUntil > start) return this.#queue.addAfter(name, restsUntil - start)
    const found = await inquiry.find()
    if (!found) return
    open.restsUntil = performance.now() + restAfter(start)
    if (inquiry.retryAt < Infinity) this.#queue.addAfter(name, inquiry.retryAt - performance.now())
    const finding = { match: found.match, failure: found.failure?.slice(0, LONGEST_FAILURE) }
    if (jsonEqual(finding, findingIn(question))) return
    await this.context.hub.client.text('POST', QUESTIONS_PATH, { body: { name, hash, ...finding } })
    this.context.troubles.note(ACTIVITY)
  }
}
