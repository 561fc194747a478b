import { COPIES_FINALIZER } from '../../../apis/cellplane/names.js'
import { isPaused, isReady } from '../../../apis/workload/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Admission } from '../../registry/registry.js'
import { readTarget } from '../targets/read.js'
import { deliveriesOf } from './facts.js'
import { isDeliverable } from './kinds.js'
import { subjectAt, targetRefOf } from './names.js'

/** Makes `kubectl delete` mean gone: the object stays while a target that is Ready, and not paused, has a copy. */
export const holdWhileCopiesRemain = (client: LocalClient): Admission => ({
  async finalizers({ request, object }) {
    const { kind } = request.api
    if (!isDeliverable(kind)) return []
    for (const delivery of await deliveriesOf(client, subjectAt(kind, request))) {
      const target =
        delivery.spec.object.uid === object.metadata.uid && (await readTarget(client, targetRefOf(delivery)))
      if (target && isReady(target) && !isPaused(target)) return [COPIES_FINALIZER]
    }
    return []
  },
})
