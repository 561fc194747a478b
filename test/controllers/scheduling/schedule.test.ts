import assert from 'node:assert/strict'
import fc from 'fast-check'
import { divide } from '../../../src/controllers/scheduling/divide.js'
import { Outages, silentTogether } from '../../../src/controllers/scheduling/outages.js'
import { schedule } from '../../../src/controllers/scheduling/plan/schedule.js'
import { rolloutOf } from '../../../src/controllers/scheduling/shares.js'
import { aTarget, chosenOf, deployments, isMet, Model, randomFrom, total, withRole } from './model.js'
import { simulate } from './simulation.js'
import t from '../../support/tap.js'

const property = (name, ...args) =>
  t.test(name, async (t) => t.doesNotThrow(() => fc.assert(fc.property(...args), { seed: 5, numRuns: 150 })))

const TYPES = ['zone', 'rack', 'power']
const id = fc.constantFrom('a', 'b', 'c', 'd')
const fleets = fc
  .array(
    fc.record({
      cells: fc.record({
        network: fc.constantFrom('x', 'y'),
        region: fc.constantFrom('eu', 'eu', 'us'),
        zone: id,
        rack: id,
        power: id,
      }),
      cpu: fc.integer({ min: 1, max: 4 }),
      ready: fc.constantFrom(true, true, true, false),
      unschedulable: fc.constantFrom(false, false, false, true),
    }),
    { minLength: 1, maxLength: 10, size: 'max' },
  )
  .map((options) => options.map((it, i) => aTarget(`t${i}`, it)))
const specs = fc.record({
  numberOfTargets: fc.integer({ min: 1, max: 3 }),
  cellSelector: fc.constantFrom({}, { region: 'eu' }),
  cellAffinity: fc.subarray(['network']),
  spreadAcrossCells: fc.subarray(TYPES),
  replicaScheduling: fc.constantFrom('Duplicate', 'Divide'),
})

const subsets = (items) => items.reduce((all, item) => all.concat(all.map((set) => [...set, item])), [[]])
const distinct = (set, type) => new Set(set.map(({ cells }) => cells[type])).size
const isValid = ({ cellSelector, cellAffinity, spreadAcrossCells }, set) =>
  set.every(
    ({ ready, spec, cells }) => ready && !spec.unschedulable && (cellSelector.region ?? cells.region) === cells.region,
  ) &&
  cellAffinity.every((type) => distinct(set, type) <= 1) &&
  spreadAcrossCells.every((type) => distinct(set, type) === set.length)

const PAST = new Date(0).toISOString()
const bySize = (...names) => names.map((name, i) => aTarget(name, { cpu: 64 - i }))
const fail = (target, outageMs = 60_000) => Object.assign(target, { ready: false, outageMs })
const failover = { afterSeconds: 60 }

property(
  'a valid set is found whenever one exists, and every other target is explained',
  fleets,
  specs,
  (targets, spec) => {
    const model = new Model(targets, spec)
    const status = model.step()
    const chosen = status.targets.map((name) => model.target(name))
    const largest = Math.max(
      ...subsets(targets)
        .filter((set) => isValid(spec, set))
        .map((set) => set.length),
    )
    assert(isValid(spec, chosen))
    assert.equal(chosen.length, Math.min(largest, spec.numberOfTargets))
    assert.equal(isMet(status), largest >= spec.numberOfTargets)
    const named = [...status.targets, ...(status.rejected ?? []).map(({ target }) => target)]
    assert.deepEqual(named.sort(), targets.map(({ name }) => name).sort())
  },
)

property('All takes the largest set that is spread', fleets, fc.subarray(TYPES), (targets, spreadAcrossCells) => {
  const spec = { numberOfTargets: 'All', cellSelector: {}, cellAffinity: [], spreadAcrossCells }
  const sizes = subsets(targets)
    .filter((set) => isValid(spec, set))
    .map((set) => set.length)
  assert.equal(new Model(targets, spec).step().targets.length, Math.max(...sizes))
})

property('the order of the inputs never matters', fleets, specs, specs, (targets, p, q) => {
  const model = new Model(structuredClone(targets), p)
  model.placements.q = q
  model.addNamespace('other', 'p', 'q')
  for (const target of model.targets.slice(0, 3)) {
    const world = model.world()
    const reversed = {
      ...world,
      policies: world.policies.map((it) => ({ ...it, candidates: it.candidates.toReversed() })).reverse(),
      tenancies: model
        .world()
        .tenancies.map((it) => ({ ...it, assignments: new Map([...it.assignments].reverse()) }))
        .reverse(),
    }
    assert.deepEqual(model.run(reversed), model.run(world))
    model.step()
    target.spec.evictAfter = PAST
  }
})

property(
  'new targets, room, labels, cordons and short outages move nothing',
  fleets,
  fleets,
  specs,
  (targets, more, spec) => {
    const model = new Model(structuredClone(targets), { ...spec, failover })
    const before = model.step()
    fc.pre(isMet(before))
    assert.deepEqual(model.step(), before)
    for (const target of model.targets)
      Object.assign(fail(target, 59_999), { cpu: 1, labels: { a: 'b' } }).spec.unschedulable = true
    model.targets.push(...more.map((it) => ({ ...it, name: `new-${it.name}`, cpu: 100 })))
    assert.deepEqual(model.settle().targets, before.targets)
  },
)

property('all namespaces share the affinity cell, and failover stays in it', fleets, specs, (targets, spec) => {
  const model = new Model(structuredClone(targets), { ...spec, cellAffinity: ['network'], failover })
  const first = model.step()
  fc.pre(isMet(first))
  const { network } = model.target(first.targets[0]).cells
  for (const name of first.targets) fail(model.target(name))
  for (const name of ['b', 'c', 'd']) model.addNamespace(name, 'p')
  model.settle()
  const used = Object.keys(model.namespaces).flatMap((name) => model.assignmentsOf(name)[0].status.targets)
  assert.deepEqual([...new Set(used.map((name) => model.target(name).cells.network))], [network])
})

property('a Placement that cannot be met keeps what runs', fleets, specs, (targets, spec) => {
  const model = new Model(targets, spec)
  const before = model.step()
  const replicas = model.replicas(7)
  model.placements.p = { ...spec, cellSelector: { region: 'mars' } }
  const after = model.settle()
  assert.deepEqual([after.targets, model.replicas(7)], [before.targets, replicas])
  assert(after.rejected.every(({ reason }) => reason === 'CellMismatch'))
})

property(
  'targets without losses come first, then those with the most room',
  fleets,
  fc.subarray([0, 1, 2, 3, 4, 5]),
  (targets, lossy) => {
    const model = new Model(targets, {})
    model.lossesOf = (_, name) => (lossy.includes(Number(name.slice(1))) ? 1 : 0)
    const score = ({ name, cpu }) => cpu - 100 * model.lossesOf('', name)
    const open = targets.filter(({ ready, spec }) => ready && !spec.unschedulable)
    fc.pre(open.length > 0)
    assert.equal(score(model.target(model.step().targets[0])), Math.max(...open.map(score)))
  },
)

t.test('ties spread namespaces, whatever the last digits of memory, and guests that use one name', async (t) => {
  const alike = () => ['a', 'b', 'c'].map((name, i) => aTarget(name, { memory: `${65_850_000 + 4 * i}Ki` }))
  const names = Array.from({ length: 20 }, (_, i) => `n${i}`)
  const model = new Model(alike(), {})
  for (const name of names) model.addNamespace(name, 'p')
  model.step()
  t.equal(new Set(names.map((name) => model.assignmentsOf(name)[0].status.targets[0])).size, 3)

  for (const cellAffinity of [[], ['network']]) {
    const host = new Model(
      alike().map((it) => ({ ...it, cells: { network: it.name } })),
      { cellAffinity },
    )
    const choiceOf = (cluster) =>
      host
        .run({ ...host.world(), cluster })
        .assignments.get('app')
        .get('p').targets[0]
    t.equal(new Set(names.map(choiceOf)).size, 3)
  }
})

const splits = fc.array(fc.integer({ min: 0, max: 9 }), { minLength: 1, maxLength: 8 }).map((it) => ({ ...it }))

property('Divide is exact, and steady as replicas and targets come', splits, fc.nat(60), (split, replicas) => {
  const sum = total(Object.values(split))
  fc.pre(sum > 0)
  const shares = divide(replicas, split, 'web')
  assert.equal(total(shares.values()), replicas)
  for (const [uid, share] of shares) {
    assert(divide(replicas + 1, split, 'web').get(uid) >= share)
    assert(divide(replicas, { ...split, more: 2 }, 'web').get(uid) <= share)
    assert.equal(divide(replicas * sum, split, 'web').get(uid), replicas * split[uid])
  }
})

t.test('Divide takes any count, and weights that are all zero', async (t) => {
  t.equal(total(divide(2 ** 31 - 1, { a: 1_000_000, b: 1, c: 333 }, '').values()), 2 ** 31 - 1)
  t.strictSame(Object.fromEntries(divide(4, { a: 0, b: 0 }, '')), { a: 2, b: 2 })
})

t.test('the search finds a set that is hidden among 240 targets, and ends where there is none', async (t) => {
  const random = randomFrom(1)
  const at = (zone, rack, power) => ({ zone: `${zone}`, rack: `${rack}`, power: `${power}` })
  const decoys = (size) =>
    Array.from({ length: 240 - size }, (_, i) =>
      aTarget(`t${i}`, { cells: at(...TYPES.map(() => random.below(size))) }),
    )
  const planted = (size) => Array.from({ length: size }, (_, i) => aTarget(`p${i}`, { cpu: 1, cells: at(i, i, i) }))
  const count = (targets, spreadAcrossCells, numberOfTargets) =>
    new Model(targets, { spreadAcrossCells, numberOfTargets }).step().targets.length
  t.equal(count([...decoys(80), ...planted(80)], ['zone', 'rack'], 80), 80)
  t.equal(count([...decoys(15), ...planted(15)], TYPES, 15), 15)
  // The table of addition modulo an even number has no transversal, although every pair of types has a matching.
  const table = Array.from({ length: 256 }, (_, i) =>
    aTarget(`t${i}`, { cells: at(i >> 4, i % 16, ((i >> 4) + i) % 16) }),
  )
  t.equal(count(table, TYPES, 16), 15)
})

t.test('losses are asked about only where they decide something', async (t) => {
  const asked = (targets, spec) => {
    const model = new Model(targets, spec)
    model.settle()
    return model.asked
  }
  t.strictSame(asked(bySize('a'), {}), [])
  t.strictSame(asked(bySize('a', 'b'), { numberOfTargets: 'All' }), [])
  t.strictSame(asked(bySize('a', 'b', 'c'), {}), ['losses a'])
})

t.test('failover waits for its time and its replacement, and does not move back', async (t) => {
  const model = new Model(bySize('a', 'b'), { failover })
  model.step()
  model.isReadyOn = () => false
  fail(model.target('a')).spec.paused = true
  t.strictSame(model.settle().targets, ['a'], 'not while it is paused')
  model.target('a').spec.paused = false
  model.target('a').isWidespread = true
  t.hasStrict(model.settle(), { targets: ['a'], conditions: [{ status: 'True' }, { reason: 'MassSilence' }] })
  model.target('a').isWidespread = false
  t.hasStrict(model.settle(), { targets: ['a', 'b'], waitingFor: 'b to be ready: Pods' })
  model.target('a').ready = true
  t.strictSame(withRole(model.settle(), 'Leaving'), ['a'])
  model.isReadyOn = () => true
  t.strictSame([model.step().targets, model.settle().targets], [['b'], ['b']])
})

t.test('with no replacement a silent target stays, and nothing is pending on its return', async (t) => {
  for (const [targets, numberOfTargets] of [
    [bySize('a'), 1],
    [bySize('a', 'b'), 'All'],
  ]) {
    const model = new Model(targets, { failover, numberOfTargets, replicaScheduling: 'Divide' })
    const before = model.step()
    fail(model.target('a'))
    t.hasStrict(model.settle(), { targets: before.targets, waitingFor: 'a replacement for a' })
    model.target('a').ready = true
    t.strictSame(model.settle(), before)
  }
})

t.test('evictAfter acts when it is due, and a cordon never', async (t) => {
  const model = new Model(bySize('a', 'b'), {})
  model.step()
  model.target('a').spec = { unschedulable: true, evictAfter: new Date(1000).toISOString() }
  model.now = 999
  t.strictSame(model.settle().targets, ['a'])
  model.now = 1000
  t.strictSame([model.step().targets, model.step().targets], [['a', 'b'], ['b']])
})

t.test('claims hold every kind of move, also after their StatefulSet has gone', async (t) => {
  const moves = {
    drain: (model) => (model.target('a').spec.evictAfter = PAST),
    failover: (model) => fail(model.target('a')),
    label: (model) => (model.target('a').labels = { retired: 'yes' }),
    deselection: (model) => (model.namespaces.app.selectedBy = []),
  }
  for (const [name, move] of Object.entries(moves)) {
    const model = new Model(bySize('a', 'b'), { failover })
    model.namespaces.app.objects = [{ label: 'StatefulSet db', data: 'MakesClaims' }]
    model.step()
    model.namespaces.app.objects = []
    move(model)
    t.match(model.settle(), { targets: ['a'], waitingFor: /leaving a would delete the namespace's claims/ }, name)
    model.placements.p.allowDataLoss = true
    t.strictSame(model.settle()?.targets, name === 'deselection' ? undefined : ['b'], name)
  }
})

t.test('divided replicas never dip during a move, also between Placements', async (t) => {
  const targets = bySize('a', 'b', 'c', 'd').map((it) => ({
    ...it,
    cells: { site: it.name },
    labels: { name: it.name },
  }))
  const weights = [{ selector: { matchLabels: { name: 'a' } }, weight: 3 }]
  const model = new Model(targets, { numberOfTargets: 2, replicaScheduling: 'Divide', weights })
  const move = (during, after) => {
    model.isReadyOn = () => false
    model.settle()
    t.strictSame(model.replicas(12), during)
    model.isReadyOn = () => true
    model.step()
    t.strictSame(model.replicas(12), after)
  }
  move({ a: 9, b: 3 }, { a: 9, b: 3 })
  model.target('a').spec.evictAfter = PAST
  move({ a: 9, b: 6, c: 6 }, { b: 6, c: 6 })
  model.placements.q = { replicaScheduling: 'Divide', cellSelector: { site: 'd' } }
  model.namespaces.app.selectedBy = ['p', 'q']
  move({ b: 6, c: 6, d: 4 }, { b: 4, c: 4, d: 4 })
  model.namespaces.app.selectedBy = ['q']
  move({ b: 4, c: 4, d: 12 }, { d: 12 })
})

t.test('a named target joins for its object and what that needs, and holds up a drain', async (t) => {
  const model = new Model([...bySize('a', 'b'), aTarget('c', { labels: { retired: 'yes' } })], {})
  const naming = (targets) => ({ metadata: { annotations: { 'cellplane.dev/targets': targets } } })
  const where = (kind, object = {}) => model.shares(kind, object).map(({ ref }) => ref.name)
  model.namespaces.app.objects = [{ label: 'Deployment web', pins: ['b', 'c'] }]
  t.hasStrict(model.step(), { targets: ['a', 'b'], waitingFor: undefined })
  t.strictSame(where(deployments, naming('b, c')), ['b'])
  t.strictSame(where(deployments), ['a'])
  t.strictSame(where({ group: '', plural: 'secrets', versions: [{}] }), ['a', 'b'])
  t.hasStrict(model.shares(deployments, naming('typo'), ['b']), [
    { ref: { name: 'b' }, problem: { reason: 'NoSuchTarget' } },
  ])
  model.target('b').spec.evictAfter = PAST
  t.equal(model.settle().waitingFor, 'the targets annotation of Deployment web to stop naming b')
  model.namespaces.app.objects = []
  t.strictSame(model.step().targets, ['a'])
})

t.test('a Job that runs on one target stays there', async (t) => {
  const jobs = { group: 'batch', plural: 'jobs', versions: [{}] }
  const model = new Model(bySize('b', 'c'), { numberOfTargets: 'All' })
  const where = (runOn, holders = []) =>
    model
      .shares(jobs, { metadata: { annotations: { 'cellplane.dev/run-on': runOn } } }, holders)
      .map(({ ref, problem }) => problem?.reason ?? ref.name)
  model.step()
  model.targets.push(aTarget('a', { cpu: 100 }))
  t.strictSame(chosenOf(model.step()), ['a', 'b', 'c'])
  t.strictSame(
    [where('One'), where('One', ['c']), where(undefined), where('Two', ['c'])],
    [['b'], ['c'], ['a', 'b', 'c'], ['InvalidAnnotation']],
  )
  model.target('b').ready = false
  model.step()
  t.strictSame([where('One'), where('One', ['b'])], [['c'], ['b']])
})

t.test('a Job that runs once holds up a drain until it has finished, but no failover', async (t) => {
  const model = new Model(bySize('a', 'b'), { failover })
  model.step()
  model.namespaces.app.objects = [{ label: 'Job/import', runningOn: 'a' }]
  model.target('a').spec.evictAfter = PAST
  t.equal(model.settle().waitingFor, 'Job/import to finish on a')
  fail(model.target('a'))
  t.strictSame(model.step().targets, ['b'])
})

t.test('without the right to bind nothing moves, and nothing new arrives', async (t) => {
  const model = new Model(bySize('a', 'b'), { failover })
  model.targetsCluster = 'infra'
  model.step()
  model.isForbidden = true
  fail(model.target('a'))
  t.hasStrict(model.settle(), { targets: ['a'], rejected: undefined, conditions: [{ reason: 'BindForbidden' }] })
  t.equal(model.shares(deployments, {})[0].problem.reason, 'BindForbidden')
})

t.test('the most cautious rollout rules', async (t) => {
  const [two, one] = [2, 1].map((maxConcurrent) => ({ status: { rollout: { byCell: 'zone', maxConcurrent } } }))
  t.strictSame([rolloutOf([two, { status: {} }, one]), rolloutOf([{ status: {} }])], [one.status.rollout, undefined])
})

/** A target that fell silent at that second, if at all. */
function silentAt(second, uid) {
  const state = {
    status: second === undefined ? 'True' : 'False',
    lastTransitionTime: new Date((second ?? 0) * 1000).toISOString(),
  }
  const conditions = ['Ready', 'HeartbeatHealthy'].map((type) => ({ type, ...state }))
  return { metadata: { uid: String(uid) }, status: { lastSyncerHeartbeatTime: PAST, conditions } }
}

t.test('only more than half, and at once, is a mass silence', async (t) => {
  const alive = undefined
  const cases = [
    [[100], ''],
    [[100, alive], ''],
    [[100, 110], '01'],
    [[100, 110, alive], '01'],
    [[100, 110, alive, alive], ''],
    [[100, 200, alive], ''],
    [[1, 50, 200, 201, alive], '23'],
  ]
  for (const [seconds, expected] of cases) {
    t.equal(
      silentTogether(seconds.map(silentAt), 30_000)
        .map(({ metadata }) => metadata.uid)
        .join(''),
      expected,
      String(seconds),
    )
  }
})

t.test('an outage leaves out the time for which the hub was down, frozen or in doubt', async (t) => {
  let now = 1_000_000
  const outages = new Outages(10_000, () => now)
  const after = (ms, ...seconds) => {
    now += ms
    return outages.measure(seconds.map(silentAt)).get('0').ms
  }
  t.strictSame([after(0, 1), after(1000, 1), after(600_000, 1)], [0, 1000, 6000])
  t.strictSame([after(1000, 1, 2), after(1000, 1, undefined), after(1000, 1, undefined)], [7000, 0, 1000])
})

t.test('a simulation of 200 targets in 20 cells breaks no rule', async (t) => {
  const { broken, departures } = simulate(1, 400)
  t.strictSame(broken, [])
  for (const reason of [
    'FailedOver',
    'Evicted',
    'LocationMismatch',
    'CellMismatch',
    'CellAffinity',
    'SpreadConflict',
  ]) {
    t.ok(departures[reason] > 0, `targets were left for ${reason}`)
  }
})

t.test('the simulation catches a scheduler that is at fault', async (t) => {
  const each = (part, change) => (world) =>
    schedule({ ...world, [part]: world[part].map((it) => ({ ...it, ...change(it, world) })) })
  const allReady = (_, { targets }) => ({ reports: new Map([...targets.keys()].map((uid) => [uid, { claims: [] }])) })
  const faults = {
    'cells are spread': each('policies', ({ spec }) => ({ spec: { ...spec, spreadAcrossCells: [] } })),
    'replacements are ready first': each('tenancies', allReady),
    'no claim is lost': each('tenancies', () => ({ objects: [] })),
    'assignments are sticky': each('tenancies', () => ({ assignments: new Map() })),
  }
  for (const [rule, faulty] of Object.entries(faults)) t.ok(simulate(1, 400, faulty).broken.includes(rule), rule)
})
