/** How the hub guards itself: quotas, fair sharing, encryption at rest and the audit log. */
import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { LogFile } from '../../src/http/audit/log-file.js'
import { Dispatcher } from '../../src/http/fairness/dispatcher.js'
import { Fairness } from '../../src/http/fairness/index.js'
import { createLogger } from '../../src/runtime/log.js'
import { anything, crdOf, versionOf, widgetOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import { exportWidgets, widgetSchema } from '../support/exports.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { scratchDir } from '../support/process.js'
import { requesterFor } from '../support/requester.js'
import t from '../support/tap.js'

const DEFAULT = '/api/v1/namespaces/default'
const named = (name, more = {}) => ({ metadata: { name }, ...more })
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
/** Random, so that LevelDB's compression cannot hide it from a search. */
const randomText = () => randomBytes(24).toString('base64')
const linesOf = (path) => readFileSync(path, 'utf8').split('\n').slice(0, -1)

async function hubFor(t, options = {}) {
  const hub = await startTestHub(options)
  t.teardown(hub.stop)
  return hub
}

t.test('quotas', async (t) => {
  const hub = await hubFor(t)
  const [{ request }, other] = await Promise.all([hub.workspace(), hub.workspace()])
  const limit = (name, hard, more = {}) =>
    request('POST', `${DEFAULT}/resourcequotas`, named(name, { spec: { hard, ...more } }))
  const statusOf = async (name) => (await request('GET', `${DEFAULT}/resourcequotas/${name}`)).body.status
  const untilUsed = (name, resource, count) =>
    eventually(`${count} ${resource} are used`, async () => (await statusOf(name)).used?.[resource] === count)

  t.test('hold exactly under concurrent creates, and only where they are', async (t) => {
    await limit('few', { secrets: '5' })
    const flood = async (request) => {
      const answers = await Promise.all(times(20, (i) => request('POST', `${DEFAULT}/secrets`, named(`s${i}`))))
      return answers.filter(({ code }) => code === 201).map(({ body }) => body.metadata.name)
    }
    const made = await flood(request)
    t.strictSame([made.length, (await flood(other.request)).length], [5, 20])
    const apply = { 'content-type': 'application/apply-patch+yaml' }
    const secret = named('more', { apiVersion: 'v1', kind: 'Secret' })
    t.equal(
      (await request('PATCH', `${DEFAULT}/secrets/more?fieldManager=a`, secret, apply)).body.message,
      'secrets "more" is forbidden: exceeded quota: few, requested: secrets=1, used: secrets=5, limited: secrets=5',
    )
    await untilUsed('few', 'secrets', '5')
    t.equal((await request('PATCH', `${DEFAULT}/secrets/${made[0]}`, { stringData: { a: 'b' } })).code, 200)
    await request('DELETE', `${DEFAULT}/secrets/${made[0]}`)
    await untilUsed('few', 'secrets', '4')
    t.equal((await request('POST', `${DEFAULT}/secrets`, secret)).code, 201)
    await request('DELETE', `${DEFAULT}/resourcequotas/few`)
    t.equal((await request('POST', `${DEFAULT}/secrets`, named('free'))).code, 201)
  })

  t.test('count custom kinds, and Pods that have not finished', async (t) => {
    await limit('kinds', { 'count/widgets.example.com': '1', pods: '1' })
    await request(
      'POST',
      '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
      crdOf('example.com', [versionOf(anything)]),
    )
    const widget = async (name) =>
      (
        await request(
          'POST',
          '/apis/example.com/v1/namespaces/default/widgets',
          widgetOf('example.com', {}, named(name)),
        )
      ).code
    await eventually('Widgets are served', async () => (await widget('a')) === 201)
    t.equal(await widget('b'), 403)
    await untilUsed('kinds', 'count/widgets.example.com', '1')

    const spec = { containers: [{ name: 'app', image: 'app' }] }
    const pod = async (name) => (await request('POST', `${DEFAULT}/pods`, named(name, { spec }))).code
    t.strictSame([await pod('a'), await pod('b')], [201, 403])
    await request('PATCH', `${DEFAULT}/pods/a/status`, { status: { phase: 'Succeeded' } })
    t.equal(await pod('b'), 201)
  })

  t.test('never refuse what the hub writes, so they keep no workload from its targets', async (t) => {
    const workspace = await hub.workspace()
    const { request } = workspace
    const hard = { 'count/serviceaccounts': '0', 'count/deliveries.cellplane.dev': '0' }
    const account = async (method = 'GET') => (await request(method, `${DEFAULT}/serviceaccounts/default`)).code
    await eventually('the account is there', async () => (await account()) === 200)
    await request('POST', `${DEFAULT}/resourcequotas`, named('none', { spec: { hard } }))
    await account('DELETE')
    const syncer = await fakeSyncer(workspace, 'edge')
    t.teardown(syncer.close)
    await syncer.join()
    await request(
      'POST',
      '/apis/scheduling.kcp.io/v1alpha1/placements',
      named('all', { apiVersion: 'scheduling.kcp.io/v1alpha1', kind: 'Placement', spec: {} }),
    )
    await request('POST', `${DEFAULT}/configmaps`, named('a'))
    await syncer.orderFor('ConfigMap', 'a')
    await t.resolves(eventually('the account is made again', async () => (await account()) === 200))
  })

  t.test('warn of what they do not enforce', async (t) => {
    const hard = { 'requests.cpu': '1', services: '3' }
    t.match(
      (await limit('cpu', hard)).headers.warning,
      'spec.hard: not enforced: requests.cpu; the hub limits only counts',
    )
    await untilUsed('cpu', 'services', '0')
    t.strictSame(await statusOf('cpu'), { hard, used: { services: '0' } })
    t.match((await limit('scoped', { pods: '0' }, { scopes: ['BestEffort'] })).headers.warning, 'a quota with scopes')
  })
})

t.test('the dispatcher', async (t) => {
  const limits = { seats: 4, queueLength: 100, queueBytes: 1000, waitMs: 1000 }

  t.test('shares out time, so a cheap request does not wait for a queue of costly ones', async (t) => {
    let now = 0
    let order = ''
    const dispatcher = new Dispatcher(limits, () => now)
    const run = async (share, cost) => {
      const leave = await dispatcher.enter(share, 'user', 0)
      order += share
      now += cost
      leave()
    }
    await Promise.all([...times(3, () => run('A', 30)), ...times(6, () => run('b', 10))])
    t.equal(order, 'AbbbAbbbA')
  })

  t.test('starts requests in groups only while they are cheap and their share is alone', async (t) => {
    let now = 0
    const dispatcher = new Dispatcher({ ...limits, seats: 100 }, () => now)
    const largestGroup = async (cost) => {
      let [running, most] = [0, 0]
      const run = async () => {
        const leave = await dispatcher.enter('a', 'user', 0)
        most = Math.max(most, ++running)
        await Promise.resolve()
        now += cost
        running--
        leave()
      }
      await Promise.all(times(60, run))
      await new Promise(setImmediate)
      return most
    }
    t.equal(await largestGroup(0.01), 1, 'a newcomer')
    now += 2000
    t.equal(await largestGroup(0.01), 16)
    await largestGroup(5)
    t.equal(await largestGroup(5), 1, 'costly ones')
    await largestGroup(0.01)
    ;(await dispatcher.enter('b', 'user', 0))()
    t.equal(await largestGroup(0.01), 1, 'after another share has asked')
  })

  t.test('makes room for many users who each ask little, up to a bound', async (t) => {
    const dispatcher = new Dispatcher({ ...limits, queueLength: 3 }, () => 0)
    const ask = (i) => dispatcher.enter('a', `user-${i % 5}`, 0, 2).then((leave) => leave())
    const outcomes = await Promise.allSettled(times(10, ask))
    t.match(
      outcomes.filter(({ status }) => status === 'rejected'),
      { length: 1, 0: { reason: { message: /at most 9/ } } },
    )
  })

  t.test("bounds a share's seats and queue, and sheds the user who asks for most", async (t) => {
    let now = 0
    const dispatcher = new Dispatcher({ ...limits, queueLength: 3 }, () => now)
    const seated = []
    for (let i = 0; i < limits.seats; i++) seated.push(await dispatcher.enter('a', 'greedy', 0))
    const outcomes = []
    const ask = (user, bytes = 0) =>
      dispatcher.enter('a', user, bytes).then(
        (leave) => (outcomes.push(user), leave()),
        (error) => outcomes.push(`${user} ${error.code} ${error.message.split(': ')[1]}`),
      )
    const asked = [ask('large', 1001), ...times(3, () => ask('greedy')), ask('modest')]
    ;(await dispatcher.enter('b', 'other', 0))()
    t.strictSame(outcomes.splice(0), ['large 429 at most 1000 bytes of them may wait', 'greedy 429 at most 3 may wait'])
    seated.pop()()
    await Promise.all(asked)
    t.strictSame(outcomes.splice(0), ['greedy', 'modest', 'greedy'])

    const late = ask('late')
    now += 1001
    await late
    t.strictSame(outcomes, ['late 429 none waits longer than 1000 ms'])
  })
})

t.test('a top-level workspace that uses up its share stalls nobody else', async (t) => {
  const hub = await hubFor(t, { requestLimits: { seats: 1, queueLength: 2, watches: 2 } })
  const busy = await hub.workspace()
  const child = await hub.workspace('child', busy.path)
  const quiet = await hub.workspace()
  const exported = await exportWidgets(busy.request, widgetSchema('example.com'))
  const syncer = await fakeSyncer(busy, 'edge')
  t.teardown(syncer.close)

  const watch = ({ path }) => hub.open('GET', `/clusters/${path}${DEFAULT}/secrets?watch=1`)
  const watches = [await watch(busy), await watch(child), await watch(busy), await watch(quiet)]
  t.strictSame(
    watches.map(({ statusCode }) => statusCode),
    [200, 200, 429, 200],
  )
  t.equal((await busy.request('GET', DEFAULT)).code, 200, 'watches hold no seat')
  watches[0].body.destroy()
  await eventually('an ended watch makes room', async () => (await watch(busy)).statusCode === 200)

  const fairness = new Fairness({ seats: 1, queueLength: 1 })
  const take = ({ id }, name, verb) =>
    fairness.turnOf(hub.client.registry, { request: {}, user: { name, target: {} } }).take(id, verb)
  const fill = async (verb) => {
    await take(busy, 'a', verb)
    return Promise.race(times(18, () => take(child, 'b', verb)))
  }
  await t.rejects(fill('get'), { code: 429 })
  await t.resolves(take(quiet, 'a', 'get'))
  await t.rejects(fill('heartbeat'), { code: 429 }, "heartbeats pass the syncers' full queue, but have a limit too")
  await t.resolves(take(quiet, 'a', 'heartbeat'))

  const { store } = hub.client.registry
  const list = store.list.bind(store)
  let open, onSeated
  const gate = new Promise((resolve) => (open = resolve))
  const seated = new Promise((resolve) => (onSeated = resolve))
  store.list = async (prefix, options) => {
    if (prefix.startsWith('core/limitranges/')) await (onSeated(), gate)
    return list(prefix, options)
  }
  const slow = busy.request('GET', `${DEFAULT}/limitranges`)
  await seated
  const waiting = times(3, () => child.request('GET', DEFAULT))
  t.hasStrict(await Promise.race(waiting), {
    code: 429,
    headers: { 'retry-after': '1' },
    body: { reason: 'TooManyRequests', message: "too many requests for this workspace's share: at most 2 may wait" },
  })
  const asProvider = `${new URL(exported.status.virtualWorkspaces[0].url).pathname}/clusters/*/apis`
  t.equal((await hub.request('GET', asProvider)).code, 429, "a provider draws on the share of its export's workspace")
  const others = [quiet.request('GET', DEFAULT), hub.request('GET', '/readyz'), syncer.heartbeat()]
  t.strictSame(
    (await Promise.all(others)).map(({ code }) => code),
    [200, 200, 200],
  )
  const stranger = await hub.request('GET', `/clusters/${busy.path}${DEFAULT}`, undefined, {
    'impersonate-user': 'eve',
  })
  t.equal(stranger.code, 403, 'a stranger learns nothing of the share')
  open()
  t.strictSame((await Promise.all([slow, ...waiting])).map(({ code }) => code).sort(), [200, 200, 200, 429])
})

t.test('encryption at rest', async (t) => {
  const dataDir = scratchDir('hub')
  const encryptionKeyFile = join(scratchDir(), 'keys')
  const [first, second] = times(2, () => randomBytes(32).toString('base64'))
  const start = (...keys) => {
    writeFileSync(encryptionKeyFile, keys.join('\n'), { mode: 0o600 })
    return startTestHub({ dataDir, encryptionKeyFile })
  }
  const folder = join(dataDir, 'store')
  const onDisk = (...texts) =>
    texts.filter((text) => readdirSync(folder).some((file) => readFileSync(join(folder, file)).includes(text)))
  const [replaced, earlier, later, harmless] = times(4, randomText)
  const valueIn = async (hub) => (await hub.request('GET', `${DEFAULT}/secrets/a`)).body.data.key

  let hub = await startTestHub({ dataDir })
  await hub.request('POST', `${DEFAULT}/secrets`, named('a', { data: { key: replaced } }))
  await hub.request('PATCH', `${DEFAULT}/secrets/a`, { data: { key: earlier } })
  const { tokenKey } = JSON.parse((await hub.client.registry.store.get('identity')).value)
  await hub.stop()
  t.strictSame(
    onDisk(replaced, earlier, tokenKey),
    [replaced, earlier, tokenKey],
    'without a key, all is there to read',
  )

  hub = await start(first)
  t.equal(await valueIn(hub), earlier)
  const syncer = await fakeSyncer(hub, 'edge')
  await syncer.join()
  const placement = named('all', { apiVersion: 'scheduling.kcp.io/v1alpha1', kind: 'Placement' })
  await hub.request('POST', '/apis/scheduling.kcp.io/v1alpha1/placements', placement)
  await hub.request('PATCH', `${DEFAULT}/secrets/a`, { data: { key: later } })
  await eventually('the Secret is delivered', async () => JSON.stringify(await syncer.orders()).includes(later))
  await hub.request('POST', `${DEFAULT}/configmaps`, named('b', { data: { key: harmless } }))
  await syncer.close()
  await hub.stop()
  t.strictSame(onDisk(replaced, earlier, later, tokenKey, harmless), [harmless], 'in no object, body or history')

  await t.rejects(startTestHub({ dataDir }), {
    message: 'the store is encrypted; name its key file with --encryption-key-file',
  })
  await t.rejects(start(second), /^the key file lacks the key \w{16}, which the store is encrypted with; put it back/)
  await t.rejects(
    startTestHub({ dataDir, encryptionKeyFile: join(dataDir, 'none') }),
    /none: it does not exist; make one/,
  )

  await (await start(second, first)).stop()
  hub = await start(second)
  t.equal(await valueIn(hub), later, 'after one start with both keys, the old one can go')
  await hub.stop()
})

t.test('the audit log', async (t) => {
  const path = join(scratchDir(), 'logs', 'audit.log')
  const hub = await hubFor(t, { auditLog: { path } })
  const home = await hub.workspace()
  const { request, path: workspace } = home
  const [value, token] = times(2, () => randomBytes(24).toString('hex'))
  const outsider = requesterFor({ url: hub.url, ca: hub.endpoint.ca, token }, { http2: true })
  t.teardown(outsider.close)
  const eventOf = async (answer) => {
    const id = (await answer).headers['audit-id']
    return eventually('it is logged', () =>
      linesOf(path)
        .map((line) => JSON.parse(line))
        .find(({ auditID }) => auditID === id),
    )
  }

  const secret = named('a', { stringData: { key: value } })
  const created = await eventOf(request('POST', `${DEFAULT}/secrets?fieldManager=me`, secret, { 'user-agent': 'tap' }))
  const { auditID, requestReceivedTimestamp, stageTimestamp, ...rest } = created
  t.match(
    [requestReceivedTimestamp, stageTimestamp],
    times(2, () => /^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}Z$/),
  )
  t.strictSame(rest, {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'Metadata',
    stage: 'ResponseComplete',
    requestURI: `/clusters/${workspace}${DEFAULT}/secrets?fieldManager=me`,
    verb: 'create',
    user: { username: 'cellplane-admin', groups: ['system:masters', 'system:authenticated'] },
    sourceIPs: ['127.0.0.1'],
    userAgent: 'tap',
    objectRef: { resource: 'secrets', namespace: 'default', name: 'a', apiVersion: 'v1' },
    responseStatus: { metadata: {}, code: 201 },
    annotations: { 'cellplane.dev/workspace': workspace },
  })
  t.hasStrict(await eventOf(request('GET', `${DEFAULT}/secrets/a`, undefined, { 'impersonate-user': 'eve' })), {
    user: { username: 'cellplane-admin' },
    impersonatedUser: { username: 'eve' },
    responseStatus: { code: 403, reason: 'Forbidden' },
  })
  const asAccount = { 'impersonate-user': 'system:serviceaccount:default:default' }
  t.strictSame((await eventOf(request('GET', DEFAULT, undefined, asAccount))).impersonatedUser.extra, {
    'cellplane.dev/made-in': [home.id],
  })

  const syncer = await fakeSyncer(home, 'edge')
  t.teardown(syncer.close)
  const beat = await syncer.heartbeat()
  const { metadata } = (await request('GET', '/apis/workload.kcp.io/v1alpha1/synctargets/edge')).body
  const encoded = `/services/syncer/${home.id}/edge/${encodeURIComponent(metadata.uid + syncerPaths.orders)}`
  t.hasStrict(await eventOf(hub.request('GET', encoded)), { verb: 'list', objectRef: { resource: 'deliveries' } })
  t.strictSame([beat.code, linesOf(path).filter((line) => line.includes(beat.headers['audit-id']))], [200, []])

  const refused = await eventOf(outsider.request('GET', `${DEFAULT}/secrets?access_token=${token}`))
  t.strictSame([refused.user, refused.verb, refused.responseStatus.code], [{}, 'list', 401])
  const invalid = request('PATCH', `${DEFAULT}/secrets/a`, { metadata: { labels: { a: `${value}!` } } })
  t.match((await invalid).body.message, value)
  t.strictSame((await eventOf(invalid)).responseStatus, {
    metadata: {},
    status: 'Failure',
    reason: 'Invalid',
    code: 422,
  })
  t.hasStrict(await eventOf(hub.open('GET', `${DEFAULT}/secrets?watch=1`)), { stage: 'RequestReceived', verb: 'watch' })

  t.notMatch(readFileSync(path, 'utf8'), new RegExp(`${value}|${token}`))
  t.equal(statSync(path).mode & 0o777, 0o600)
  await t.rejects(startTestHub({ auditLog: { path: hub.dataDir } }), /^cannot write the audit log .*EISDIR/)
})

t.test("the audit log's file", async (t) => {
  const logs = []
  const log = createLogger((line) => logs.push(line))

  t.test('is rotated by size', async (t) => {
    const path = join(scratchDir(), 'audit.log')
    const file = new LogFile({ path, maxBytes: 4, backups: 2 }, log)
    for (const line of 'abcdefg') file.append(line)
    await file.close()
    t.strictSame(
      ['.2', '.1', ''].map((suffix) => linesOf(path + suffix)),
      [
        ['b', 'c'],
        ['d', 'e'],
        ['f', 'g'],
      ],
    )
    t.notOk(existsSync(`${path}.3`))
  })

  t.test('drops what outruns it', async (t) => {
    const path = join(scratchDir(), 'audit.log')
    const file = new LogFile({ path }, log)
    for (let i = 0; i < 12; i++) file.append('x'.repeat(1 << 20))
    await file.close()
    t.equal(linesOf(path).length, 9)
    t.match(logs.splice(0), [/ERROR audit events are being dropped .*too slow/, /written again dropped=3/])
  })

  t.test('outlasts a full disk', { skip: !existsSync('/dev/full') }, async (t) => {
    const path = join(scratchDir(), 'audit.log')
    symlinkSync('/dev/full', path)
    const file = new LogFile({ path }, log)
    file.append('lost')
    t.match(await eventually('it says so', () => logs.shift()), /audit events are being dropped .*ENOSPC/)
    rmSync(path)
    file.append('kept')
    await file.close()
    t.strictSame(linesOf(path), ['kept'])
    t.match(logs.splice(0), [/written again dropped=1/])
  })
})
