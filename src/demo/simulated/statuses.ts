/** The status of an object on a cluster where everything works at once. Each depends on the object alone. */
import type { V1PersistentVolumeClaim } from '@kubernetes/client-node'
import type { BuiltIn, KubeObject } from '../../../apis/meta.js'
import type { DaemonSet, Deployment, Job, Pod, StatefulSet } from '../../registry/kinds/workloads/types.js'

type Claim = BuiltIn<V1PersistentVolumeClaim>

interface Simulation<T extends KubeObject = KubeObject> {
  group: string
  plural: string
  statusOf(object: T): T['status']
}

export const NODE_COUNT = 2

const holds = ({ metadata }: KubeObject, type: string, reason?: string) => ({
  type,
  status: 'True',
  reason,
  lastTransitionTime: metadata.creationTimestamp,
})

const allReady = ({ metadata, spec: { replicas = 1 } }: Deployment | StatefulSet) => ({
  observedGeneration: metadata.generation,
  replicas,
  updatedReplicas: replicas,
  readyReplicas: replicas,
  availableReplicas: replicas,
})

function deployment(object: Deployment): Deployment['status'] {
  const conditions = [
    holds(object, 'Available', 'MinimumReplicasAvailable'),
    holds(object, 'Progressing', 'NewReplicaSetAvailable'),
  ]
  return { ...allReady(object), conditions }
}

function statefulSet(object: StatefulSet): StatefulSet['status'] {
  const counts = allReady(object)
  const revision = `${object.metadata.name}-${object.metadata.generation}`
  return { ...counts, currentReplicas: counts.replicas, currentRevision: revision, updateRevision: revision }
}

function daemonSet({ metadata }: DaemonSet): DaemonSet['status'] {
  return {
    observedGeneration: metadata.generation,
    desiredNumberScheduled: NODE_COUNT,
    currentNumberScheduled: NODE_COUNT,
    updatedNumberScheduled: NODE_COUNT,
    numberReady: NODE_COUNT,
    numberAvailable: NODE_COUNT,
    numberMisscheduled: 0,
  }
}

function job(object: Job): Job['status'] {
  if (object.spec.suspend || object.status?.completionTime) return object.status
  const { creationTimestamp } = object.metadata
  return {
    startTime: creationTimestamp,
    completionTime: creationTimestamp,
    succeeded: object.spec.completions ?? 1,
    conditions: ['SuccessCriteriaMet', 'Complete'].map((type) => holds(object, type, 'CompletionsReached')),
  }
}

function pod(object: Pod): Pod['status'] {
  const { creationTimestamp, generation } = object.metadata
  const running = { ready: true, started: true, restartCount: 0, state: { running: { startedAt: creationTimestamp } } }
  return {
    observedGeneration: generation,
    phase: 'Running',
    qosClass: object.status?.qosClass,
    startTime: creationTimestamp,
    conditions: ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'].map((type) => holds(object, type)),
    containerStatuses: object.spec.containers.map(({ name, image = '' }) => ({ name, image, imageID: '', ...running })),
  }
}

function claim({ spec }: Claim): Claim['status'] {
  return { phase: 'Bound', accessModes: spec?.accessModes, capacity: spec?.resources?.requests }
}

export const simulations: readonly Simulation[] = [
  { group: 'apps', plural: 'deployments', statusOf: deployment },
  { group: 'apps', plural: 'statefulsets', statusOf: statefulSet },
  { group: 'apps', plural: 'daemonsets', statusOf: daemonSet },
  { group: 'batch', plural: 'jobs', statusOf: job },
  { group: '', plural: 'pods', statusOf: pod },
  { group: '', plural: 'persistentvolumeclaims', statusOf: claim },
]
