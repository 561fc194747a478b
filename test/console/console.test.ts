import { join } from 'node:path'
import { skipWithoutBrowser } from '../support/browser.js'
import { scratchDir } from '../support/process.js'
import { startHubWithUsers } from '../support/users.js'
import { linkCases } from './links.js'
import { pageCases } from './pages.js'
import t from '../support/tap.js'

const auditLog = { path: join(scratchDir('audit'), 'audit.log') }
// No played syncer goes on with its heartbeats.
const hub = await startHubWithUsers(['ann', 'bob'], { auditLog, timers: { silenceMs: 3_600_000 } })
t.teardown(hub.stop)

t.test('links and sessions', async (t) => linkCases(t, hub, auditLog.path))
t.test('in a browser', { skip: skipWithoutBrowser() }, (t) => pageCases(t, hub))
