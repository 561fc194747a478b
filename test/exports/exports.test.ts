import { startHubWithUsers } from '../support/users.js'
import { bindingCases } from './bindings.js'
import { conversionCases } from './conversions.js'
import { offerCases } from './offers.js'
import { providerCases } from './provider.js'
import t from '../support/tap.js'

const hub = await startHubWithUsers(['ann', 'bob'])
t.teardown(hub.stop)

for (const [name, run] of Object.entries({ ...bindingCases, ...conversionCases, ...providerCases, ...offerCases }))
  await t.test(name, (t) => run(t, hub))

t.strictSame(
  hub.logs.filter((line) => /"level":"(warn|error)"/.test(line)),
  [],
  'nothing failed on the way',
)
