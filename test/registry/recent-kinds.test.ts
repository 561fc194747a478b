import type { Kind } from '../../src/registry/kind.js'
import { RecentKinds } from '../../src/registry/recent-kinds.js'
import t from '../support/tap.js'

t.test('a kind that nobody asks for is let go, and then no timer is left', async (t) => {
  const timers: (() => void)[] = []
  const { restore } = t.capture(globalThis, 'setTimeout', (action) => (timers.push(action), { unref: () => ({}) }))
  const recent = new RecentKinds()
  const used = recent.add('used', {} as Kind, 1)
  recent.add('deleted', {} as Kind, 1)
  timers.pop()()
  recent.get('used')
  timers.pop()()
  t.equal(recent.get('deleted'), undefined)
  t.equal(recent.get('used'), used)
  timers.pop()()
  timers.pop()()
  t.equal(recent.get('used'), undefined)
  t.equal(timers.length, 0)
  restore()
})
