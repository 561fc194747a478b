import { SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import { timestamp } from '../../../apis/meta.js'
import { syncerUrl } from '../../../apis/workload/sync-target.js'
import { leaseKind } from '../../registry/kinds/coordination/lease.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { isTrue, withConditions } from '../../runtime/conditions.js'
import type { Controller, Queue } from '../controller.js'
import { OfferSources } from '../exports/offer-sources.js'
import { healthConditions, Liveness } from './health.js'
import { planOffers } from './offers.js'
import { refOf } from './read.js'

/** A Lease speaks only for the target of its own workspace and name, whatever UID it claims. */
const idOf = (cluster: string, name: string, uid = '') => `${cluster}/${name}/${uid}`

/** Writes the hub's part of each SyncTarget's status: its offers, its endpoint and its health. */
export const targetController = (hubUrl: string, silenceMs: number): Controller => ({
  name: 'targets',
  async start(context) {
    const { client } = context
    const liveness = new Liveness(silenceMs)
    const offers = new OfferSources(client)
    const queue: Queue<[string, string]> = context.queue(async (key) => {
      const [cluster, name] = key
      const facts = await offers.gather(cluster, name)
      if (!facts) return
      const lease = await client.get(leaseKind, { cluster, namespace: SYSTEM_NAMESPACE, name })
      await client.setStatus(syncTargetKind, { cluster, namespace: '', name }, (target) => {
        const { status } = target
        const ref = refOf(cluster, target)
        const remainingMs = liveness.remainingMs(idOf(cluster, name, ref.uid))
        if (remainingMs > 0) queue.addAfter(key, remainingMs)
        const isHeard = remainingMs > 0
        const renewed = isHeard !== isTrue(status?.conditions, 'HeartbeatHealthy') && lease?.spec?.renewTime
        const { syncedResources, conditions } = planOffers(target, facts)
        return {
          ...status,
          syncedResources,
          virtualWorkspaces: [{ syncerURL: syncerUrl(hubUrl, ref) }],
          lastSyncerHeartbeatTime: renewed ? timestamp(Date.parse(renewed)) : status?.lastSyncerHeartbeatTime,
          conditions: withConditions(
            status?.conditions,
            [...healthConditions(target, isHeard), ...conditions],
            timestamp(),
          ),
        }
      })
    })

    await offers.observe(context, (cluster, name) => queue.add([cluster, name]))
    let isStarting = true
    await context.observe(leaseKind, ({ cluster, namespace, name, current }) => {
      const uid = !isStarting && namespace === SYSTEM_NAMESPACE && current?.object.spec?.holderIdentity
      if (!uid) return
      const id = idOf(cluster, name, uid)
      if (!liveness.isHeard(id)) queue.add([cluster, name])
      liveness.hear(id)
    })
    await context.observe(syncTargetKind, ({ cluster, name, current, previous }) => {
      const id = idOf(cluster, name, (current ?? previous)?.object.metadata.uid)
      if (!current) return liveness.forget(id)
      // The time for which the hub was down does not count against a target.
      if (isStarting && isTrue(current.object.status?.conditions, 'HeartbeatHealthy')) liveness.hear(id)
      queue.add([cluster, name])
    })
    isStarting = false
  },
})
