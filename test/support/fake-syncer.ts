/** Speaks the syncer's protocol by hand, so that a test decides what a target says and when. */
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { eventually } from './eventually.js'
import { requesterFor } from './requester.js'

export const TARGETS = '/apis/workload.kcp.io/v1alpha1/synctargets'

export const aTarget = (name, spec = {}, labels = undefined) => ({
  apiVersion: 'workload.kcp.io/v1alpha1',
  kind: 'SyncTarget',
  metadata: { name, labels },
  spec,
})

/** Creates the target in a workspace (anything with `request`), and gives a client with its syncer's credential. */
export async function fakeSyncer(workspace, name, spec = {}, labels = undefined) {
  const created = await workspace.request('POST', TARGETS, aTarget(name, spec, labels))
  if (created.code !== 201) throw new Error(created.body.message)
  const { server, token, certificateAuthority: ca } = (await workspace.request('POST', `${TARGETS}/${name}/token`)).body
  const { request, open, close } = requesterFor({ url: server, ca, token })
  const target = async () => (await workspace.request('GET', `${TARGETS}/${name}`)).body
  const heartbeat = () => request('POST', syncerPaths.heartbeats, {})
  const orders = async () => (await request('GET', syncerPaths.orders)).body.items
  const pathOf = ({ metadata }) =>
    syncerPaths.order(metadata.annotations['kcp.io/cluster'], metadata.namespace, metadata.name)

  /** Accepts the best version of every offer, as a cluster that lacks no field, and waits until the target is Ready. */
  async function join(report = {}) {
    const offers = await eventually('the hub has made its offers', async () => (await target()).status.syncedResources)
    const resources = offers.map(({ group, resource, versions }) => {
      return { group, resource, versions, state: 'Accepted', negotiatedVersion: versions[0] }
    })
    await request('POST', syncerPaths.reports, { kubernetesVersion: 'v1.34.0', resources, ...report })
    await heartbeat()
    await eventually(`${name} is Ready`, async () =>
      (await target()).status.conditions.some((it) => it.type === 'Ready' && it.status === 'True'),
    )
  }

  const orderFor = (kind, objectName, action = 'Apply') =>
    eventually(`${name} has an order to ${action} ${kind} ${objectName}`, async () =>
      (await orders()).find(
        ({ spec }) => spec.object.kind === kind && spec.object.name === objectName && spec.action === action,
      ),
    )
  const report = (order, outcome) =>
    request('PUT', `${pathOf(order)}/status`, {
      uid: order.metadata.uid,
      generation: order.metadata.generation,
      ...outcome,
    })
  const confirm = (order) => request('DELETE', `${pathOf(order)}?uid=${order.metadata.uid}`)

  /** Reports the object's Apply order as carried out, once it passes the check. */
  async function apply(kind, objectName, copy = {}, check = (order): unknown => order) {
    return eventually(`${name} has applied ${kind} ${objectName}`, async () => {
      const order = await orderFor(kind, objectName)
      if (!order.body || !check(order)) return false
      const state = { apiVersion: order.body.object.apiVersion, uid: `copy-of-${objectName}`, ...copy }
      return (await report(order, { phase: 'Synced', copy: state })).code === 200 && order
    })
  }

  return {
    name,
    apply,
    server,
    token,
    ca,
    request,
    open,
    close,
    target,
    heartbeat,
    join,
    orders,
    orderFor,
    report,
    confirm,
  }
}
