import { whyMirrorStays } from '../../../../apis/cellplane/mirror.js'
import { condition } from '../../../runtime/conditions.js'
import { builtInVersion } from '../../built-in-version.js'
import type { Kind, SelectableField } from '../../kind.js'
import { nameWarnings } from './controller.js'
import { hasEnded, podColumns, podIp } from './pod/columns.js'
import { defaultRequests, qosClassOf } from './pod/resources.js'
import { validateDebugging, validatePod, validatePodStatus } from './pod/validate.js'
import { copyAnnotatedProfiles } from './pod-spec/app-armor.js'
import { defaultedInPod } from './pod-spec/defaulted.js'
import { defaultPodSpec } from './pod-spec/defaults.js'
import { dropGatedFields } from './pod-spec/gates.js'
import { mergeLabelKeys, unmergeLabelKeys } from './pod-spec/label-keys.js'
import { referencesOf } from './pod-spec/references.js'
import { containersOf } from './pod-spec/walk.js'
import { podWarnings } from './pod-spec/warnings.js'
import { addUpPod, doubtPod, isPodReady } from './status/pod.js'
import type { Pod } from './types.js'

function defaults({ spec, status }: Pod): void {
  defaultPodSpec(spec)
  defaultRequests(spec)
  spec.enableServiceLinks ??= true
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1
  if (spec.hostNetwork)
    for (const port of containersOf(spec).flatMap(({ ports = [] }) => ports)) port.hostPort ||= port.containerPort
  // The older field wins where the two disagree.
  if (status?.podIP && status.podIP !== status.podIPs?.[0]?.ip) status.podIPs = [{ ip: status.podIP }]
  else if (status?.podIPs) status.podIP = status.podIPs[0]?.ip
}

function prepareCreate(pod: Pod): void {
  dropGatedFields(pod.spec)
  mergeLabelKeys(pod)
  copyAnnotatedProfiles(pod)
  pod.status = { phase: 'Pending', qosClass: qosClassOf(pod.spec) }
  if (!pod.spec.schedulingGates) return
  const gated = condition(
    'PodScheduled',
    false,
    'SchedulingGated',
    'Scheduling is blocked due to non-empty scheduling gates',
  )
  pod.status.conditions = [{ ...gated, lastTransitionTime: pod.metadata.creationTimestamp }]
}

const selectable: SelectableField<Pod>[] = [
  ...(['nodeName', 'restartPolicy', 'schedulerName', 'serviceAccountName'] as const).map((field) => ({
    name: `spec.${field}`,
    value: ({ spec }: Pod) => spec[field] ?? '',
  })),
  { name: 'spec.hostNetwork', value: ({ spec }) => String(spec.hostNetwork ?? false) },
  { name: 'status.phase', value: ({ status }) => status?.phase ?? '' },
  { name: 'status.podIP', value: (pod) => podIp(pod) ?? '' },
  { name: 'status.nominatedNodeName', value: ({ status }) => status?.nominatedNodeName ?? '' },
]

export const podKind: Kind<Pod> = {
  group: '',
  kind: 'Pod',
  plural: 'pods',
  shortNames: ['po'],
  categories: ['all'],
  namespaced: true,
  versions: [builtInVersion('v1', 'Pod')],
  hasStatus: true,
  statusKeeps: ['ownerReferences'],
  columns: podColumns,
  selectable,
  returnsDeleted: true,
  generationOf: ({ spec }) => spec,
  defaults,
  prepareCreate,
  prepareUpdate: ({ spec }) => dropGatedFields(spec),
  validate: (pod, old, subresource) =>
    old && subresource === 'ephemeralcontainers' ? validateDebugging(pod, old) : validatePod(pod, old),
  validateStatus: validatePodStatus,
  warnings: (pod, old) => (old ? [] : [...nameWarnings(pod, "the Pod's hostname"), ...podWarnings(pod, '')]),
  mirrors: { deletesSource: true, doubt: doubtPod },
  sync: {
    staysOnHub: whyMirrorStays,
    prepare(pod) {
      unmergeLabelKeys(pod)
      // They reach the one copy through its tunnel.
      delete pod.spec.ephemeralContainers
    },
    defaulted: (pod) => defaultedInPod(pod, 'spec'),
    addUp: addUpPod,
    isReady: isPodReady,
    references: ({ spec }) => referencesOf(spec),
    isFinished: hasEnded,
  },
}
