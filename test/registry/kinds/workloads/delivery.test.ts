import { deployment } from '../../../parity/objects.js'
import {
  container,
  cronJob,
  daemonSet,
  job,
  jobTemplate,
  pod,
  statefulSet,
  template,
} from '../../../parity/workload-objects.js'
import { startControlPlane } from '../../../support/control-plane.js'
import { controlPlaneTools, skipWithout } from '../../../support/tools.js'
import { coerced, kindOf, stored } from './stored.js'
import t from '../../../support/tap.js'

function prepared(manifest) {
  const object = stored(manifest)
  kindOf(object).sync.prepare?.(object)
  return coerced(object)
}

const defaulted = (manifest) => kindOf(manifest).sync.defaulted(prepared(manifest))

const labelSelector = { matchLabels: { app: 'web' } }
const spread = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', labelSelector }
const probe = { exec: { command: ['true'] } }
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }

/** New fields, each with the value that means the same as leaving it out. */
const spelledOut = {
  hostUsers: true,
  securityContext: { supplementalGroupsPolicy: 'Merge', seLinuxChangePolicy: 'Recursive' },
  topologySpreadConstraints: [{ ...spread, minDomains: 1, nodeAffinityPolicy: 'Honor', nodeTaintsPolicy: 'Ignore' }],
  volumes: [{ name: 'data' }],
  containers: [
    container({
      resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'NotRequired' }],
      securityContext: { procMount: 'Default', windowsOptions: { hostProcess: false } },
      livenessProbe: { ...probe, terminationGracePeriodSeconds: 30 },
      volumeMounts: [{ name: 'data', mountPath: '/data', recursiveReadOnly: 'Disabled' }],
    }),
  ],
}

t.test("a Job leaves the hub's selector, UID labels and time to live behind", async (t) => {
  const { metadata, spec } = prepared(job({ ttlSecondsAfterFinished: 0 }))
  const labels = { app: 'web', 'job-name': 'web', 'batch.kubernetes.io/job-name': 'web' }
  t.strictSame([metadata.labels, spec.template.metadata.labels], [labels, labels])
  t.strictSame([spec.selector, spec.ttlSecondsAfterFinished], [undefined, undefined])
})

t.test('a manual selector and its labels are delivered', async (t) => {
  const labels = { 'controller-uid': 'mine' }
  const { spec } = prepared(
    job({ manualSelector: true, selector: { matchLabels: labels }, template: jobTemplate({}, { labels }) }),
  )
  t.strictSame([spec.selector, spec.template.metadata.labels], [{ matchLabels: labels }, labels])
})

t.test("a CronJob's Jobs are the target's to clean up", async (t) => {
  const { spec } = prepared(cronJob({ jobTemplate: { spec: { template: jobTemplate(), ttlSecondsAfterFinished: 5 } } }))
  t.equal(spec.jobTemplate.spec.ttlSecondsAfterFinished, 5)
})

t.test('a Job expires its time to live after it finished', async (t) => {
  const expiry = (spec, type) => {
    const conditions = [{ type, status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z' }]
    return kindOf(job()).expiresAt({ ...stored(job(spec)), status: { conditions } })
  }
  t.equal(expiry({ ttlSecondsAfterFinished: 60 }, 'Failed'), Date.parse('2020-01-01T00:01:00Z'))
  t.equal(expiry({ ttlSecondsAfterFinished: 0 }, 'Complete'), Date.parse('2020-01-01T00:00:00Z'))
  t.equal(expiry({ ttlSecondsAfterFinished: 60 }, 'Suspended'), undefined)
  t.equal(expiry({}, 'Complete'), undefined)
})

t.test('counters that each cluster keeps for itself stay behind', async (t) => {
  const annotations = { 'deployment.kubernetes.io/revision': '7', note: 'kept' }
  t.strictSame(prepared(deployment({}, { annotations })).metadata.annotations, { note: 'kept' })
  t.equal(prepared(daemonSet()).metadata.annotations, undefined)
})

t.test("a Pod's label keys are delivered unmerged", async (t) => {
  const own = { matchExpressions: [{ key: 'tier', operator: 'Exists' }] }
  const term = {
    topologyKey: 'zone',
    labelSelector: own,
    matchLabelKeys: ['a', 'absent', 'b'],
    mismatchLabelKeys: ['c'],
  }
  const spec = {
    affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    topologySpreadConstraints: [{ ...spread, matchLabelKeys: ['a'] }],
  }
  const manifest = pod(spec, { labels: { a: '1', b: '2', c: '3' } })
  t.notSame(stored(manifest).spec.affinity, spec.affinity)
  const { affinity, topologySpreadConstraints } = prepared(manifest).spec
  t.strictSame({ affinity, topologySpreadConstraints }, spec)
})

t.test('defaults that older clusters lack may be left out', async (t) => {
  t.strictSame(defaulted(deployment()), [])
  t.strictSame(defaulted(cronJob()), [])
  t.strictSame(defaulted(job()), ['spec.completionMode', 'spec.suspend', 'spec.podReplacementPolicy'])
  t.strictSame(defaulted(statefulSet()), ['spec.persistentVolumeClaimRetentionPolicy'])
  t.strictSame(defaulted(daemonSet()), ['spec.updateStrategy.rollingUpdate.maxSurge'])
})

t.test('values that mean something may not', async (t) => {
  const meaningful = {
    hostUsers: false,
    securityContext: { supplementalGroupsPolicy: 'Strict' },
    topologySpreadConstraints: [{ ...spread, minDomains: 2, nodeAffinityPolicy: 'Ignore', nodeTaintsPolicy: 'Honor' }],
    initContainers: [container({ name: 'sidecar', restartPolicy: 'Always' })],
    containers: [
      container({
        resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }],
        securityContext: { appArmorProfile: { type: 'Unconfined' } },
        livenessProbe: { ...probe, terminationGracePeriodSeconds: 5 },
      }),
    ],
  }
  const manifests = [
    pod(meaningful),
    job({ completionMode: 'Indexed', suspend: true, podReplacementPolicy: 'Failed', managedBy: 'example.com/queue' }),
    statefulSet({ persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' }, ordinals: { start: 1 } }),
    daemonSet({ updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } }),
  ]
  t.strictSame(manifests.flatMap(defaulted), [])
})

function withoutDefaulted(manifest) {
  const { metadata, status, ...object } = prepared(manifest)
  for (const path of defaulted(manifest)) {
    const steps = path.split(/[.[\]]+/)
    const field = steps.pop()
    delete steps.reduce((part, step) => part[step], object)[field]
  }
  return { ...object, metadata: { name: metadata.name, labels: metadata.labels, annotations: metadata.annotations } }
}

for (const release of ['1.20', '1.24'] as const) {
  const skip = await skipWithout(...controlPlaneTools(release))
  t.test(`without them, every workload reaches ${release} whole`, { skip, timeout: 120_000 }, async (t) => {
    const cluster = await startControlPlane({ release, apiServerFlags: ['--disable-admission-plugins=ServiceAccount'] })
    t.teardown(cluster.stop)
    const appArmor = { 'container.apparmor.security.beta.kubernetes.io/web': 'runtime/default' }
    const manifests = [
      pod(spelledOut, { annotations: appArmor }),
      deployment({ template: template(spelledOut) }),
      daemonSet(),
      statefulSet({
        ordinals: { start: 0 },
        volumeClaimTemplates: [{ metadata: { name: 'disk' }, spec: { ...claim, volumeAttributesClassName: '' } }],
      }),
      job({ template: jobTemplate(spelledOut), managedBy: 'kubernetes.io/job-controller' }),
      cronJob({
        jobTemplate: { spec: { template: jobTemplate(spelledOut), suspend: false, completionMode: 'NonIndexed' } },
      }),
    ]
    for (const manifest of manifests) {
      const object = withoutDefaulted(manifest)
      if (object.kind === 'CronJob') object.apiVersion = 'batch/v1beta1'
      const prefix = object.apiVersion === 'v1' ? 'api' : 'apis'
      const path = `/${prefix}/${object.apiVersion}/namespaces/kube-public/${kindOf(object).plural}/web?dryRun=All&fieldManager=test`
      const { code, body } = await cluster.request('PATCH', path, object, {
        'content-type': 'application/apply-patch+yaml',
      })
      t.equal(code, 201, `${object.kind} ${body.message ?? 'is accepted'}`)
      t.hasStrict(body.spec, object.spec, `${object.kind} loses nothing`)
    }
  })
}
