import { statSync } from 'node:fs'
import { createAuthority, issueClientCertificate } from '../../src/auth/pki/index.js'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { requesterFor } from '../support/requester.js'
import t from '../support/tap.js'

const WORKSPACES = '/apis/tenancy.kcp.io/v1alpha1/workspaces'
const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'
const hub = await startTestHub()
t.teardown(hub.stop)

t.test('nothing but health and version is anonymous', async (t) => {
  const forged = await issueClientCertificate(await createAuthority(), { user: 'admin', groups: ['system:masters'] })
  const strangers = {
    nobody: {},
    'a made-up token': { token: 'a.b.c' },
    "another CA's certificate": { clientCertificate: forged },
  }
  for (const [who, credentials] of Object.entries(strangers)) {
    const { request, close } = requesterFor({ url: hub.url, ca: hub.endpoint.ca, ...credentials })
    t.teardown(close)
    const codes = (...paths) => Promise.all(paths.map(async (path) => (await request('GET', path)).code))
    t.strictSame(await codes('/readyz', '/livez', '/healthz', '/version'), [200, 200, 200, 200], who)
    const closed = ['/', '/api', '/openapi/v3', CONFIG_MAPS, '/clusters/*/api/v1/secrets', '/services/syncer/a/b/c']
    t.strictSame(
      await codes(...closed),
      closed.map(() => 401),
      who,
    )
  }
  t.equal(statSync(hub.kubeconfig).mode & 0o777, 0o600)
})

t.test('workspaces nest, keep their objects apart, and answer to path and id', async (t) => {
  const org = await hub.workspace('org')
  const team = await hub.workspace('team', 'root:org')
  await org.request('POST', CONFIG_MAPS, { metadata: { name: 'where' }, data: { is: 'org' } })
  await team.request('POST', CONFIG_MAPS, { metadata: { name: 'where' }, data: { is: 'team' } })
  const where = async (prefix) => (await hub.request('GET', `${prefix}${CONFIG_MAPS}/where`)).body.data?.is
  t.strictSame(
    await Promise.all(['', '/clusters/root:org', '/clusters/root:org:team', `/clusters/${team.id}`].map(where)),
    [undefined, 'org', 'team', 'team'],
  )

  const { body } = await hub.request('GET', '/clusters/*/api/v1/configmaps?fieldSelector=metadata.name=where')
  t.strictSame(Object.fromEntries(body.items.map((it) => [it.metadata.annotations['kcp.io/cluster'], it.data.is])), {
    [org.id]: 'org',
    [team.id]: 'team',
  })
  t.equal((await hub.request('POST', `/clusters/*${CONFIG_MAPS}`, { metadata: { name: 'x' } })).code, 405)
  t.equal((await hub.request('GET', `/clusters/root:nope${CONFIG_MAPS}`)).code, 404)
  t.equal(
    (await hub.request('PATCH', `${WORKSPACES}/org`, { spec: { cluster: team.id } })).code,
    422,
    'the id is fixed',
  )
})

t.test('deleting a workspace removes all below it, and says what it waits for', async (t) => {
  const doomed = await hub.workspace('doomed')
  const child = await hub.workspace('child', doomed.path)
  await child.request('POST', CONFIG_MAPS, { metadata: { name: 'held', finalizers: ['example.com/hold'] } })
  await hub.request('DELETE', `${WORKSPACES}/doomed`)

  const waiting = await eventually('it waits', async () => {
    const { conditions } = (await hub.request('GET', `${WORKSPACES}/doomed`)).body.status
    return conditions.find(({ message }) => message === 'waiting for workspaces/child')
  })
  t.equal(waiting.type, 'WorkspaceContentDeleted')
  t.equal((await doomed.request('POST', '/api/v1/namespaces', { metadata: { name: 'late' } })).code, 403)

  await child.request('PATCH', `${CONFIG_MAPS}/held`, { metadata: { finalizers: null } })
  await eventually('it is gone', async () => (await hub.request('GET', `${WORKSPACES}/doomed`)).code === 404)
  const { entries } = await hub.client.registry.store.list('')
  t.strictSame(
    entries.map(({ key }) => key).filter((key) => key.includes(doomed.id) || key.includes(child.id)),
    [],
  )
  t.not((await hub.workspace('doomed')).id, doomed.id, 'its name starts afresh')
})

t.test('a restart keeps the CA, and a new external URL gets a certificate from it', async (t) => {
  const first = await startTestHub()
  await first.workspace('kept')
  await first.stop()
  const second = await startTestHub({
    dataDir: first.dataDir,
    listen: { host: '127.0.0.2', port: first.port },
    externalUrl: `https://127.0.0.2:${first.port}`,
  })
  t.teardown(second.stop)
  const { request, close } = requesterFor({ ...first.endpoint, url: second.url })
  t.teardown(close)
  const url = `https://127.0.0.2:${first.port}/clusters/root:kept`
  t.ok(
    await eventually('the URL follows', async () => (await request('GET', `${WORKSPACES}/kept`)).body.spec.URL === url),
  )
})
