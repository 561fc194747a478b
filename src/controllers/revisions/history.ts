/** Pure: what all histories of workloads have in common. */
import { LAST_APPLIED, type KubeObject } from '../../../apis/meta.js'
import type { Kind } from '../../registry/kind.js'
import type { PodTemplate } from '../../registry/kinds/workloads/types.js'
import type { Draft } from '../../registry/local-client.js'

export interface Workload extends KubeObject {
  spec: { template: PodTemplate; revisionHistoryLimit?: number; paused?: boolean }
}

/** `previous` is the revision that ran before the present one. */
export type Role = 'present' | 'previous' | 'older'

/** How one kind of workload keeps its history, in the form that `kubectl rollout` reads. */
export interface Chronicle<W extends Workload = Workload, R extends KubeObject = KubeObject> {
  workloadKind: Kind<W>
  revisionKind: Kind<R>
  numberOf(revision: R): number
  /** The revision for the workload's present template. */
  draft(workload: W, hash: string, number: number): Draft<R>
  /** For revisions that count Pods: their `spec.replicas` and their status. */
  wantedBy?(workload: W, role: Role): number | undefined
  statusOf?(revision: R, workload: W, role: Role): R['status']
  /** The annotation in which the workload shows its revision's number. */
  numberAnnotation?: string
}

/** A rollback takes the workload's annotations from the revision, so that has them all. */
export function revisionMetadata(workload: Workload, name: string, hashLabel: Record<string, string>) {
  const { apiVersion, kind, metadata, spec } = workload
  const { [LAST_APPLIED]: applied, ...annotations } = metadata.annotations ?? {}
  const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '', controller: true }
  return {
    name,
    namespace: metadata.namespace,
    labels: { ...spec.template.metadata?.labels, ...hashLabel },
    annotations,
    ownerReferences: [{ ...owner, blockOwnerDeletion: true }],
  }
}
