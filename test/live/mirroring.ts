import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { placeNamespace } from '../support/placed.js'
import { deployment, podSpec } from '../support/workloads.js'

export const aPod = (name, metadata = {}) => ({
  metadata: { name, uid: `uid-${name}`, resourceVersion: '1', ...metadata },
  spec: podSpec('web'),
  status: { phase: 'Running' },
})

/** A Deployment in `app`, on a target whose syncer the test plays. */
export async function mirroring(t, hub) {
  const workspace = await hub.workspace()
  const syncer = await fakeSyncer(workspace, 'edge')
  t.teardown(syncer.close)
  await syncer.join()
  const app = await placeNamespace(workspace, 'app')
  await app.create('deployments', deployment('web:1'))
  const order = await syncer.apply('Deployment', 'web')
  const path = syncerPaths.order(workspace.id, 'app', order.metadata.name)
  const put = (resource, object, { as = syncer, ...report } = {}) =>
    as.request('PUT', `${path}/${resource}`, { uid: order.metadata.uid, object, parent: {}, ...report })
  return { workspace, syncer, app, order, put }
}
