import { COPIES_FINALIZER } from '../../../apis/cellplane/names.js'
import { isReady } from '../../../apis/workload/sync-target.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Admission } from '../../registry/registry.js'
import { readTarget } from '../targets/read.js'
import { deliveriesOf } from './facts.js'
import { targetRefOf } from './names.js'

/** Makes `kubectl delete` mean gone: the object stays until no Ready target has a copy. */
export const holdWhileCopiesRemain = (client: LocalClient): Admission => ({
  async finalizers({ request, object }) {
    const { kind } = request.api
    if (!kind.sync && kind !== namespaceKind) return []
    for (const delivery of await deliveriesOf(client, kind, request)) {
      const target =
        delivery.spec.object.uid === object.metadata.uid && (await readTarget(client, targetRefOf(delivery)))
      if (target && isReady(target)) return [COPIES_FINALIZER]
    }
    return []
  },
})
