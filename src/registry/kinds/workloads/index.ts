import type { Kind } from '../../kind.js'
import { controllerRevisionKind } from './controller-revision.js'
import { cronJobKind } from './cron-job.js'
import { daemonSetKind } from './daemon-set.js'
import { deploymentKind } from './deployment.js'
import { jobKind } from './job.js'
import { podKind } from './pod.js'
import { replicaSetKind } from './replica-set.js'
import { statefulSetKind } from './stateful-set.js'

export const workloadKinds: readonly Kind[] = [
  podKind,
  controllerRevisionKind,
  daemonSetKind,
  deploymentKind,
  replicaSetKind,
  statefulSetKind,
  cronJobKind,
  jobKind,
]
