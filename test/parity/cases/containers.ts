import type { Cases } from '../api.js'
import { deployment } from '../objects.js'
import { container, creations, template } from '../workload-objects.js'

const volumes = [{ name: 'data' }, { name: 'disk', persistentVolumeClaim: { claimName: 'disk' } }]
const withContainer = (fields) => deployment({ template: template({ containers: [container(fields)], volumes }) })
const from = (valueFrom) => ({ env: [{ name: 'A', valueFrom }] })
const field = (fieldPath) => from({ fieldRef: { fieldPath } })
const mount = (fields) => ({ volumeMounts: [{ name: 'data', mountPath: '/data', ...fields }] })
const limits = (amounts) => ({ resources: { limits: amounts } })
const context = (securityContext) => ({ securityContext })
const exec = { command: ['true'] }
const digest = `@sha256:${'a'.repeat(64)}`

export default {
  ...creations('defaults', withContainer, {
    'pull policy': [
      'web',
      'web:latest',
      'host:5000/web',
      'host:5000/a/b:1',
      `web${digest}`,
      `web:latest${digest}`,
      'WEB',
      '${IMAGE}',
      ' web',
    ].map((image) => ({ image })),
    'ports and probes': {
      ports: [{ containerPort: 80 }],
      livenessProbe: { httpGet: { port: 80 } },
      readinessProbe: { grpc: { port: 80 } },
      startupProbe: { exec },
    },
    hooks: { lifecycle: { postStart: { httpGet: { port: 'http' } }, preStop: { sleep: { seconds: 0 } } } },
    environment: [
      field('metadata.name'),
      field("metadata.labels['a']"),
      field('spec.host'),
      from({ resourceFieldRef: { resource: 'limits.cpu' } }),
      { env: [{ name: '1 a.b' }] },
    ],
    quantities: limits({ cpu: 0.5, memory: '1024Mi', 'example.com/gpu': 1, 'ephemeral-storage': '1e9' }),
    'gated fields': [
      { restartPolicy: 'Always' },
      { lifecycle: { stopSignal: 'SIGTERM' } },
      { restartPolicyRules: [{ action: 'Restart' }] },
      from({ fileKeyRef: { volumeName: 'data', path: 'a', key: 'b' } }),
    ],
  }),
  ...creations('warnings', withContainer, {
    'fractional bytes': { resources: { requests: { memory: '100m' } } },
    'hidden variables': [
      {
        env: [
          { name: 'A', value: '1' },
          { name: 'A', value: '2' },
        ],
      },
      {
        env: [
          { name: 'A', value: '1' },
          { name: 'A', value: '$(A):2' },
        ],
      },
      {
        env: [
          { name: 'A', value: '1' },
          { name: 'B', value: '$(A)' },
          { name: 'A', value: '2' },
        ],
      },
    ],
    'repeated ports': [
      { ports: [{ containerPort: 80 }, { containerPort: 80 }] },
      { ports: [{ containerPort: 80 }, { containerPort: 80, hostPort: 80 }] },
      { ports: [{ containerPort: 80, hostIP: '10.0.0.1' }] },
    ],
  }),
  ...creations('invalid', withContainer, {
    name: [{ name: '' }, { name: 'Web' }, { name: 'a.b' }],
    image: [{ image: '' }, { imagePullPolicy: 'Sometimes' }],
    'termination message': { terminationMessagePolicy: 'Logs' },
    'port numbers': { ports: [{}, { containerPort: 70000 }, { containerPort: 80, hostPort: -1, protocol: 'tcp' }] },
    'port names': {
      ports: ['a', 'a', 'a-very-long-port-name', '80', '-A--'].map((name, i) => ({ name, containerPort: i + 1 })),
    },
    'host ports': {
      ports: [
        { containerPort: 80, hostPort: 80 },
        { containerPort: 81, hostPort: 80 },
      ],
    },
    'variable names': { env: [{ name: '' }, { name: 'A=B' }, { name: 'é' }] },
    'value sources': [
      from({}),
      from({ fieldRef: { fieldPath: 'metadata.name' }, secretKeyRef: { name: 'a', key: 'b' } }),
      { env: [{ name: 'A', value: 'a', valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } }] },
    ],
    'key references': [from({ secretKeyRef: {} }), from({ configMapKeyRef: { name: 'A', key: 'a/b' } })],
    'field references': [
      ...['', 'spec.nope', 'metadata.labels', 'status.phase', "metadata.labels['a b']", "spec.x['a']"].map(field),
      from({ fieldRef: { apiVersion: 'v2', fieldPath: 'metadata.name' } }),
    ],
    'resource references': [
      {},
      { resource: 'cpu' },
      { resource: 'limits.cpu', divisor: '1Mi' },
      { resource: 'requests.memory', divisor: '3' },
      { resource: 'limits.hugepages-2Mi', divisor: '3' },
    ].map((resourceFieldRef) => from({ resourceFieldRef })),
    envFrom: {
      envFrom: [{}, { prefix: '=', secretRef: {} }, { configMapRef: { name: 'A' }, secretRef: { name: 'a-' } }],
    },
    mounts: [
      mount({ name: 'missing' }),
      { volumeMounts: [{}] },
      {
        volumeMounts: [
          { name: 'data', mountPath: '/a' },
          { name: 'disk', mountPath: '/a' },
        ],
      },
    ],
    subpaths: [mount({ subPath: '/a/../b' }), mount({ subPath: 'a', subPathExpr: '../b' })],
    propagation: [mount({ mountPropagation: 'Bidirectional' }), mount({ mountPropagation: 'Up' })],
    'recursive read-only': [
      mount({ recursiveReadOnly: 'Yes' }),
      mount({ recursiveReadOnly: 'Enabled', mountPropagation: 'HostToContainer' }),
    ],
    devices: [
      { volumeDevices: [{ name: 'data', devicePath: '/a/..' }, { name: 'missing' }] },
      { ...mount({ name: 'disk' }), volumeDevices: [{ name: 'disk', devicePath: '/data' }] },
    ],
    'requests above limits': { resources: { requests: { cpu: 2 }, limits: { cpu: '500m' } } },
    amounts: [limits({ cpu: -1 }), limits({ 'example.com/gpu': '500m' })],
    'resource names': ['gpu', 'storage', 'a b', 'requests.example.com/a'].map((name) => limits({ [name]: 1 })),
    'extended resources': [
      { resources: { requests: { 'example.com/gpu': 1 } } },
      { resources: { requests: { 'example.com/gpu': 1 }, limits: { 'example.com/gpu': 2 } } },
    ],
    'huge pages': [limits({ 'hugepages-2Mi': '2Mi' }), limits({ cpu: 1, 'hugepages-2Mi': '3Mi' })],
    claims: { resources: { claims: [{ name: 'gpu' }, { name: '' }] } },
    'resize policy': {
      resizePolicy: [
        { resourceName: 'cpu' },
        { resourceName: 'cpu', restartPolicy: 'Never' },
        { resourceName: 'disk', restartPolicy: 'NotRequired' },
      ],
    },
    'probe handlers': [
      { livenessProbe: {} },
      { readinessProbe: { exec, tcpSocket: { port: 80 } } },
      { startupProbe: { exec: {} } },
    ],
    'probe targets': {
      livenessProbe: { httpGet: { scheme: 'http', httpHeaders: [{ name: 'a b', value: '' }] } },
      readinessProbe: { tcpSocket: { port: '80' } },
      startupProbe: { grpc: { port: 0 } },
    },
    'probe timings': {
      livenessProbe: { exec, successThreshold: 2, periodSeconds: -1, terminationGracePeriodSeconds: 0 },
      readinessProbe: { exec, terminationGracePeriodSeconds: 5 },
    },
    hooks: [
      { lifecycle: { postStart: {}, preStop: { sleep: { seconds: 31 } } } },
      { lifecycle: { preStop: { exec, sleep: { seconds: 1 } } } },
    ],

    identity: context({ runAsUser: -1, runAsGroup: 2 ** 31 }),
    escalation: context({ allowPrivilegeEscalation: false, capabilities: { add: ['CAP_SYS_ADMIN'] } }),
    'proc mount': [context({ procMount: 'Unmasked' }), context({ procMount: 'Open' })],
    seccomp: [
      {},
      { type: 'Localhost' },
      { type: 'Localhost', localhostProfile: '/a' },
      { type: 'Default' },
      { type: 'Unconfined', localhostProfile: 'a' },
    ].map((seccompProfile) => context({ seccompProfile })),
    AppArmor: [
      {},
      { type: 'Localhost' },
      { type: 'Localhost', localhostProfile: ' a' },
      { type: 'Default' },
      { type: 'Unconfined', localhostProfile: 'a' },
    ].map((appArmorProfile) => context({ appArmorProfile })),
    'Windows options': [
      { runAsUserName: '' },
      { runAsUserName: 'a\\b\\c' },
      { runAsUserName: 'a@b' },
      { gmsaCredentialSpecName: 'A', gmsaCredentialSpec: '' },
    ].map((windowsOptions) => context({ windowsOptions })),
  }),
} satisfies Cases
