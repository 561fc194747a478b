/** The time before a syncer knows its cluster. */
import { syncerPaths } from '../apis/cellplane/syncer-protocol.js'
import { isReady, type SyncTarget } from '../apis/workload/sync-target.js'
import { Backoff, pause } from '../src/runtime/backoff.js'
import type { ApiClient } from '../src/runtime/client.js'
import { messageOf } from '../src/runtime/errors.js'
import { readClusterUID } from './cluster/cluster.js'
import { missingRightsIn } from './health.js'
import type { Hub } from './hub.js'
import { LONGEST_MESSAGE } from './orders/outcome.js'
import type { Surroundings } from './surroundings.js'

/** It cannot prove that it serves the target's own cluster, so it keeps silent while another syncer works well. */
async function complain(hub: Hub, error: unknown): Promise<void> {
  const [target] = (await hub.client.list<SyncTarget>(syncerPaths.target)).items
  if (!target || isReady(target)) return
  const problem = `the cluster cannot be reached: ${messageOf(error)}`.slice(0, LONGEST_MESSAGE)
  const isKnown = target.status?.conditions?.some(({ message }) => message === problem)
  if (!isKnown) await hub.reportTarget({ problem, missingRights: missingRightsIn([problem]) })
  await hub.heartbeat()
}

/** The cluster's UID, or undefined once the signal aborts. */
export async function waitForCluster(
  { client, hub, timings, troubles }: Pick<Surroundings, 'hub' | 'timings' | 'troubles'> & { client: ApiClient },
  signal: AbortSignal,
): Promise<string | undefined> {
  const backoff = new Backoff(timings.firstRetryMs, timings.maxRetryMs)
  while (!signal.aborted) {
    try {
      const uid = await readClusterUID(client)
      troubles.note('reaching the cluster')
      return uid
    } catch (error) {
      troubles.note('reaching the cluster', error)
      await complain(hub, error).catch((failure: unknown) => troubles.note('reporting to the hub', failure))
      await pause(backoff.next(), signal)
    }
  }
  return undefined
}
