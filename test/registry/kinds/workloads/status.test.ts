import fc from 'fast-check'
import { isTrue } from '../../../../src/runtime/conditions.js'
import { clone, jsonEqual } from '../../../../src/runtime/json.js'
import { deployment } from '../../../parity/objects.js'
import { cronJob, daemonSet, job, pod, statefulSet } from '../../../parity/workload-objects.js'
import { coerced, created, kindOf, stored } from './stored.js'
import t from '../../../support/tap.js'

const at = (minute: number) => `2020-01-01T00:0${minute}:00Z`
const copy = (target: string, status, fields = {}) => ({ target, current: true, generation: 7, status, ...fields })
const holds = (type: string, fields = {}) => ({ type, status: 'True', ...fields })

/** The object with its new status, which must be valid, be stored as it is, and stay so when added up again. */
function addUp(object, copies) {
  const { sync, validateStatus } = kindOf(object)
  const next = { ...object, status: clone(sync.addUp(object, copies)) }
  const faults = validateStatus?.(next, object) ?? []
  if (faults.length > 0) throw new Error(`invalid status: ${JSON.stringify(faults)}`)
  if (!jsonEqual(coerced(next).status, next.status)) throw new Error('the status changes when it is stored')
  if (!jsonEqual(sync.addUp(next, copies), next.status)) throw new Error('the status changes when it is added up again')
  return next
}

const replicas = (count: number, fields = {}) => ({
  observedGeneration: 7,
  replicas: count,
  updatedReplicas: count,
  readyReplicas: count,
  availableReplicas: count,
  ...fields,
})
const nodes = (count: number, fields = {}) => ({
  observedGeneration: 7,
  desiredNumberScheduled: count,
  currentNumberScheduled: count,
  updatedNumberScheduled: count,
  numberReady: count,
  numberAvailable: count,
  numberMisscheduled: 0,
  ...fields,
})
const counts = ({ status: { conditions, ...rest } }) => rest
const verdicts = ({ status }) => status.conditions.map(({ type, status, reason }) => `${type}=${status} ${reason}`)

t.test('Deployment', async (t) => {
  const web = stored(deployment({ replicas: 4 }), 3)
  const available = { conditions: [holds('Available', { lastUpdateTime: at(2) })] }
  const done = addUp(web, [copy('a', replicas(4, available)), copy('b', replicas(10), { replicas: 10 })])
  t.strictSame(
    done.status,
    {
      ...replicas(4, { observedGeneration: 3 }),
      conditions: [
        holds('Available', {
          reason: 'MinimumReplicasAvailable',
          message: 'Deployment has minimum availability.',
          lastUpdateTime: at(2),
          lastTransitionTime: at(2),
        }),
        holds('Progressing', {
          reason: 'NewReplicaSetAvailable',
          message: 'Rolled out to a, b.',
          lastUpdateTime: created,
          lastTransitionTime: created,
        }),
      ],
    },
    "counts are scaled, and the generation is the hub's",
  )

  t.strictSame(addUp(web, []).status, { unavailableReplicas: 4 }, 'nothing is claimed without a target')
  t.strictSame(
    counts(addUp(web, [copy('a', replicas(4, { updatedReplicas: 2, readyReplicas: 3, availableReplicas: 1 }))])),
    { replicas: 4, updatedReplicas: 2, readyReplicas: 3, availableReplicas: 1, unavailableReplicas: 3 },
    "one target's counts show as they are",
  )
  t.strictSame(
    counts(addUp(web, [copy('a', replicas(4, { replicas: 5 }))])),
    { replicas: 4, updatedReplicas: 3, readyReplicas: 4, availableReplicas: 4 },
    'an old Pod that lingers holds the rollout back',
  )

  const joined = addUp(done, [copy('a', replicas(4)), copy('new', undefined, { current: false })])
  t.strictSame(
    counts(joined),
    replicas(2, { observedGeneration: 2, unavailableReplicas: 2 }),
    'a new target reopens it',
  )
  t.equal(joined.status.conditions[0].message, 'Deployment does not have minimum availability on new.')
  t.equal(
    addUp(done, [copy('a', replicas(4, { readyReplicas: 3, availableReplicas: 3 }))]).status.observedGeneration,
    3,
    'a lost Pod does not take the generation back',
  )

  const edited = { ...done, metadata: { ...done.metadata, generation: 4 } }
  const behind = addUp(edited, [copy('a', replicas(4, available), { generation: 8 })])
  t.strictSame(counts(behind), {
    observedGeneration: 3,
    replicas: 3,
    readyReplicas: 3,
    availableReplicas: 3,
    unavailableReplicas: 1,
  })
  t.strictSame(verdicts(behind), ['Available=True MinimumReplicasAvailable', 'Progressing=True ReplicaSetUpdated'])

  const conditions = [
    { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded', message: 'timed out' },
    holds('ReplicaFailure', { reason: 'FailedCreate', message: 'over quota' }),
  ]
  const stuck = replicas(0, { conditions })
  const failed = addUp(edited, [copy('a', replicas(4)), copy('b', stuck)]).status
  t.equal(failed.observedGeneration, 4, 'kubectl looks for a failure only in an observed generation')
  t.hasStrict(failed.conditions.slice(1), [
    { reason: 'ProgressDeadlineExceeded', message: 'b: timed out' },
    { message: 'b: over quota' },
  ])
  t.equal(
    verdicts(addUp(edited, [copy('b', stuck, { current: false })])).at(-1),
    'Progressing=True ReplicaSetUpdated',
    'the failure of an earlier spec is not reported',
  )
})

t.test('StatefulSet', async (t) => {
  const revisions = { currentRevision: 'web-1', updateRevision: 'web-2' }
  const db = stored(statefulSet({ replicas: 5, updateStrategy: { rollingUpdate: { partition: 2 } } }), 3)
  t.strictSame(
    addUp(db, [copy('a', replicas(2, { updatedReplicas: 0, currentReplicas: 2, ...revisions }), { replicas: 2 })])
      .status,
    replicas(5, { observedGeneration: 3, updatedReplicas: 3, currentReplicas: 5, ...revisions }),
    "a partition is met by the target's own count",
  )
  t.strictSame(
    addUp(db, [copy('a', replicas(5, { replicas: 6 }))]).status,
    { replicas: 5, updatedReplicas: 5, readyReplicas: 4, availableReplicas: 4 },
    'scaling down is not done while a Pod remains',
  )
  t.equal(
    addUp(db, [copy('old', replicas(5, { availableReplicas: 0 }))]).status.availableReplicas,
    5,
    'ready Pods are available on a cluster that does not count them',
  )
  t.strictSame(addUp(db, []).status, { replicas: 0, availableReplicas: 0 })
})

t.test('DaemonSet', async (t) => {
  const agent = stored(daemonSet(), 3)
  t.strictSame(addUp(agent, [copy('a', nodes(2)), copy('b', nodes(3))]).status, nodes(5, { observedGeneration: 3 }))
  const { observedGeneration, ...lagging } = nodes(2, { desiredNumberScheduled: 3, numberUnavailable: 1 })
  t.strictSame(addUp(agent, [copy('a', nodes(2)), copy('silent', undefined)]).status, lagging)
})

t.test('Job', async (t) => {
  const work = stored(job({ completions: 2 }))
  const complete = (minute: number) => ({
    startTime: at(1),
    completionTime: at(minute),
    succeeded: 2,
    conditions: [holds('Complete', { lastTransitionTime: at(minute) })],
  })
  const running = { startTime: at(2), active: 1, ready: 1, failed: 1 }

  t.strictSame(addUp(work, []).status, {})
  t.strictSame(addUp(work, [copy('a', complete(3)), copy('b', undefined)]).status, { succeeded: 1, ready: 0 })
  t.strictSame(addUp(work, [copy('a', complete(3), { current: false })]).status, { ready: 0 }, 'a stale result is none')
  const halfway = addUp(work, [copy('a', complete(3)), copy('b', running)])
  t.strictSame(halfway.status, { startTime: at(1), active: 1, ready: 1, succeeded: 1, failed: 1 })

  const done = addUp(halfway, [copy('a', complete(3)), copy('b', complete(5))])
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => holds(type, { lastTransitionTime: at(5) }))
  t.strictSame(done.status, { ...complete(5), failed: 1, ready: 0, conditions })
  t.strictSame(addUp(done, []).status, done.status, 'the result outlives the copies')

  const gaveUp = { ...running, conditions: [holds('Failed', { reason: 'BackoffLimitExceeded', message: 'gave up' })] }
  t.strictSame(
    addUp(halfway, [copy('a', running), copy('b', gaveUp)]).status.conditions,
    ['FailureTarget', 'Failed'].map((type) => holds(type, { reason: 'BackoffLimitExceeded', message: 'b: gave up' })),
  )
})

t.test('CronJob', async (t) => {
  const nightly = stored(cronJob())
  const run = { apiVersion: 'batch/v1', kind: 'Job', name: 'web-1' }
  const a = copy('a', {
    active: [{ ...run, namespace: 'shop-1a2b', uid: 'u' }],
    lastScheduleTime: at(4),
    lastSuccessfulTime: at(3),
  })
  const b = copy('b', { lastScheduleTime: at(1), lastSuccessfulTime: at(2) })
  const busy = { active: [{ ...run, namespace: 'shop' }], lastScheduleTime: at(4) }
  t.strictSame(addUp(nightly, [a, b]).status, { ...busy, lastSuccessfulTime: at(2) })
  t.strictSame(addUp(nightly, [a, copy('b', {})]).status, busy)
  t.strictSame(addUp(nightly, []).status, {})
})

t.test('Pod', async (t) => {
  const web = stored(pod(), 3)
  const qosClass = 'BestEffort'
  const ready = {
    phase: 'Running',
    qosClass: 'Burstable',
    observedGeneration: 7,
    conditions: [holds('Ready', { observedGeneration: 7 })],
  }
  t.strictSame(addUp(web, [copy('a', ready), copy('b', { phase: 'Succeeded' })]).status, {
    phase: 'Running',
    qosClass,
    observedGeneration: 3,
    conditions: [holds('Ready')],
  })
  t.strictSame(addUp(web, []).status, { phase: 'Pending', qosClass })
  t.strictSame(addUp(web, [copy('a', ready), copy('b', undefined)]).status, {
    phase: 'Pending',
    message: 'Waiting for b.',
    qosClass,
  })
  t.strictSame(verdicts(addUp(web, [copy('a', ready), copy('b', ready, { current: false })])), [
    'Ready=False CopyOutdated',
  ])
  t.hasStrict(addUp(web, [copy('a', ready), copy('b', { phase: 'Failed', reason: 'Evicted' })]).status, {
    phase: 'Failed',
    message: 'b: Evicted',
  })
})

/** What `kubectl rollout status` decides from. Where the generation is missing, kstatus goes by the counts alone. */
const rollouts = [
  {
    make: deployment,
    isComplete: (wanted, { replicas = 0, updatedReplicas = 0, availableReplicas = 0 }) =>
      updatedReplicas >= wanted && replicas <= updatedReplicas && availableReplicas >= updatedReplicas,
  },
  {
    make: statefulSet,
    isComplete: (wanted, { replicas = 0, updatedReplicas = 0, readyReplicas = 0 }) =>
      replicas <= wanted && updatedReplicas >= wanted && readyReplicas >= wanted,
  },
  {
    make: daemonSet,
    isComplete: (_, { desiredNumberScheduled: wanted, updatedNumberScheduled = 0, numberAvailable = 0 }) =>
      updatedNumberScheduled >= wanted && numberAvailable >= wanted,
  },
]

const mostly = <T>(usual: T, other: fc.Arbitrary<T>) => fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, other)
const few = mostly(0, fc.nat(3))
const target = fc
  .record({
    wanted: fc.nat(6),
    surplus: few,
    old: few,
    unready: few,
    current: mostly(true, fc.boolean()),
    seen: mostly(7, fc.constantFrom(6, undefined)),
  })
  .map(({ wanted, surplus, old, unready, current, seen }) => {
    const [updated, ready] = [old, unready].map((lacking) => Math.max(wanted - lacking, 0))
    const status = {
      ...nodes(wanted, { updatedNumberScheduled: updated, numberReady: ready, numberAvailable: ready }),
      ...replicas(ready, { replicas: wanted + surplus, updatedReplicas: updated, observedGeneration: seen }),
    }
    return copy('t', seen && status, { current, replicas: wanted })
  })
const history = fc.array(fc.record({ edit: fc.boolean(), copies: fc.array(target, { maxLength: 3 }) }), {
  minLength: 1,
  maxLength: 4,
})

for (const { make, isComplete } of rollouts) {
  t.test(`a ${make().kind} looks rolled out exactly when every target is`, async (t) => {
    const outcomes = new Set<boolean>()
    const property = fc.property(fc.integer({ min: 1, max: 9 }), history, (wanted, steps) => {
      let object = stored(make({ replicas: wanted }))
      return steps.every(({ edit, copies }) => {
        object.metadata.generation += Number(edit)
        object = addUp(object, copies)
        const { status, metadata } = object
        const truth =
          copies.length > 0 &&
          copies.every(
            ({ current, replicas, status }) =>
              current && status?.observedGeneration === 7 && isComplete(replicas, status),
          )
        outcomes.add(truth)
        const byCounts =
          isComplete(wanted, status) && (copies.length > 0 || status.observedGeneration === metadata.generation)
        const byCondition =
          isTrue(status.conditions, 'Progressing') && status.conditions[1].reason === 'NewReplicaSetAvailable'
        if ((status.replicas ?? 0) > wanted) return false
        return truth ? byCounts && status.observedGeneration === metadata.generation : !byCounts && !byCondition
      })
    })
    t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 1000 }))
    t.strictSame([...outcomes].sort(), [false, true])
  })
}
