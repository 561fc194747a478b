import { badFiles } from './bad-files.js'
import { roundTrips } from './round-trips.js'
import { startSource } from './source.js'
import { storedFormat } from './stored-format.js'
import { trouble } from './trouble.js'
import t from '../support/tap.js'

t.setTimeout(400_000)
const source = await startSource()
t.teardown(source.hub.stop)

await t.test('backup and restore', (t) => roundTrips(t, source))
await t.test('bad files', (t) => badFiles(t, source))
await t.test('ordinary trouble', (t) => trouble(t))
await t.test('what earlier versions wrote', (t) => storedFormat(t))
