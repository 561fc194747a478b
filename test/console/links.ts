import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { mock } from 'node:test'
import type { Test } from 'tap'
import { consoleLinksPath } from '../../apis/cellplane/console.js'
import { cellplaneFor } from '../support/cli.js'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { scratchDir } from '../support/process.js'
import { requesterFor } from '../support/requester.js'
import { account, grant, must, TARGETS } from '../support/users.js'
import { linkCode, signIn, spend } from './sign-in.js'

const MINUTE_MS = 60_000

async function later<T>(ms: number, work: () => Promise<T>): Promise<T> {
  const now = Date.now
  const clock = mock.method(Date, 'now', () => now() + ms)
  return work().finally(() => clock.mock.restore())
}

export function linkCases(t: Test, hub, auditPath: string): void {
  const { store } = hub.routes.registry
  const reads = async (token: string, workspace?: string) => (await hub.as(token, workspace)('GET', TARGETS)).code
  const waiting = async () => (await store.list('console-links/')).entries

  t.test('`cellplane ui` prints a link that signs in once, and whose secrets are kept nowhere', async (t) => {
    const printed = await cellplaneFor(hub.kubeconfig)('ui')
    const [, page, code] = /^(\S+)#sign-in=([\w-]{32})\n$/.exec(printed)
    t.equal(page, `${hub.url}/ui/`)
    const stored = (await waiting()).map(({ key, value }) => key + value).join()
    const answers = await Promise.all([1, 2, 3, 4].map(() => spend(hub, code)))
    t.strictSame(answers.map(({ code }) => code).sort(), [201, 401, 401, 401])
    const { body: session, headers } = answers.find(({ code }) => code === 201)
    t.match(session, { user: 'cellplane-admin', workspace: 'root', top: 'root' })
    t.equal(headers['cache-control'], 'no-store')
    t.equal(await reads(session.token), 200)
    const audit = await eventually('the read is audited', () => {
      const text = readFileSync(auditPath, 'utf8')
      return text.includes('/synctargets') && text
    })
    t.match(audit, consoleLinksPath('root'))
    for (const text of [stored, audit, hub.logs.join()]) t.notOk(text.includes(code) || text.includes(session.token))
  })

  t.test('a link lasts 10 minutes, and a session 8 hours', async (t) => {
    const [early, late] = [await linkCode(hub.request), await linkCode(hub.request)]
    const { token } = (await later(9 * MINUTE_MS, () => spend(hub, early))).body
    t.equal((await later(10 * MINUTE_MS, () => spend(hub, late))).code, 401)
    t.equal(await later(479 * MINUTE_MS, () => reads(token)), 200)
    t.equal(await later(480 * MINUTE_MS, () => reads(token)), 401)
  })

  t.test('unused links do not pile up', async (t) => {
    const anns = await linkCode(hub.as('ann'))
    const codes = []
    while (codes.length < 12) codes.push(await linkCode(hub.as('bob')))
    t.equal((await waiting()).length, 11)
    const outcomes = await Promise.all([codes[1], codes[2], anns].map(async (code) => (await spend(hub, code)).code))
    t.strictSame(outcomes, [401, 201, 201])
    await later(10 * MINUTE_MS, () => linkCode(hub.as('ann')))
    t.equal((await waiting()).length, 1)
  })

  t.test("a session has its viewer's rights as they are now, and ends with the viewer's token", async (t) => {
    const home = await hub.workspace()
    const robot = await account(home.request, 'robot', { expirationSeconds: 600 })
    const { token, expiresAt, top } = await signIn(hub, hub.as(robot.token), home.path)
    t.ok(Date.parse(expiresAt) <= Date.now() + 10 * MINUTE_MS)
    t.equal(top, home.path)
    t.equal(await reads(token, home.path), 403)
    await grant(home.request, robot.subject, 'view')
    t.strictSame([await reads(token, home.path), await reads(token, 'root')], [200, 403])
    const watch = await hub.as(token, home.path).open('GET', `${TARGETS}?watch=true`)
    t.equal(watch.statusCode, 200)
    await must(home.request, 'DELETE', robot.path)
    await watch.body.text()
    t.equal(await reads(token, home.path), 401)
  })

  t.test('a session ends when its static token has left the file', async (t) => {
    const tokenFile = join(scratchDir('tokens'), 'tokens.csv')
    const dataDir = scratchDir('hub')
    const run = async (lines: string, work) => {
      writeFileSync(tokenFile, lines)
      const own = await startTestHub({ dataDir, authentication: { tokenFile } })
      const stranger = requesterFor({ url: own.url, ca: own.endpoint.ca })
      const as = (token) => (method, path) =>
        stranger.request(method, path, undefined, { authorization: `Bearer ${token}` })
      return work(own, as).finally(() => stranger.close().then(own.stop))
    }
    const [kept, removed] = ['a', 'b'].map((name) => `${name},${name},${name},system:masters\n`)
    const sessions = await run(kept + removed, (own, as) => Promise.all([signIn(own, as('a')), signIn(own, as('b'))]))
    const answers = await run(kept, (_, as) => Promise.all(sessions.map(({ token }) => as(token)('GET', TARGETS))))
    t.strictSame(
      answers.map(({ code }) => code),
      [200, 401],
    )
  })

  t.test('a session cannot be turned into more', async (t) => {
    const { token } = await signIn(hub, hub.request)
    const secrets = await hub.as(token)('GET', '/api/v1/secrets')
    t.match(secrets, { code: 403, body: { message: /reads only what the console shows/ } })
    t.equal((await hub.as(token)('POST', consoleLinksPath('root'))).code, 403)
    t.equal((await hub.as(token, 'root', { 'impersonate-user': 'ann' })('GET', TARGETS)).code, 403)
    t.equal((await hub.as(token)('GET', '/metrics')).code, 403)
    const review = await must(hub.request, 'POST', '/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token } })
    t.notOk(review.status.authenticated)
    t.equal(await reads(`${token.slice(0, -8)}AAAAAAAA`), 401)
    const disguised = await hub.request('POST', consoleLinksPath('root'), {}, { 'impersonate-user': 'ann' })
    t.match(disguised, { code: 400, body: { message: /impersonating/ } })
  })

  t.test("a cell provider's session reads its target, and writes nothing", async (t) => {
    const { id, request } = await hub.workspace()
    const path = `${TARGETS}/edge`
    const target = { apiVersion: 'workload.kcp.io/v1alpha1', kind: 'SyncTarget', metadata: { name: 'edge' } }
    const before = await must(request, 'POST', TARGETS, { ...target, spec: { cells: { zone: 'a' } } })
    await grant(request, 'ann', [
      { verbs: ['patch'], apiGroups: ['workload.kcp.io'], resources: ['synctargets/cells'] },
    ])
    const session = hub.as((await signIn(hub, hub.as('ann'), id)).token, id)
    const apply = { 'content-type': 'application/apply-patch+yaml' }
    t.equal((await session('PATCH', `${path}?fieldManager=x`, { ...target, spec: { cells: {} } }, apply)).code, 403)
    const { metadata, spec } = await must(session, 'GET', path)
    t.strictSame(spec, before.spec)
    t.notMatch(JSON.stringify(metadata.managedFields), 'ann/x')
  })

  t.test('/ui serves its own files and nothing else', async (t) => {
    const anyone = hub.as()
    t.match(await anyone('GET', '/ui'), { code: 302, headers: { location: 'ui/' } })
    for (const path of ['absent', '..%2F..%2Fpackage.json', 'constructor', 'main.js/x'])
      t.equal((await anyone('GET', `/ui/${path}`)).code, 404, path)
    t.equal((await anyone('POST', '/ui/')).code, 405)
    t.equal((await anyone('GET', '/ui/session')).code, 405)
    t.equal((await anyone('POST', '/ui/session')).code, 401)
  })
}
