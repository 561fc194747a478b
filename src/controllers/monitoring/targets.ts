import { SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import { isPaused, isReady } from '../../../apis/workload/sync-target.js'
import { leaseKind } from '../../registry/kinds/coordination/lease.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import { gauge, samplesBy, type Reading } from '../../runtime/metrics/metric.js'

const QUANTILES = [0.5, 0.9, 1]

/** Tenants make targets, so none has a label of its own. Each syncer publishes its own figures. */
export async function targetReadings(client: LocalClient): Promise<Reading[]> {
  const states = { Ready: 0, NotReady: 0, Paused: 0 }
  const ages: number[] = []
  for await (const { address, object } of client.scan(syncTargetKind, {})) {
    states[!isReady(object) ? 'NotReady' : isPaused(object) ? 'Paused' : 'Ready']++
    const { spec } = (await client.get(leaseKind, { ...address, namespace: SYSTEM_NAMESPACE })) ?? {}
    const age = (Date.now() - Date.parse(spec?.renewTime ?? '')) / 1000
    if (spec?.holderIdentity === object.metadata.uid && !Number.isNaN(age)) ages.push(Math.max(age, 0))
  }
  ages.sort((a, b) => a - b)
  const quantiles = QUANTILES.map((q): [string, number] => [String(q), ages[Math.ceil(q * ages.length) - 1] ?? 0])
  return [
    gauge('cellplane_targets', 'SyncTargets in all workspaces.', samplesBy('state', Object.entries(states))),
    gauge(
      'cellplane_target_heartbeat_age_seconds',
      'Time since the last heartbeat, over the targets that have ever sent one.',
      samplesBy('quantile', quantiles),
    ),
  ]
}
