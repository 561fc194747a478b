import { startEtcd } from '../support/control-plane.js'
import { skipWithout } from '../support/tools.js'
import { commandCases } from './command.js'
import { hubCases } from './hubs.js'
import { memberCases } from './members.js'
import { storeCases } from './store.js'
import t from '../support/tap.js'

const only = process.env.REPLICAS_ONLY ?? ''

t.test('on etcd', { skip: await skipWithout('etcd') }, async (t) => {
  const etcd = await startEtcd()
  t.teardown(() => etcd.process.kill())
  for (const [name, cases] of Object.entries({
    store: storeCases,
    hubs: hubCases,
    members: memberCases,
    command: commandCases,
  })) {
    if (new RegExp(only).test(name)) await t.test(name, async (t) => cases(t, etcd.url))
  }
})
