import { createHash } from 'node:crypto'
import { canonicalJson } from '../../../runtime/json.js'
import { withSuffix } from '../../../runtime/names.js'
import type { PodTemplate } from './types.js'

export const REVISION_ANNOTATION = 'deployment.kubernetes.io/revision'

/** With the kind, because a StatefulSet and a DaemonSet may be alike in name and template. */
export const templateHash = ({ kind, spec }: { kind: string; spec: { template: PodTemplate } }): string =>
  createHash('sha256')
    .update(canonicalJson([kind, spec.template]))
    .digest('hex')
    .slice(0, 10)

/** Of a workload's ReplicaSet or ControllerRevision on the hub. */
export const revisionName = (workload: string, hash: string): string => withSuffix(workload, hash)
