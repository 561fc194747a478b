/** A namespace under one Placement, in a workspace (anything with `request`), and ways to follow what becomes of it. */
import { eventually } from './eventually.js'
import { TARGETS } from './fake-syncer.js'
import { aPlacement, objectsIn, PLACEMENTS, succeeded } from './synced-pair.js'

export const inNamespace = ({ request }, namespace) => objectsIn(request, namespace)

/** With the Placement `all`, which takes every target unless `placement` says otherwise. */
export const placeNamespace = (workspace, namespace, placement = {}) =>
  place(workspace, namespace, { numberOfTargets: 'All', ...placement }, 'all')

export async function place(workspace, namespace, spec, name = 'p') {
  const call = async (...request) => succeeded(await workspace.request(...request))
  await call('POST', PLACEMENTS, aPlacement(name, spec))
  await call('POST', '/api/v1/namespaces', { metadata: { name: namespace } })
  const objects = inNamespace(workspace, namespace)
  const statusAt = (path) => (check) =>
    eventually(`${path} passes ${check}`, async () => {
      const { status } = await call('GET', path)
      if (!check(status)) throw new Error(JSON.stringify(status))
      return status
    })
  const assignment = statusAt(`/apis/cellplane.dev/v1alpha1/namespaces/${namespace}/assignments/${name}`)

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
  return {
    ...objects,
    call,
    deliveries,
    assignment,
    deployments: `/apis/apps/v1/namespaces/${namespace}/deployments`,
    configMaps: `/api/v1/namespaces/${namespace}/configmaps`,
    placement: statusAt(`${PLACEMENTS}/${name}`),
    runsOn: (...names) => assignment(({ targets }) => String(targets) === String(names)),
    drain: (target) =>
      call('PATCH', `${TARGETS}/${target}`, { spec: { unschedulable: true, evictAfter: new Date().toISOString() } }),
  }
}

export function aWorkload(name, image, podSpec = {}, spec = {}) {
  const labels = { app: name }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image }], ...podSpec } }
  return { metadata: { name }, spec: { selector: { matchLabels: labels }, template, ...spec } }
}
