/** Small objects for cases on real clusters. */
import { crdOf, int, object, text, versionOf } from './crds.js'
import { succeeded } from './synced-pair.js'

export const configMap = (name, data = { a: '1' }, metadata = {}) => ({ metadata: { name, ...metadata }, data })
export const podSpec = (image) => ({ containers: [{ name: 'web', image }] })
export const template = (spec) => ({ metadata: { labels: { app: 'web' } }, spec })
export const deployment = (image, metadata = {}, replicas = 2) => ({
  metadata: { name: 'web', ...metadata },
  spec: { replicas, selector: { matchLabels: { app: 'web' } }, template: template(podSpec(image)) },
})
export const job = (name, spec = {}) => ({
  metadata: { name },
  spec: { template: template({ ...podSpec('job'), restartPolicy: 'Never' }), ...spec },
})
export const claim = (name, spec = {}) => ({
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
})
export const withImage = (image) => ({ spec: { template: { spec: podSpec(image) } } })
export const imageOf = (workload) => workload.spec.template.spec.containers.find(({ name }) => name === 'web').image
export const inPhase = (phase) => (status) => status.phase === phase
export const withReason = (reason) => (status) => status.reason === reason

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
const WIDGET_SPEC = object({ color: text, size: int })

/** Widgets of a group of their own, without a status subresource. */
export function widgetApi(t, { workspace, cluster, setSpec }, group) {
  t.teardown(() => cluster.request('DELETE', `${DEFINITIONS}/widgets.${group}`))

  /** Makes or replaces the cluster's definition. */
  async function define(spec = WIDGET_SPEC) {
    const path = `${DEFINITIONS}/widgets.${group}?fieldManager=test`
    const headers = { 'content-type': 'application/apply-patch+yaml' }
    succeeded(await cluster.request('PATCH', path, crdOf(group, [versionOf(spec)]), headers))
  }

  /** Exports them from the workspace, binds them there and offers them to its target. */
  async function offer() {
    const create = async (kind, name, spec) => {
      const body = { apiVersion: 'apis.kcp.io/v1alpha1', kind, metadata: { name }, spec }
      succeeded(await workspace.request('POST', `/apis/apis.kcp.io/v1alpha1/${kind.toLowerCase()}s`, body))
    }
    const version = versionOf(WIDGET_SPEC)
    const { spec } = crdOf(group, [{ ...version, schema: version.schema.openAPIV3Schema }])
    await create('APIResourceSchema', `v1.widgets.${group}`, spec)
    await create('APIExport', 'widgets', { latestResourceSchemas: [`v1.widgets.${group}`] })
    await create('APIBinding', 'widgets', { reference: { export: { name: 'widgets' } } })
    await setSpec({ supportedAPIExports: [{ export: 'kubernetes' }, { export: 'widgets' }] })
  }
  return { group, define, offer, groupVersions: { widgets: `apis/${group}/v1` } }
}
