import type { ManagementClusterClassifier } from '../../../apis/lib/classifier.js'
import type { ParsedKey } from '../../registry/keys.js'
import { managementClassifierKind } from '../../registry/kinds/own/classifier.js'
import { Evaluator, restAfter } from '../../runtime/lua/evaluator.js'
import type { ControllerContext, Queue } from '../controller.js'
import { gather, verdictOf, type Interest, type Verdict } from './evaluate.js'
import { clientOfAuthor } from './rights.js'

/** Times are those of `performance.now()`. */
interface Entry {
  evaluator: Evaluator
  interests: Interest[]
  dueAt: number
  restsUntil: number
  last?: { of: string; verdict: Verdict }
}

/** Another author may see other objects. */
const stateOf = ({ metadata }: ManagementClusterClassifier) =>
  JSON.stringify([metadata.uid, metadata.generation, metadata.annotations])

const covers = (interest: Interest, key: ParsedKey) =>
  interest.group === key.group &&
  (['resource', 'namespace', 'name'] as const).every((part) => !interest[part] || interest[part] === key[part])

const turnOf = ({ dueAt, restsUntil }: Entry) => Math.max(dueAt, restsUntil)

/**
 * Keeps each ManagementClusterClassifier evaluated. A workspace has one evaluation at a time and then goes to the back
 * of the line, so that its scripts, however many and slow, hold up another's only briefly.
 */
export class Verdicts {
  readonly #workspaces = new Map<string, Map<string, Entry>>()
  readonly #queue: Queue<string>

  constructor(
    private readonly context: ControllerContext,
    private readonly events: { beforeReading(): Promise<void>; onVerdict(cluster: string): void },
  ) {
    this.#queue = context.queue((cluster) => this.#takeTurn(cluster), 4)
  }

  /** Undefined until the classifier has been evaluated as it is now. */
  of(cluster: string, classifier: ManagementClusterClassifier): Verdict | undefined {
    const last = this.#workspaces.get(cluster)?.get(classifier.metadata.name)?.last
    return last?.of === stateOf(classifier) ? last.verdict : undefined
  }

  noteClassifier(cluster: string, name: string, classifier: ManagementClusterClassifier | undefined): void {
    const entries = this.#workspaces.get(cluster) ?? new Map<string, Entry>()
    if (!classifier || classifier.metadata.deletionTimestamp) entries.delete(name)
    else if (!this.of(cluster, classifier)) {
      const entry = entries.get(name) ?? { evaluator: new Evaluator(), interests: [], dueAt: Infinity, restsUntil: 0 }
      entries.set(name, entry)
      this.#wake(cluster, entry)
    }
    if (entries.size > 0) this.#workspaces.set(cluster, entries)
    else this.#workspaces.delete(cluster)
  }

  /** With no key, anything may have changed for the workspace's classifiers. */
  noteChange(cluster: string, key?: ParsedKey): void {
    for (const entry of this.#workspaces.get(cluster)?.values() ?? []) {
      if (!key || entry.interests.some((interest) => covers(interest, key))) this.#wake(cluster, entry)
    }
  }

  #wake(cluster: string, entry: Entry): void {
    entry.dueAt = Math.min(entry.dueAt, performance.now())
    this.#queue.add(cluster)
  }

  async #takeTurn(cluster: string): Promise<void> {
    const due = [...(this.#workspaces.get(cluster) ?? [])].filter(([, { dueAt }]) => dueAt < Infinity)
    const [name, entry] = due.sort(([, a], [, b]) => turnOf(a) - turnOf(b))[0] ?? []
    if (!name || !entry) return
    const start = performance.now()
    if (turnOf(entry) > start) return this.#queue.addAfter(cluster, turnOf(entry) - start)
    entry.dueAt = Infinity
    let retryAt = start
    try {
      retryAt = await this.#evaluate(cluster, name, entry)
    } finally {
      entry.dueAt = Math.min(entry.dueAt, retryAt)
      entry.restsUntil = performance.now() + restAfter(start)
    }
    this.#queue.add(cluster)
  }

  /** Gives the time for another attempt. */
  async #evaluate(cluster: string, name: string, entry: Entry): Promise<number> {
    const { client } = this.context
    await this.events.beforeReading()
    const classifier = await client.get(managementClassifierKind, { cluster, namespace: '', name })
    if (!classifier) return Infinity
    entry.interests = []
    const author = clientOfAuthor(client.registry, cluster, classifier)
    const job = await gather(author, classifier, (interest) => entry.interests.push(interest))
    const { outcome, retryAt } =
      typeof job === 'string' ? { outcome: { failure: job }, retryAt: Infinity } : await entry.evaluator.run(job)
    const verdict = outcome.failure === undefined ? verdictOf(outcome.result) : { failure: outcome.failure }
    entry.last = { of: stateOf(classifier), verdict }
    this.events.onVerdict(cluster)
    return retryAt
  }
}
