import { startHubWithUsers } from '../support/users.js'
import { dedicatedCases } from './dedicated.js'
import { workspaceCases } from './workspace.js'
import t from '../support/tap.js'

const hub = await startHubWithUsers(['ann', 'bob'], { timers: { silenceMs: 600_000 } })
t.teardown(hub.stop)

for (const [name, run] of Object.entries({ ...workspaceCases, ...dedicatedCases }))
  await t.test(name, (t) => run(t, hub))

t.strictSame(
  hub.logs.filter((line) => /"level":"(warn|error)"/.test(line)),
  [],
  'nothing failed on the way',
)
