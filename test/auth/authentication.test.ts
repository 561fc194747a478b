import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { mock } from 'node:test'
import { connect } from 'node:tls'
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose'
import { HUB_AUDIENCE } from '../../src/auth/authenticate.js'
import { createAuthority, issueClientCertificate, issueServingCertificate } from '../../src/auth/pki/index.js'
import { parseTokenFile } from '../../src/auth/tokens/file.js'
import { signIn } from '../console/sign-in.js'
import { eventually } from '../support/eventually.js'
import { endpointOf, startTestHub } from '../support/hub.js'
import { scratchDir } from '../support/process.js'
import { requesterFor } from '../support/requester.js'
import { account, grant, must, startHubWithUsers, TARGETS } from '../support/users.js'
import t from '../support/tap.js'

const DAY_MS = 86_400_000
const WHO = '/apis/authentication.k8s.io/v1/selfsubjectreviews'

const outsideCa = await createAuthority()
const caFile = join(scratchDir('ca'), 'ca.pem')
writeFileSync(caFile, outsideCa.certificate)

async function signingKey(kid: string) {
  const { publicKey, privateKey } = await generateKeyPair('ES256')
  return { kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid } }
}

let published = [await signingKey('first')]
const { certificate: cert, key } = await issueServingCertificate(outsideCa, ['127.0.0.1'])
const issuer = createServer({ cert, key }, ({ url }, response) => {
  const about = { issuer: issuerUrl, jwks_uri: `${issuerUrl}/keys` }
  response.end(JSON.stringify(url === '/keys' ? { keys: published.map(({ jwk }) => jwk) } : about))
}).listen(0, '127.0.0.1')
await once(issuer, 'listening')
const issuerUrl = `https://127.0.0.1:${issuer.address().port}`

const oidc = {
  issuerUrl,
  clientId: 'hub',
  caFile,
  usernamePrefix: '-',
  groupsClaim: 'teams',
  requiredClaims: { org: 'acme' },
}
const hub = await startHubWithUsers(['alice'], { authentication: { clientCaFile: caFile, oidc } })
t.teardown(() => Promise.all([hub.stop(), issuer.close()]))

/** The user, or the code of the refusal. */
async function whoIs(request) {
  const { code, body } = await request('POST', WHO, {})
  return code === 201 ? body.status.userInfo : code
}

async function atTime<T>(offsetMs: number, run: () => Promise<T>): Promise<T> {
  const { now } = Date
  Date.now = () => now() + offsetMs
  return run().finally(() => (Date.now = now))
}

const idClaims = (changes?) => ({
  iss: issuerUrl,
  aud: 'hub',
  sub: 'dana',
  org: 'acme',
  exp: Date.now() / 1000 + 600,
  ...changes,
})
const idToken = (changes?, { kid, privateKey } = published[0]) =>
  new SignJWT(idClaims(changes)).setProtectedHeader({ alg: 'ES256', kid }).sign(privateKey)

t.test('client certificates count if a trusted authority signed them', async (t) => {
  const asHolder = async (ca) => {
    const clientCertificate = await issueClientCertificate(ca, { user: 'erin', groups: ['ops'] })
    const { request, close } = requesterFor({ ...hub.endpoint, clientCertificate })
    return whoIs(request).finally(close)
  }
  t.strictSame(await asHolder(outsideCa), { username: 'erin', groups: ['ops', 'system:authenticated'] })
  t.equal(await asHolder(await createAuthority()), 401)
})

t.test('a token file', async (t) => {
  t.strictSame(await whoIs(hub.as('alice')), { username: 'alice', uid: 'uid-alice', groups: ['system:authenticated'] })
  t.equal(await whoIs(hub.as('alic')), 401)

  const file = parseTokenFile('\ufeff"one",ann,1,"dev, ops"\r\n\r\n,,,\r\n# two is new\r\ntwo, "B, ""b""" ,\r\n')
  t.strictSame(file.credentialOf('one').user, { name: 'ann', uid: '1', groups: ['dev', 'ops', 'system:authenticated'] })
  t.equal(file.credentialOf('two').user.name, 'B, "b"')
  const faults = {
    'a,b': 'line 1: it needs a token, a user name and a UID, separated by commas',
    'a,b,c,dev,ops': 'line 1: several groups go in one pair of quotes, as in "dev,ops"',
    'a,b,c\na,d,e': 'line 2: an earlier line has the same token',
    'a,b,c,"dev': 'line 1: a quote is misplaced or never closed',
    ',b,c': 'line 1: the token must be printable ASCII without spaces',
    'Token,User,UID': 'line 1: the file must have no header',
    'a,,c': 'line 1: the user name is empty',
    'a\0,\0b\0': 'it is not UTF-8 text',
  }
  for (const [text, message] of Object.entries(faults)) t.throws(() => parseTokenFile(text), new Error(message))
})

t.test('bad options stop the start, and say why', async (t) => {
  const start = (authentication) => startTestHub({ authentication })
  await t.rejects(start({ tokenFile: `${caFile}.absent` }), /cannot use the token file .*ENOENT/)
  await t.rejects(start({ clientCaFile: hub.kubeconfig }), /holds no PEM certificate/)
  await t.rejects(start({ oidc: { ...oidc, issuerUrl: 'http://127.0.0.1' } }), /must be an https URL/)
  await t.rejects(start({ oidc: { issuerUrl } }), /needs a client ID/)
})

t.test("a console's session keeps the groups of a certificate or an ID token, and ends with the latter", async (t) => {
  const clientCertificate = await issueClientCertificate(outsideCa, { user: 'erin', groups: ['watchers'] })
  const erin = requesterFor({ ...hub.endpoint, clientCertificate })
  t.teardown(erin.close)
  const viewers = [erin.request, hub.as(await idToken({ teams: ['watchers'] }))]
  const sessions = await Promise.all(viewers.map((request) => signIn(hub, request)))
  const reads = () => Promise.all(sessions.map(async ({ token }) => (await hub.as(token)('GET', TARGETS)).code))
  t.strictSame(await reads(), [403, 403])
  await grant(hub.request, { kind: 'Group', name: 'watchers' }, 'view')
  t.strictSame(await reads(), [200, 200])
  t.strictSame(await atTime(601_000, reads), [200, 401])
})

t.test('OIDC', async (t) => {
  const good = await idToken({ teams: ['dev', 'system:masters'] })
  t.strictSame(await whoIs(hub.as(good)), { username: 'dana', groups: ['dev', 'system:authenticated'] })
  const bad = {
    'another audience': { aud: 'other' },
    'another issuer': { iss: `${issuerUrl}/other` },
    expired: { exp: Date.now() / 1000 - 5 },
    'no expiry': { exp: undefined },
    'a required claim differs': { org: 'other' },
    'a system name': { sub: 'system:serviceaccount:default:default' },
    'groups that are no text': { teams: [1] },
  }
  for (const [what, changes] of Object.entries(bad)) t.equal(await whoIs(hub.as(await idToken(changes))), 401, what)
  t.equal(await whoIs(hub.as(new UnsecuredJWT(idClaims()).encode())), 401, 'unsigned')
  t.equal(await whoIs(hub.as(await idToken({}, await signingKey('first')))), 401, 'signed by a stranger')

  published = [await signingKey('second')]
  t.equal((await whoIs(hub.as(await idToken()))).username, 'dana', 'a new key counts at once')
  t.equal(await whoIs(hub.as(good)), 401, 'and a withdrawn one no longer')
})

t.test('a watch ends when its token expires', async (t) => {
  await grant(hub.request, 'dana', 'view')
  const token = await idToken({ exp: Date.now() / 1000 + 2 })
  t.match(await hub.as(token)('GET', '/api/v1/configmaps?watch=true'), { code: 200 })
})

t.test("a ServiceAccount's token lives no longer than its account, its bound object or its term", async (t) => {
  const { id, request } = await hub.workspace()
  const who = ({ token }) => whoIs(hub.as(token, id))
  const robot = await account(request, 'robot')
  t.equal((await who(robot)).username, 'system:serviceaccount:default:robot')
  t.equal(await atTime(3_601_000, () => who(robot)), 401)
  const review = (where) =>
    must(where, 'POST', '/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token: robot.token } })
  t.match((await review(request)).status, { authenticated: true, audiences: [HUB_AUDIENCE] })
  t.notOk((await review(hub.request)).status.authenticated, 'another workspace does not vouch for it')
  await must(request, 'DELETE', robot.path)
  await account(request, 'robot')
  t.equal(await who(robot), 401, 'a new account of its name does not revive it')

  const secrets = '/api/v1/namespaces/default/secrets'
  await must(request, 'POST', secrets, { metadata: { name: 'leash', finalizers: ['example.com/hold'] } })
  const bound = await account(request, 'bound', { boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name: 'leash' } })
  t.ok((await who(bound)).username)
  await must(request, 'DELETE', `${secrets}/leash`)
  t.equal(await who(bound), 401)
  t.equal(await who(await account(request, 'elsewhere', { audiences: ['vault'] })), 401)
})

t.test("a syncer's token never expires, and ends when it is rotated or revoked, or with its target", async (t) => {
  const target = { apiVersion: 'workload.kcp.io/v1alpha1', kind: 'SyncTarget', metadata: { name: 'edge' } }
  await must(hub.request, 'POST', TARGETS, target)
  const issue = (body = {}) => must(hub.request, 'POST', `${TARGETS}/edge/token`, body)
  const codeOf = async ({ server, token }) =>
    (await hub.as(token)('GET', `${new URL(server).pathname}/clusters/*/apis/cellplane.dev/v1alpha1/deliveries`)).code
  const first = await issue()
  t.equal(await atTime(3650 * DAY_MS, () => codeOf(first)), 200)
  const second = await issue({ action: 'Rotate' })
  t.strictSame([await codeOf(first), await codeOf(second)], [401, 200])
  await issue({ action: 'Revoke' })
  t.equal(await codeOf(second), 401)
  const third = await issue()
  await must(hub.request, 'DELETE', `${TARGETS}/edge`)
  await eventually('the token is dead', async () => (await codeOf(third)) === 401)
})

t.test("the serving certificate and the admin's are renewed while the hub runs", async (t) => {
  mock.timers.enable({ apis: ['setInterval'] })
  t.teardown(() => mock.timers.reset())
  const old = await atTime(-700 * DAY_MS, () => startTestHub())
  t.teardown(old.stop)
  const daysLeft = async () => {
    const socket = connect({ host: '127.0.0.1', port: old.port, ca: old.endpoint.ca })
    await once(socket, 'secureConnect')
    const days = Math.round((Date.parse(socket.getPeerCertificate().valid_to) - Date.now()) / DAY_MS)
    socket.destroy()
    return days
  }
  t.equal(await daysLeft(), 29)
  const before = readFileSync(old.kubeconfig, 'utf8')
  mock.timers.tick(DAY_MS / 4)
  await eventually('the kubeconfig is new', () => readFileSync(old.kubeconfig, 'utf8') !== before)
  t.equal(await daysLeft(), 729)
  const { request, close } = requesterFor(endpointOf(old.kubeconfig))
  t.equal((await whoIs(request).finally(close)).username, 'cellplane-admin')
})
