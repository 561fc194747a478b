/** A workspace whose namespaces go to all of its targets, and ways to follow what happens in one of them. */
import { eventually } from './eventually.js'
import { succeeded } from './synced-pair.js'

const GROUP_VERSIONS = {
  deployments: 'apis/apps/v1',
  statefulsets: 'apis/apps/v1',
  daemonsets: 'apis/apps/v1',
  jobs: 'apis/batch/v1',
  roles: 'apis/rbac.authorization.k8s.io/v1',
  deliveries: 'apis/cellplane.dev/v1alpha1',
}

/** Objects of one namespace on a hub or a cluster, named as in `configmaps/a`. */
export function inNamespace({ request }, namespace) {
  const pathOf = (name) => `/${GROUP_VERSIONS[name.split(/[/?]/)[0]] ?? 'api/v1'}/namespaces/${namespace}/${name}`
  const send = (method) => async (name, body?) => succeeded(await request(method, pathOf(name), body))
  const get = send('GET')
  const until = (name, check = (object): unknown => object) =>
    eventually(`${namespace}/${name} passes ${check}`, async () => {
      const object = await get(name)
      return check(object) && object
    })
  const untilGone = (name) =>
    eventually(`${namespace}/${name} is gone`, async () => (await request('GET', pathOf(name))).code === 404)
  return { get, create: send('POST'), patch: send('PATCH'), delete: send('DELETE'), until, untilGone }
}

export async function placeNamespace(workspace, namespace, placement = {}) {
  const spec = { numberOfTargets: 'All', ...placement }
  const type = { apiVersion: 'scheduling.kcp.io/v1alpha1', kind: 'Placement' }
  succeeded(
    await workspace.request('POST', `/apis/${type.apiVersion}/placements`, {
      ...type,
      metadata: { name: 'all' },
      spec,
    }),
  )
  succeeded(await workspace.request('POST', '/api/v1/namespaces', { metadata: { name: namespace } }))
  const objects = inNamespace(workspace, namespace)

  /** Waits until the Deliveries of `Kind/name` are exactly these, each as `target: action phase reason`, and gives them. */
  const deliveries = (object, ...expected) =>
    eventually(`the Deliveries of ${object} are ${expected}`, async () => {
      const own = (await objects.get('deliveries')).items.filter(
        ({ spec }) => `${spec.object.kind}/${spec.object.name}` === object,
      )
      const found = own.map(({ spec, status }) =>
        `${spec.target}: ${spec.action} ${status.phase} ${status.reason ?? ''}`.trim(),
      )
      if (String(found.sort()) !== String(expected)) throw new Error(JSON.stringify(own.map(({ status }) => status)))
      return own
    })
  return { ...objects, deliveries }
}

export function aWorkload(name, image, podSpec = {}, spec = {}) {
  const labels = { app: name }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image }], ...podSpec } }
  return { metadata: { name }, spec: { selector: { matchLabels: labels }, template, ...spec } }
}
