import { amongAddresses } from '../../../syncer/hub-addresses.js'
import { startEtcd } from '../../support/control-plane.js'
import { eventually } from '../../support/eventually.js'
import { TARGETS } from '../../support/fake-syncer.js'
import { hubTimers } from '../../support/fleet.js'
import { startTestHub } from '../../support/hub.js'
import { livingTeam } from '../../support/living.js'
import { startProxy } from '../../support/loopback.js'
import { must } from '../../support/users.js'
import { configMap, podSpec } from '../../support/workloads.js'

export default {
  async 'logs and exec work on any replica, and a syncer turns to another when its own stops'(t, fleet) {
    const etcd = await startEtcd()
    const start = () => startTestHub({ timers: hubTimers, etcd: { urls: [etcd.url], prefix: '/cellplane' } })
    const replicas = [await start(), await start()]
    t.teardown(() => Promise.all(replicas.map((it) => it.stop())).then(etcd.process.kill))
    const [first, second] = replicas
    const { kubectl, onHub, pods, target, workspace } = await livingTeam(t, { ...fleet, hub: first }, ['1.34'])
    await onHub.create('pods', { metadata: { name: 'a' }, spec: podSpec('a') })
    await pods(1)
    const onSecond = (args) => kubectl(`--server ${second.url}/clusters/${workspace.path} ${args}`)
    async function reachedFromBoth(how) {
      t.match(await onSecond('logs a'), /^log of/, how)
      t.equal(await kubectl('exec a -- echo in'), 'in\n', how)
      t.equal(await onSecond('exec a -- echo in'), 'in\n', how)
    }
    await reachedFromBoth('the syncer is on the first')

    const {
      server,
      token,
      certificateAuthority: ca,
    } = await must(workspace.request, 'POST', `${TARGETS}/new/token`, {})
    const toSecond = await startProxy({ url: second.url + new URL(server).pathname, ca, token })
    t.teardown(toSecond.stop)
    await target.stop()
    target.start({ hub: amongAddresses(toSecond.connection, [target.toHub.url], target.options.log) })
    await reachedFromBoth('it is on the second')
    const before = target.toHub.requests.length
    t.ok(toSecond.requests.some(({ url }) => url.includes('/answers')))

    await replicas.pop().stop()
    await onHub.create('configmaps', configMap('later'))
    await target.objects.until('configmaps/later')
    await eventually('logs come by way of the first', () => kubectl('logs a'))
    t.ok(target.toHub.requests.length > before)
  },
}
