/** Cases that need an etcd of their own. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Test } from 'tap'
import { createAuthority, issueClientCertificate, issueServingCertificate } from '../../src/auth/pki/index.js'
import { UnknownOutcome } from '../../src/storage/etcd/client.js'
import { bytes, failure, reader } from '../storage/conformance.js'
import { eventually } from '../support/eventually.js'
import { freePort, scratchDir, startProcess } from '../support/process.js'
import { toolPath } from '../support/tools.js'
import { newPrefix, openFor } from './open.js'

async function startMembers(t: Test, count: number, { scheme = 'http', flags = [] as string[] } = {}) {
  const program = await toolPath('etcd')
  const places = []
  for (let index = 0; index < count; index++) {
    places.push({ url: `${scheme}://127.0.0.1:${await freePort()}`, peer: `http://127.0.0.1:${await freePort()}` })
  }
  const cluster = places.map(({ peer }, index) => `m${index}=${peer}`).join()
  const env = { ETCD_UNSUPPORTED_ARCH: process.arch === 'x64' ? undefined : process.arch }
  const members = places.map(({ url, peer }, index) => {
    const own = [`--name=m${index}`, `--data-dir=${scratchDir('etcd')}`, `--initial-cluster=${cluster}`]
    const addresses = [`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`]
    const peering = [`--listen-peer-urls=${peer}`, `--initial-advertise-peer-urls=${peer}`]
    const timing = ['--heartbeat-interval=50', '--election-timeout=400']
    return startProcess(program, [...own, ...addresses, ...peering, ...timing, ...flags], { env })
  })
  t.teardown(() => Promise.all(members.map((member) => member.kill())))
  for (const member of members) await member.waitForOutput(/serving.* client /)
  return { urls: places.map(({ url }) => url), members }
}

export function memberCases(t: Test): void {
  t.jobs = 3

  t.test('leaving a member while its refusal is being read does not abort Node', async (t) => {
    const program = fileURLToPath(new URL('leave-members.ts', import.meta.url))
    // With this, glibc overwrites freed memory, so that a use of it shows.
    const env = { MALLOC_PERTURB_: '165' }
    const child = startProcess(process.execPath, ['--import', import.meta.resolve('tsx'), program], { env })
    t.teardown(() => child.kill())
    await t.resolves(child.waitForOutput(/^300 watches ended$/m))
  })

  t.test('writes and watches go on when the member in use dies', async (t) => {
    const { urls, members } = await startMembers(t, 3)
    const store = await openFor(t, { urls })
    const watch = reader(store.watch('', await store.revision(), { signal: new AbortController().signal }))
    const acknowledged: string[] = []
    let killing: Promise<unknown>
    for (let index = 0; index < 40; index++) {
      const writing = store.put(`k${index}`, bytes('1'), 0)
      if (index === 20) killing = members[0].kill()
      await writing.then(
        ({ key }) => acknowledged.push(key),
        (error) => t.type(error, UnknownOutcome),
      )
    }
    await killing
    const stored = (await store.list('')).entries.sort((a, b) => a.revision - b.revision).map(({ key }) => key)
    t.ok(acknowledged.length >= 35)
    t.strictSame(
      stored.filter((key) => acknowledged.includes(key)),
      acknowledged,
    )
    t.strictSame(
      (await watch.changes(stored.length)).map(({ key }) => key),
      stored,
    )
  })

  t.test('a full etcd refuses writes cleanly, says why, and goes on serving reads', async (t) => {
    const { urls } = await startMembers(t, 1, { flags: ['--quota-backend-bytes=1000000'] })
    const prefix = newPrefix()
    const [store, other] = [await openFor(t, { urls, prefix }), await openFor(t, { urls, prefix })]
    let written = 0
    const fill = async () => {
      for (; ; written++) await store.put(`k${written}`, Buffer.alloc(50_000), 0)
    }
    t.match(await failure(fill()), { code: 507, message: /etcd is full/ })
    t.equal(await store.count(''), written)
    t.match(await eventually('the other replica to know', () => other.trouble()), /etcd is full/)

    const post = (body: object) =>
      fetch(`${urls[0]}/v3/maintenance/alarm`, { method: 'POST', body: JSON.stringify(body) })
    const { alarms } = await (await post({ action: 'GET' })).json()
    await post({ action: 'DEACTIVATE', ...alarms[0] })
    await eventually('the trouble to end', () => !other.trouble())
  })

  t.test('TLS checks both sides', async (t) => {
    const [authority, dir] = [await createAuthority(), scratchDir('tls')]
    const serving = await issueServingCertificate(authority, ['127.0.0.1'])
    const client = await issueClientCertificate(authority, { user: 'hub', groups: [] })
    const file = (name: string, text: string) => (writeFileSync(join(dir, name), text), join(dir, name))
    const caFile = file('ca.crt', authority.certificate)
    const own = { certFile: file('hub.crt', client.certificate), keyFile: file('hub.key', client.key) }
    const pair = [`--cert-file=${file('etcd.crt', serving.certificate)}`, `--key-file=${file('etcd.key', serving.key)}`]
    const flags = [...pair, `--trusted-ca-file=${caFile}`, '--client-cert-auth']
    const { urls } = await startMembers(t, 1, { scheme: 'https', flags })
    await t.resolves((await openFor(t, { urls, caFile, ...own })).put('a', bytes('1'), 0))
    await Promise.all([
      t.rejects(openFor(t, { urls, ...own }), /etcd cannot be reached: https:.*certificate/),
      t.rejects(openFor(t, { urls, caFile }), /^etcd cannot be reached: https:.*certificate.*$/),
      t.rejects(openFor(t, { urls, caFile, ...own, keyFile: caFile }), /the TLS files for etcd cannot be used/),
    ])
  })
}
