import { createInterface } from 'node:readline'
import { bindWidgets, exportWidgets, pathOf, widgetSchema, widgetsOf } from '../support/exports.js'
import { grant, must } from '../support/users.js'

const GROUP = 'example.com'
const WIDGETS = `/apis/${GROUP}/v1/widgets`
const MAPS = '/api/v1/namespaces/default/configmaps'
const namesIn = ({ items }) => items.map(({ metadata }) => metadata.name).sort()

/** An export with bob as its provider, and his requests by the consumer's workspace. */
async function providing(hub, spec = {}, verbs = ['*'], workspace = undefined) {
  const provider = workspace ?? (await hub.workspace())
  const { status } = await exportWidgets(provider.request, widgetSchema(GROUP), spec)
  await grant(provider.request, 'bob', [{ apiGroups: ['apis.kcp.io'], resources: ['apiexports/content'], verbs }])
  const base = new URL(status.virtualWorkspaces[0].url).pathname
  const into =
    (cluster, user = 'bob') =>
    (method, path, body?) =>
      hub.as(user)(method, `${base}/clusters/${cluster}${path}`, body)
  async function watch(path) {
    const { body } = await hub.as('bob').open('GET', `${base}/clusters/*${path}`)
    const lines = createInterface(body)[Symbol.asyncIterator]()
    return async () => JSON.parse((await lines.next()).value)
  }
  async function consumer(name, bindingSpec = {}) {
    const workspace = await hub.workspace()
    await bindWidgets(workspace.request, provider.path, bindingSpec)
    await widgetsOf(workspace.request, GROUP).create(name)
    return workspace
  }
  return { provider, status, into, watch, consumer }
}

export const providerCases = {
  async 'a provider sees just the workspaces that are bound to its export, even if another has its identity'(t, hub) {
    const { provider, status, into, watch, consumer } = await providing(hub)
    const one = await consumer('one')
    const copycat = await hub.workspace()
    const { data } = await must(provider.request, 'GET', '/api/v1/namespaces/kcp-system/secrets/widgets')
    await must(copycat.request, 'POST', '/api/v1/namespaces/default/secrets', { metadata: { name: 'id' }, data })
    const copy = await providing(
      hub,
      { identity: { secretRef: { namespace: 'default', name: 'id' } } },
      ['list'],
      copycat,
    )
    t.equal(copy.status.identityHash, status.identityHash)
    const other = await copy.consumer('other')

    const listed = await must(into('*'), 'GET', WIDGETS)
    t.strictSame(namesIn(listed), ['one'])
    t.equal(listed.items[0].metadata.annotations['kcp.io/cluster'], one.id)
    t.strictSame(namesIn(await must(copy.into('*'), 'GET', WIDGETS)), ['other'])
    t.strictSame((await into(other.id)('GET', WIDGETS)).body, (await into('absent')('GET', WIDGETS)).body)
    t.equal((await into(other.id)('GET', WIDGETS)).code, 403)
    t.equal((await into('*', 'ann')('GET', WIDGETS)).code, 403)
    t.equal((await widgetsOf(copy.into(other.id), GROUP).post('b')).code, 403, 'each verb is a right of its own')
    t.equal((await into('*')('GET', '/api/v1/secrets')).code, 404)
    t.equal((await into(one.id)('GET', '/api/v1/secrets')).code, 403)
    t.strictSame(
      (await must(into('*'), 'GET', '/apis')).groups.map(({ name }) => name),
      ['apis.kcp.io', GROUP],
    )
    t.equal((await must(into('*'), 'GET', pathOf('APIBinding'))).items.length, 1)
    t.equal((await into(one.id)('DELETE', pathOf('APIBinding', 'widgets'))).code, 403)

    const since = `${WIDGETS}?watch=1&resourceVersion=${listed.metadata.resourceVersion}`
    const next = await watch(since)
    await widgetsOf(other.request, GROUP).create('unseen')
    await consumer('two')
    t.hasStrict(await next(), { type: 'ADDED', object: { metadata: { name: 'two' } } })
    await widgetsOf(into(one.id), GROUP).patch('one/status', { status: { done: true } })
    t.hasStrict(await next(), { type: 'MODIFIED', object: { status: { done: true } } })
    await must(one.request, 'DELETE', pathOf('APIBinding', 'widgets'))
    t.hasStrict(await next(), { type: 'ERROR', object: { code: 410 } })
    t.equal((await into('*')('GET', since)).code, 410)
    t.strictSame(namesIn(await must(into('*'), 'GET', WIDGETS)), ['two'])
  },

  async 'claims reach as far as they are accepted'(t, hub) {
    const claim = { resource: 'configmaps', verbs: ['get', 'list', 'create', 'patch', 'deletecollection'] }
    const { into, consumer } = await providing(hub, { permissionClaims: [claim] })
    const labels = { shared: 'yes' }
    async function answering(name, answer) {
      const workspace = await consumer(name, {
        permissionClaims: [{ ...claim, selector: { matchAll: true }, ...answer }],
      })
      await must(workspace.request, 'POST', MAPS, { metadata: { name: `${name}-open`, labels } })
      await must(workspace.request, 'POST', MAPS, { metadata: { name: `${name}-private` } })
      return workspace
    }
    const some = await answering('some', { state: 'Accepted', verbs: ['*'], selector: { matchLabels: labels } })
    const reading = await answering('reading', { state: 'Accepted', verbs: ['get'] })
    const none = await answering('none', { state: 'Rejected' })

    t.strictSame(namesIn(await must(into('*'), 'GET', '/api/v1/configmaps')), ['some-open'])
    for (const [code, { id }, method, name, body] of [
      [200, some, 'PATCH', 'some-open', { data: { a: 'b' } }],
      [201, some, 'POST', '', { metadata: { name: 'new', labels } }],
      [403, some, 'POST', '', { metadata: { name: 'unlabelled' } }],
      [403, some, 'PATCH', 'some-open', { metadata: { labels: null } }],
      [403, some, 'DELETE', 'some-open'],
      [404, some, 'GET', 'some-private'],
      [404, some, 'PATCH', 'some-private', { metadata: { labels } }],
      [200, reading, 'GET', 'reading-private'],
      [403, reading, 'PATCH', 'reading-open', { data: { a: 'b' } }],
      [403, none, 'GET', 'none-open'],
    ])
      t.equal((await into(id)(method, `${MAPS}/${name}`, body)).code, code, `${method} ${name}`)

    await must(into(some.id), 'DELETE', `${MAPS}?fieldSelector=metadata.name!=some-open`)
    t.strictSame(namesIn(await must(some.request, 'GET', MAPS)), ['some-open', 'some-private'])
    t.equal((await into('*')('DELETE', '/api/v1/configmaps')).code, 405)

    await must(some.request, 'PATCH', pathOf('APIBinding', 'widgets'), { spec: { permissionClaims: null } })
    t.equal((await into(some.id)('GET', `${MAPS}/some-open`)).code, 403)
  },
}
