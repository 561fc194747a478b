import { createHash } from 'node:crypto'
import { Backoff } from '../backoff.js'
import { testsContent } from '../resource-selectors.js'
import type { Job, Outcome } from './job.js'
import { runInSandbox } from './sandbox.js'

const FIRST_RETRY_MS = 3000
const LONGEST_RETRY_MS = 5 * 60_000
const SHORTEST_REST_MS = 250

/** The pause after an evaluation that began then, so that objects which keep changing cannot keep a processor busy. */
export const restAfter = (start: number): number => Math.max(SHORTEST_REST_MS, performance.now() - start)

function digestOf({ groups, ...rest }: Job): string {
  const hash = createHash('sha256').update(JSON.stringify(rest))
  for (const { objects, ...tests } of groups) {
    hash.update(JSON.stringify([tests, objects.length]))
    for (const json of objects) hash.update(json)
  }
  return hash.digest('hex')
}

/** Runs the jobs of one classifier, and spares the sandbox those whose outcome is known. */
export class Evaluator {
  readonly #backoff = new Backoff(FIRST_RETRY_MS, LONGEST_RETRY_MS)
  #last?: { digest: string; outcome: Outcome; retryAt: number }

  /** `retryAt`, on the clock of `performance.now()`, is when the same job is worth another attempt. */
  async run(job: Job): Promise<{ outcome: Outcome; retryAt: number }> {
    if (!job.script && !job.groups.some(testsContent)) {
      return { outcome: { result: job.groups.every(({ objects }) => objects.length > 0) }, retryAt: Infinity }
    }
    const digest = digestOf(job)
    if (this.#last?.digest === digest && performance.now() < this.#last.retryAt) return this.#last
    const outcome = await runInSandbox(job)
    const mayPass = outcome.failure !== undefined && outcome.mayPass
    if (!mayPass) this.#backoff.reset()
    this.#last = { digest, outcome, retryAt: mayPass ? performance.now() + this.#backoff.next() : Infinity }
    return this.#last
  }
}
