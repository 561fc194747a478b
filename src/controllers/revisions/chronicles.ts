/** Pure: a Deployment's history as ReplicaSets, and a StatefulSet's or DaemonSet's as ControllerRevisions. */
import type { Kind } from '../../registry/kind.js'
import { controllerRevisionKind } from '../../registry/kinds/workloads/controller-revision.js'
import { daemonSetKind } from '../../registry/kinds/workloads/daemon-set.js'
import { deploymentKind } from '../../registry/kinds/workloads/deployment.js'
import { replicaSetKind } from '../../registry/kinds/workloads/replica-set.js'
import { REVISION_ANNOTATION, revisionName } from '../../registry/kinds/workloads/revision.js'
import { statefulSetKind } from '../../registry/kinds/workloads/stateful-set.js'
import { nonZero } from '../../registry/kinds/workloads/status/rollout.js'
import type { ControllerRevision, Deployment, ReplicaSet } from '../../registry/kinds/workloads/types.js'
import { findCondition } from '../../runtime/conditions.js'
import { canonicalJson } from '../../runtime/json.js'
import { revisionMetadata, type Chronicle, type Workload } from './history.js'

/** A Deployment does not say which of its Pods are ready, so old ones are taken to be before new ones are. */
function countsOf({ spec, status = {} }: Deployment, role: string) {
  const { replicas = 0, updatedReplicas = 0, readyReplicas = 0, availableReplicas = 0 } = status
  const old = Math.max(replicas - updatedReplicas, 0)
  const part = (count: number) => {
    if (role === 'present') return Math.max(count - old, 0)
    return role === 'previous' ? Math.min(count, old) : 0
  }
  return {
    wanted: role === 'present' ? spec.replicas : part(replicas),
    replicas: part(replicas),
    readyReplicas: part(readyReplicas),
    availableReplicas: part(availableReplicas),
  }
}

const ofDeployments: Chronicle<Deployment, ReplicaSet> = {
  workloadKind: deploymentKind,
  revisionKind: replicaSetKind,
  numberAnnotation: REVISION_ANNOTATION,
  numberOf: ({ metadata }) => Number(metadata.annotations?.[REVISION_ANNOTATION]) || 0,
  draft(deployment, hash, number) {
    const { selector, template, minReadySeconds, replicas } = deployment.spec
    const label = { 'pod-template-hash': hash }
    const metadata = revisionMetadata(deployment, revisionName(deployment.metadata.name, hash), label)
    return {
      metadata: { ...metadata, annotations: { ...metadata.annotations, [REVISION_ANNOTATION]: String(number) } },
      spec: {
        replicas,
        minReadySeconds,
        selector: { ...selector, matchLabels: { ...selector.matchLabels, ...label } },
        template: { ...template, metadata: { ...template.metadata, labels: metadata.labels } },
      },
    }
  },
  wantedBy: (deployment, role) => countsOf(deployment, role).wanted,
  statusOf(set, deployment, role) {
    const { wanted, replicas, ...ready } = countsOf(deployment, role)
    // Helm takes three quarters of the Pods for success, which one target of many could fail unnoticed.
    const hasStalled = findCondition(deployment.status?.conditions, 'Progressing')?.status === 'False'
    const observedGeneration = (set.metadata.generation ?? 1) - Number(role === 'present' && hasStalled)
    return { replicas, ...nonZero({ ...ready, fullyLabeledReplicas: replicas, observedGeneration }) }
  },
}

const inControllerRevisions = (
  workloadKind: Kind<Workload>,
  hashLabel: string,
): Chronicle<Workload, ControllerRevision> => ({
  workloadKind,
  revisionKind: controllerRevisionKind,
  numberOf: ({ revision }) => revision,
  draft: (workload, hash, revision) => ({
    metadata: revisionMetadata(workload, revisionName(workload.metadata.name, hash), { [hashLabel]: hash }),
    revision,
    // kubectl tells a needless rollback by comparing bytes, and sorts its keys.
    data: JSON.parse(canonicalJson({ spec: { template: { $patch: 'replace', ...workload.spec.template } } })) as object,
  }),
})

export const chronicles: Chronicle[] = [
  ofDeployments,
  inControllerRevisions(statefulSetKind, 'controller.kubernetes.io/hash'),
  inControllerRevisions(daemonSetKind, 'controller-revision-hash'),
]
