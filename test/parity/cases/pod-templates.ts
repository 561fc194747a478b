import type { Cases } from '../api.js'
import { deployment } from '../objects.js'
import { container, creations, profileChoices, template } from '../workload-objects.js'

const withSpec = (spec) => deployment({ template: template(spec) })
const withVolume = (source) => withSpec({ volumes: [{ name: 'data', ...source }] })
const withMetadata = (metadata) => deployment({ template: template({}, metadata) })

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution'
const labelSelector = { matchLabels: { app: 'web' } }
const exec = { command: ['true'] }
const init = (fields) => ({ initContainers: [container({ name: 'init', ...fields })] })
const nodeTerm = (term) => ({ affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [term] } } } })
const podTerm = (term) => ({
  affinity: { podAntiAffinity: { [REQUIRED]: [{ topologyKey: 'zone', labelSelector, ...term }] } },
})
const spread = (...constraints) => ({
  topologySpreadConstraints: constraints.map((fields) => ({
    maxSkew: 1,
    topologyKey: 'zone',
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector,
    ...fields,
  })),
})
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
const files = (name) => ({ name, items: [{ key: 'a', path: 'a' }] })
const nameFile = { path: 'name', fieldRef: { fieldPath: 'metadata.name' } }
const appArmor = 'container.apparmor.security.beta.kubernetes.io/'

export default {
  ...creations('defaults', withSpec, {
    'service account': [
      { serviceAccount: 'old' },
      { serviceAccountName: 'new' },
      { serviceAccount: 'old', serviceAccountName: 'new' },
    ],
    'host network': { hostNetwork: true, containers: [container({ ports: [{ containerPort: 80 }] })] },
    sidecar: init({ restartPolicy: 'Always', readinessProbe: { exec } }),
    'gated fields': [
      { hostnameOverride: 'a' },
      init({ restartPolicy: 'Never' }),
      {
        volumes: [{ name: 'a', image: { reference: 'a:1' } }],
        containers: [container({ volumeMounts: [{ name: 'a', mountPath: '/a' }] })],
      },
    ],
    'unusual search domains': { dnsConfig: { searches: ['.', '_tcp.example.com.', 'a_b.example'] } },
    'shared resources': { resources: { limits: { cpu: 1 } } },
  }),
  ...creations('volume defaults', withVolume, {
    common: [
      {},
      { secret: { secretName: 'a' } },
      { configMap: { name: 'a' } },
      { hostPath: { path: '/a' } },
      { downwardAPI: { items: [nameFile] } },
    ],
    projected: {
      projected: {
        sources: [
          { serviceAccountToken: { path: 't' } },
          { downwardAPI: { items: [nameFile] } },
          { clusterTrustBundle: { name: 'a', path: 'b' } },
        ],
      },
    },
    ephemeral: { ephemeral: { volumeClaimTemplate: { spec: claim } } },
    drivers: [
      { rbd: { monitors: ['a'], image: 'a' } },
      { iscsi: { targetPortal: 'a', iqn: 'iqn.2001-04.com.example:a', lun: 0 } },
      { azureDisk: { diskName: 'a', diskURI: 'https://a' } },
      { scaleIO: { gateway: 'a', system: 'a', volumeName: 'a' } },
      { gitRepo: { repository: 'a' } },
    ],
  }),
  ...creations('invalid volume', withVolume, {
    name: [{ name: '' }, { name: 'a.b' }],
    'two sources': { emptyDir: {}, configMap: { name: 'a' } },

    'required fields': [
      'hostPath',
      'secret',
      'configMap',
      'persistentVolumeClaim',
      'nfs',
      'csi',
      'ephemeral',
      'iscsi',
      'rbd',
      'cephfs',
      'fc',
      'flexVolume',
      'azureFile',
      'azureDisk',
      'gcePersistentDisk',
      'awsElasticBlockStore',
      'cinder',
      'glusterfs',
      'vsphereVolume',
      'portworxVolume',
    ].map((source) => ({ [source]: {} })),
    'host path': { hostPath: { path: '/a/../b', type: 'Folder' } },
    size: { emptyDir: { sizeLimit: '-1' } },
    files: {
      configMap: {
        name: 'a',
        defaultMode: 644,
        items: [{}, { key: 'a', path: '/a', mode: -1 }, { key: 'a', path: '..a' }, { key: 'a', path: '../a' }],
      },
    },
    'downward API': {
      downwardAPI: {
        items: [
          { path: 'a' },
          { path: 'b', fieldRef: { fieldPath: 'spec.nodeName' } },
          { path: 'c', resourceFieldRef: { resource: 'limits.cpu' } },
        ],
      },
    },
    projected: [
      [{ secret: files('a') }, { configMap: files('b') }],
      [{ secret: {}, configMap: { name: 'a' } }],
      [{ serviceAccountToken: { expirationSeconds: 60 } }],
      [{ downwardAPI: { items: [nameFile, nameFile] } }],
    ].map((sources) => ({ projected: { sources } })),
    ephemeral: { ephemeral: { volumeClaimTemplate: { metadata: { name: 'a' }, spec: {} } } },
    CSI: [
      { csi: { driver: 'a_b', nodePublishSecretRef: {} } },
      { csi: { driver: 'a', nodePublishSecretRef: { name: 'A' } } },
    ],
  }),
  ...creations('invalid', withSpec, {
    'no containers': { containers: [] },
    'repeated names': [
      { containers: [container(), container()] },
      init({ name: 'web' }),
      { volumes: [{ name: 'a' }, { name: 'a' }] },
    ],
    'a mount of a broken volume': {
      volumes: [{ name: 'a', secret: {} }],
      containers: [container({ volumeMounts: [{ name: 'a', mountPath: '/a' }] })],
    },
    'init containers': [
      init({
        lifecycle: { preStop: { exec } },
        livenessProbe: { exec },
        readinessProbe: { exec },
        startupProbe: { exec },
      }),
    ],
    sidecar: init({ restartPolicy: 'Always', livenessProbe: {} }),
    'ephemeral containers': { ephemeralContainers: [container({ name: 'debug' })] },
    'restart policy': [{ restartPolicy: 'Never' }, { restartPolicy: 'Sometimes' }],
    deadline: [{ activeDeadlineSeconds: 5 }, { activeDeadlineSeconds: 0 }],
    names: {
      serviceAccountName: 'A',
      nodeName: 'B',
      hostname: 'a.b',
      subdomain: 'C',
      priorityClassName: 'D',
      runtimeClassName: '',
      preemptionPolicy: 'Always',
    },
    'DNS policy': [{ dnsPolicy: 'Cluster' }, { dnsPolicy: 'None' }, { dnsPolicy: 'None', dnsConfig: {} }],
    'DNS config': { dnsConfig: { nameservers: ['a', '1.1.1.1', '::1', '1.1.1.2'], searches: ['A'], options: [{}] } },
    'host aliases': { hostAliases: [{ ip: 'a', hostnames: ['A'] }] },
    'host network': { hostNetwork: true, containers: [container({ ports: [{ containerPort: 80, hostPort: 81 }] })] },
    'host users': { hostUsers: false, hostNetwork: true, hostPID: true, hostIPC: true },
    'node selector': { nodeSelector: { 'a b': 'c d' } },
    'security context': {
      hostPID: true,
      shareProcessNamespace: true,
      securityContext: {
        fsGroup: -1,
        runAsUser: -1,
        supplementalGroups: [-1],
        fsGroupChangePolicy: 'Never',
        supplementalGroupsPolicy: 'All',
        seLinuxChangePolicy: 'No',
      },
    },
    sysctls: {
      hostNetwork: true,
      hostIPC: true,
      securityContext: {
        sysctls: ['', 'A', 'a.b', 'a.b', 'net.core.somaxconn', 'kernel.shmmax'].map((name) => ({ name, value: '1' })),
      },
    },
    'operating system': [
      { os: {} },
      { os: { name: 'linux' }, securityContext: { windowsOptions: {} } },
      {
        os: { name: 'windows' },
        hostPID: true,
        securityContext: { runAsUser: 1, fsGroup: 1 },
        containers: [container({ securityContext: { capabilities: {}, runAsUser: 1 } })],
      },
    ],
    tolerations: {
      tolerations: [
        {},
        { key: 'a b', operator: 'In' },
        { key: 'a', operator: 'Exists', value: 'b' },
        { key: 'a', value: 'b c', effect: 'Evict', tolerationSeconds: 1 },
      ],
    },
    'node affinity': [
      { affinity: { nodeAffinity: { [REQUIRED]: {}, [PREFERRED]: [{ weight: 0, preference: {} }] } } },
      nodeTerm({
        matchExpressions: [
          { key: 'a', operator: 'In' },
          { key: 'a', operator: 'Exists', values: ['b c'] },
          { key: 'a', operator: 'Gt' },
          { key: 'a b', operator: 'Is' },
        ],
      }),
      nodeTerm({
        matchFields: [
          { key: 'a', operator: 'In' },
          { key: 'metadata.name', operator: 'Exists', values: ['A'] },
        ],
      }),
    ],
    'Pod affinity': [
      podTerm({ topologyKey: '' }),
      podTerm({ namespaces: ['A'], labelSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }),
      { affinity: { podAffinity: { [PREFERRED]: [{ weight: 101, podAffinityTerm: { topologyKey: 'a b' } }] } } },
    ],
    'label keys': [
      podTerm({ labelSelector: undefined, matchLabelKeys: ['a'] }),
      podTerm({ matchLabelKeys: ['a', 'b c'], mismatchLabelKeys: ['a'] }),
      podTerm({ matchLabelKeys: ['app'] }),
      spread({ matchLabelKeys: ['app'] }),
      spread({ labelSelector: undefined, matchLabelKeys: ['a'] }),
    ],
    'topology spread': [
      spread({ maxSkew: 0, topologyKey: '', whenUnsatisfiable: '' }),
      spread({}, {}),
      spread({ minDomains: 0, whenUnsatisfiable: 'ScheduleAnyway', nodeTaintsPolicy: 'Obey' }),
    ],
    gates: {
      readinessGates: [{ conditionType: 'a b' }],
      schedulingGates: [{ name: 'a' }, { name: 'a' }, { name: 'b c' }],
    },
    'resource claims': {
      resourceClaims: [
        { name: 'a' },
        { name: 'a', resourceClaimName: 'A' },
        { name: 'b', resourceClaimName: 'a', resourceClaimTemplateName: 'a' },
      ],
      containers: [container({ resources: { claims: [{ name: 'c' }, { name: 'b' }, { name: 'b' }] } })],
    },
    'shared resources': [
      { resources: { limits: { 'ephemeral-storage': 1 } } },
      {
        resources: { requests: { cpu: 1 }, limits: { cpu: 1 } },
        containers: [container({ resources: { requests: { cpu: 2 }, limits: { cpu: 2 } } })],
      },
    ],
  }),
  ...creations('invalid metadata', withMetadata, {
    labels: { labels: { app: 'web', 'a b': 'c' } },
    annotations: [
      { 'a b': '' },
      { 'controller.kubernetes.io/pod-deletion-cost': '+1' },
      { [`${appArmor}other`]: 'strict' },
      { 'seccomp.security.alpha.kubernetes.io/pod': 'strict' },
    ].map((annotations) => ({ annotations })),
  }),
  ...creations(
    'profiles',
    ({ spec, annotations }) => deployment({ template: template(spec, { annotations }) }),
    profileChoices,
  ),
  ...creations('warnings', withSpec, {
    'variables that are defined again': ['b', '$(A)', '$(A):b'].map((value) => ({
      containers: [
        container({
          env: [
            { name: 'A', value: 'a' },
            { name: 'A', value },
          ],
        }),
      ],
    })),
    'old node labels': [
      { nodeSelector: { 'beta.kubernetes.io/os': 'linux' } },
      nodeTerm({ matchExpressions: [{ key: 'node-role.kubernetes.io/master', operator: 'Exists' }] }),
      spread({ topologyKey: 'failure-domain.beta.kubernetes.io/zone' }),
    ],
    'missing selectors': [spread({ labelSelector: undefined }), podTerm({ labelSelector: undefined })],
    repeats: {
      imagePullSecrets: [{ name: 'a' }, { name: 'a' }, {}],
      hostAliases: [{ ip: '10.0.0.1' }, { ip: '10.0.0.1' }],
    },
    'ports of two containers': {
      containers: ['a', 'b'].map((name) => container({ name, ports: [{ name: 'http', containerPort: 80 }] })),
    },
    addresses: { dnsConfig: { nameservers: ['01.1.1.1'] }, hostAliases: [{ ip: '10.0.0.01' }] },
    'grace period': { terminationGracePeriodSeconds: -1 },
  }),
  ...creations('warnings', withMetadata, {
    annotations: [
      { 'scheduler.alpha.kubernetes.io/critical-pod': '' },
      { 'seccomp.security.alpha.kubernetes.io/pod': 'runtime/default' },
      { [`${appArmor}web`]: 'runtime/default' },
    ].map((annotations) => ({ annotations })),
  }),
} satisfies Cases
