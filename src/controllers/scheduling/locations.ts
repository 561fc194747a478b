import { DEFAULT_LOCATION } from '../../../apis/scheduling/placement.js'
import { locationKind } from '../../registry/kinds/own/placement.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { hasReason } from '../../runtime/errors.js'
import { isIn, unavailability } from './plan/rules.js'

/** Gives a workspace that has targets its default Location, and counts the targets of each Location. */
export async function reconcileLocations(client: LocalClient, cluster: string): Promise<void> {
  const targets = await client.list(syncTargetKind, { cluster })
  if (targets.length > 0) {
    const draft = { metadata: { name: DEFAULT_LOCATION }, spec: { instanceSelector: {} } }
    await client.ensure(locationKind, cluster, draft).catch((error: unknown) => {
      // The workspace is being deleted.
      if (!hasReason(error, 'Forbidden')) throw error
    })
  }
  for (const location of await client.list(locationKind, { cluster })) {
    const members = targets.filter((target) => isIn(location, target))
    const status = { instances: members.length, availableInstances: members.filter((it) => !unavailability(it)).length }
    await client.setStatus(locationKind, addressOf(cluster, location), () => status)
  }
}
