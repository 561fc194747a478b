import { planDeliveries } from '../../src/controllers/deliveries/plan.js'
import { claimKind } from '../../src/registry/kinds/core/claim.js'
import { configMapKind } from '../../src/registry/kinds/core/config-map.js'
import { cronJobKind } from '../../src/registry/kinds/workloads/cron-job.js'
import { deploymentKind } from '../../src/registry/kinds/workloads/deployment.js'
import { jobKind } from '../../src/registry/kinds/workloads/job.js'
import { withoutWait, withWait } from '../../src/registry/orders/waiting.js'
import t from '../support/tap.js'

const START = Date.parse('2030-01-01T00:00:00Z')
const KINDS = [claimKind, configMapKind, cronJobKind, deploymentKind, jobKind]
const hashOf = (uid, body) => JSON.stringify([uid, body])

const aTarget = (name, spec = {}, ready = 'True') => ({
  metadata: { name, uid: name },
  spec,
  status: {
    conditions: [{ type: 'Ready', status: ready }],
    syncedResources: KINDS.map(({ group, plural }) => ({ group, resource: plural })),
  },
})

const template = (image) => ({ spec: { containers: [{ name: 'main', image }] } })
const running = (n) => ({
  observedGeneration: 1,
  replicas: n,
  updatedReplicas: n,
  readyReplicas: n,
  availableReplicas: n,
})

/** One object and its Deliveries, which each `plan` carries forward as the reconciler would. */
function story(kind, spec, targets, annotations = undefined) {
  const apiVersion = kind.group ? `${kind.group}/v1` : 'v1'
  const metadata = { name: 'x', namespace: 'app', uid: 'u', generation: 1, annotations }
  const world = {
    object: { apiVersion, kind: kind.kind, metadata, spec, status: undefined },
    deliveries: [],
    last: undefined,
  }

  /** `places` are `target` or `target/namespace`. Gives `place: action phase reason` for each Delivery. */
  function plan(places, facts = {}) {
    const { object, deliveries } = world
    const wanted = places.map((place) => {
      const [name, namespace = 'app'] = place.split('/')
      const body = {
        object: { apiVersion, kind: kind.kind, metadata: { name: 'x', namespace }, spec: structuredClone(object.spec) },
      }
      const target = targets.find((it) => it.metadata.name === name)
      const leaving = facts.leaving === name
      return {
        ref: { cluster: 'root', name, uid: name },
        target,
        namespace,
        leaving,
        rendering: { phase: 'Pending', body },
      }
    })
    const byUID = new Map(targets.map((it) => [it.metadata.uid, it]))
    world.last = planDeliveries(
      { kind, object, home: 'app', wanted, deliveries, targets: byUID, now: START, ...facts },
      hashOf,
    )
    world.deliveries = world.last.orders.map(({ delivery, wait }) => ({
      ...delivery,
      status: withWait(delivery.status, wait),
    }))
    if (world.last.status) object.status = world.last.status
    return world.deliveries
      .map(({ spec, status }) => `${placeOf(spec)}: ${spec.action} ${status.phase} ${status.reason ?? ''}`.trim())
      .sort()
  }
  const placeOf = ({ target, namespace }) => (namespace === 'app' ? target : `${target}/${namespace}`)
  const at = (place) => world.deliveries.find((it) => placeOf(it.spec) === place)
  function report(place, status = undefined) {
    const copy = { apiVersion, uid: 'c', generation: 1, replicas: at(place).spec.replicas, status }
    at(place).status = { ...withoutWait(at(place).status), phase: 'Synced', copy }
  }
  /** Places the object, and has every target report. */
  function settle(places, status = undefined, facts = {}) {
    plan(places, facts)
    for (const place of places) report(place, status)
    plan(places, facts)
  }
  return Object.assign(world, { plan, report, settle, at })
}

function zoned() {
  const targets = ['a1', 'a2', 'b1', 'c1'].map((name) => aTarget(name, { cells: { zone: name[0] } }))
  const all = targets.map(({ metadata }) => metadata.name)
  const web = story(deploymentKind, { replicas: 1, template: template('v1') }, targets)
  web.settle(all, running(1))
  const step = (facts = {}) => web.plan(all, { rollout: { byCell: 'zone', maxConcurrent: 1 }, ...facts })
  const images = () =>
    all.map((name) => JSON.parse(web.at(name).spec.hash)[1].object.spec.template.spec.containers[0].image).join(' ')
  const release = (image) => {
    web.object.spec.template = template(image)
    web.object.metadata.generation++
  }
  return { web, targets, step, images, release }
}

t.test('a rollout takes one cell at a time, and the status catches up only after the last', async (t) => {
  const { web, step, images, release } = zoned()
  release('v2')
  t.strictSame(step(), [
    'a1: Apply Pending',
    'a2: Apply Pending',
    'b1: Apply Pending RolloutWaiting',
    'c1: Apply Pending RolloutWaiting',
  ])
  t.strictSame(web.at('b1').status.standing.phase, 'Synced')
  const seen = ['a1', 'a2', 'b1', 'c1'].map((name) => {
    web.report(name, running(1))
    step()
    return `${images()} observed ${web.object.status.observedGeneration}`
  })
  t.strictSame(seen, [
    'v2 v2 v1 v1 observed 1',
    'v2 v2 v2 v1 observed 1',
    'v2 v2 v2 v2 observed 1',
    'v2 v2 v2 v2 observed 2',
  ])
  const before = structuredClone(web.deliveries)
  step()
  t.strictSame([web.deliveries, web.last.status], [before, undefined], 'and then nothing changes')
})

t.test('a rollout halts at a cell that does not become ready, and a fix starts there', async (t) => {
  const { web, targets, step, images, release } = zoned()
  release('broken')
  step()
  web.report('a1', running(1))
  web.report('a2', { ...running(1), readyReplicas: 0, availableReplicas: 0 })
  const why = (facts = {}) => step(facts) && web.at('c1').status.message.split(';')[0]
  t.equal(why(), 'the rollout waits for a2 (zone a) to become ready')
  t.equal(why({ now: START + 600_000 }), 'the rollout has halted, because a2 (zone a) is not ready after 10 minutes')
  web.at('a2').status.copy.status.conditions = [{ type: 'Progressing', status: 'False' }]
  t.equal(why(), 'the rollout has halted, because a2 (zone a) has passed its progress deadline')
  targets[1].status.conditions[0].status = 'False'
  t.equal(why(), 'the rollout has halted, because a2 (zone a) is not Ready')
  release('fixed')
  step()
  t.equal(images(), 'fixed fixed v1 v1')
})

t.test('maxConcurrent counts cells, and scaling waits for none', async (t) => {
  const { web, step, images, release } = zoned()
  web.object.spec.replicas = 3
  step()
  t.strictSame(
    web.deliveries.map(({ spec }) => spec.replicas),
    [3, 3, 3, 3],
  )
  release('v2')
  step({ rollout: { byCell: 'zone', maxConcurrent: 2 } })
  t.equal(images(), 'v2 v2 v2 v1')
})

t.test('a leaving target, and a silent one, lend the status no numbers', async (t) => {
  const targets = [aTarget('a'), aTarget('b')]
  const web = story(deploymentKind, { replicas: 2, template: template('v1') }, targets)
  web.settle(['a'], running(2))
  web.plan(['a', 'b'], { leaving: 'a' })
  t.equal(web.object.status.readyReplicas, undefined)
  web.report('b', running(2))
  targets[0].status.conditions[0].status = 'False'
  web.plan(['a', 'b'], { leaving: 'a' })
  t.equal(web.object.status.readyReplicas, 2)
  web.plan(['a', 'b'])
  t.equal(web.object.status.readyReplicas, 1)
})

t.test('what becomes of a copy that is no longer wanted', async (t) => {
  const gone = { object: undefined }
  const cases = [
    ['a deletion', configMapKind, {}, gone, 'Delete Deleting'],
    ['skip-sync', configMapKind, {}, { isReleased: true }, 'Release Pending Releasing'],
    ['keeping workloads', claimKind, { removal: 'KeepWorkloads', paused: true }, {}, 'Release Pending Releasing'],
    ['deleting workloads', claimKind, { removal: 'DeleteWorkloads' }, {}, 'Delete Deleting'],
    ['a pause', configMapKind, { paused: true }, gone, 'Delete Deleting TargetPaused'],
    ['a move of a claim', claimKind, {}, { keepClaims: true }, 'Hold Blocked HoldsData'],
    ['the same with no Assignment left', claimKind, {}, {}, 'Hold Blocked HoldsData'],
    ['the same with allowDataLoss', claimKind, {}, { keepClaims: false }, 'Delete Deleting'],
    ['a deletion of a claim', claimKind, {}, { ...gone, keepClaims: true }, 'Delete Deleting'],
    ['a withdrawn API', configMapKind, {}, { ...gone, kind: undefined }, 'Hold Blocked APIWithdrawn'],
    [
      'another identity',
      configMapKind,
      {},
      { ...gone, kind: { ...configMapKind, identity: 'x' } },
      'Hold Blocked APIWithdrawn',
    ],
    [
      'the same once the namespace goes',
      configMapKind,
      {},
      { ...gone, kind: undefined, isHomeless: true },
      'Delete Deleting',
    ],
  ]
  for (const [name, kind, spec, facts, expected] of cases) {
    const target = aTarget('a')
    const it = story(kind, {}, [target])
    it.settle(['a'])
    target.spec = spec
    t.strictSame([it.plan([], facts), it.plan([], facts)], [[`a: ${expected}`], [`a: ${expected}`]], name)
  }
})

t.test('a new namespace on the target is a move: the old copy goes once the new one is ready', async (t) => {
  const web = story(deploymentKind, { replicas: 1, template: template('v1') }, [aTarget('a')])
  web.settle(['a'], running(1))
  t.strictSame(web.plan(['a/app-1']), ['a/app-1: Apply Pending', 'a: Hold Deleting AwaitsSuccessor'])
  web.report('a/app-1', running(1))
  t.strictSame(web.plan(['a/app-1']), ['a/app-1: Apply Synced', 'a: Delete Deleting'])
  t.equal(web.at('a').spec.keepClaims, true)
})

t.test('an object that is given another target leaves the old one only once it works somewhere', async (t) => {
  const web = story(
    deploymentKind,
    { replicas: 1, template: template('v1') },
    ['a', 'b', 'c'].map((it) => aTarget(it)),
  )
  web.settle(['a'], running(1))
  t.strictSame(web.plan(['b', 'c']), ['a: Hold Deleting AwaitsSuccessor', 'b: Apply Pending', 'c: Apply Pending'])
  t.equal(web.at('a').status.message, 'the copy stays until its successor on b is ready')
  web.report('c', running(1))
  t.strictSame(web.plan(['b', 'c']), ['a: Delete Deleting', 'b: Apply Pending', 'c: Apply Synced'])
})

const ONE = { 'cellplane.dev/run-on': 'One' }
const complete = { succeeded: 1, startTime: '2030-01-01T00:00:00Z', conditions: [{ type: 'Complete', status: 'True' }] }

t.test('a Job that runs on one target finishes there, whatever moves', async (t) => {
  const job = story(jobKind, { template: template('v1') }, [aTarget('a'), aTarget('b')], ONE)
  job.plan(['a'])
  t.strictSame(job.plan(['b']), ['a: Apply Pending', 'b: Hold Skipped RunsElsewhere'], 'even before any report')
  job.report('a', complete)
  t.strictSame(job.plan(['b']), ['a: Hold Synced Finished', 'b: Hold Skipped RunsElsewhere'])
  t.equal(job.object.status.succeeded, 1)
  t.strictSame(job.plan(['b']), ['a: Delete Deleting'])
  job.deliveries = []
  t.strictSame(job.plan(['a', 'b']), [], 'and is never delivered again')
})

t.test('a Job whose target was removed may have run, and is not started again', async (t) => {
  const targets = [aTarget('a'), aTarget('b')]
  const job = story(jobKind, { template: template('v1') }, targets, ONE)
  job.plan(['a'])
  targets.shift()
  t.strictSame([job.plan(['b']), job.plan(['b'])], [['b: Hold Blocked MayHaveRun'], ['b: Hold Blocked MayHaveRun']])
})

t.test('a CronJob that runs on one target leaves the old before it reaches the new', async (t) => {
  const spec = { schedule: '@daily', jobTemplate: { spec: { template: template('v1') } } }
  const cron = story(cronJobKind, spec, [aTarget('a'), aTarget('b')], ONE)
  cron.settle(['a'])
  t.strictSame(cron.plan(['b']), ['a: Delete Deleting', 'b: Hold Pending AwaitsOldCopy'])
  cron.deliveries = [cron.at('b')]
  t.strictSame(cron.plan(['b']), ['b: Apply Pending'])
})
