import type { MirroredResource } from '../../../apis/cellplane/mirror.js'
import type { Kind } from '../kind.js'
import { eventKind } from './core/event.js'
import { jobKind } from './workloads/job.js'
import { podKind } from './workloads/pod.js'

/** Each comes after those that it may refer to. */
export const mirroredKinds: Record<MirroredResource, Kind> = { jobs: jobKind, pods: podKind, events: eventKind }
