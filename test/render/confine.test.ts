import { builtInKinds } from '../../src/registry/kinds/index.js'
import { confine, hostsOf } from '../../src/render/confine/index.js'
import { matchesSelector } from '../../src/runtime/selectors.js'
import { syncerManifest, syncerRules } from '../../src/runtime/syncer-manifest.js'
import { allowedPods, forbiddenPods } from './baseline-pods.js'
import t from '../support/tap.js'

const kindOf = (name) => builtInKinds.find(({ kind }) => kind === name) ?? { kind: name, namespaced: true }
const context = {
  workspace: 'w1',
  mapNamespace: (name) => `${name}-w1`,
  isContested: () => false,
  hostHolder: (host) => (['taken.example', '*.wild.example', '*'].includes(host) ? 'w2' : undefined),
}

function confined(kind, content) {
  const object = structuredClone({ metadata: { name: 'a' }, ...content })
  const { blocked } = confine(kindOf(kind), object, context)
  const fields = blocked?.message.split('; ').map((part) => part.split(': ')[0])
  return { object, blocked, verdict: blocked && [blocked.reason, ...fields] }
}
const verdict = (kind, content) => confined(kind, content).verdict
const podSpec = (more) => ({ containers: [{ name: 'app' }], ...more })

t.test('the baseline profile names the field at fault, and leaves other Pods as they are', async (t) => {
  for (const pod of allowedPods)
    t.strictSame(confined('Pod', pod), { object: pod, blocked: undefined, verdict: undefined })
  for (const [field, pod] of forbiddenPods)
    t.hasStrict(
      verdict('Pod', pod).filter((it) => it === field),
      [field],
    )

  const ephemeralContainers = [{ name: 'debug', securityContext: { privileged: true } }]
  t.strictSame(confined('Pod', { spec: podSpec({ ephemeralContainers }) }).blocked, {
    reason: 'PodSecurity',
    message: 'spec.ephemeralContainers[0].securityContext.privileged: the baseline Pod Security profile forbids true',
  })
  for (const key of [
    'seccomp.security.alpha.kubernetes.io/pod',
    'container.seccomp.security.alpha.kubernetes.io/app',
  ]) {
    const annotated = (value) => verdict('Pod', { metadata: { annotations: { [key]: value } }, spec: podSpec() })
    t.strictSame(annotated('unconfined'), ['PodSecurity', `metadata.annotations[${key}]`])
    t.equal(annotated('docker/default'), undefined)
  }
})

t.test('every Pod template is confined, in a custom resource too', async (t) => {
  const template = {
    metadata: { labels: { app: 'a', 'cellplane.dev/target-uid': 'x' } },
    spec: podSpec({ hostPID: true }),
  }
  for (const kind of ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'Rollout']) {
    const { object, verdict } = confined(kind, { spec: { template } })
    t.strictSame(verdict, ['PodSecurity', 'spec.template.spec.hostPID'], kind)
    t.strictSame(object.spec.template.metadata.labels, { app: 'a' })
  }
  t.strictSame(verdict('CronJob', { spec: { jobTemplate: { spec: { template } } } }), [
    'PodSecurity',
    'spec.jobTemplate.spec.template.spec.hostPID',
  ])
  const odd = { containers: [null, 1, { ports: 'x', securityContext: [] }], volumes: {}, affinity: 3, metadata: null }
  t.equal(verdict('Widget', { spec: odd }), undefined, 'whatever its types')
})

t.test('what belongs to the whole cluster is blocked', async (t) => {
  const claim = { spec: { volumeName: 'pv-1' } }
  const volumes = [{ name: 'v', ephemeral: { volumeClaimTemplate: claim } }]
  const selector = { matchLabels: { 'cellplane.dev/x': 'y' } }
  for (const [kind, spec, ...expected] of [
    ['Service', { externalIPs: ['192.0.2.1'] }, 'ExternalIPs', 'spec.externalIPs[0]'],
    ['PersistentVolumeClaim', claim.spec, 'VolumeName', 'spec.volumeName'],
    ['StatefulSet', { volumeClaimTemplates: [claim] }, 'VolumeName', 'spec.volumeClaimTemplates[0].spec.volumeName'],
    ['Pod', podSpec({ volumes }), 'VolumeName', 'spec.volumes[0].ephemeral.volumeClaimTemplate.spec.volumeName'],
    ['Pod', podSpec({ priorityClassName: 'system-node-critical' }), 'SystemPriority', 'spec.priorityClassName'],
    [
      'PersistentVolumeClaim',
      { dataSourceRef: { namespace: 'kube-system' } },
      'ForeignNamespace',
      'spec.dataSourceRef.namespace',
    ],
    ['Deployment', { selector }, 'ReservedLabel', 'spec.selector.matchLabels[cellplane.dev/x]'],
    ['ClusterRole', undefined, 'ClusterScoped', 'kind'],
  ]) {
    t.strictSame(verdict(kind, { spec }), expected)
  }
  t.equal(verdict('Pod', { spec: podSpec({ priorityClassName: 'high' }) }), undefined)
})

t.test("an Ingress takes no other workspace's host", async (t) => {
  const ingress = {
    metadata: { annotations: { 'nginx.ingress.kubernetes.io/server-alias': 'Taken.example, b.example' } },
    spec: { defaultBackend: {}, rules: [{ host: 'a.example' }, {}], tls: [{ hosts: ['a.example', '*.wild.example'] }] },
  }
  t.strictSame(hostsOf(kindOf('Ingress'), ingress), ['*', '*.wild.example', 'a.example', 'b.example', 'taken.example'])
  t.strictSame(hostsOf(kindOf('Service'), ingress), [])
  t.strictSame(verdict('Ingress', ingress), [
    'HostTaken',
    'spec.defaultBackend',
    'spec.rules[1].host',
    'spec.tls[0].hosts[1]',
    'metadata.annotations[nginx.ingress.kubernetes.io/server-alias]',
  ])
  t.notMatch(confined('Ingress', ingress).blocked.message, 'w2', 'the holder is not named')
  t.equal(verdict('Ingress', { spec: { rules: [{ host: 'a.example' }] } }), undefined)
})

t.test('a Namespace can neither loosen Pod Security nor pose as another', async (t) => {
  const enforce = 'pod-security.kubernetes.io/enforce'
  const labels = {
    team: 'a',
    name: 'monitoring',
    'kubernetes.io/metadata.name': 'kube-system',
    'cellplane.dev/workspace': 'w2',
  }
  const metadata = {
    labels: { ...labels, [enforce]: 'privileged', [`${enforce}-version`]: 'v1.0' },
    annotations: { note: 'kept', 'scheduler.alpha.kubernetes.io/node-selector': '' },
  }
  t.strictSame(confined('Namespace', { metadata }).object.metadata, {
    labels: { team: 'a' },
    annotations: { note: 'kept' },
  })
  const strict = { metadata: { labels: { [enforce]: 'restricted' } } }
  t.strictSame(confined('Namespace', strict).object, strict)
})

t.test('selectors and references stay inside the workspace', async (t) => {
  // As on 1.20, none has kubernetes.io/metadata.name.
  const made = (workspace, name) => ({ 'cellplane.dev/workspace': workspace, 'cellplane.dev/namespace': name })
  const namespaces = {
    'web-w1': made('w1', 'web'),
    'db-w1': made('w1', 'db'),
    'web-w2': made('w2', 'web'),
    'kube-system': {},
  }
  const key = 'kubernetes.io/metadata.name'
  for (const [namespaceSelector, expected] of [
    [{}, ['web-w1', 'db-w1']],
    [{ matchLabels: { [key]: 'web' } }, ['web-w1']],
    [{ matchLabels: { [key]: 'kube-system' } }, []],
    [{ matchLabels: { [key]: 'web', name: 'db' } }, []],
    [{ matchLabels: { 'cellplane.dev/workspace': 'w2' } }, []],
    [{ matchExpressions: [{ key, operator: 'NotIn', values: ['web'] }] }, ['db-w1']],
  ]) {
    const peer = () => structuredClone({ namespaceSelector })
    const policy = confined('NetworkPolicy', { spec: { ingress: [{ from: [peer()] }], egress: [{ to: [peer()] }] } })
    const podAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ podAffinityTerm: peer() }] }
    const { affinity } = confined('Pod', { spec: podSpec({ affinity: { podAffinity } }) }).object.spec
    const { ingress, egress } = policy.object.spec
    const term = affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].podAffinityTerm
    for (const { namespaceSelector } of [ingress[0].from[0], egress[0].to[0], term]) {
      t.strictSame(
        Object.keys(namespaces).filter((name) => matchesSelector(namespaceSelector, namespaces[name])),
        expected,
      )
    }
  }

  const avoiding = (...namespaces) => ({
    spec: podSpec({
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ namespaces }] } },
    }),
  })
  t.strictSame(confined('Pod', avoiding('db')).object.spec, avoiding('db-w1').spec)
  t.equal(verdict('Pod', avoiding('cellplane-syncer'))[0], 'ForeignNamespace')
  const cloned = confined('PersistentVolumeClaim', { spec: { dataSourceRef: { name: 'a', namespace: 'db' } } })
  t.strictSame(cloned.object.spec.dataSourceRef, { name: 'a', namespace: 'db-w1' })
})

t.test("a syncer's rights follow from its target", async (t) => {
  const rbac = 'rbac.authorization.k8s.io'
  const target = {
    metadata: { name: `edge.${'x'.repeat(60)}`, uid: '0123abcd-0000' },
    spec: {
      extraResources: [
        { group: rbac, resource: 'rolebindings' },
        { group: '*', resource: '*' },
      ],
      importedAPIs: [{ group: 'example.com', resource: 'widgets' }],
    },
    status: {
      syncedResources: [{ group: 'networking.k8s.io', resource: 'ingresses', versions: ['v1', 'extensions/v1beta1'] }],
    },
  }
  t.notMatch(JSON.stringify(syncerRules({ spec: { disableTunnel: true } })), /pods\/|secrets/)
  const copies = 'get,list,watch,create,patch,delete'
  t.strictSame(
    syncerRules(target).map((rule) => Object.values(rule).join(' ')),
    [
      ` namespaces ${copies}`,
      `example.com widgets ${copies}`,
      `extensions ingresses ${copies}`,
      `networking.k8s.io ingresses ${copies}`,
      `${rbac} rolebindings ${copies}`,
      ' nodes list,watch',
      ' persistentvolumeclaims list',
      'autoscaling horizontalpodautoscalers list,watch',
      ' events get,list,watch',
      ' pods get,list,watch,delete',
      'batch jobs get,list,watch,delete',
      'apps replicasets list,watch',
      'apps daemonsets,deployments,statefulsets list,watch',
      'batch cronjobs list,watch',
      ' pods,pods/log get',
      ' pods/attach,pods/exec,pods/portforward get,create',
      ' pods/ephemeralcontainers patch',
      `${rbac} bind clusterroles,roles`,
      ' secrets get,list,watch',
      'apiextensions.k8s.io customresourcedefinitions widgets.example.com list,watch',
    ],
  )
  const manifest = (hubKubeconfigText) => syncerManifest({ target, hubKubeconfigText, image: 'syncer:1' })
  t.equal(manifest('a')[0].metadata.name, `cellplane-syncer-edge-${'x'.repeat(32)}-0123abcd`)
  t.strictNotSame(manifest('a').at(-1).spec.template, manifest('b').at(-1).spec.template, 'a new token restarts it')
})
