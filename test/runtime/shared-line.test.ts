import { once } from 'node:events'
import { createSecureServer } from 'node:http2'
import { createServer } from 'node:https'
import { createServer as createTcpServer } from 'node:net'
import { text } from 'node:stream/consumers'
import { createAuthority, issueServingCertificate } from '../../src/auth/pki/index.js'
import { ApiClient, TransportError } from '../../src/runtime/client.js'
import { eventually } from '../support/eventually.js'
import { answer, failure } from '../support/loopback.js'
import t from '../support/tap.js'

const authority = await createAuthority()
const { certificate: cert, key } = await issueServingCertificate(authority, ['127.0.0.1'])

const routes = {
  '/echo': async (request, response) => answer(response, 200, [request.httpVersion, await text(request)]),
  '/gone': (_, response) => answer(response, 410, failure(410, 'Expired')),
  '/events': (_, response) => response.write('{"type":"BOOKMARK","object":{}}\n'),
  '/headless': () => {},
  '/empty': (_, response) => response.flushHeaders(),
}

async function start(t, create = createSecureServer, ca = authority.certificate) {
  const [sockets, sessions, paths] = [[], [], []]
  const server = create({ cert, key }, (request, response) => {
    paths.push(request.url.split('?')[0])
    routes[paths.at(-1)](request, response)
  })
  server.on('connection', (socket) => sockets.push(socket)).on('session', (session) => sessions.push(session))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `https://127.0.0.1:${server.address().port}`
  const client = new ApiClient({ server: url, multiplexes: true, credentials: async () => ({ ca }) })
  const cut = () => sockets.forEach((socket) => socket.destroy())
  t.teardown(() => client.close().then(() => (cut(), server.close())))
  const echo = (body = 'hello') => client.request('POST', '/echo', { body })
  async function openWatch() {
    const events = client.watch('/events')
    await events.next()
    return events
  }
  return { client, echo, openWatch, cut, sockets, sessions, paths }
}

t.test('requests and watches share one connection', async (t) => {
  const { client, echo, openWatch, sockets } = await start(t)
  await Promise.all([openWatch(), openWatch()])
  const large = 'x'.repeat(1 << 20)
  const answers = await Promise.all(Array.from({ length: 16 }, () => echo(large)))
  t.ok(answers.every(([version, body]) => version === '2.0' && body === large))
  await t.rejects(client.request('GET', '/gone'), { code: 410, reason: 'Expired' })
  await t.rejects(client.request('GET', '/headless', { signal: AbortSignal.timeout(1) }), /aborted/)
  await echo()
  t.equal(sockets.length, 1)
})

t.test('a server without HTTP/2 is asked for it once', async (t) => {
  const { echo, sockets } = await start(t, createServer)
  for (let i = 0; i < 4; i++) t.strictSame(await echo(), ['1.1', 'hello'])
  t.ok(sockets.length <= 3, 'the one that asked, and those of the pool')
})

t.test('the certificate is checked', async (t) => {
  const { echo, paths } = await start(t, createSecureServer, (await createAuthority()).certificate)
  await t.rejects(echo(), /cannot talk to .*certificate/)
  t.strictSame(paths, [])
})

t.test('silence ends everything on the connection, and the next request has a new one', async (t) => {
  const { client, echo, openWatch, sockets } = await start(t)
  for (const path of ['/headless', '/empty']) {
    const watchFails = t.rejects((await openWatch()).next(), /silent for too long/)
    await t.rejects(client.request('GET', path, { timeoutMs: 100 }), /silent for too long/)
    await watchFails
  }
  await echo()
  t.equal(sockets.length, 3)
})

t.test('an answer that is cut off is no answer', async (t) => {
  const { client, echo, cut, paths } = await start(t)
  const failures = ['/empty', '/headless'].map((path) => client.request('GET', path).catch((error) => error))
  await eventually('both have arrived', () => paths.length === 2)
  await echo()
  cut()
  for (const error of await Promise.all(failures)) t.type(error, TransportError)
  t.strictSame(await echo(), ['2.0', 'hello'])
})

t.test('a connection that is sent away keeps its watches, until the client closes', async (t) => {
  const { client, echo, openWatch, sessions, sockets } = await start(t)
  let isOver = false
  const ending = t.rejects(
    (await openWatch()).next().finally(() => (isOver = true)),
    /given up/,
  )
  sessions[0].close()
  await eventually('there is a new connection', () =>
    echo().then(
      () => sockets.length === 2,
      () => false,
    ),
  )
  t.notOk(isOver)
  await client.close()
  await ending
})

t.test('nobody has to wait out a handshake that hangs', async (t) => {
  const accepted = []
  const server = createTcpServer((socket) => accepted.push(socket.resume())).listen(0, '127.0.0.1')
  await once(server, 'listening')
  t.teardown(() => server.close())
  const url = `https://127.0.0.1:${server.address().port}`
  const client = new ApiClient({ server: url, multiplexes: true, credentials: async () => ({}) })
  const patient = t.rejects(client.request('GET', '/'), /aborted/)
  await t.rejects(client.request('GET', '/', { signal: AbortSignal.timeout(1) }), /aborted/)
  const closed = once(await eventually('it has connected', () => accepted[0]), 'close')
  await client.close()
  await Promise.all([patient, closed])
})
