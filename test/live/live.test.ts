import { startHubWithUsers } from '../support/users.js'
import { connectionCases } from './connections.js'
import { mirrorCases } from './mirrors.js'
import { tunnelCases } from './tunnel.js'
import t from '../support/tap.js'

const hub = await startHubWithUsers(['viewer', 'editor'])
t.teardown(hub.stop)

for (const [name, run] of Object.entries({ ...mirrorCases, ...tunnelCases, ...connectionCases }))
  await t.test(name, (t) => run(t, hub))

t.strictSame(
  hub.logs.filter((line) => /"level":"(warn|error)"/.test(line)),
  [],
  'nothing failed on the way',
)
