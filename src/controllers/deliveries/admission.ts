/** Keeps an object that is being deleted for as long as its copies need it. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { COPIES_FINALIZER, ORPHAN_COPIES_FINALIZER } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import { isPaused, isReady } from '../../../apis/workload/sync-target.js'
import { POLICY_FINALIZERS } from '../../registry/deleting.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Admission, Attempt } from '../../registry/registry.js'
import { readTarget } from '../targets/read.js'
import { deliveriesOf, skipsSync } from './facts.js'
import { isDeliverable } from './kinds.js'
import { subjectAt, targetRefOf } from './names.js'

async function ownDeliveries(client: LocalClient, { request, object }: Attempt): Promise<Delivery[]> {
  const { kind } = request.api
  const all = isDeliverable(kind) ? await deliveriesOf(client, subjectAt(kind, request)) : []
  return all.filter(({ spec }) => spec.object.uid === object.metadata.uid)
}

async function isReleased(client: LocalClient, { request: { cluster, namespace }, object }: Attempt) {
  const home = namespace ? await client.get(namespaceKind, { cluster, namespace: '', name: namespace }) : undefined
  return skipsSync(object) || skipsSync(home)
}

const isOrphaning = ({ metadata }: KubeObject) =>
  metadata.deletionTimestamp !== undefined && metadata.finalizers?.includes(POLICY_FINALIZERS.Orphan)

export const holdWhileCopiesRemain = (client: LocalClient): Admission => ({
  /** Makes `kubectl delete` mean gone: the object stays while a target that is Ready, and not paused, has a copy. */
  async finalizers(attempt) {
    const deliveries = await ownDeliveries(client, attempt)
    for (const delivery of deliveries) {
      const target = await readTarget(client, targetRefOf(delivery))
      if (target && isReady(target) && !isPaused(target)) return [COPIES_FINALIZER]
    }
    // Once the object is gone, nothing would say that its copies are to be released and not deleted.
    const isUnreleased = deliveries.some(({ spec }) => spec.action !== 'Release')
    return isUnreleased && (await isReleased(client, attempt)) ? [COPIES_FINALIZER] : []
  },

  /** The garbage collector lifts the Orphan policy when its own part is done, which may be before ours is. */
  async check(attempt) {
    const { object, old, caller } = attempt
    if (caller || !old || !isOrphaning(old) || isOrphaning(object)) return
    if ((await ownDeliveries(client, attempt)).every(({ spec }) => spec.orphan)) return
    object.metadata.finalizers = [...(object.metadata.finalizers ?? []), ORPHAN_COPIES_FINALIZER]
  },
})
