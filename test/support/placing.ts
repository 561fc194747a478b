/** Placements and their outcome, in a workspace (anything with `request`). */
import { eventually } from './eventually.js'
import { TARGETS } from './fake-syncer.js'
import { succeeded } from './synced-pair.js'

export const PLACEMENTS = '/apis/scheduling.kcp.io/v1alpha1/placements'

export const aPlacement = (name, spec) => ({
  apiVersion: 'scheduling.kcp.io/v1alpha1',
  kind: 'Placement',
  metadata: { name },
  spec,
})

export const podTemplate = (spec = {}) => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'web', image: 'nginx' }], ...spec },
})

export const aDeployment = (replicas = 1, metadata = {}) => ({
  metadata: { name: 'web', ...metadata },
  spec: { replicas, selector: { matchLabels: { app: 'web' } }, template: podTemplate() },
})

/** Makes the Placement `p` and a namespace, and gives ways to act on both. */
export async function place(workspace, namespace, spec) {
  const call = async (...request) => succeeded(await workspace.request(...request))
  await call('POST', '/api/v1/namespaces', { metadata: { name: namespace } })
  await call('POST', PLACEMENTS, aPlacement('p', spec))
  const statusAt = (path) => (check) =>
    eventually(`${path} passes ${check}`, async () => {
      const { status } = await call('GET', path)
      if (!check(status)) throw new Error(JSON.stringify(status))
      return status
    })
  const assignment = statusAt(`/apis/cellplane.dev/v1alpha1/namespaces/${namespace}/assignments/p`)
  return {
    call,
    deployments: `/apis/apps/v1/namespaces/${namespace}/deployments`,
    configMaps: `/api/v1/namespaces/${namespace}/configmaps`,
    assignment,
    placement: statusAt(`${PLACEMENTS}/p`),
    runsOn: (...names) => assignment(({ targets }) => String(targets) === String(names)),
    drain: (name) =>
      call('PATCH', `${TARGETS}/${name}`, { spec: { unschedulable: true, evictAfter: new Date().toISOString() } }),
  }
}
