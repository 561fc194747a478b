import { existsSync } from 'node:fs'
import { allCommands } from '../../scripts/flag-reference.js'
import { WS_COMMANDS, wsArguments } from '../../src/cli/ws-shorthand.js'
import { startHub } from '../../src/index.js'
import { endpointOf } from '../support/hub.js'
import { scratchDir } from '../support/process.js'
import { requesterFor } from '../support/requester.js'
import t from '../support/tap.js'

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'

async function ask(hub, ...request) {
  const client = requesterFor(endpointOf(hub.kubeconfigPath))
  return (await client.request(...request).finally(client.close)).code
}

t.test('startHub gives hubs that stay apart, and keeps only a folder that it was given', async (t) => {
  const dataDir = scratchDir()
  const [kept, passing] = await Promise.all([startHub({ dataDir }), startHub()])
  t.match(passing.kubeconfig, `${passing.url}/clusters/root`)
  t.equal(await ask(kept, 'POST', CONFIG_MAPS, { metadata: { name: 'a' } }), 201)
  t.equal(await ask(passing, 'GET', `${CONFIG_MAPS}/a`), 404)
  await t.rejects(startHub({ port: Number(new URL(kept.url).port) }), { code: 'EADDRINUSE' })
  await Promise.all([kept.close(), passing.close(), passing.close()])
  t.notOk(existsSync(passing.kubeconfigPath))

  const again = await startHub({ dataDir })
  t.teardown(again.close)
  t.equal(await ask(again, 'GET', `${CONFIG_MAPS}/a`), 200)
})

t.test("kubectl ws takes kcp's short forms", async (t) => {
  const ws = allCommands().find((command) => command.name() === 'ws')
  t.same(new Set(WS_COMMANDS), new Set([...ws.commands.map((command) => command.name()), 'help']))
  const cases = {
    '.': 'current',
    '..': 'use ..',
    team: 'use team',
    ':root:team': 'use root:team',
    'create team --enter': 'create team --enter',
    '--help': '--help',
  }
  for (const [given, meant] of Object.entries(cases)) t.equal(wsArguments(given.split(' ')).join(' '), `ws ${meant}`)
  t.same(wsArguments([]), ['ws', 'current'])
})
