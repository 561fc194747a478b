import { writeFileSync } from 'node:fs'
import type { RequestListener } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { Backoff } from '../../src/runtime/backoff.js'
import { ApiClient } from '../../src/runtime/client.js'
import { Informer } from '../../src/runtime/informer.js'
import { connectionFromKubeconfig } from '../../src/runtime/kubeconfig-connection.js'
import { eventually } from '../support/eventually.js'
import { answer, failure, startLoopback } from '../support/loopback.js'
import { scratchDir } from '../support/process.js'
import t from '../support/tap.js'

async function clientOf(t, listener, connect = (server) => server.connection) {
  const server = await startLoopback(listener)
  const client = new ApiClient(await connect(server))
  t.teardown(() => Promise.all([client.close(), server.stop()]))
  return client
}

const item = (name, resourceVersion) => ({ metadata: { name, resourceVersion } })
const page = (items, metadata) => ({ metadata, items })
const event = (type, object) => `${JSON.stringify({ type, object })}\n`

t.test('a request carries the prefix, the query, the credentials and the body', async (t) => {
  const client = await clientOf(
    t,
    async (request, response) => {
      const { authorization, 'content-type': type } = request.headers
      answer(response, 201, [request.method, request.url, authorization, type, await text(request)])
    },
    ({ url }) => ({
      server: `${url}/clusters/a/`,
      credentials: async () => ({ headers: { authorization: 'Bearer x' } }),
    }),
  )
  t.strictSame(await client.request('POST', '/things', { body: { a: 1 }, query: { b: 'c=d', unset: undefined } }), [
    'POST',
    '/clusters/a/things?b=c%3Dd',
    'Bearer x',
    'application/json',
    '{"a":1}',
  ])
})

t.test('failures', async (t) => {
  const client = await clientOf(t, ({ url, headers }, response) => {
    if (url === '/status') answer(response, 404, { ...failure(404, 'NotFound', 'no such'), details: { name: 'a' } })
    if (url === '/proxy') response.writeHead(502).end('upstream is away\nand more')
    if (url === '/page') response.end('<html>')
    if (url === '/cut') response.write('{"a":', () => response.destroy())
    if (url === '/tagged') response.writeHead(headers['if-none-match'] === '"1"' ? 304 : 200, { etag: '"1"' }).end('{}')
  })
  await t.rejects(client.request('GET', '/status'), { code: 404, reason: 'NotFound', details: { name: 'a' } })
  t.equal(await client.find('/status'), undefined)
  const message = 'the server answered 502 Bad Gateway: upstream is away'
  await t.rejects(client.find('/proxy'), { code: 502, reason: 'BadGateway', message })
  await t.rejects(client.request('GET', '/page'), /cannot talk to http:\/\/127.0.0.1:\d+: its answer is not JSON/)
  await t.rejects(client.request('GET', '/cut'), /cannot talk to .*: other side closed/)
  await t.rejects(client.request('GET', '/silent', { timeoutMs: 1 }), /Headers Timeout/)
  t.strictSame(await client.getIfChanged('/tagged'), { document: {}, etag: '"1"' })
  t.equal(await client.getIfChanged('/tagged', '"1"'), undefined)
  await client.close()
  await t.rejects(client.request('GET', '/status'), /the client is closed/)
})

t.test('a watch puts together events that arrive in pieces', async (t) => {
  const bytes = Buffer.from(event('ADDED', item('größe')) + event('ERROR', failure(410, 'Expired')))
  const client = await clientOf(t, async (_, response) => {
    for (const byte of bytes) await new Promise((sent) => response.write(Buffer.of(byte), sent))
  })
  const events = client.watch('/things')
  t.strictSame((await events.next()).value, { type: 'ADDED', object: { metadata: { name: 'größe' } } })
  await t.rejects(events.next(), { code: 410, reason: 'Expired' })
})

t.test('kubeconfigs', async (t) => {
  const dir = scratchDir('connection')
  const file = join(dir, 'config')
  const write = (server, user) => {
    const lines = [
      'current-context: a',
      'contexts: [{name: a, context: {cluster: a, user: a}}]',
      `clusters: [{name: a, cluster: {server: "${server}", insecure-skip-tls-verify: true}}]`,
      `users: [{name: a, user: ${JSON.stringify(user)}}]`,
    ]
    writeFileSync(file, `\ufeff${lines.join('\r\n')}`)
  }
  let accepted = 'first'
  let server
  const client = await clientOf(
    t,
    ({ headers }, response) => answer(response, headers.authorization === `Bearer ${accepted}` ? 200 : 401, accepted),
    ({ url }) => {
      write((server = url), { token: 'first' })
      return connectionFromKubeconfig({ file })
    },
  )
  t.equal(await client.request('GET', '/'), 'first', 'with a byte order mark and CRLF')

  write(server, { token: (accepted = 'second') })
  t.equal(await client.request('GET', '/'), 'second', 'a replaced token is picked up')

  writeFileSync(join(dir, 'token'), `${(accepted = 'third')}\n`)
  write(server, { tokenFile: 'token' })
  t.equal(await client.request('GET', '/'), 'third', 'a token file')

  const credential = JSON.stringify({ status: { token: (accepted = 'fourth') } })
  write(server, { exec: { command: process.execPath, args: ['-p', JSON.stringify(credential)] } })
  t.equal(await client.request('GET', '/'), 'fourth', 'a plugin')

  write('https://elsewhere.invalid', { token: (accepted = 'fifth') })
  await t.rejects(client.request('GET', '/'), { code: 401 }, "another server's token is not sent to this one")
  await t.rejects(connectionFromKubeconfig({ file: join(dir, 'missing') }), /missing: there is no such file/)
})

t.test("a kubeconfig's user may act as another", async (t) => {
  const file = join(scratchDir('connection'), 'config')
  const config = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster: { server: 'https://127.0.0.1:1' } }],
    users: [{ name: 'a', user: { token: 'admin', as: 'syncer' } }],
  }
  writeFileSync(file, JSON.stringify(config))
  const { headers } = await (await connectionFromKubeconfig({ file })).credentials()
  t.same(headers, { authorization: 'Bearer admin', 'impersonate-user': 'syncer' })
})

/** Each step answers one request. The request after the last step is left open. */
async function informed(t, steps, timings = {}) {
  const asked = []
  const told = []
  const client = await clientOf(t, ({ url }, response) => {
    const query = new URL(url, 'http://host').searchParams
    asked.push(
      query.has('watch') ? `watch ${query.get('resourceVersion')}` : `list ${query.get('continue') ?? ''}`.trim(),
    )
    steps[asked.length - 1]?.(response)
  })
  const informer = new Informer(client, {
    path: '/things',
    timings: { watchMs: 60_000, graceMs: 1000, soundMs: 60_000, firstRetryMs: 1, maxRetryMs: 2, ...timings },
    keyOf: ({ metadata }) => metadata.name,
    keep: ({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`,
    onChange: (next, previous) => told.push(`${previous ?? ''}>${next ?? ''}`),
    onListed: () => told.push('listed'),
    onHealth: (error) => told.push(error ? 'failing' : 'working'),
  })
  await eventually('every step is taken', () => asked.length > steps.length)
  await informer.stop()
  return { asked, told, items: [...informer.items.values()] }
}

const listing = (items, metadata) => (response) => answer(response, 200, page(items, metadata))

t.test('an informer resumes after the last whole event or bookmark', async (t) => {
  const steps = [
    listing([item('a', '1')], { resourceVersion: '2' }),
    (response) => response.end(event('MODIFIED', item('a', '3')) + event('DELETED', item('a', '4')).slice(0, 30)),
    (response) => response.end(event('DELETED', item('a', '4')) + event('BOOKMARK', item(undefined, '9'))),
  ]
  t.strictSame(await informed(t, steps), {
    asked: ['list', 'watch 2', 'watch 3', 'watch 9'],
    told: ['>a@1', 'listed', 'a@1>a@3', 'failing', 'working', 'a@3>'],
    items: [],
  })
})

t.test('an informer lists again after 410, and takes no cut list for a whole one', async (t) => {
  const steps = [
    listing([item('a', '1'), item('b', '2')], { resourceVersion: '2' }),
    (response) => response.end(event('ERROR', failure(410, 'Expired'))),
    listing([item('c', '5')], { resourceVersion: '5', continue: 'next' }),
    (response) => answer(response, 500, failure(500)),
    (response) => answer(response, 200, {}),
    listing([item('b', '2')], { resourceVersion: '6', continue: 'next' }),
    listing([item('c', '5')], { resourceVersion: '6' }),
  ]
  t.strictSame(await informed(t, steps), {
    asked: ['list', 'watch 2', 'list', 'list next', 'list', 'list', 'list next', 'watch 6'],
    told: ['>a@1', '>b@2', 'listed', 'failing', 'failing', 'a@1>', 'b@2>b@2', '>c@5', 'listed'],
    items: ['b@2', 'c@5'],
  })
})

t.test('a watch that is accepted and then fails has not recovered', async (t) => {
  const broken = (response) => response.end(event('ERROR', failure(500)))
  const { told } = await informed(t, [listing([], { resourceVersion: '2' }), broken, broken])
  t.strictSame(told, ['listed', 'failing', 'failing'])
})

t.test('an informer gives up on a silent connection', async (t) => {
  const steps = [listing([], { resourceVersion: '2' }), (response) => response.flushHeaders()]
  t.strictSame(await informed(t, steps, { watchMs: 600, graceMs: 1000 }), {
    asked: ['list', 'watch 2', 'watch 2'],
    told: ['listed', 'failing'],
    items: [],
  })
})

t.test('a server that never stops sending is cut off', async (t) => {
  const flood: RequestListener = ({ url }, response) => {
    const more = () => response.write('x'.repeat(65_536), (error) => error || more())
    response.writeHead(url === '/refusal' ? 500 : 200)
    more()
  }
  const client = await clientOf(t, flood, ({ connection }) => ({ ...connection, maxAnswerBytes: 200_000 }))
  const tooLong = /cannot talk to .*: its answer is longer than 200000 bytes/
  await t.rejects(client.request('GET', '/answer'), tooLong)
  await t.rejects(client.request('GET', '/refusal'), tooLong)
  await t.rejects(client.watch('/watch').next(), tooLong)
})

t.test('an informer holds no more than it is allowed to', async (t) => {
  let serial = 0
  const next = () => item(`n${serial++}`, '1')
  const client = await clientOf(t, ({ url }, response) => {
    if (url.includes('watch=')) response.end(event('ADDED', next()))
    else answer(response, 200, page([next()], url.startsWith('/pages') ? { continue: 'on' } : { resourceVersion: '1' }))
  })
  for (const [path, held] of Object.entries({ '/pages': 0, '/events': 2 })) {
    const informer = new Informer(client, {
      path,
      maxItems: 2,
      keyOf: (it) => it.metadata.name,
      keep: () => true,
      onChange() {},
    })
    const { error } = await eventually('it fails', () => informer.failure)
    await informer.stop()
    t.match(error, { message: `${path} has more than 2 objects` })
    t.equal(informer.items.size, held)
  }
})

t.test('pauses double up to their cap, less a random part', async (t) => {
  const backoff = new Backoff(100, 400)
  t.capture(Math, 'random', () => 0.5)
  t.strictSame([backoff.next(), backoff.next(), backoff.next(), backoff.next()], [75, 150, 300, 300])
  backoff.reset()
  t.equal(backoff.next(), 75)
})
