import { X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { connect, createServer } from 'node:tls'
import {
  createAuthority,
  isStillGood,
  issueClientCertificate,
  issueServingCertificate,
} from '../../src/auth/pki/index.js'
import t from '../support/tap.js'

const DAY = 86_400_000
const ca = await createAuthority()
const hosts = ['localhost', 'hub.example.com', '127.0.0.1', '[::1]', 'fd00::1:2', '::', '::ffff:10.0.0.1']
const serving = await issueServingCertificate(ca, hosts)

/** What a server that trusts `ca` learns about a client with this pair. */
async function handshake(pair) {
  const server = createServer({
    cert: serving.certificate,
    key: serving.key,
    ca: ca.certificate,
    requestCert: true,
    rejectUnauthorized: false,
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  const client = connect({ host: '127.0.0.1', port, ca: ca.certificate, cert: pair.certificate, key: pair.key })
  const [[peer]] = await Promise.all([once(server, 'secureConnection'), once(client, 'secureConnect')])
  const seen = { authorized: peer.authorized, subject: { ...peer.getPeerCertificate().subject } }
  client.destroy()
  peer.destroy()
  server.close()
  return seen
}

t.test('a client certificate carries its user and groups, letter for letter', async (t) => {
  const identity = { user: '#zoë, "O=x"\\', groups: ['system:masters', 'a+b'] }
  t.strictSame(await handshake(await issueClientCertificate(ca, identity)), {
    authorized: true,
    subject: { O: identity.groups, CN: identity.user },
  })
})

t.test("neither another authority's client nor a serving certificate passes as a client", async (t) => {
  const stranger = await issueClientCertificate(await createAuthority(), { user: 'eve', groups: [] })
  t.equal((await handshake(stranger)).authorized, false)
  t.equal((await handshake(serving)).authorized, false)
  t.strictSame(
    [ca, serving, stranger].map((pair) => new X509Certificate(pair.certificate).ca),
    [true, false, false],
  )
})

t.test('a certificate is good for its own hosts, with its own key, until it nears expiry', async (t) => {
  for (const host of hosts) t.equal(isStillGood(serving, [host]), true, host)
  for (const host of ['example.com', 'cellplane', '127.0.0.2', '[::2]'])
    t.equal(isStillGood(serving, [...hosts, host]), false, host)
  t.equal(isStillGood(serving, hosts, Date.now() + 600 * DAY), true)
  t.equal(isStillGood(serving, hosts, Date.now() + 700 * DAY), false)
  t.equal(isStillGood(serving, hosts, Date.now() - 2 * DAY), false)
  t.equal(isStillGood(ca, [], Date.now() + 700 * DAY), true)
  t.equal(isStillGood({ ...serving, key: ca.key }), false)
  t.equal(isStillGood({ ...serving, certificate: 'damaged' }), false)
})
