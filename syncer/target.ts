import { targetMarks } from '../apis/lib/classifier.js'
import type { GroupResource } from '../apis/meta.js'
import { CLUSTER_ANNOTATION, PATH_ANNOTATION } from '../apis/tenancy/workspace.js'
import type { SyncedResource, SyncTarget } from '../apis/workload/sync-target.js'
import { targetKeyOf } from './cluster/marks.js'

/** What the syncer holds of its SyncTarget. */
export interface Target {
  name: string
  uid: string
  key: string
  offers: SyncedResource[]
  imported: GroupResource[]
  paused: boolean
  hasTunnel: boolean
  hasClassifiers: boolean
  takeOver?: string
  prune: string[]
}

export function holdTarget({ metadata: { name, uid = '', annotations = {} }, spec, status }: SyncTarget): Target {
  return {
    name,
    uid,
    key: targetKeyOf(annotations[PATH_ANNOTATION] ?? annotations[CLUSTER_ANNOTATION] ?? '', name),
    offers: status?.syncedResources ?? [],
    imported: spec.importedAPIs ?? [],
    paused: spec.paused ?? false,
    hasTunnel: !spec.disableTunnel,
    hasClassifiers: targetMarks.asked in annotations,
    takeOver: spec.takeOver,
    prune: spec.prune ?? [],
  }
}
