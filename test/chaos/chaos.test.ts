/** The short run of the fault suite, and the proof that its checker can fail. `npm run chaos` is the long run. */
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import t from '../support/tap.js'
import { controlPlaneTools, skipWithout } from '../support/tools.js'
import { isLevel } from './churn/gauge.js'
import { check } from './model/check.js'
import { planted, withPlant } from './planted.js'
import { randomFrom } from './random.js'
import { CLIENTS, startRecorder } from './record/recorder.js'
import { runChaos } from './run.js'
import { startStage } from './stage/stage.js'

const skip = await skipWithout(...controlPlaneTools('1.20'))
const seed = process.env.CHAOS_SEED ?? '1'

t.test('the checker allows what may happen, and no more', async (t) => {
  const during = (began, ended, request, outcome) => ({ key: 'k', ...request, began, ended, outcome })
  const read = (began, ended, value, revision) =>
    during(began, ended, { verb: 'get' }, { is: 'found', version: { value, revision } })
  const created = during(1, 2, { verb: 'create', value: 'old' }, { is: 'written', revision: 10 })
  const inDoubt = during(5, 6, { verb: 'update', value: 'new', expected: 10 }, { is: 'unknown' })
  const added = { type: 'ADDED', key: 'k', value: 'old', revision: 10 }
  const both = [added, { type: 'MODIFIED', key: 'k', value: 'new', revision: 11 }]
  const broken = (changes, ...operations) =>
    check({ operations: [created, ...operations], streams: [{ name: 'w', from: 1, reached: 20, changes }] }).map(
      ({ rule }) => rule,
    )

  t.strictSame(broken([added], inDoubt, read(7, 8, 'old', 10)), [], 'a write in doubt may never happen')
  t.strictSame(broken(both, inDoubt, read(7, 8, 'old', 10), read(9, 10, 'new', 11)), [], 'or happen late')
  t.strictSame(broken(both, inDoubt, read(7, 9, 'new', 11), read(8, 10, 'old', 10)), [], 'overlapping reads may differ')
  const late = ['not linearizable']
  t.strictSame(broken(both, inDoubt, read(7, 8, 'new', 11), read(9, 10, 'old', 10)), late, 'once seen, it stays')
  t.strictSame(broken(both, read(3, 4, 'new', 11), inDoubt), late, 'it is not seen before it is sent')
  t.strictSame(broken([added], { ...inDoubt, outcome: { is: 'conflict' } }), late, 'a conflict needs a cause')
  const emptyList = during(3, 4, { verb: 'list' }, { is: 'listed', revision: 10, items: {} })
  t.strictSame(broken([added], emptyList), late, 'a list is the state at its revision')
  t.strictSame(broken(both, { ...inDoubt, expected: 9 }), ['unexplained change'], 'a precondition holds')
})

t.test('the checker fails on a store that', async (t) => {
  const hub = await startTestHub()
  t.teardown(hub.stop)
  const { registry } = hub.routes
  const sound = registry.store
  for (const [flaw, { breaks, plant }] of Object.entries(planted)) {
    registry.store = sound
    const { endpoint } = await hub.workspace()
    registry.store = withPlant(sound, plant)
    const recorder = await startRecorder([endpoint], randomFrom(seed))
    const caught = () => check(recorder.history).filter(({ rule }) => rule === breaks).length
    await eventually(`a ${breaks} shows`, async () => (await recorder.rush(), caught() > CLIENTS))
    // Writes in flight look like violations, so only the finished history counts.
    await recorder.finish()
    t.ok(caught(), `${flaw}: ${breaks}`)
  }
})

t.test('memory counts as level after a warm-up, and not while it climbs', async (t) => {
  t.ok(isLevel([10, 50, 90, 100, 101, 100, 140, 101, 100], 0.03))
  t.notOk(isLevel([100, 102, 104, 106, 108, 110, 112, 114, 116], 0.03))
})

/** Starting programs is most of the cost, so only one has a cluster. */
const SHORT_RUNS = [
  ['leveldb', ['1.20'], 6, /^kill |^cut syncer-cluster|^stall syncer-hub|^half-open client-hub/],
  ['etcd', [], 3, /^kill (replica|etcd)|^stall replica-etcd/],
] as const

for (const [backEnd, releases, faults, only] of SHORT_RUNS) {
  t.test(`nothing is lost on ${backEnd}, with seed ${seed}`, { skip }, async (t) => {
    const stage = await startStage(backEnd, [...releases])
    t.teardown(stage.stop)
    const { failure, violations, history, recoveries } = await runChaos(stage, { seed, only })
    t.equal(failure, undefined)
    t.strictSame(violations.slice(0, 5), [])
    t.equal(recoveries.length, faults)
    const outcomes = new Set(history.operations.map(({ outcome }) => outcome.is))
    t.ok(outcomes.has('written') && outcomes.has('unknown'), 'the faults met requests in flight')
  })
}
