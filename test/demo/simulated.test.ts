import { startSimulatedCluster } from '../../src/demo/simulated/cluster.js'
import { clientOf } from '../../src/demo/targets.js'
import { createLogger } from '../../src/runtime/log.js'
import { eventually } from '../support/eventually.js'
import { scratchDir } from '../support/process.js'
import t from '../support/tap.js'

const logged = []
const clients = {}
for (const release of ['1.20', '1.24', '1.34']) {
  const cluster = await startSimulatedCluster(
    release,
    scratchDir(),
    createLogger((line) => logged.push(line)),
  )
  clients[release] = await clientOf(cluster.kubeconfigPath)
  t.teardown(() => Promise.all([clients[release].close(), cluster.close()]))
}

const pathOf = (apiVersion, plural) =>
  `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/default/${plural}`

function apply(release, apiVersion, kind, spec, metadata = {}) {
  const body = { apiVersion, kind, metadata: { name: 'x', ...metadata }, spec }
  const options = { body, contentType: 'application/apply-patch+yaml', query: { fieldManager: 'test' } }
  return clients[release].request('PATCH', pathOf(apiVersion, `${kind.toLowerCase()}s/x`), options)
}

const containers = [{ name: 'app', image: 'app' }]
const replicated = {
  selector: { matchLabels: { a: 'b' } },
  template: { metadata: { labels: { a: 'b' } }, spec: { containers } },
}
const jobSpec = { template: { spec: { containers, restartPolicy: 'Never' } } }

t.test('each release serves the versions that the real one does', async (t) => {
  const asked = [
    'batch/v1 cronjobs',
    'batch/v1beta1 cronjobs',
    'batch/v1 jobs',
    'policy/v1 poddisruptionbudgets',
    'autoscaling/v2 horizontalpodautoscalers',
    'autoscaling/v2beta2 horizontalpodautoscalers',
    'extensions/v1beta1 ingresses',
    'tenancy.kcp.io/v1alpha1 workspaces',
  ]
  const expected = {
    '1.20': [false, true, true, false, false, true, true, false],
    '1.24': [true, true, true, true, true, true, false, false],
    '1.34': [true, false, true, true, true, false, false, false],
  }
  for (const [release, client] of Object.entries(clients)) {
    const served = asked.map(async (text) => {
      const [apiVersion, plural] = text.split(' ')
      return (await client.find(`/apis/${apiVersion}`))?.resources.some(({ name }) => name === plural) ?? false
    })
    t.strictSame(await Promise.all(served), expected[release], release)
  }
})

t.test('an old release refuses a field that it lacks, drops a gated one, and shows no newer default', async (t) => {
  const sidecar = { containers, initContainers: [{ name: 'side', image: 'side', restartPolicy: 'Always' }] }
  await t.rejects(apply('1.24', 'v1', 'Pod', sidecar), /restartPolicy/)

  const cron = { schedule: '* * * * *', timeZone: 'Etc/UTC', jobTemplate: { spec: jobSpec } }
  t.equal((await apply('1.24', 'batch/v1', 'CronJob', cron)).spec.timeZone, undefined)
  t.equal((await apply('1.34', 'batch/v1', 'CronJob', cron)).spec.timeZone, 'Etc/UTC')

  const service = { ports: [{ port: 80 }] }
  t.equal((await apply('1.20', 'v1', 'Service', service)).spec.internalTrafficPolicy, undefined)
  t.equal((await apply('1.34', 'v1', 'Service', service)).spec.internalTrafficPolicy, 'Cluster')
})

t.test('workloads report ready, follow a change, and then rest', async (t) => {
  const workloads = [
    ['apps/v1', 'Deployment', { ...replicated, replicas: 3 }, { observedGeneration: 2, availableReplicas: 3 }],
    ['apps/v1', 'StatefulSet', { ...replicated, serviceName: 'x' }, { readyReplicas: 1, currentRevision: 'x-1' }],
    ['apps/v1', 'DaemonSet', replicated, { numberReady: 2, desiredNumberScheduled: 2 }],
    ['batch/v1', 'Job', jobSpec, { succeeded: 1 }],
    ['v1', 'Pod', { containers }, { phase: 'Running' }],
    [
      'v1',
      'PersistentVolumeClaim',
      { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      { phase: 'Bound' },
    ],
  ]
  for (const release of Object.keys(clients)) {
    for (const [apiVersion, kind, spec, status] of workloads) {
      await apply(release, apiVersion, kind, spec)
      const again = () => apply(release, apiVersion, kind, spec, { annotations: { changed: 'yes' } })
      const reported = async () => {
        const object = await again()
        return Object.entries(status).every(([key, value]) => object.status[key] === value) && object
      }
      const settled = await eventually(`${kind} on ${release}`, reported, { timeoutMs: 10_000 })
      t.strictSame(await again(), settled, `${kind} on ${release}`)
    }
  }
  t.strictSame(logged, [])
})
