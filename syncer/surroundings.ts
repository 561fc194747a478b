import type { Logger } from '../src/runtime/log.js'
import type { Cluster } from './cluster/cluster.js'
import type { Hub } from './hub.js'
import type { Timings } from './timings.js'
import type { TroubleLog } from './troubles.js'

/** What every part of a running syncer is given. */
export interface Surroundings {
  hub: Hub
  cluster: Cluster
  timings: Timings
  log: Logger
  troubles: TroubleLog
  /** The cluster's owner lets nothing through the tunnel. */
  refusesCalls?: boolean
}
