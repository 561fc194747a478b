import { type Cases, differs } from '../api.js'
import { deployment } from '../objects.js'
import {
  casesFrom,
  changes,
  container,
  creations,
  daemonSet,
  replicaSet,
  selectedNames,
  statefulSet,
  statusChanges,
  tables,
  template,
} from '../workload-objects.js'

const kinds = { Deployment: deployment, ReplicaSet: replicaSet, StatefulSet: statefulSet, DaemonSet: daemonSet }
const claim = (spec = {}) => ({
  metadata: { name: 'data' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
})
const mounting = template({ containers: [container({ volumeMounts: [{ name: 'data', mountPath: '/data' }] })] })
const otherSelector = {
  spec: { selector: { matchLabels: { tier: 'a' } }, template: template({}, { labels: { tier: 'a' } }) },
}
const newImage = { spec: { template: template({ containers: [container({ image: 'web:2' })] }) } }
const rolling = (field: string) => (rollingUpdate) => ({ [field]: { rollingUpdate } })
const revision = (fields) => ({
  apiVersion: 'apps/v1',
  kind: 'ControllerRevision',
  metadata: { name: 'web-1' },
  revision: 1,
  data: { a: 1 },
  ...fields,
})

const common = Object.entries(kinds).map(([kind, make]) => ({
  ...creations(kind, make, {
    defaults: {},
    'no spec': { selector: undefined, template: undefined },
    selectors: [
      undefined,
      {},
      { matchLabels: { app: 'other' } },
      { matchExpressions: [{ key: 'app', operator: 'Is' }] },
    ].map((selector) => ({ selector })),
    'negative numbers': { replicas: -1, minReadySeconds: -1, revisionHistoryLimit: -1 },
    'Pods that end': { template: template({ restartPolicy: 'OnFailure', activeDeadlineSeconds: 1 }) },
    'a bad container': { template: template({ containers: [container({ image: '' })] }) },
  }),
  ...creations(kind, (metadata) => make({}, metadata), { names: [{ name: 'a.b' }, { name: 'a'.repeat(64) }] }),
  ...changes(kind, {
    'warnings on updates': [
      make({ template: template({ nodeSelector: { 'beta.kubernetes.io/os': 'linux' } }) }),
      { metadata: { annotations: { a: 'b' } } },
      { metadata: { labels: { a: 'b' } } },
      { spec: { minReadySeconds: 1 } },
    ],
    updates: [
      make(),
      otherSelector,
      newImage,
      { spec: { minReadySeconds: -1 } },
      { metadata: { annotations: { a: 'b' } } },
    ],
  }),
}))

export default {
  ...Object.assign({}, ...common),
  ...creations('Deployment', deployment, {
    strategies: [{ type: 'Recreate' }, { type: 'Recreate', rollingUpdate: {} }].map((strategy) => ({ strategy })),
    'rolling updates': [
      { maxSurge: 0, maxUnavailable: '0%' },
      { maxSurge: '200%', maxUnavailable: '101%' },
      { maxSurge: '1', maxUnavailable: -1 },
    ].map(rolling('strategy')),
    deadline: { minReadySeconds: 600 },
  }),
  ...creations('DaemonSet', daemonSet, {
    strategies: [{ type: 'OnDelete' }, { type: 'OnDelete', rollingUpdate: {} }].map((updateStrategy) => ({
      updateStrategy,
    })),
    'rolling updates': [
      { maxSurge: 1 },
      { maxUnavailable: 0 },
      { maxSurge: '101%', maxUnavailable: 0 },
      { maxUnavailable: 'a' },
    ].map(rolling('updateStrategy')),
  }),
  ...creations('StatefulSet', statefulSet, {
    strategies: [
      { type: 'RollingUpdate' },
      { type: 'OnDelete' },
      { type: 'OnDelete', rollingUpdate: {} },
      { type: 'Recreate' },
    ].map((updateStrategy) => ({ updateStrategy })),
    'rolling updates': [{ partition: -1 }, { maxUnavailable: 2 }].map(rolling('updateStrategy')),
    policies: [
      {
        podManagementPolicy: 'Random',
        persistentVolumeClaimRetentionPolicy: { whenScaled: 'Keep' },
        ordinals: { start: -1 },
      },
      { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } },
    ],
    'service name': { serviceName: 'a.b' },
    claims: [
      { volumeClaimTemplates: [claim()], template: mounting },
      { template: mounting },
      { volumeClaimTemplates: [claim({ accessModes: [] })] },
      {
        volumeClaimTemplates: [claim({ dataSourceRef: { kind: 'PersistentVolumeClaim', name: 'a', namespace: 'A' } })],
      },
      { volumeClaimTemplates: [{ spec: claim().spec }] },
    ],
  }),
  ...changes('StatefulSet', {
    'fixed fields': [
      statefulSet({ volumeClaimTemplates: [claim()] }),
      ...[
        { serviceName: 'b' },
        { podManagementPolicy: 'Parallel' },
        { volumeClaimTemplates: [claim({ storageClassName: 'b' })] },
        { volumeClaimTemplates: [claim()], revisionHistoryLimit: 1, replicas: 2 },
      ].map((spec) => ({ spec })),
    ],
  }),
  ...creations('ControllerRevision', revision, { creation: [{}, { revision: -1 }, { data: undefined }, { data: [] }] }),
  ...changes('ControllerRevision', { updates: [revision({}), { revision: 2 }, { data: { a: 2 } }] }),
  ...changes(
    'metadata through the status',
    Object.fromEntries(
      Object.entries(kinds).map(([kind, make]) => [
        kind,
        [make(), { metadata: { labels: { a: 'b' }, annotations: { c: 'd' } } }],
      ]),
    ),
    { sub: 'status' },
  ),
  ...statusChanges({
    Deployment: [
      deployment(),
      { replicas: 1, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 3 },
      { observedGeneration: -1, unavailableReplicas: -1 },
      { replicas: 2, readyReplicas: 1 },
    ],
    ReplicaSet: [
      replicaSet(),
      { replicas: 1, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 3 },
      { replicas: -1 },
    ],
    StatefulSet: [
      statefulSet(),
      { replicas: 1, currentReplicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 3 },
      { collisionCount: -1 },
    ],
    DaemonSet: [daemonSet(), { numberReady: -1, numberMisscheduled: -1 }, { numberReady: 2 }],
  }),
  ...tables({
    Deployment: [deployment({ replicas: 3 }), { replicas: 3, readyReplicas: 2, updatedReplicas: 1 }],
    ReplicaSet: [
      replicaSet({ selector: { matchExpressions: [{ key: 'app', operator: 'In', values: ['web', 'a'] }] } }),
      { replicas: 2, readyReplicas: 1 },
    ],
    StatefulSet: [
      statefulSet({ template: template({ containers: [container(), container({ name: 'b' })] }) }),
      { replicas: 1, readyReplicas: 1 },
    ],
    DaemonSet: [
      daemonSet({ template: template({ nodeSelector: { b: '1', a: '2' } }) }),
      { desiredNumberScheduled: 3, numberReady: 1 },
    ],
    ControllerRevision: [revision({})],
  }),
  ...casesFrom(
    'scale',
    { Deployment: deployment(), ReplicaSet: replicaSet(), StatefulSet: statefulSet() },
    async (api, object) => {
      await api.quiet.create(object)
      await api.patch(object, 'merge', { spec: { replicas: 0 } }, { sub: 'scale' })
    },
  ),
  'ReplicaSet: field selectors': (api) => selectedNames(api, replicaSet(), 'status.replicas=0'),
  'an unknown strategy': differs('quoted-strategy', /message$/, async (api) => {
    await api.create(deployment({ strategy: { type: 'BlueGreen' } }))
    await api.create(daemonSet({ updateStrategy: { type: 'Recreate' } }))
  }),
} satisfies Cases
