import { builtInSchema } from '../../schemas/index.js'
import { shapeOf } from '../../schemas/shape.js'
import { ApiError } from '../../src/runtime/errors.js'
import { clone } from '../../src/runtime/json.js'
import { summarize } from '../../syncer/cluster/copy.js'
import { withoutOwnership, withSoleOwnership } from '../../syncer/cluster/ownership.js'
import { Stamps } from '../../syncer/custody/stamps.js'
import { undeclaredFields } from '../../syncer/fields/paths.js'
import { FieldProber } from '../../syncer/fields/prober.js'
import { missingRightsIn } from '../../syncer/health.js'
import { OrderMemory } from '../../syncer/orders/memory.js'
import { planNamespaceRemoval } from '../../syncer/orders/remove.js'
import { isNews, refusal } from '../../syncer/orders/outcome.js'
import { fingerprintOf, isIntact, outcomeOf, receiptOf, stillStands, verdictOf } from '../../syncer/orders/receipt.js'
import {
  clash,
  entryBarrier,
  isAdoptable,
  isClaimable,
  isMarkedFor,
  isOurs,
  namespaceBarrier,
} from '../../syncer/orders/standing.js'
import t from '../support/tap.js'

const self = { targetUID: 'target', namespace: 'agent' }

function anOrder({ kind = 'ConfigMap', uid = 'source', action = 'Apply', status = {}, ...rest } = {}) {
  const spec = { object: { apiVersion: 'v1', kind, name: 'a', uid }, namespace: 'web', action }
  const resource = { group: '', resource: `${kind.toLowerCase()}s` }
  return { workspace: 'ws', hubNamespace: 'web', resource, spec, status: { phase: 'Pending', ...status }, ...rest }
}
const aCopy = (marks, rest = {}) => ({ namespace: 'web', name: 'web', marks, state: { uid: 'copy' }, ...rest })
const madeByUs = { targetUID: 'target', workspace: 'ws', hubNamespace: 'web' }

t.test('whose a copy is', async (t) => {
  const reported = anOrder({ status: { copy: { uid: 'copy' } } })
  const judge = (marks, order) => [isOurs(aCopy(marks), order, self), isMarkedFor(aCopy(marks), order, self)]
  t.strictSame(judge({ targetUID: 'target', sourceUID: 'source' }, anOrder()), [true, true])
  t.strictSame(judge({}, anOrder()), [false, false])
  t.strictSame(judge({}, reported), [true, false], 'a stripped copy is known by its UID')
  t.strictSame(judge({ targetUID: 'other', sourceUID: 'source' }, reported), [false, false])

  const earlier = aCopy({ targetUID: 'target', sourceUID: 'earlier' })
  t.equal(clash(earlier, anOrder(), self, []).reason, 'Conflict')
  t.equal(clash(earlier, anOrder(), self, [anOrder({ uid: 'earlier', action: 'Delete' })]).reason, 'Replacing')
})

t.test('which namespaces may be entered', async (t) => {
  const order = anOrder({ kind: 'Namespace', body: { mayEnter: true } })
  const why = (copy, asking = order) => entryBarrier(copy, asking, self)?.message.replace(/.* on the cluster /, '')
  const closed = 'was not made by the syncer, and this workspace may not enter it'
  t.equal(why(aCopy({})), undefined)
  t.equal(why(aCopy({}), anOrder({ kind: 'Namespace', body: {} })), closed)
  t.equal(why(aCopy({}, { name: 'kube-system' })), closed)
  t.equal(why(aCopy({}, { name: 'agent' })), "is the syncer's own")
  t.equal(why(aCopy({ ...madeByUs, targetUID: 'other' })), 'was made for another target')
  t.equal(why(aCopy({ ...madeByUs, workspace: 'other' })), 'was made for another workspace or namespace')

  t.equal(namespaceBarrier(order, aCopy(madeByUs), self), undefined)
  t.strictSame(namespaceBarrier(undefined, aCopy(madeByUs), self), { phase: 'Pending' })
  t.strictSame(namespaceBarrier(order, undefined, self), { phase: 'Pending' })
  t.equal(namespaceBarrier(order, aCopy(madeByUs, { finalizers: [] }), self).reason, 'Terminating')
  t.strictSame(namespaceBarrier({ ...order, status: { phase: 'Failed', message: 'denied' } }, undefined, self), {
    phase: 'Blocked',
    reason: 'NamespaceUnavailable',
    message: 'its namespace cannot be made: denied',
  })
})

t.test('a namespace goes last, and passes to a successor', async (t) => {
  const order = anOrder({ kind: 'Namespace', action: 'Delete' })
  const plan = (...others) => {
    const result = planNamespaceRemoval(order, [order, ...others])
    return result ? (result.outcome?.reason ?? 'kept') : 'deleted'
  }
  t.equal(plan(), 'deleted')
  t.equal(plan(anOrder({ workspace: 'other' })), 'deleted')
  for (const action of ['Apply', 'Hold', 'Delete']) t.equal(plan(anOrder({ action })), 'ContentRemaining')
  t.equal(plan(anOrder({ kind: 'Namespace' }), anOrder()), 'kept')
  t.equal(plan(anOrder({ kind: 'Namespace' }), anOrder({ action: 'Delete' })), 'ContentRemaining')
})

t.test('drift shows in which fields are ours, and in the replica count', async (t) => {
  const copyOf = (owned, spec) => {
    const managedFields = [{ manager: 'cellplane-syncer', operation: 'Apply', fieldsV1: { 'f:spec': owned } }]
    const metadata = { name: 'a', uid: 'copy', annotations: { 'cellplane.dev/hash': 'h' }, managedFields }
    return summarize({ metadata, spec }, { apiVersion: 'apps/v1', resource: 'deployments' })
  }
  const applied = copyOf({ 'f:replicas': {}, 'f:paused': {} }, { replicas: 2, paused: true })
  const receipt = receiptOf(fingerprintOf({ hash: 'h', fields: applied.ownedFields, lostOn: undefined }))
  t.strictSame(receipt, { hash: 'h', fields: applied.ownedFields })
  t.equal(isIntact(applied, receipt, { hash: 'h', replicas: 2 }), true)
  t.equal(isIntact(applied, receipt, { hash: 'next', replicas: 2 }), false)
  t.equal(isIntact(copyOf({ 'f:replicas': {} }, { replicas: 2 }), receipt, { hash: 'h', replicas: 2 }), false)

  const scaled = copyOf({ 'f:paused': {} }, { replicas: 5, paused: false })
  t.equal(scaled.ownedFields, applied.ownedFields, 'no value enters the digest')
  t.equal(isIntact(scaled, receipt, { hash: 'h', replicas: 2 }), false)
  t.equal(isIntact(scaled, receipt, { hash: 'h' }), true, 'under an autoscaler')
  t.equal(isIntact(scaled, { ...receipt, replicas: '5' }, { hash: 'h', replicas: 2 }), true, 'as admission left it')
})

t.test('a loss that the hub recorded stands until the order or the cluster changes', async (t) => {
  const status = { fingerprint: 'hash=h&lostOn=v1.24.3', lostFields: ['spec.timeZone'] }
  const stands = (hash, version, epoch) => stillStands(verdictOf(status), undefined, { hash }, { version, epoch })
  t.strictSame(
    [stands('h', 'v1.24.3', 0), stands('next', 'v1.24.3', 0), stands('h', 'v1.34.3', 0), stands('h', 'v1.24.3', 1)],
    [true, false, false, false],
  )
  t.strictSame(outcomeOf(verdictOf(status)), {
    ...status,
    phase: 'Blocked',
    reason: 'FieldLoss',
    message: 'the cluster would drop spec.timeZone',
  })
})

t.test('attempts at a refused order back off, and a changed order does not wait', async (t) => {
  let now = 0
  t.capture(performance, 'now', () => now)
  const memory = new OrderMemory({ firstRetryMs: 100, maxAttemptMs: 10_000 })
  const delays = Array.from({ length: 12 }, () => {
    memory.noteAttempt({ generation: 1 })
    const delay = memory.delay({ generation: 1 })
    now += delay
    return delay
  })
  t.ok(delays[0] <= 200 && delays.slice(-3).every((ms) => ms >= 5000 && ms <= 15_000), String(delays))
  memory.noteAttempt({ generation: 1 })
  t.equal(memory.delay({ generation: 2 }), 0)
})

t.test('only a difference is reported', async (t) => {
  const status = { phase: 'Synced', reason: 'FieldLoss', lostFields: ['a', 'b'], copy: { uid: 'copy' } }
  const outcome = { phase: 'Synced', lostFields: ['b'], copy: { uid: 'copy', status: undefined } }
  t.equal(isNews(outcome, anOrder({ status })), false)
  for (const change of [{ phase: 'Failed' }, { lostFields: ['c'] }, { copy: undefined }, { fingerprint: 'x' }]) {
    t.equal(isNews({ ...outcome, ...change }, anOrder({ status })), true, Object.keys(change)[0])
  }
  t.equal(
    isNews({ ...outcome, phase: 'Failed' }, anOrder({ status: { ...status, phase: 'Blocked' }, action: 'Hold' })),
    false,
  )
})

t.test("a refusal never quotes a Secret's values", async (t) => {
  const secret = { kind: 'Secret', data: { a: btoa('say "hunter2"\n') } }
  const error = new ApiError(403, 'Forbidden', `no: ${secret.data.a}, say "hunter2", say \\"hunter2\\"`)
  t.strictSame(refusal(error, secret), {
    phase: 'Failed',
    reason: 'Forbidden',
    message: 'no: [redacted], [redacted], [redacted]',
  })
})

t.test('undeclared fields are found by their keys', async (t) => {
  const object = { spec: { 'a.b': { c: 1 }, items: [{ name: 'x' }, { name: 'y],', ports: [{ port: 1, d: 1 }] }] } }
  const paths = ['.spec.a.b.c', '.spec.items[name="y],"].ports[port=1,protocol="TCP"].d', '.spec.unknown']
  const message = `failed to create typed patch object: errors:${paths.map((path) => `\n  ${path}: field not declared in schema`).join('')}`
  t.strictSame(undeclaredFields(message, object), [
    ['spec', 'a.b', 'c'],
    ['spec', 'items', 1, 'ports', 0, 'd'],
  ])
})

/** `serve` turns a dry run's spec into the reply's, in place. */
function proberOf(serve) {
  const cluster = {
    epoch: 0,
    dryRuns: 0,
    async apply(_, object) {
      const reply = clone(object)
      cluster.dryRuns++
      serve(reply.spec)
      return reply
    },
  }
  const prober = new FieldProber(cluster)
  const address = { endpoint: { apiVersion: 'v1', kind: 'Pod' } }
  const shape = shapeOf(builtInSchema('v1', 'Pod'))
  async function check(spec, defaulted = []) {
    const { object, lostFields } = await prober.check({ address, object: { metadata: {}, spec }, shape, defaulted })
    return { spec: clone(object.spec), lostFields }
  }
  return { cluster, check }
}

t.test('fields that vanish or are undeclared are lost, unless they hold their default', async (t) => {
  const { check } = proberOf((spec) => {
    const undeclared = spec.os
      ? '.spec.os'
      : spec.initContainers[1].restartPolicy && '.spec.initContainers[name="b"].restartPolicy'
    if (undeclared)
      throw new ApiError(500, '', `failed to create typed patch object: ${undeclared}: field not declared in schema`)
    delete spec.overhead
  })
  const initContainers = [{ name: 'a' }, { name: 'b', restartPolicy: 'Always' }]
  t.strictSame(await check({ os: { name: 'linux' }, initContainers, overhead: { cpu: '1' } }, ['spec.os.name']), {
    spec: { initContainers: [{ name: 'a' }, { name: 'b' }] },
    lostFields: ['spec.initContainers[1].restartPolicy', 'spec.overhead'],
  })
})

t.test('what is normalised or rewritten is no loss, but a zero that means something is', async (t) => {
  const { check } = proberOf((spec) => {
    spec.containers = [{ name: 'mesh' }, { ...spec.containers[0], image: 'mirror/web' }]
    spec.nodeSelector = { pool: 'forced' }
    spec.hostNetwork ||= undefined
    delete spec.tolerations
    delete spec.hostUsers
  })
  const spec = {
    containers: [{ name: 'web', image: 'web' }],
    nodeSelector: { a: 'b' },
    tolerations: [],
    hostNetwork: false,
  }
  t.strictSame(await check(spec), { spec, lostFields: [] })
  t.strictSame(await check({ ...spec, hostUsers: false }), { spec, lostFields: ['spec.hostUsers'] })
})

t.test('fields that survived need no dry run until the API server changes', async (t) => {
  const { cluster, check } = proberOf((spec) => delete spec.hostname)
  const dryRunsFor = async (spec) => {
    cluster.dryRuns = 0
    await check(spec)
    return cluster.dryRuns
  }
  t.equal(await dryRunsFor({ containers: [{ name: 'a' }], nodeSelector: { a: 'b' }, hostname: 'h' }), 1)
  t.equal(await dryRunsFor({ containers: [{ name: 'b' }, { name: 'c' }], nodeSelector: { other: 'd' } }), 0)
  t.equal(await dryRunsFor({ hostname: 'h' }), 1)
  cluster.epoch++
  t.equal(await dryRunsFor({ containers: [{ name: 'a' }] }), 1)
})

t.test('what may be adopted, or claimed after a takeover', async (t) => {
  const adopting = anOrder({ body: { adopt: 'safe' } })
  const stray = { targetUID: 'target', sourceUID: 'earlier' }
  const adopts = (marks, order = adopting, rivals = []) => isAdoptable(aCopy(marks), order, self, rivals)
  t.strictSame([adopts({}), adopts(stray)], [true, true])
  t.equal(adopts({}, anOrder({ body: {} })), false)
  t.equal(adopts({ targetUID: 'other' }), false)
  t.equal(adopts(stray, adopting, [anOrder({ uid: 'earlier', action: 'Delete' })]), false)
  t.equal(adopts({}, anOrder({ kind: 'Namespace', body: { adopt: 'overwrite' } })), false)

  const unclaimed = aCopy({ ...madeByUs, workspace: 'of-the-old-hub', sourceUID: 'unclaimed' })
  const claims = (rest) => isClaimable(unclaimed, anOrder({ kind: 'Namespace', ...rest }), self)
  t.strictSame([isClaimable(unclaimed, anOrder(), self), isClaimable(aCopy(stray), anOrder(), self)], [true, false])
  t.strictSame([claims({ body: { mayEnter: true } }), claims({ body: {} })], [true, false])
})

t.test('fields change hands', async (t) => {
  const entry = (manager, operation, data) => ({ manager, operation, fieldsV1: { 'f:data': data } })
  const ours = entry('cellplane-syncer', 'Apply', { 'f:a': {}, 'f:b': {} })
  const others = [entry('helm', 'Update', { '.': {}, 'f:a': {}, 'f:c': {} }), entry('flux', 'Apply', { 'f:b': {} })]
  t.strictSame(withSoleOwnership({ managedFields: [...others, ours] }), [ours, entry('helm', 'Update', { 'f:c': {} })])
  t.strictSame(withoutOwnership({ managedFields: [...others, ours] }), others)
  t.strictSame(withoutOwnership({ managedFields: [ours] }), [{}])
})

t.test('one stamp serves the orders that came before it, until a copy shows a newer one', async (t) => {
  let counter = 0
  const stamps = new Stamps({
    stamp: async ({ newest }) => (newest > counter ? { refused: 'OlderHub' } : { stamp: ++counter }),
  })
  const arrivedAt = performance.now()
  t.strictSame(await Promise.all([stamps.obtain(arrivedAt), stamps.obtain(arrivedAt)]), [1, 1])
  t.strictSame([await stamps.obtain(arrivedAt), await stamps.obtain(performance.now())], [1, 2])
  stamps.note(7)
  t.strictSame([await stamps.obtain(arrivedAt), stamps.isHubOlder], [undefined, true])
})

t.test('missing rights are read from refusals', async (t) => {
  const forbidden = (verb, resource, group) => `User "a" cannot ${verb} resource "${resource}" in API group "${group}"`
  const messages = [forbidden('patch', 'secrets', ''), 'exceeded quota', forbidden('list', 'jobs', 'batch')]
  t.strictSame(missingRightsIn([...messages, ...messages]), ['list jobs.batch', 'patch secrets'])
})
