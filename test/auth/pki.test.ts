import 'reflect-metadata'
import * as x509 from '@peculiar/x509'
import { KeyObject, webcrypto, X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { connect, createServer } from 'node:tls'
import {
  createAuthority,
  isStillGood,
  issueClientCertificate,
  issueServingCertificate,
} from '../../src/auth/pki/index.js'
import { time } from '../../src/auth/pki/der.js'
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

t.test('another library reads what a certificate may do, and who signed it', async (t) => {
  const [authority, leaf] = [ca, serving].map((pair) => new x509.X509Certificate(pair.certificate))
  const { keyCertSign, cRLSign, digitalSignature } = x509.KeyUsageFlags
  t.has(authority.getExtension(x509.BasicConstraintsExtension), { critical: true, ca: true, pathLength: 0 })
  t.has(authority.getExtension(x509.KeyUsagesExtension), { critical: true, usages: keyCertSign | cRLSign })
  t.has(leaf.getExtension(x509.KeyUsagesExtension), { critical: true, usages: digitalSignature })
  t.equal(
    leaf.getExtension(x509.AuthorityKeyIdentifierExtension).keyId,
    (await x509.SubjectKeyIdentifierExtension.create(authority.publicKey)).keyId,
  )
})

t.test("a user's own authority may have an RSA key, a long name and no key identifier", async (t) => {
  const algorithm = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }
  const parameters = { ...algorithm, modulusLength: 2048, publicExponent: Uint8Array.of(1, 0, 1) }
  const keys = await webcrypto.subtle.generateKey(parameters, true, ['sign', 'verify'])
  const own = await x509.X509CertificateGenerator.createSelfSigned({
    name: `C=DE, O=${'o'.repeat(60)}, OU=${'u'.repeat(60)}, CN=own`,
    keys,
    signingAlgorithm: algorithm,
    extensions: [new x509.BasicConstraintsExtension(true)],
  })
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs1', format: 'pem' }).toString()
  const issued = await issueServingCertificate({ certificate: own.toString('pem'), key }, hosts)
  const [leaf, issuer] = [issued.certificate, own.toString('pem')].map((pem) => new X509Certificate(pem))
  t.ok(leaf.checkIssued(issuer))
  t.ok(leaf.verify(issuer.publicKey))
})

t.test('a year after 2049 is written in full', async (t) => {
  t.equal(time(Date.UTC(2049, 11, 31, 23, 59, 59)).toString(), '\x17\x0d491231235959Z')
  t.equal(time(Date.UTC(2050, 0, 1)).toString(), '\x18\x0f20500101000000Z')
})
