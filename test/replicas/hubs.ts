import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Test } from 'tap'
import { linkCode, spend } from '../console/sign-in.js'
import { anything, crdOf, versionOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import { bindWidgets, exportWidgets, pathOf, widgetSchema, widgetsOf } from '../support/exports.js'
import { startTestHub, type TestHub } from '../support/hub.js'
import { scratchDir } from '../support/process.js'
import { requesterFor } from '../support/requester.js'
import { account, grant, must, TARGETS } from '../support/users.js'
import { standingBy } from './crew.js'
import { newPrefix, openFor } from './open.js'
import { startWire } from './wire.js'

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'
const SECRETS = '/api/v1/namespaces/default/secrets'
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const named = (name: string, rest = {}) => ({ metadata: { name }, ...rest })
const leads = ({ logs }: TestHub) => /replica leads/.test(logs.findLast((line) => /replica.* leads/.test(line)) ?? '')

function keyFile(...keys: string[]): string {
  const file = join(scratchDir('keys'), 'keys')
  writeFileSync(file, keys.join('\n'), { mode: 0o600 })
  return file
}

export async function hubCases(t: Test, url: string): Promise<void> {
  const etcd = { urls: [url], prefix: newPrefix() }
  const key = randomBytes(32).toString('base64')
  const start = async (options = {}) => {
    const hub = await startTestHub({ etcd, encryptionKeyFile: keyFile(key), ...options })
    t.teardown(hub.stop)
    return hub
  }
  const wires = [await startWire(t, url), await startWire(t, url)]
  const pair = await Promise.all(wires.map((wire) => start({ etcd: { ...etcd, urls: [wire.url] } })))
  const [leader, follower] = leads(pair[0]) ? pair : pair.toReversed()
  const wireOf = (hub: TestHub) => wires[pair.indexOf(hub)]

  t.test('replicas that start together share their keys, and one leads', async (t) => {
    t.equal(leader.endpoint.ca, follower.endpoint.ca)
    t.strictSame([leads(leader), leads(follower)], [true, false])
    const workspace = await follower.workspace()
    t.equal((await workspace.request('POST', CONFIG_MAPS, named('a'))).code, 201)
  })

  t.test("a console's link signs in once, at any replica, and its session is good at all", async (t) => {
    wireOf(follower).delayMs = 100
    t.teardown(() => void (wireOf(follower).delayMs = 0))
    const code = await linkCode(leader.request)
    const { token } = (await spend(follower, code)).body
    t.equal((await spend(leader, code)).code, 401)
    for (const { endpoint } of pair) {
      const { request, close } = requesterFor({ ...endpoint, clientCertificate: undefined, token })
      t.equal((await request('GET', TARGETS).finally(close)).code, 200)
    }
    wireOf(follower).delayMs = 0
    const raced = await linkCode(leader.request)
    const answers = await Promise.all([...pair, ...pair].map((hub) => spend(hub, raced)))
    t.strictSame(answers.map(({ code }) => code).sort(), [201, 401, 401, 401])
  })

  t.test('a replica that hears late shows what the other has answered', async (t) => {
    const { token, subject, path } = await account(leader.request, 'reader')
    const user = requesterFor({ ...follower.endpoint, clientCertificate: undefined, token })
    t.teardown(user.close)
    const read = async () => (await user.request('GET', `${CONFIG_MAPS}/late`)).code
    wireOf(follower).delayMs = 40
    t.teardown(() => void (wireOf(follower).delayMs = 0))
    t.equal(await read(), 403)
    const binding = await grant(leader.request, subject, 'view')
    t.equal(await read(), 404)
    await must(leader.request, 'POST', CONFIG_MAPS, named('late'))
    t.equal(await read(), 200)
    await must(leader.request, 'DELETE', binding)
    t.equal(await read(), 403)
    await must(leader.request, 'DELETE', path)
    t.equal(await read(), 401)

    const widgets = '/apis/late.example.com/v1/namespaces/default/widgets'
    t.equal((await follower.request('GET', widgets)).code, 404)
    await must(leader.request, 'POST', CRDS, crdOf('late.example.com', [versionOf(anything)]))
    await eventually('the CRD', async () => (await leader.request('GET', widgets)).code === 200)
    t.equal((await follower.request('GET', widgets)).code, 200)
  })

  t.test('it also knows at once what is bound, and how far a provider reaches', async (t) => {
    const [provider, consumer] = [await leader.workspace(), await leader.workspace()]
    const claim = { resource: 'configmaps', verbs: ['get'] }
    const { status } = await exportWidgets(provider.request, widgetSchema('example.com'), { permissionClaims: [claim] })
    const endpoint = `${new URL(status.virtualWorkspaces[0].url).pathname}/clusters/${consumer.id}`
    const widgets = widgetsOf(consumer.request, 'example.com')
    const paths = [`/clusters/${consumer.path}${widgets.path}`, endpoint + widgets.path, `${endpoint}${CONFIG_MAPS}/a`]
    const codes = () => Promise.all(paths.map(async (path) => (await follower.request('GET', path)).code))
    await must(consumer.request, 'POST', CONFIG_MAPS, named('a'))
    wireOf(follower).delayMs = 40
    t.teardown(() => void (wireOf(follower).delayMs = 0))
    t.strictSame(await codes(), [404, 403, 403])

    const permissionClaims = [{ ...claim, state: 'Accepted', selector: { matchAll: true } }]
    await bindWidgets(consumer.request, provider.path, { permissionClaims })
    t.strictSame(await codes(), [200, 200, 200])
    await must(consumer.request, 'PATCH', pathOf('APIBinding', 'widgets'), { spec: { permissionClaims: null } })
    t.strictSame(await codes(), [200, 200, 403])
    await must(consumer.request, 'DELETE', pathOf('APIBinding', 'widgets'))
    await widgets.untilUnserved()
    t.strictSame(await codes(), [404, 403, 403])
  })

  t.test('a replica that stands by reads a large store once', standingBy)

  t.test('a paged list and a watch go on at the other replica', async (t) => {
    const { path } = await leader.workspace()
    const maps = `/clusters/${path}${CONFIG_MAPS}`
    for (const name of ['a', 'b']) await must(leader.request, 'POST', maps, named(name))
    const { metadata } = await must(leader.request, 'GET', `${maps}?limit=1`)
    await must(leader.request, 'DELETE', `${maps}/b`)
    const { items } = await must(follower.request, 'GET', `${maps}?continue=${encodeURIComponent(metadata.continue)}`)
    t.strictSame(
      items.map((item) => item.metadata.name),
      ['b'],
    )
    const { body } = await follower.open('GET', `${maps}?watch=1&resourceVersion=${metadata.resourceVersion}`)
    const [line] = await once(body, 'data')
    t.match(JSON.parse(String(line)), { type: 'DELETED', object: named('b') })
  })

  t.test('a quota holds exactly, whichever replicas are asked at once', async (t) => {
    const inside = `/clusters/${(await leader.workspace()).path}/api/v1/namespaces/default`
    await must(leader.request, 'POST', `${inside}/resourcequotas`, named('q', { spec: { hard: { secrets: '5' } } }))
    wireOf(follower).delayMs = 10
    t.teardown(() => void (wireOf(follower).delayMs = 0))
    const answers = await Promise.all(
      Array.from({ length: 16 }, (_, index) =>
        pair[index % 2].request('POST', `${inside}/secrets`, named(`s${index}`)),
      ),
    )
    t.strictSame(answers.map(({ code }) => code).sort(), [...Array(5).fill(201), ...Array(11).fill(403)])
  })

  t.test('Secrets and keys are encrypted in etcd', async (t) => {
    const data = { password: Buffer.from('swordfish').toString('base64') }
    await leader.request('POST', SECRETS, named('s', { data }))
    t.strictSame((await follower.request('GET', `${SECRETS}/s`)).body.data, data)
    const atRest = (await (await openFor(t, etcd)).list('')).entries.map(({ value }) => value).join()
    t.match(atRest, 'kube-system')
    t.notMatch(atRest, new RegExp(`${data.password}|PRIVATE KEY`))
  })

  t.test('a leader that is cut off ends its watches and hands over, and comes back', async (t) => {
    const { metadata } = await must(leader.request, 'GET', CONFIG_MAPS)
    const { body } = await leader.open('GET', `${CONFIG_MAPS}?watch=1&resourceVersion=${metadata.resourceVersion}`)
    wireOf(leader).cut()
    await body.text()
    await eventually('the other to lead alone', () => leads(follower) && !leads(leader))
    await follower.workspace()
    t.match(await leader.request('GET', '/readyz'), { code: 503, body: { message: /etcd cannot be reached$/ } })
    wireOf(leader).mend()
    await eventually('it is ready', async () => (await leader.request('GET', '/readyz')).code === 200)
    await follower.stop()
    await leader.workspace()
    t.ok(leads(leader))
  })

  t.test('a replica stops once another has changed the encryption key', async (t) => {
    const next = await start({ encryptionKeyFile: keyFile(randomBytes(32).toString('base64'), key) })
    await eventually('it is not ready', async () => (await leader.request('GET', '/readyz')).code === 503)
    t.equal((await leader.request('POST', SECRETS, named('with-old-key'))).code, 503)
    t.match((await next.request('GET', SECRETS)).body.items, { length: 1, 0: named('s') })
  })
}
