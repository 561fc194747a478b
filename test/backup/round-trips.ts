import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { gunzipSync } from 'node:zlib'
import type { Test } from 'tap'
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { readBackup } from '../../src/backup/file.js'
import { checkBackup, restoreBackup } from '../../src/backup/restore.js'
import { takeBackup } from '../../src/backup/take.js'
import { openBackEnd } from '../../src/hub/guarded.js'
import { kubeconfigText } from '../../src/runtime/kubeconfig.js'
import { createLogger } from '../../src/runtime/log.js'
import { filesOf } from '../storage/damage.js'
import { cellplaneFor, failure } from '../support/cli.js'
import { startEtcd } from '../support/control-plane.js'
import { TARGETS } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { requesterFor } from '../support/requester.js'
import { objectsIn } from '../support/synced-pair.js'
import { skipWithout } from '../support/tools.js'
import { newPath, PASSWORD, type Source } from './source.js'

const log = createLogger(() => {})
const { attempt } = cellplaneFor(undefined)
const withoutVersion = (object) => ({ ...object, metadata: { ...object.metadata, resourceVersion: undefined } })

export async function roundTrips(t: Test, source: Source) {
  const { hub, store, objects, keyFile, cellplane, file, taken, restore } = source
  const credential = (await source.workspace.request('POST', `${TARGETS}/edge/token`, {})).body
  const secret = await objects.get('secrets/db')
  const later = await objects.create('configmaps', { metadata: { name: 'after-the-backup' } })
  const fetchPage = async (query) => (await hub.request('GET', `/services/backup?${new URLSearchParams(query)}`)).body

  /** Starts a hub on a restored store, and meets it with the old hub's credentials. `seen` is of an earlier hub. */
  async function checkRestored(t: Test, options: object, seen: string) {
    const restored = await startTestHub({ encryptionKeyFile: keyFile, ...options })
    t.teardown(restored.stop)
    const admin = requesterFor({ ...hub.endpoint, url: `${restored.url}/clusters/root:team` })
    const url = credential.server.replace(hub.url, restored.url)
    const syncer = requesterFor({ url, ca: credential.certificateAuthority, token: credential.token })
    t.teardown(() => Promise.all([admin.close(), syncer.close()]))

    const there = objectsIn(admin.request, 'default')
    const found = await there.get('secrets/db')
    t.strictSame(withoutVersion(found), withoutVersion(secret))
    t.equal(await there.get('configmaps/after-the-backup'), undefined)
    t.equal(await restored.client.registry.store.count('m-filler/'), 1200)
    t.ok(Number(found.metadata.resourceVersion) > Number(seen), 'revisions do not run backwards')
    for (const version of [secret.metadata.resourceVersion, seen]) {
      const { body } = await admin.request('GET', `/api/v1/secrets?watch=true&resourceVersion=${version}`)
      t.match(body, { type: 'ERROR', object: { code: 410 } })
    }
    for (const takeOver of [undefined, 'agreed-long-ago', 'pending-after-restore']) {
      const { body } = await syncer.request('POST', syncerPaths.stamps, { newest: 0, takeOver })
      t.strictSame(body, { refused: 'OlderHub' })
    }
    return { restored, version: found.metadata.resourceVersion }
  }

  await t.test('a backup shows its progress, is private, and keeps encrypted what is encrypted', async (t) => {
    t.match(taken, { code: 0, stdout: new RegExp(`^Wrote ${file}: \\d+ entries as of revision \\d+, \\d+ KiB`) })
    t.match(taken.stderr, /^Backing up: 1000 of \d+ entries \(\d+%\)\nBacking up: (\d+) of \1 entries \(100%\)\n$/)
    t.equal(statSync(file).mode & 0o777, 0o600)
    t.strictSame(readdirSync(dirname(file)), ['hub.backup'])
    const content = gunzipSync(readFileSync(file))
    t.ok(content.includes('agreed-long-ago'))
    t.strictSame(
      [PASSWORD, btoa(PASSWORD), 'PRIVATE KEY'].filter((text) => content.includes(text)),
      [],
    )
  })

  await t.test('it is one snapshot, whatever is written between its pages', async (t) => {
    const [first, last] = await Promise.all(['a-first', 'z-last'].map((key) => store.put(key, Buffer.from('old'), 0)))
    const path = newPath('busy.backup')
    await takeBackup(
      path,
      async (query) => {
        if (query.after) {
          await Promise.all([first, last].map(({ key, revision }) => store.delete(key, revision)))
          await store.put('z-new', Buffer.from('new'), 0)
        }
        return fetchPage(query)
      },
      () => {},
    )
    const keys = []
    await readBackup(path, ({ key }) => void keys.push(key))
    t.strictSame(
      keys.filter((key) => /^[az]-/.test(key)),
      ['a-first', 'z-last'],
    )
  })

  await t.test('one that fails leaves the earlier one, and replaces nothing else', async (t) => {
    const before = await filesOf(dirname(file))
    const failing = (query) => (query.after ? Promise.reject(new Error('cut off')) : fetchPage(query))
    await t.rejects(
      takeBackup(file, failing, () => {}),
      { message: 'cut off' },
    )
    t.strictSame(await filesOf(dirname(file)), before)

    const other = newPath('notes')
    writeFileSync(other, 'precious')
    t.match((await cellplane.attempt(`backup ${other}`)).stderr, /^error: .*notes exists and is no backup .*\n$/)
    t.equal(readFileSync(other, 'utf8'), 'precious')
    t.strictSame(
      await cellplane.attempt(`backup ${dirname(other)}`),
      failure(`${dirname(other)} is not a regular file`),
    )
    t.match(
      (await cellplane.attempt(`backup ${dirname(other)}/absent/x`)).stderr,
      /^error: cannot write .*no such file/,
    )
  })

  await t.test("only the hub's admins may take one", async (t) => {
    const kubeconfig = newPath('tenant')
    const access = { server: `${hub.url}/clusters/root`, certificateAuthority: hub.endpoint.ca }
    writeFileSync(kubeconfig, kubeconfigText({ name: 'hub', ...access, user: { token: 'tenant' } }))
    const { stderr } = await cellplaneFor(kubeconfig).attempt(`backup ${newPath('x')}`)
    t.match(stderr, /^error: .*only the hub's admins may take one.*\n$/)
    const owner = await cellplane('ws kubeconfig root --user owner --role admin')
    writeFileSync(kubeconfig, owner)
    t.match((await cellplaneFor(kubeconfig).attempt(`backup ${newPath('x')}`)).stderr, /only the hub's admins/)
  })

  await t.test('a restored folder serves old clients, and a second restore leaves it alone', async (t) => {
    const dataDir = newPath('data')
    const { code, stdout, stderr } = await restore(file, `--data-dir ${dataDir}`)
    t.equal(code, 0)
    t.match(stderr, /^Restoring: .*\(100%\)\n$/s)
    t.match(stdout, `  cellplane serve --data-dir ${dataDir} --encryption-key-file ${keyFile}\n`)
    t.strictSame(
      await restore(file, `--data-dir ${dataDir}`),
      failure(`the folder ${dataDir} holds a hub's data; choose an empty one with --data-dir`),
    )
    const { restored } = await checkRestored(t, { dataDir }, later.metadata.resourceVersion)
    t.match((await restore(file, `--data-dir ${dataDir}`)).stderr, /^error: .* is in use by another hub.*\n$/)
    const inTeam = newPath('team')
    writeFileSync(inTeam, readFileSync(restored.kubeconfig, 'utf8').replace('/clusters/root', '/clusters/root:team'))
    t.strictSame(
      await cellplaneFor(inTeam).attempt('target resume edge --yes --timeout 1s'),
      failure('the syncer of edge has not reported since the restore; run this again once it is connected'),
    )
  })

  /** Breaks off after the first batch, and then tries the store as an operator would. */
  async function interrupt(t: Test, dataDir: string, etcd: object | undefined, flags: string) {
    const raw = await openBackEnd(dataDir, { etcd, log })
    const breakOff = () => {
      throw new Error('broken off')
    }
    await t.rejects(restoreBackup(raw, await checkBackup(file, keyFile, log), breakOff), { message: 'broken off' })
    t.ok((await raw.count('')) > 100)
    await raw.close()
    for (const key of ['', ` --encryption-key-file ${keyFile}`]) {
      t.strictSame(
        await attempt(`serve --listen 127.0.0.1:0 ${flags}${key}`),
        failure('the store holds an unfinished restore; run `cellplane restore` again, and it starts over'),
      )
    }
    t.equal((await restore(file, flags)).code, 0)
  }

  await t.test('no hub starts on a restore that was cut short, and the next starts over', async (t) => {
    const dataDir = newPath('data')
    await interrupt(t, dataDir, undefined, `--data-dir ${dataDir}`)
    await checkRestored(t, { dataDir }, later.metadata.resourceVersion)
  })

  await t.test('a hub moves to etcd and back', { skip: await skipWithout('etcd') }, async (t) => {
    const server = await startEtcd()
    t.teardown(() => server.process.kill())
    const [etcd, dataDir] = [{ urls: [server.url], prefix: '/moved' }, newPath('data')]
    const flags = `--etcd ${server.url} --etcd-prefix /moved --data-dir ${dataDir}`
    await interrupt(t, dataDir, etcd, flags)

    const back = newPath('etcd.backup')
    let seen
    await t.test('on etcd', async (t) => {
      const { restored, version } = await checkRestored(t, { etcd, dataDir }, later.metadata.resourceVersion)
      seen = version
      t.strictSame(
        await restore(file, flags),
        failure("the etcd prefix holds a hub's data; choose an empty one with --etcd-prefix"),
      )
      await cellplaneFor(restored.kubeconfig)(`backup ${back}`)
      t.notOk(gunzipSync(readFileSync(back)).includes('PRIVATE KEY'))
    })
    t.equal((await restore(back, `--data-dir ${dataDir}`)).code, 0)
    await checkRestored(t, { dataDir }, seen)
  })
}
