import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Test } from 'tap'
import { eventually } from '../support/eventually.js'
import { startTestHub, type TestHub } from '../support/hub.js'
import { scratchDir } from '../support/process.js'
import { newPrefix, openFor } from './open.js'

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'
const named = (name: string, rest = {}) => ({ metadata: { name }, ...rest })
const leads = ({ logs }: TestHub) => /replica leads/.test(logs.findLast((line) => /replica.* leads/.test(line)) ?? '')

function keyFile(...keys: string[]): string {
  const file = join(scratchDir('keys'), 'keys')
  writeFileSync(file, keys.join('\n'), { mode: 0o600 })
  return file
}

export async function hubCases(t: Test, url: string): Promise<void> {
  const etcd = { urls: [url], prefix: newPrefix() }
  const key = randomBytes(32).toString('base64')
  const start = async (options = {}) => {
    const hub = await startTestHub({ etcd, encryptionKeyFile: keyFile(key), ...options })
    t.teardown(hub.stop)
    return hub
  }
  const pair = await Promise.all([start(), start()])
  const [leader, follower] = leads(pair[0]) ? pair : pair.toReversed()

  t.test('replicas that start together share their keys, and one leads', async (t) => {
    t.equal(leader.endpoint.ca, follower.endpoint.ca)
    t.strictSame([leads(leader), leads(follower)], [true, false])
    const workspace = await follower.workspace()
    t.equal((await workspace.request('POST', CONFIG_MAPS, named('a'))).code, 201)
  })

  t.test('Secrets and keys are encrypted in etcd', async (t) => {
    const secrets = '/api/v1/namespaces/default/secrets'
    const data = { password: Buffer.from('swordfish').toString('base64') }
    await leader.request('POST', secrets, named('s', { data }))
    t.strictSame((await follower.request('GET', `${secrets}/s`)).body.data, data)
    const atRest = (await (await openFor(t, etcd)).list('')).entries.map(({ value }) => value).join()
    t.match(atRest, 'kube-system')
    t.notMatch(atRest, new RegExp(`${data.password}|PRIVATE KEY`))
  })

  t.test('when the leader stops, the other does the work that is left', async (t) => {
    await leader.stop()
    await follower.workspace()
    await eventually('the other to lead', () => leads(follower))
    t.strictSame(
      follower.logs.filter((line) => /warn|error/.test(line)),
      [],
    )
  })
}
