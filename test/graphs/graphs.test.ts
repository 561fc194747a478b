/** The modules here export `{name: (t, hub) => …}`. Each case keeps to a workspace of its own. */
import { startHubWithUsers } from '../support/users.js'
import definitions from './definitions.js'
import direct from './direct.js'
import instances from './instances.js'
import language from './language.js'
import targets from './targets.js'
import t from '../support/tap.js'

// The fake syncers send one heartbeat.
const timers = { silenceMs: 600_000 }
const hub = await startHubWithUsers(['ann', 'bob'], { allowedClusterHosts: ['127.0.0.1'], timers })
t.teardown(hub.stop)

for (const [name, run] of Object.entries({ ...language, ...definitions, ...instances, ...targets, ...direct })) {
  await t.test(name, (t) => run(t, hub))
}

t.test('nothing failed unseen', async (t) => {
  t.strictSame(
    hub.logs.filter((line) => line.includes('graphs')),
    [],
  )
})
