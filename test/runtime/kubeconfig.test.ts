import { readdir, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { parse } from 'yaml'
import { kubeconfigText, writePrivateFile } from '../../src/runtime/kubeconfig.js'
import t from '../support/tap.js'

t.test('a kubeconfig holds its credentials, whatever they and its name look like', async (t) => {
  const content = { name: 'no', server: 'https://[::1]:6443/clusters/root:a', certificateAuthority: 'ca' }
  t.strictSame(parse(kubeconfigText({ ...content, user: { token: '1e3: #"' } }), { version: '1.1' }), {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'no',
    clusters: [{ name: 'no', cluster: { server: content.server, 'certificate-authority-data': 'Y2E=' } }],
    contexts: [{ name: 'no', context: { cluster: 'no', user: 'no' } }],
    users: [{ name: 'no', user: { token: '1e3: #"' } }],
  })
  t.strictSame(parse(kubeconfigText({ ...content, user: { certificate: 'crt', key: 'key' } })).users[0].user, {
    'client-certificate-data': 'Y3J0',
    'client-key-data': 'a2V5',
  })
})

t.test('a private file replaces a public one, and a failed write leaves nothing behind', async (t) => {
  const folder = t.testdir({ config: 'old', taken: { inner: '' } })
  await writePrivateFile(join(folder, 'config'), 'new')
  t.equal(await readFile(join(folder, 'config'), 'utf8'), 'new')
  t.equal((await stat(join(folder, 'config'))).mode & 0o777, 0o600)
  await t.rejects(writePrivateFile(join(folder, 'taken'), 'text'), { code: 'EISDIR' })
  t.strictSame(await readdir(folder), ['config', 'taken'])
})
