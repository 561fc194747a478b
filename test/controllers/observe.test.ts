import { setImmediate as nextTurn } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { ControllerContext } from '../../src/controllers/controller.js'
import { keyOf } from '../../src/registry/keys.js'
import { deliveryKind } from '../../src/registry/kinds/own/delivery.js'
import { createLogger } from '../../src/runtime/log.js'
import { openLevelStore } from '../../src/storage/level-store.js'
import { scratchDir } from '../support/process.js'
import t from '../support/tap.js'

t.test('an observer whose first look has failed keeps no later change', async (t) => {
  const store = await openLevelStore(scratchDir('store'))
  const context = new ControllerContext({ name: 'test', async start() {} }, { store } as never, createLogger())
  t.teardown(() => context.stop().then(() => store.close()))
  store.list = () => Promise.reject(new Error('away'))
  await t.rejects(
    context.observe(deliveryKind, () => t.fail('it is told of nothing')),
    /away/,
  )

  const changes: WeakRef<object>[] = []
  await context.observeEverything((change) => changes.push(new WeakRef(change)))
  for (const name of ['a', 'b', 'c']) {
    await store.put(keyOf(deliveryKind, { cluster: 'root', namespace: 'x', name }), Buffer.from('{}'), 0)
    await nextTurn()
  }
  setFlagsFromString('--expose-gc')
  runInNewContext('gc')()
  t.equal(changes.length, 3)
  t.equal(changes[1]?.deref(), undefined)
})
