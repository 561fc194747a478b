import { targetMarks } from '../../../apis/lib/classifier.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { Admission } from '../../registry/registry.js'
import { setMarks } from './claims.js'

/** A client can neither forge who owns a target's labels, nor lose that by replacing the target. */
export const keepTargetMarks: Admission = {
  check({ request, object, old, caller }) {
    if (!caller || request.api.kind !== syncTargetKind) return
    for (const mark of Object.values(targetMarks)) {
      const kept = old?.metadata.annotations?.[mark]
      if (object.metadata.annotations?.[mark] !== kept) setMarks(object as SyncTarget, { [mark]: kept })
    }
  },
}
