import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { eventually } from '../support/eventually.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { aPlacement, objectsIn, PLACEMENTS, succeeded } from '../support/synced-pair.js'
import t from '../support/tap.js'
import { deployment, imageOf, withImage } from '../support/workloads.js'

t.test(
  'among many targets that share a rendering, each that differs gets its own, and all reports add up',
  async (t) => {
    const hub = await startTestHub()
    t.teardown(hub.stop)
    const specs = {
      'edge-1': { namespaceMapping: 'Isolated' },
      'edge-2': { cells: { zone: 'b' } },
      'edge-3': { onFieldLoss: 'Drop' },
    }
    const names = Array.from({ length: 12 }, (_, i) => `edge-${i}`)
    const syncers = await Promise.all(names.map((name) => fakeSyncer(hub, name, specs[name])))
    t.teardown(() => Promise.all(syncers.map((syncer) => syncer.close())))
    await Promise.all(syncers.map((syncer) => syncer.join()))
    succeeded(
      await hub.request('POST', PLACEMENTS, aPlacement('all', { namespaceSelector: {}, numberOfTargets: 'All' })),
    )
    const objects = objectsIn(hub.request, 'default')
    await objects.create('overrides', {
      apiVersion: 'cellplane.dev/v1alpha1',
      kind: 'Override',
      metadata: { name: 'zonal' },
      spec: {
        resources: [{ apiVersion: 'apps/v1', kind: 'Deployment' }],
        rules: [{ targets: { cells: { zone: 'b' } }, patch: withImage('web:b') }],
      },
    })
    await objects.create('deployments', deployment('web:1'))

    const status = { observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 }
    const copy = { generation: 1, replicas: 2, status }
    const orders = await Promise.all(syncers.map((syncer) => syncer.apply('Deployment', 'web', copy)))
    const those = (check) => names.filter((_, i) => check(orders[i].body))
    t.strictSame(
      those(({ object }) => object.metadata.namespace !== 'default'),
      ['edge-1'],
    )
    t.strictSame(
      those(({ object }) => imageOf(object) !== 'web:1'),
      ['edge-2'],
    )
    t.strictSame(
      those(({ onFieldLoss }) => onFieldLoss !== 'Block'),
      ['edge-3'],
    )
    const ready = async () => (await objects.get('deployments/web')).status.readyReplicas === 2
    await t.resolves(eventually('the reports have been added up', ready))
  },
)

t.test("a syncer's watch shows by bookmarks that it is alive, and stays open", async (t) => {
  const hub = await startTestHub()
  t.teardown(hub.stop)
  const syncer = await fakeSyncer(hub, 'edge')
  t.teardown(syncer.close)
  const { body } = await syncer.open('GET', `${syncerPaths.orders}?watch=1&allowWatchBookmarks=true&bookmarkSeconds=1`)
  const types = []
  for await (const line of body) if (types.push(JSON.parse(line).type) === 2) break
  t.strictSame(types, ['BOOKMARK', 'BOOKMARK'])
})
