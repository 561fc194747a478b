import assert from 'node:assert/strict'
import fc from 'fast-check'
import { type Change, Compacted, type Entry, GuardFailed, StaleRevision, type Store } from '../../src/storage/store.js'

const key = fc.constantFrom('a', 'a/1', 'a/2', 'a/b/1', 'a\uffff', 'a😀', 'b/1')
const rarely = fc.nat(5).map((number) => number === 0)
const stepsBack = fc.nat(12)
const write = fc.record({ key, deletes: fc.boolean(), stale: rarely, guard: fc.option(key, { freq: 2 }) })

const step = fc.record({
  writes: fc.array(write, { minLength: 1, maxLength: 6 }),
  compact: fc.oneof({ weight: 6, arbitrary: fc.constant(null) }, { weight: 1, arbitrary: stepsBack }),
  stepsBack,
  key,
  prefix: fc.constantFrom('', 'a', 'a/', 'b/'),
  after: fc.option(key, { freq: 2, nil: undefined }),
  limit: fc.integer({ min: 1, max: 5 }),
  scope: fc.constantFrom('', 'a', 'a/', 'a/b/'),
})
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never

export const operations = fc.array(step, { minLength: 10, maxLength: 30 })

const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b))

/** The whole store as a list of changes. */
class Model {
  readonly changes: Change[] = []
  oldest: number

  constructor(private readonly start: number) {
    this.oldest = start
  }

  get revision() {
    return this.start + this.changes.length
  }

  get(key: string, revision = this.revision): Entry | undefined {
    return this.changes.findLast((change) => change.key === key && change.revision <= revision)?.current
  }

  revisionOf(key: string) {
    return this.get(key)?.revision ?? 0
  }

  list(prefix: string, after: string | undefined, revision: number): Entry[] {
    return [...new Set(this.changes.map(({ key }) => key))]
      .filter((key) => key.startsWith(prefix) && (after === undefined || byBytes(key, after) > 0))
      .sort(byBytes)
      .flatMap((key) => this.get(key, revision) ?? [])
  }
}

/** Concurrent writes may take effect in any order, so the model follows the revisions that they were given. */
async function checkWrites(store: Store, model: Model, writes: Step['writes']) {
  const requests = writes.map(({ key, deletes, stale, guard }, index) => ({
    key,
    value: deletes ? undefined : Buffer.from(`${model.revision}.${index}`),
    expected: model.revisionOf(key) + Number(stale),
    guard: guard ? { key: guard, revision: model.revisionOf(guard) } : undefined,
  }))
  const outcomes = await Promise.all(
    requests.map(({ key, value, expected, guard }) => {
      const done = value ? store.put(key, value, expected, guard) : store.delete(key, expected, guard)
      return done.then((result) => result.revision ?? result).catch((error) => error)
    }),
  )
  const objection = ({ key, value, expected, guard }) => {
    if (model.revisionOf(key) !== expected || !(value || expected)) return StaleRevision
    if (guard && model.revisionOf(guard.key) !== guard.revision) return GuardFailed
  }
  const objections = requests.map((request) => new Set([objection(request)]))
  for (let next; (next = requests[outcomes.indexOf(model.revision + 1)]);) {
    assert.equal(objection(next), undefined)
    const [{ key, value }, revision] = [next, model.revision + 1]
    model.changes.push({ key, revision, current: value && { key, value, revision }, previous: model.get(key) })
    requests.forEach((request, index) => objections[index].add(objection(request)))
  }
  outcomes.forEach((outcome, index) => {
    assert.ok(outcome instanceof Error ? objections[index].has(outcome.constructor) : outcome <= model.revision)
  })
  assert.equal(await store.revision(), model.revision)
}

async function checkReads(store: Store, model: Model, { key, prefix, after, limit, scope, stepsBack }: Step) {
  const revision = Math.max(1, model.revision - stepsBack)
  if (revision < model.oldest) return assert.rejects(store.list(prefix, { revision }), Compacted)
  const all = model.list(prefix, after, revision)
  const page = { entries: all.slice(0, limit), revision, more: all.length > limit }
  assert.deepEqual(await store.list(prefix, { after, limit, revision }), page)
  assert.equal(await store.count(prefix, { after, revision }), all.length)
  assert.deepEqual(await store.get(key, revision), model.get(key, revision))

  const isInScope = ({ key }: Change) => key === scope || (scope !== 'a' && key.startsWith(scope))
  const expected = model.changes.filter((change) => change.revision > revision && isInScope(change))
  assert.deepEqual(await collect(store, scope, revision, expected.length), expected)
}

async function collect(store: Store, scope: string, after: number, count: number) {
  const seen: Change[] = []
  if (count === 0) return seen
  for await (const batch of store.watch(scope, after, { signal: new AbortController().signal })) {
    if (seen.push(...batch) >= count) break
  }
  return seen
}

export async function checkAgainstModel(store: Store, steps: Step[]): Promise<void> {
  const model = new Model(await store.revision())
  for (const step of steps) {
    await checkWrites(store, model, step.writes)
    if (step.compact !== null) {
      model.oldest = Math.max(model.oldest, model.revision - step.compact)
      await store.compact(model.oldest)
    }
    await checkReads(store, model, step)
  }
}
