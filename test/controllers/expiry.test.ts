import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { objectsIn } from '../support/synced-pair.js'
import t from '../support/tap.js'

const anEvent = (name, rest = {}) => ({ metadata: { name }, involvedObject: { namespace: 'default' }, ...rest })

const hub = await startTestHub({ eventTtlMs: 1000 })
t.teardown(hub.stop)
const objects = objectsIn(hub.request, 'default')
const lastTimestamp = new Date(Date.now() + 3_600_000).toISOString()

t.test("an Event's time counts from when it was last seen", async (t) => {
  await objects.create('events', anEvent('later', { lastTimestamp }))
  await objects.create('events', anEvent('now'))
  await objects.untilGone('events/now')
  t.ok(await objects.get('events/later'))
  await objects.patch('events/later', { lastTimestamp: null })
  await objects.untilGone('events/later')
})

t.test('a deleted Event leaves no timer', async (t) => {
  const timers = () => process.getActiveResourcesInfo().filter((type) => type === 'Timeout').length
  const between = timers() + 50
  await Promise.all(
    Array.from({ length: 100 }, (_, i) => objects.create('events', anEvent(`e${i}`, { lastTimestamp }))),
  )
  await eventually('each has a timer', () => timers() > between)
  await objects.delete('events')
  await t.resolves(eventually('the timers are gone', () => timers() < between))
})
