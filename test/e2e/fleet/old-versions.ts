import { eventually } from '../../support/eventually.js'
import { succeeded } from '../../support/synced-pair.js'

const preferring = (group, resource, ...versions) => ({ group, resource, versions })

export default {
  async 'the oldest versions carry objects down and their status back'(t, { hub, unique, join }) {
    const workspace = await hub.workspace()
    const versionPreferences = [
      preferring('networking.k8s.io', 'ingresses', 'extensions/v1beta1'),
      preferring('autoscaling', 'horizontalpodautoscalers', 'v1'),
    ]
    const { cluster } = await join(t, workspace, 'old', '1.20', { spec: { versionPreferences } })
    const namespace = unique('old-versions')
    const create = async (path, object) => succeeded(await workspace.request('POST', path, object))
    const placement = { apiVersion: 'scheduling.kcp.io/v1alpha1', kind: 'Placement', metadata: { name: 'all' } }
    await create('/apis/scheduling.kcp.io/v1alpha1/placements', placement)
    await create('/api/v1/namespaces', { metadata: { name: namespace } })
    const copyAt = (path) => eventually(`${path} exists`, async () => succeeded(await cluster.request('GET', path)))

    const ingresses = (apiVersion) => `/apis/${apiVersion}/namespaces/${namespace}/ingresses`
    const defaultBackend = { service: { name: 'web', port: { name: 'http' } } }
    await create(ingresses('networking.k8s.io/v1'), { metadata: { name: 'web' }, spec: { defaultBackend } })
    const copy = await copyAt(`${ingresses('extensions/v1beta1')}/web`)
    t.strictSame(copy.spec, { backend: { serviceName: 'web', servicePort: 'http' } })
    t.equal(copy.metadata.managedFields[0].apiVersion, 'extensions/v1beta1')
    const status = { loadBalancer: { ingress: [{ hostname: 'lb.example.com' }] } }
    await cluster.request('PATCH', `${ingresses('extensions/v1beta1')}/web/status`, { status })
    const addedUp = await eventually('the address shows on the hub', async () => {
      const { body } = await workspace.request('GET', `${ingresses('networking.k8s.io/v1')}/web`)
      return body.status.loadBalancer.ingress && body.status
    })
    t.strictSame(addedUp, status)

    const memory = {
      type: 'Resource',
      resource: { name: 'memory', target: { type: 'Utilization', averageUtilization: 60 } },
    }
    const spec = {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      maxReplicas: 3,
      metrics: [memory],
    }
    await create(`/apis/autoscaling/v2/namespaces/${namespace}/horizontalpodautoscalers`, {
      metadata: { name: 'web' },
      spec,
    })
    const blocked = await eventually('what v1 cannot express is a loss', async () => {
      const { body } = await workspace.request(
        'GET',
        '/apis/cellplane.dev/v1alpha1/deliveries?fieldSelector=status.phase=Blocked',
      )
      return body.items[0]
    })
    t.hasStrict(blocked.status, { version: 'v1', reason: 'FieldLoss', lostFields: ['spec.metrics'] })
  },
}
