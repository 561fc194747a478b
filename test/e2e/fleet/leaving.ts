import { eventually } from '../../support/eventually.js'
import { TARGETS } from '../../support/fake-syncer.js'
import { startTestHub } from '../../support/hub.js'
import { inNamespace, placeNamespace } from '../../support/placed.js'
import { succeeded } from '../../support/synced-pair.js'

const untilAbsent = ({ request }, path) =>
  eventually(`${path} is gone`, async () => (await request('GET', path)).code === 404)
const aConfigMap = (name, value = 'old') => ({ metadata: { name }, data: { value } })

export default {
  async 'dead-target-removal'(t, { hub, unique, join }) {
    /** Deletes an object, its namespace, its target and its workspace, in that order or another. */
    async function removeIn(...order) {
      const workspace = await hub.workspace()
      const namespace = unique('dead')
      const { name, cluster, stop } = await join(t, workspace, unique('edge'), '1.20')
      const app = await placeNamespace(workspace, namespace)
      for (const object of ['first', 'second']) {
        await app.create('configmaps', aConfigMap(object))
        await app.deliveries(`ConfigMap/${object}`, `${name}: Apply Synced`)
      }
      await stop()

      const remove = async (server, path) =>
        succeeded(await server.request('DELETE', path)) && untilAbsent(server, path)
      const steps = {
        async object(hasTarget) {
          await app.delete('configmaps/first')
          await app.untilGone('configmaps/first')
          if (!hasTarget) return
          const [waiting] = await app.deliveries('ConfigMap/first', `${name}: Delete Deleting TargetNotReady`)
          t.equal(waiting.status.message, `the copy will be removed when ${name} is back`)
        },
        namespace: () => remove(workspace, `/api/v1/namespaces/${namespace}`),
        async target() {
          await remove(workspace, `${TARGETS}/${name}`)
          await app.until('deliveries', ({ items }) => items.length === 0)
          const { items } = await inNamespace(workspace, 'default').until('events', ({ items }) => items.length > 0)
          t.strictSame(
            items.map(({ message }) => message),
            [`Target ${name} was removed: copies may remain in the namespace "${namespace}" of its cluster`],
          )
        },
        workspace: () => remove(hub, `/apis/tenancy.kcp.io/v1alpha1/workspaces/${workspace.path.split(':')[1]}`),
      }
      for (const [i, step] of order.entries()) await steps[step](!order.slice(0, i).includes('target'))
      t.equal((await inNamespace(cluster, namespace).get('configmaps/first')).data.value, 'old', String(order))
    }
    await Promise.all([
      removeIn('object', 'namespace', 'target', 'workspace'),
      removeIn('target', 'object', 'namespace', 'workspace'),
      removeIn('namespace', 'workspace'),
      removeIn('workspace'),
    ])
  },

  async 'hub-replaced'(t, { unique, join }) {
    const [name, namespace] = [unique('edge'), unique('replaced')]
    const hubs = await Promise.all([startTestHub(), startTestHub()])
    t.teardown(() => Promise.all(hubs.map(({ stop }) => stop())))
    const [lost, hub] = await Promise.all(hubs.map(({ workspace }) => workspace(namespace)))
    const first = await join(t, lost, name, '1.34')
    const cluster = inNamespace(first.cluster, namespace)
    const before = await placeNamespace(lost, namespace)
    for (const object of ['reloaded', 'forgotten', 'blocked']) {
      await before.create('configmaps', aConfigMap(object))
      await before.deliveries(`ConfigMap/${object}`, `${name}: Apply Synced`)
    }
    await first.stop()
    const copies = () => Promise.all(['reloaded', 'forgotten'].map((object) => cluster.get(`configmaps/${object}`)))
    const untouched = await copies()

    const { target } = await join(t, hub, name, '1.34')
    const untilStatus = (check) => eventually(`the status passes ${check}`, async () => check((await target()).status))
    await untilStatus(({ conditions }) => conditions.some((it) => it.type === 'Paused' && it.reason === 'OtherHub'))
    const app = await placeNamespace(hub, namespace)
    const annotations = { 'cellplane.dev/targets': 'mistyped' }
    await app.create('configmaps', { metadata: { name: 'blocked', annotations } })
    await app.deliveries('ConfigMap/blocked', `${name}: Hold Blocked NoSuchTarget`)
    await app.create('configmaps', aConfigMap('reloaded', 'new'))
    const takeover = await untilStatus(
      ({ takeover }) => takeover.changes.some((it) => it.name === 'reloaded' && it.action === 'Update') && takeover,
    )
    t.strictSame(
      takeover.changes.filter(({ action }) => action === 'Stray').map((it) => it.name),
      ['forgotten'],
      'the copy of an object that is Blocked is no stray',
    )
    t.strictSame(await copies(), untouched)

    await hub.request('PATCH', `${TARGETS}/${name}`, { spec: { takeOver: takeover.id } })
    await app.deliveries('ConfigMap/reloaded', `${name}: Apply Synced`)
    t.strictSame(
      (await copies()).map(({ metadata, data }) => [metadata.uid, data.value]),
      [
        [untouched[0].metadata.uid, 'new'],
        [untouched[1].metadata.uid, 'old'],
      ],
    )
    const strays = await untilStatus((status) => status.strays)
    t.strictSame(
      strays.map((it) => it.name),
      ['forgotten'],
    )
    await hub.request('PATCH', `${TARGETS}/${name}`, { spec: { prune: strays.map(({ uid }) => uid) } })
    await cluster.untilGone('configmaps/forgotten')
  },
}
