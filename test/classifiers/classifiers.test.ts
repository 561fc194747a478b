import { startHubWithUsers } from '../support/users.js'
import { managementCases } from './management.js'
import { ownershipCases } from './ownership.js'
import { questionCases } from './questions.js'
import { sandboxCases } from './sandbox.js'
import t from '../support/tap.js'

const hub = await startHubWithUsers(['ann'])
t.teardown(hub.stop)

for (const [name, run] of Object.entries({ ...managementCases, ...ownershipCases, ...questionCases, ...sandboxCases }))
  await t.test(name, (t) => run(t, hub))

t.strictSame(
  hub.logs.filter((line) => /"level":"(warn|error)"/.test(line)),
  [],
  'nothing failed on the way',
)
