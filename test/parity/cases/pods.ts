import { type Cases, differs } from '../api.js'
import {
  changes,
  container,
  creations,
  pod,
  profileChoices,
  selectedNames,
  statusChanges,
  tables,
} from '../workload-objects.js'

const sized = (resources) => ({ containers: [container({ resources })] })
const whole = { cpu: 1, memory: '1Gi' }
const specs = (...list) => list.map((spec) => ({ spec }))
const appArmor = 'container.apparmor.security.beta.kubernetes.io/web'
const annotated = (annotations) => ({ metadata: { annotations } })
const gated = { schedulingGates: [{ name: 'a' }] }
const tolerations = [{ key: 'a', operator: 'Exists' }]
const keyed = { topologyKey: 'zone', labelSelector: {}, matchLabelKeys: ['app', 'absent'] }
const inState = (name, state, fields = {}) => ({
  name,
  state,
  image: 'web:1',
  imageID: '',
  ready: false,
  restartCount: 0,
  ...fields,
})
const running = (name) => inState(name, { running: {} }, { ready: true, started: true })
const exited = (name, exitCode, reason?) => inState(name, { terminated: { exitCode, reason } })
const crashing = (name) =>
  inState(
    name,
    { waiting: { reason: 'CrashLoopBackOff' } },
    { restartCount: 3, lastState: { terminated: { exitCode: 1, finishedAt: '2020-01-01T00:00:00Z' } } },
  )

export default {
  ...creations('creation', pod, {
    defaults: {},
    'quality of service': [
      sized({ limits: whole }),
      sized({ limits: { cpu: 1 } }),
      sized({ requests: whole }),
      sized({ requests: { cpu: 0 } }),
      { ...sized({ limits: whole }), initContainers: [container({ name: 'init' })] },
    ],
    'shared resources': [
      { resources: { limits: whole } },
      { resources: { limits: whole }, ...sized({ requests: { cpu: '100m' } }) },
    ],
    'host network': { hostNetwork: true, containers: [container({ ports: [{ containerPort: 80 }] })] },
    'scheduling gates': [gated, { ...gated, nodeName: 'a' }],
    'grace period': { terminationGracePeriodSeconds: -5 },
    'padded image': { containers: [container({ image: 'web ' })] },
    'ephemeral containers': { ephemeralContainers: [container({ name: 'debug' })] },
  }),
  ...creations('creation', ({ spec, ...metadata }) => pod(spec, metadata), {
    name: { name: 'a.b' },
    'AppArmor annotation': { annotations: { [appArmor]: 'localhost/a' } },
    'label keys': {
      labels: { app: 'web', tier: 'a' },
      spec: {
        affinity: {
          podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ ...keyed, mismatchLabelKeys: ['tier'] }] },
        },
        topologySpreadConstraints: [{ ...keyed, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
      },
    },
    'a label key that is selected already': {
      labels: { app: 'web' },
      spec: {
        topologySpreadConstraints: [
          { ...keyed, labelSelector: { matchLabels: { app: 'web' } }, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' },
        ],
      },
    },
  }),
  ...creations('profiles', ({ spec, annotations }) => pod(spec, { annotations }), profileChoices),
  ...changes('update', {
    'added annotations': [
      pod(),
      annotated({ [appArmor]: 'unconfined' }),
      annotated({ 'kubernetes.io/config.mirror': '' }),
    ],
    'changed annotations': [
      pod({}, { annotations: { [appArmor]: 'unconfined' } }),
      ...[{ [appArmor]: null }, { [appArmor]: 'runtime/default' }, { other: '' }].map(annotated),
    ],
    containers: [
      pod(),
      ...specs(
        { containers: [container({ image: 'web:2' })] },
        { containers: [container({ args: ['a'] })] },
        { containers: [container(), container({ name: 'b' })] },
        { containers: [container({ image: '' })] },
      ),
    ],
    deadline: [
      pod({ activeDeadlineSeconds: 10 }),
      ...specs({ activeDeadlineSeconds: 5 }, { activeDeadlineSeconds: 20 }, { activeDeadlineSeconds: null }),
    ],
    tolerations: [
      pod({ tolerations }),
      ...specs({ tolerations: [...tolerations, { key: 'b' }] }, { tolerations: null }),
    ],
    'while gated': [
      pod({ ...gated, nodeSelector: { a: 'b' } }),
      ...specs(
        { schedulingGates: null },
        { schedulingGates: [{ name: 'b' }] },
        { nodeSelector: { c: 'd' } },
        { nodeSelector: { a: 'c' } },
      ),
    ],
  }),
  ...statusChanges({
    addresses: [pod(), { podIP: '10.0.0.1' }, { podIPs: [{ ip: '10.0.0.1' }] }, { podIP: 'a' }],
    'other fields': [
      pod(),
      { qosClass: 'Guaranteed' },
      { nominatedNodeName: 'A' },
      { conditions: [{ type: 'a b', status: 'True' }] },
    ],
  }),
  ...tables({
    containers: [
      pod({
        containers: [container(), container({ name: 'b' })],
        nodeName: 'node',
        readinessGates: [{ conditionType: 'a' }],
      }),
      { phase: 'Running', podIP: '10.0.0.1', containerStatuses: [running('web'), running('b')] },
      ...[
        [running('web'), crashing('b')],
        [exited('web', 0, 'Completed'), running('b')],
        [exited('web', 0, 'Completed'), exited('b', 1, 'Error')],
        [exited('web', 2), running('b')],
      ].map((containerStatuses) => ({ containerStatuses })),
    ],
    'init containers': [
      pod({ initContainers: [container({ name: 'side', restartPolicy: 'Always' }), container({ name: 'init' })] }),
      ...[
        [inState('side', { waiting: { reason: 'PodInitializing' } })],
        [running('side'), crashing('init')],
        [running('side'), exited('init', 1)],
        [running('side'), exited('init', 0)],
      ].map((initContainerStatuses) => ({ initContainerStatuses })),
    ],
    gated: [pod(gated)],
  }),
  'columns: ended': differs('row-conditions', /^body.rows\[0\].conditions$/, async (api) => {
    await api.quiet.create(pod())
    await api.quiet.patch(pod(), 'merge', { status: { phase: 'Failed', reason: 'Evicted' } }, { sub: 'status' })
    await api.table(pod())
  }),
  'status: a container that comes back': differs('pod-status', /^code$/, async (api) => {
    const report = (verbs, state) =>
      verbs.patch(pod(), 'merge', { status: { containerStatuses: [state] } }, { sub: 'status' })
    await api.quiet.create(pod({ restartPolicy: 'Never' }))
    await report(api.quiet, exited('web', 0))
    await report(api, running('web'))
  }),
  'field selectors': async (api) => {
    await api.quiet.create(pod({ nodeName: 'a', hostNetwork: true }))
    await api.quiet.create(pod({ restartPolicy: 'Never' }, { name: 'other' }))
    const selectors = [
      'spec.nodeName=a',
      'spec.nodeName=',
      'spec.restartPolicy!=Never',
      'spec.hostNetwork=false',
      'spec.schedulerName=default-scheduler',
      'status.phase=Pending',
      'status.podIP=',
      'status.nominatedNodeName=a',
      'spec.priority=0',
    ]
    for (const selector of selectors) await selectedNames(api, pod(), selector)
  },
} satisfies Cases
