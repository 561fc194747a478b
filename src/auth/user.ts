import type { TargetRef } from '../../apis/workload/sync-target.js'

export interface User {
  name: string
  groups: readonly string[]
  /** Set for a syncer, which may use that target's endpoint and nothing else. */
  target?: TargetRef
}

/** Its members may do everything, in every workspace. */
export const ADMIN_GROUP = 'system:masters'
export const AUTHENTICATED_GROUP = 'system:authenticated'
