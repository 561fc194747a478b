import { createInterface } from 'node:readline'
import { configMap } from '../parity/objects.js'
import { startTestHub } from '../support/hub.js'
import { requesterFor } from '../support/requester.js'
import t from '../support/tap.js'

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'
const namesOf = ({ items }) => items.map(({ metadata }) => metadata.name)

async function start(t, options?) {
  const hub = await startTestHub(options)
  t.teardown(hub.stop)
  const create = async (name, metadata?) => (await hub.request('POST', CONFIG_MAPS, configMap(name, metadata))).body
  const list = async (query) => (await hub.request('GET', `${CONFIG_MAPS}?${query}`)).body
  return { ...hub, create, list }
}

async function* watch(requester, query) {
  const { body } = await requester.open('GET', `${CONFIG_MAPS}?watch=true&${query}`)
  for await (const line of createInterface({ input: body }).on('error', () => {})) yield JSON.parse(line)
}

async function all(events) {
  const seen = []
  for await (const event of events) seen.push(event)
  return seen
}

t.test('what history no longer reaches is answered with 410', async (t) => {
  const hub = await start(t)
  const old = (await hub.create('a')).metadata.resourceVersion
  await hub.create('b')
  const { metadata } = await hub.list('limit=1')
  const newest = (await hub.create('c')).metadata.resourceVersion
  await hub.client.registry.store.compact(Number(newest))

  const failure = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', reason: 'Expired', code: 410 }
  const object = { ...failure, message: `too old resource version: ${old} (${newest})` }
  const http2 = requesterFor(hub.endpoint, { http2: true })
  for (const requester of [hub, http2]) {
    t.strictSame(await all(watch(requester, `resourceVersion=${old}`)), [{ type: 'ERROR', object }])
  }
  await http2.close()
  t.strictSame(await hub.list(`resourceVersion=${old}&resourceVersionMatch=Exact`), object)

  const expired = await hub.list(`continue=${metadata.continue}`)
  t.match(expired, { code: 410, reason: 'Expired' })
  t.strictSame(namesOf(await hub.list(`continue=${expired.metadata.continue}`)), ['b', 'c'], 'the rest is offered')
})

t.test('a shutdown ends a watch with a bookmark, and watches and pages go on after the restart', async (t) => {
  const before = await start(t)
  for (const name of ['a', 'b']) await before.create(name)
  const { metadata } = await before.list('limit=1')
  const client = requesterFor(before.endpoint)
  t.teardown(client.close)
  const events = watch(
    client,
    `resourceVersion=${metadata.resourceVersion}&allowWatchBookmarks=true&labelSelector=seen`,
  )
  await before.create('c', { labels: { seen: '' } })
  t.equal((await events.next()).value.object.metadata.name, 'c')
  const unseen = await before.create('d')
  await before.stop()
  const [bookmark, ...more] = await all(events)
  t.strictSame([bookmark.type, more], ['BOOKMARK', []])
  t.ok(Number(bookmark.object.metadata.resourceVersion) >= Number(unseen.metadata.resourceVersion))

  const hub = await start(t, { dataDir: before.dataDir })
  t.strictSame(namesOf(await hub.list(`continue=${metadata.continue}`)), ['b'])
  await hub.create('e')
  const resumed = await all(watch(hub, `resourceVersion=${metadata.resourceVersion}&timeoutSeconds=1`))
  t.strictSame(
    resumed.map(({ object }) => object.metadata.name),
    ['c', 'd', 'e'],
  )
})

t.test('lists and initial events are whole beyond one page of the store', async (t) => {
  const hub = await start(t)
  const names = Array.from({ length: 2100 }, (_, n) => `n${String(n).padStart(4, '0')}`)
  for (let from = 0; from < names.length; from += 30) {
    await Promise.all(names.slice(from, from + 30).map((name) => hub.create(name, { labels: { last: name.at(-1) } })))
  }
  t.equal(namesOf(await hub.list('')).join(), names.join())

  const remaining = []
  for (let token = ''; token !== undefined;) {
    const { metadata } = await hub.list(`limit=600&continue=${token}`)
    remaining.push(metadata.remainingItemCount)
    token = metadata.continue
  }
  t.strictSame(remaining, [1500, 900, 300, undefined])

  const first = await hub.list('limit=150&labelSelector=last=7')
  const second = await hub.list(`limit=150&labelSelector=last=7&continue=${first.metadata.continue}`)
  t.strictSame(
    [...namesOf(first), ...namesOf(second)],
    names.filter((name) => name.endsWith('7')),
  )

  const added = []
  for await (const { object } of watch(hub, '')) if (added.push(object.metadata.name) === names.length) break
  t.equal(added.join(), names.join())
})

// The reference server cannot do this on the etcd that tests have, so there is no parity case for it.
t.test('initial events end in a marked bookmark, from which the watch goes on', async (t) => {
  const hub = await start(t)
  const created = await hub.create('a')
  const query = 'sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true'
  const events = watch(hub, query)
  const next = async () => (await events.next()).value
  t.strictSame(await next(), { type: 'ADDED', object: created })
  const bookmark = await next()
  const { resourceVersion } = bookmark.object.metadata
  const metadata = { resourceVersion, annotations: { 'k8s.io/initial-events-end': 'true' } }
  t.strictSame(bookmark, { type: 'BOOKMARK', object: { kind: 'ConfigMap', apiVersion: 'v1', metadata } })
  t.ok(Number(resourceVersion) >= Number(created.metadata.resourceVersion))
  const later = await hub.create('b')
  t.strictSame(await next(), { type: 'ADDED', object: later })
  t.match(await all(watch(hub, `${query}&resourceVersion=999999`)), [{ type: 'ERROR', object: { code: 504 } }])
})

t.test('a watch ends with its workspace, whose path may come to name another', async (t) => {
  const hub = await start(t)
  const workspace = await hub.workspace('brief')
  const client = requesterFor(workspace.endpoint)
  t.teardown(client.close)
  await workspace.request('POST', CONFIG_MAPS, configMap())
  const events = watch(client, '')
  t.equal((await events.next()).value.type, 'ADDED')
  await hub.request('DELETE', '/apis/tenancy.kcp.io/v1alpha1/workspaces/brief')
  t.strictSame(
    (await all(events)).map(({ type }) => type),
    ['DELETED'],
  )
})

t.test('concurrent patches all take effect', async (t) => {
  const hub = await start(t)
  await hub.create('shared')
  const keys = Array.from({ length: 30 }, (_, n) => `k${n}`)
  await Promise.all(keys.map((key) => hub.request('PATCH', `${CONFIG_MAPS}/shared`, { data: { [key]: '' } })))
  const { data } = (await hub.request('GET', `${CONFIG_MAPS}/shared`)).body
  t.strictSame(Object.keys(data).sort(), [...keys, 'key'].sort())
})
